package programs

import (
	"github.com/pongfit/pongfit/internal/mpi"
	"github.com/pongfit/pongfit/table"
)

// Jacobi smooths a periodic cube of n³ points, cut into slabs. models/predict/programs/jacobi.pf describes it.
var Jacobi = &Program{
	Name: "jacobi", LeastProcs: 1, LargestSize: 512, kernelMetric: table.MetricRankMax,
	start: func(team mpi.Team, procs int, n int64) (part, error) {
		return newJacobi(team, team.Rank(), procs, int(n), team.Floats)
	},
	flops: func(procs int, n int64) []int64 {
		if n < int64(procs) {
			return nil
		}
		mostPlanes := (n + int64(procs) - 1) / int64(procs)
		return []int64{9 * mostPlanes * n * n}
	},
}

const jacobiIterations = 10

type jacobi struct {
	team                          mpi.Team
	rank, procs, n, first, planes int
	old, next                     []float64 // with a plane of the neighbour's at either end
}

func newJacobi(team mpi.Team, rank, procs, n int, allocate func(int) ([]float64, error)) (*jacobi, error) {
	j := &jacobi{team: team, rank: rank, procs: procs, n: n}
	j.first = rank*(n/procs) + min(rank, n%procs)
	j.planes = (n + procs - 1 - rank) / procs
	var err error
	for _, grid := range []*[]float64{&j.old, &j.next} {
		*grid, err = allocate((j.planes + 2) * n * n)
		if err != nil {
			return nil, err
		}
	}
	j.reset()
	return j, nil
}

func (j *jacobi) plane(grid []float64, z int) []float64 { return grid[z*j.n*j.n:][:j.n*j.n] }

func (j *jacobi) reset() {
	face := j.n * j.n
	for i := range j.old[face:] {
		j.old[face+i] = float64(uint32(j.first*face+i) * 2654435761 >> 24)
	}
}

func (j *jacobi) kernel(int) bool {
	j.sweep()
	return true
}

// sweep sets each point to the mean of its six neighbours, and returns the sum of the squared changes.
func (j *jacobi) sweep() (residual float64) {
	n := j.n
	for z := 1; z <= j.planes; z++ {
		for y := range n {
			row := func(grid []float64, z, y int) []float64 { return grid[(z*n+(y+n)%n)*n:][:n] }
			here, out := row(j.old, z, y), row(j.next, z, y)
			north, south := row(j.old, z, y-1), row(j.old, z, y+1)
			below, above := row(j.old, z-1, y), row(j.old, z+1, y)
			west := here[n-1]
			for x, centre := range here {
				east := here[0]
				if x+1 < len(here) {
					east = here[x+1]
				}
				v := (west + east + north[x] + south[x] + below[x] + above[x]) * (1.0 / 6)
				out[x], west, residual = v, centre, residual+(v-centre)*(v-centre)
			}
		}
	}
	j.old, j.next = j.next, j.old
	return residual
}

func (j *jacobi) run() (residual float64, err error) {
	up, down := (j.rank+1)%j.procs, (j.rank+j.procs-1)%j.procs
	for range jacobiIterations {
		if err := j.team.Shift(j.plane(j.old, 1), down, j.plane(j.old, j.planes+1), up); err != nil {
			return 0, err
		}
		if err := j.team.Shift(j.plane(j.old, j.planes), up, j.plane(j.old, 0), down); err != nil {
			return 0, err
		}
		residual, err = j.team.Sum(j.sweep())
		if err != nil {
			return 0, err
		}
	}
	return residual, nil
}

func (j *jacobi) serial() (residual float64) {
	inGo := func(n int) ([]float64, error) { return make([]float64, n), nil }
	whole, _ := newJacobi(nil, 0, 1, j.n, inGo)
	for range jacobiIterations {
		copy(whole.plane(whole.old, j.n+1), whole.plane(whole.old, 1))
		copy(whole.plane(whole.old, 0), whole.plane(whole.old, j.n))
		residual = whole.sweep()
	}
	return residual
}
