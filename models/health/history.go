package health

import (
	"slices"

	"github.com/pongfit/pongfit/internal/stats"
)

// history is the earlier nights of one sweep, scored in tonight's bands and with tonight's numbers for the hosts.
type history struct {
	nights   []*earlierNight // oldest first
	baseline [][]float32     // by band and tonight's pair: its median score over those nights
}

// earlierNight has a night's own pairs, which need not be tonight's.
type earlierNight struct {
	*Night
	sweep  *sweep
	pairs  [][2]int32
	rows   []int32
	byBand [][]float32
	// sharesSizes says by band whether it has one of tonight's sizes. If not, it is scored against its own median pair.
	sharesSizes []bool
	own         []int32 // by tonight's pair: the same pair among its own, or -1

	graph *graph
	fits  map[int]*residuals // by band, made on demand
}

func newHistory(tonight *pairScores, hosts *roster, earlier []*Night) *history {
	h := &history{}
	for _, night := range earlier {
		at := slices.IndexFunc(night.sweeps, func(s *sweep) bool { return s.timed == tonight.sweep.timed })
		if at < 0 {
			continue
		}
		if old := scoreEarlier(night, night.sweeps[at], tonight, hosts); old != nil {
			h.nights = append(h.nights, old)
		}
	}
	var scores []float64
	for b := 0; b < len(tonight.bands) && len(h.nights) > 0; b++ {
		baseline := make([]float32, len(tonight.pairs))
		for p := range int32(len(baseline)) {
			scores = scores[:0]
			for _, old := range h.nights {
				scores = appendKnown(scores, old.score(b, p))
			}
			baseline[p] = float32(stats.MedianInPlace(scores))
		}
		h.baseline = append(h.baseline, baseline)
	}
	return h
}

// scoreEarlier returns nil for a night that has no pair of tonight's hosts.
func scoreEarlier(night *Night, s *sweep, tonight *pairScores, hosts *roster) *earlierNight {
	old := &earlierNight{Night: night, sweep: s, fits: map[int]*residuals{}}
	places, isDirected := hosts.placesOf(night.hosts), s.isDirected && tonight.isDirected
	for _, row := range s.launches[0] {
		ends := s.rows[row].ends
		ends = [2]int32{places[ends[0]], places[ends[1]]}
		if !isDirected {
			ends = undirected(ends)
		}
		if min(ends[0], ends[1]) >= 0 {
			old.pairs, old.rows = append(old.pairs, ends), append(old.rows, row)
		}
	}
	if len(old.pairs) == 0 {
		return nil
	}
	index := indexOf(old.pairs)
	old.own = make([]int32, len(tonight.pairs))
	for p, ends := range tonight.pairs {
		if !isDirected {
			ends = undirected(ends)
		}
		at, isMeasured := index[ends]
		if !isMeasured {
			at = -1
		}
		old.own[p] = at
	}
	for _, b := range tonight.bands {
		old.addBand(b, tonight.centres)
	}
	return old
}

func (n *earlierNight) addBand(b band, centres map[int64]float32) {
	var shared, own []int64
	for _, size := range n.sweep.sizes {
		if slices.Contains(b.sizes, size) {
			shared = append(shared, size)
		} else if !b.isTail() && bandNumber(size) == b.number {
			own = append(own, size)
		}
	}
	scores := unknowns(len(n.rows))
	if shared != nil || b.isTail() {
		scores = scoreBand(n.sweep, n.rows, shared, centres)
	} else if own != nil {
		scores = scoreBand(n.sweep, n.rows, own, centresOf(n.sweep, n.rows, own))
	}
	n.byBand, n.sharesSizes = append(n.byBand, scores), append(n.sharesSizes, shared != nil || b.isTail())
}

// score returns the night's score of one of tonight's pairs, or NaN.
func (n *earlierNight) score(band int, p int32) float32 {
	if n.own[p] < 0 {
		return unknown
	}
	return n.byBand[band][n.own[p]]
}

// time returns the night's seconds for one of tonight's pairs, or NaN.
func (n *earlierNight) time(p int32, size int64) float32 {
	if n.own[p] < 0 {
		return unknown
	}
	return n.sweep.time(n.rows[n.own[p]], size)
}

