package health

import (
	"math"
	"math/bits"
	"slices"

	"github.com/pongfit/pongfit/internal/stats"
)

// band is neighbouring sizes that are judged as one. The band without sizes is the tail.
type band struct {
	number int // of its range of sizes, which is the same on every night
	sizes  []int64
}

func (b band) isTail() bool { return b.sizes == nil }

// bandNumber cuts the sizes at 64 B, and from there at every factor of 8: three sizes of a sweep that doubles.
func bandNumber(size int64) int { return max(bits.Len64(uint64(max(size, 0)))-4, 0) / 3 }

// bandsOf sorts ascending sizes into bands.
func bandsOf(sizes []int64) []band {
	var bands []band
	for _, size := range sizes {
		if len(bands) == 0 || bands[len(bands)-1].number != bandNumber(size) {
			bands = append(bands, band{number: bandNumber(size)})
		}
		last := &bands[len(bands)-1]
		last.sizes = append(last.sizes, size)
	}
	return bands
}

// graph is who was measured with whom.
type graph struct {
	pairs      [][2]int32 // places among tonight's hosts
	ofHost     [][]int32  // each host's pairs with others
	isDirected bool
}

func newGraph(hosts int, pairs [][2]int32, isDirected bool) *graph {
	g := &graph{pairs: pairs, ofHost: make([][]int32, hosts), isDirected: isDirected}
	for p, ends := range pairs {
		if ends[0] != ends[1] {
			g.ofHost[ends[0]] = append(g.ofHost[ends[0]], int32(p))
			g.ofHost[ends[1]] = append(g.ofHost[ends[1]], int32(p))
		}
	}
	return g
}

func (g *graph) partner(p, host int32) int32 { return g.pairs[p][0] + g.pairs[p][1] - host }

func (g *graph) isWithinNode(p int32) bool { return g.pairs[p][0] == g.pairs[p][1] }

// role says which of a node's pairs are looked at.
type role int

const (
	eitherEnd role = iota
	sender
	receiver
)

func (g *graph) roles() []role {
	if g.isDirected {
		return []role{eitherEnd, sender, receiver}
	}
	return []role{eitherEnd}
}

func (g *graph) hasRole(p, host int32, as role) bool {
	return as == eitherEnd || g.pairs[p][as-sender] == host
}

// pairScores gives each pair of one launch a score in each band: the logarithm of its time over the median pair's
// tonight, or NaN. It is the level that most of the band's sizes reach, so that one noisy size counts for nothing.
type pairScores struct {
	*graph
	sweep   *sweep
	rows    []int32 // by pair: its row in the sweep
	bands   []band  // tonight's; the last is the tail
	centres map[int64]float32
	byBand  [][]float32

	isFirstLaunch bool
}

// scoreLaunch scores one of tonight's launches. A pair that the launch lacks is taken from the first,
// so that a launch of a few suspects has the rest of the cluster to be held against. Centres is nil for the first.
func scoreLaunch(s *sweep, launch, hosts int, centres map[int64]float32) *pairScores {
	rows := slices.Clone(s.launches[0])
	pairs := make([][2]int32, len(rows))
	for p, row := range rows {
		pairs[p] = s.pairOf(row)
	}
	if launch > 0 {
		places := indexOf(pairs)
		for _, row := range s.launches[launch] {
			rows[places[s.pairOf(row)]] = row
		}
	}
	scores := &pairScores{graph: newGraph(hosts, pairs, s.isDirected), sweep: s, rows: rows}
	scores.bands, scores.centres, scores.isFirstLaunch = append(bandsOf(s.sizes), band{}), centres, launch == 0
	if centres == nil {
		scores.centres = centresOf(s, rows, s.sizes)
	}
	for _, b := range scores.bands {
		scores.byBand = append(scores.byBand, scoreBand(s, rows, b.sizes, scores.centres))
	}
	return scores
}

func indexOf(pairs [][2]int32) map[[2]int32]int32 {
	places := make(map[[2]int32]int32, len(pairs))
	for p, ends := range pairs {
		places[ends] = int32(p)
	}
	return places
}

// centresOf returns the median time of some rows at each of some sizes.
func centresOf(s *sweep, rows []int32, sizes []int64) map[int64]float32 {
	centres := map[int64]float32{}
	var times []float64
	for _, size := range sizes {
		times = times[:0]
		for _, row := range rows {
			times = appendKnown(times, s.time(row, size))
		}
		centres[size] = float32(stats.MedianInPlace(times))
	}
	return centres
}

// scoreBand scores some rows at some sizes or, without sizes, by their tails.
func scoreBand(s *sweep, rows []int32, sizes []int64, centres map[int64]float32) []float32 {
	scores := unknowns(len(rows))
	if sizes == nil {
		for p, row := range rows {
			scores[p] = s.rows[row].tail
		}
		return scores
	}
	columns, usual := make([][]float32, len(sizes)), make([]float32, len(sizes))
	for i, size := range sizes {
		columns[i], usual[i] = *s.columns[size], centres[size]
	}
	ratios := make([]float32, 0, len(sizes))
	for p, row := range rows {
		ratios = ratios[:0]
		for i, column := range columns {
			if int(row) < len(column) && known(column[row]/usual[i]) {
				ratios = append(ratios, column[row]/usual[i])
			}
		}
		if len(ratios) > 0 {
			slices.Sort(ratios)
			scores[p] = float32(math.Log(float64(ratios[(len(ratios)-1)/2])))
		}
	}
	return scores
}

func (s *pairScores) time(p int32, size int64) float32 { return s.sweep.time(s.rows[p], size) }

func (s *pairScores) row(p int32) *row { return &s.sweep.rows[s.rows[p]] }

// timeBands is how many of the bands have sizes.
func (s *pairScores) timeBands() int { return len(s.bands) - 1 }

func appendKnown(values []float64, v float32) []float64 {
	if known(v) {
		return append(values, float64(v))
	}
	return values
}

// knownOf returns the known values of some pairs.
func knownOf(values []float32, pairs []int32) []float64 {
	found := make([]float64, 0, len(pairs))
	for _, p := range pairs {
		found = appendKnown(found, values[p])
	}
	return found
}

// medianOf returns the median of the known values of some pairs, or NaN.
func medianOf(values []float32, pairs []int32) float64 {
	return stats.MedianInPlace(knownOf(values, pairs))
}

// quantileInPlace returns the value that a share of the values lie below, or NaN if there are none. It reorders them.
func quantileInPlace(values []float64, share float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	return stats.Select(values, int(share*float64(len(values)-1)+0.5))
}

// filter returns those of some pairs or hosts that keep accepts, or nil.
func filter(all []int32, keep func(int32) bool) []int32 {
	var kept []int32
	for _, one := range all {
		if keep(one) {
			if kept == nil {
				kept = make([]int32, 0, len(all))
			}
			kept = append(kept, one)
		}
	}
	return kept
}

// upTo returns those of the numbers below n that keep accepts.
func upTo(n int, keep func(int32) bool) []int32 {
	var kept []int32
	for i := range int32(n) {
		if keep(i) {
			if kept == nil {
				kept = make([]int32, 0, n-int(i))
			}
			kept = append(kept, i)
		}
	}
	return kept
}
