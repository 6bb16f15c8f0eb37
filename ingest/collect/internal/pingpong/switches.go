package pingpong

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/pongfit/pongfit/ingest/collect/internal/sampling"
	"github.com/pongfit/pongfit/internal/stats"
)

// A library changes protocol at fixed sizes, and time jumps there. A few pairs
// scout for those sizes first; every pair then measures both sides of each.

const (
	mostSwitches = 8    // kept, strongest first
	leastJump    = 0.08 // of the time, to count as a switch
	searchTries  = 3    // at an interval whose jump was lost on the way down

	// Above this time, an interval is searched only if its end misses the line through the sizes before.
	slowTrip = 2e-3
)

// Jump is a protocol switch: Size is the first of the new protocol, and By the relative change in time.
type Jump struct {
	Size int64
	By   float64
}

// Strongest returns the sizes of the largest jumps, in order. One that several scouts found counts for all of them.
func Strongest(found []Jump) []int64 {
	weight := map[int64]float64{}
	var sizes []int64
	for _, j := range found {
		if weight[j.Size] == 0 {
			sizes = append(sizes, j.Size)
		}
		weight[j.Size] += math.Abs(j.By)
	}
	slices.SortStableFunc(sizes, func(a, b int64) int { return cmp.Compare(weight[b], weight[a]) })
	return slices.Sorted(slices.Values(sizes[:min(len(sizes), mostSwitches)]))
}

// Scout searches between the sizes for jumps, and for the eager limit, while time lasts.
func (p *Pinger) Scout(sizes []int64) ([]Jump, error) {
	if p.link.Expired() {
		return nil, nil
	}
	if err := p.Connect(sizes[0]); err != nil {
		return nil, err
	}
	s := search{compare: p.compare}
	s.all(sizes)
	if s.err != nil {
		return nil, s.err
	}
	probe := p.EagerProbe()
	limit, found := probe.Limit(sizes)
	if found {
		s.found = append(s.found, Jump{limit + 1, 1}) // as strong as a doubling
	}
	return s.found, probe.Err
}

// compare returns the median times of some sizes, measured in turns so that
// they share whatever disturbs them. It returns none once time is up.
func (p *Pinger) compare(sizes []int64) ([]float64, error) {
	const turns, reps = 5, 7
	times := make([][]float64, len(sizes))
	for turn := range turns {
		for _, i := range p.link.Random.Perm(len(sizes)) {
			if p.link.Expired() {
				return nil, nil
			}
			t := p.tally(sizes[i])
			if turn > 0 && t.Each > sampling.VisitTime {
				continue
			}
			n := t.Affordable(time.Millisecond, 2, reps)
			batch, err := p.visit(sizes[i], func(t *sampling.Tally) int { return t.Affordable(sampling.VisitTime, 1, n) })
			if err != nil {
				return nil, err
			}
			times[i] = append(times[i], batch...)
		}
	}
	medians := make([]float64, len(sizes))
	for i := range times {
		medians[i] = stats.Median(times[i])
	}
	return medians, nil
}

// search looks for jumps in time by size. Its first error sticks.
type search struct {
	compare func(sizes []int64) ([]float64, error)
	found   []Jump
	err     error
}

func (s *search) times(sizes ...int64) []float64 {
	if s.err != nil {
		return nil
	}
	var times []float64
	times, s.err = s.compare(sizes)
	return times
}

func (s *search) all(sizes []int64) {
	t := s.times(sizes...)
	for i := 1; i < len(t); i++ {
		if i > 1 && t[i] > slowTrip {
			slope := (t[i-1] - t[i-2]) / float64(sizes[i-1]-sizes[i-2])
			if expected := t[i-1] + slope*float64(sizes[i]-sizes[i-1]); math.Abs(t[i]-expected) < leastJump*t[i-1] {
				continue
			}
		}
		s.between(sizes[i-1], sizes[i])
	}
}

// between finds the jumps from lo to hi: one, and then those on either side of it.
func (s *search) between(lo, hi int64) {
	for try := 0; try < searchTries && hi-lo > 1 && len(s.found) < 4*mostSwitches; try++ {
		size, depth := s.descend(lo, hi)
		if by := s.confirm(size); by != 0 {
			s.found = append(s.found, Jump{size, by})
			s.between(lo, size-1)
			s.between(size, hi)
			return
		}
		if depth == 0 {
			return
		}
	}
}

// descend narrows an interval to the byte, two bisections at a step: of four
// quarters that rise alike on a line, it follows the odd one, so it finds drops
// as well as rises. It returns 0 if at some depth no quarter is odd.
func (s *search) descend(lo, hi int64) (size int64, depth int) {
	for ; hi-lo > 1; depth++ {
		parts := min(hi-lo, 4)
		sizes := make([]int64, parts+1)
		for i := range sizes {
			sizes[i] = lo + (hi-lo)*int64(i)/parts
		}
		t := s.times(sizes...)
		if t == nil {
			return 0, 0
		}
		slopes := make([]float64, parts)
		for i := range slopes {
			slopes[i] = (t[i+1] - t[i]) / float64(sizes[i+1]-sizes[i])
		}
		usual := 0.0 // over a byte or two, a line does not rise
		if parts == 4 {
			usual = stats.Median(slopes)
		}
		odd, most := -1, leastJump*0.75
		for i, slope := range slopes {
			if excess := math.Abs(slope-usual) * float64(sizes[i+1]-sizes[i]) / min(t[i], t[i+1]); excess > most {
				odd, most = i, excess
			}
		}
		if odd < 0 {
			return 0, depth
		}
		lo, hi = sizes[odd], sizes[odd+1]
	}
	return hi, depth
}

// confirm returns the least jump at size in three comparisons, or 0 unless all show it.
func (s *search) confirm(size int64) float64 {
	least := 0.0
	for i := 0; i < 3 && size > 0; i++ {
		t := s.times(size-1, size)
		if t == nil {
			return 0
		}
		by := (t[1] - t[0]) / min(t[0], t[1])
		if !(math.Abs(by) >= leastJump) || math.IsInf(by, 0) || by*least < 0 {
			return 0
		}
		if i == 0 || math.Abs(by) < math.Abs(least) {
			least = by
		}
	}
	return least
}