func (n *earlierNight) graphOf(tonight *graph) *graph {
	if n.graph == nil {
		n.graph = newGraph(len(tonight.ofHost), n.pairs, n.sweep.isDirected && tonight.isDirected)
	}
	return n.graph
}

// fit returns the model of one band of the night, in tonight's layout.
func (n *earlierNight) fit(a *attribution, band int) *residuals {
	if n.fits[band] == nil {
		g := n.graphOf(a.graph)
		n.fits[band] = newResiduals(g, a.layout, a.layout.classesOf(g), n.byBand[band], a.views[band].criterion)
	}
	return n.fits[band]
}

// changeOf returns how far a band's scores lie from each pair's baseline.
func (h *history) changeOf(band int, scores []float32) []float32 {
	change := slices.Clone(scores)
	for p := range change {
		change[p] -= h.baseline[band][p]
	}
	return change
}

func (h *history) medianChange(tonight *pairScores, band int, pairs []int32) float64 {
	var changes []float64
	for _, p := range pairs {
		changes = appendKnown(changes, tonight.byBand[band][p]-h.baseline[band][p])
	}
	return stats.MedianInPlace(changes)
}

// nightsSlow counts the last nights in a row, of those that measured it, on which a pair was as slow as it is tonight.
func (h *history) nightsSlow(a *attribution, p int32, slow *slowPair) int {
	band, count := slow.seenIn[0].band, 0
	tonight := float64(a.byBand[band][p]) - a.views[band].levels[a.classes[p]]
	for _, old := range slices.Backward(h.nights) {
		if !known(old.score(band, p)) {
			continue
		}
		if float64(old.fit(a, band).left[old.own[p]]) < tonight-float64(slow.seenIn[0].left[p])/2 {
			break
		}
		count++
	}
	return count
}

// passing describes the pairs that were slow on an earlier night and are not tonight.
type passing struct {
	nights, nightsWith int
	count              int
	rate               float64 // their share of the pairs
	excess             float64 // that few of them exceed, as a logarithm
}

// isCommon reports whether such pairs are this cluster's habit, and not one night's accident.
func (p passing) isCommon() bool {
	return p.nightsWith >= 3 || p.count >= 2 && 2*p.nightsWith >= p.nights
}

// passingSlowPairs looks in the last week for pairs that were about as slow as tonight's slow ones, and have recovered.
func (h *history) passingSlowPairs(a *attribution, slow map[int32]*slowPair) passing {
	counts := make([]int, len(a.bands))
	for _, pair := range slow {
		for _, r := range pair.seenIn {
			counts[r.band]++
		}
	}
	band := slices.Index(counts, slices.Max(counts))
	also, most := band, counts[band] // a second band that shows most of them tells such pairs from spikes
	counts[band] = 0
	if 2*slices.Max(counts) > most {
		also = slices.Index(counts, slices.Max(counts))
	}
	var tonight, excesses []float64
	for p, pair := range slow {
		if at := slices.IndexFunc(pair.seenIn, func(r *residuals) bool { return r.band == band }); at >= 0 {
			tonight = append(tonight, float64(pair.seenIn[at].left[p]))
		}
	}
	from := float32(max(stats.MedianInPlace(tonight)/2, linkFactor*a.views[band].least))
	var found passing
	pairs := 0
	for _, old := range h.nights[max(len(h.nights)-7, 0):] {
		fit, now := old.fit(a, band), unknowns(len(old.pairs))
		for p, own := range old.own {
			if own >= 0 {
				now[own] = a.byBand[band][p] - float32(a.views[band].levels[a.classes[p]])
			}
		}
		before := len(excesses)
		for _, p := range upTo(len(old.pairs), fit.isCorePair) {
			pairs++
			isSlow := fit.left[p] >= max(from, float32(3*fit.sigma)) && !(old.fit(a, also).left[p] < from/2)
			if isSlow && !(fit.left[p]-now[p] < from) {
				excesses = append(excesses, float64(fit.left[p]))
			}
		}
		found.nights++
		if len(excesses) > before {
			found.nightsWith++
		}
	}
	found.count, found.rate = len(excesses), float64(len(excesses))/float64(max(pairs, 1))
	found.excess = quantileInPlace(excesses, 0.9)
	return found
}
