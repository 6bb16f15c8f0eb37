package health

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/units"
)

// reading is one measured time, which the summaries have too.
type reading struct {
	pair  int32
	value float64 // seconds; for a tail the 95th percentile over the median
	words string  // the time or the rate, and where it was measured
}

// tellingSize returns the size at which to quote times.
// It is one of the band's at which the cause is as slow as in all of it.
func (a *attribution) tellingSize(c *cause, r *residuals) int64 {
	sizes := slices.Clone(a.bands[r.band].sizes)
	if sizes == nil {
		return a.sweep.sizes[0]
	}
	if a.metricAt(sizes[len(sizes)-1]) == bandwidthMetric {
		slices.Reverse(sizes)
	} else if at := slices.Index(sizes, 8); at > 0 { // the size that people quote
		sizes[0], sizes[at] = sizes[at], sizes[0]
	}
	usual, measured := medianOf(a.byBand[r.band], c.pairs), sizes[0]
	for _, size := range sizes {
		var scores []float64
		for _, p := range c.pairs {
			scores = appendKnown(scores, float32(math.Log(float64(a.time(p, size)/a.centres[size]))))
		}
		isShared := !r.isChange || slices.ContainsFunc(a.history.nights, func(old *earlierNight) bool {
			return old.sweep.columns[size] != nil
		})
		if isShared && quantileInPlace(scores, 0.5) >= usual-r.least/3 {
			return size
		}
		if scores != nil {
			measured = size
		}
	}
	return measured
}

// readings returns a typical one of a cause's pairs, and what it is held against.
func (a *attribution) readings(c *cause, r *residuals, size int64) (observed, expected reading) {
	if c.shape == uneven {
		pairs := a.inCommonestClass(a.byTime(c.pairs, r.band, size))
		observed, expected = a.read(pairs[len(pairs)*9/10], r.band, size), a.read(pairs[len(pairs)/10], r.band, size)
		observed.words, expected.words = "a tenth are no better than "+observed.words, expected.words+" for the best tenth"
		return observed, expected
	}
	own := a.byTime(c.pairs, r.band, size)
	if c.shape == wholeNode { // rather not a pair whose other end is slow too
		if withCore := filter(own, func(p int32) bool { return r.isCore[a.partner(p, c.hosts[0])] }); withCore != nil {
			own = withCore
		}
	}
	if r.isChange {
		if observed, expected, found := a.readChange(c, own, r.band, size); found {
			return observed, expected
		}
	}
	pairs := a.inCommonestClass(own)
	observed = a.read(pairs[len(pairs)/2], r.band, size)
	expected = a.read(a.usualPair(a.classes[observed.pair], r.band, size), r.band, size)
	expected.words += " for similar nodes"
	return observed, expected
}

func (a *attribution) inCommonestClass(pairs []int32) []int32 {
	counts := make([]int, a.layout.classCount())
	for _, p := range pairs {
		counts[a.classes[p]]++
	}
	commonest := int32(slices.Index(counts, slices.Max(counts)))
	return filter(pairs, func(p int32) bool { return a.classes[p] == commonest })
}

// valueOf returns a pair's time at a size or, in the band of the tail, its tail.
func (a *attribution) valueOf(p int32, band int, size int64) float32 {
	if a.bands[band].isTail() {
		return a.byBand[band][p]
	}
	return a.time(p, size)
}

// byTime sorts pairs from the quickest. Those without a value are dropped, unless that would leave none.
func (a *attribution) byTime(pairs []int32, band int, size int64) []int32 {
	sorted := filter(pairs, func(p int32) bool { return known(a.valueOf(p, band, size)) })
	if sorted == nil {
		return pairs
	}
	slices.SortStableFunc(sorted, func(p, q int32) int {
		return cmp.Compare(a.valueOf(p, band, size), a.valueOf(q, band, size))
	})
	return sorted
}

// usualPair returns the median one of a class's unblamed pairs or, if it has none, of the nearest class that has.
func (a *attribution) usualPair(class int32, band int, size int64) int32 {
	key := [3]int64{int64(class), int64(band), size}
	if p, isKnown := a.usualPairs[key]; isKnown {
		return p
	}
	pairs := upTo(len(a.pairs), func(p int32) bool { return !a.isBlamed[p] && known(a.valueOf(p, band, size)) })
	if pairs == nil {
		pairs = upTo(len(a.pairs), func(int32) bool { return true })
	}
	distance := func(p int32) int32 { return max(a.classes[p]-class, 2*(class-a.classes[p])) }
	nearest := a.classes[slices.MinFunc(pairs, func(p, q int32) int { return int(distance(p) - distance(q)) })]
	pairs = a.byTime(filter(pairs, func(p int32) bool { return a.classes[p] == nearest }), band, size)
	a.usualPairs[key] = pairs[(len(pairs)-1)/2]
	return a.usualPairs[key]
}

func (a *attribution) read(p int32, band int, size int64) reading {
	found := a.readRow(a.sweep, a.rows[p], band, size)
	found.pair = p
	found.words += " (" + a.pairName(p) + ")"
	return found
}

func (a *attribution) readRow(s *sweep, row int32, band int, size int64) reading {
	if a.bands[band].isTail() {
		own := s.rows[row].typical
		p95, median := seconds(own.p95), seconds(own.median)
		return reading{value: p95 / median, words: fmt.Sprintf("a 95th percentile of %s beside a median of %s%s",
			units.Seconds(p95), units.Seconds(median), atSize(own.size))}
	}
	time := seconds(s.time(row, size))
	return reading{value: time, words: a.speed(time, size) + atSize(size)}
}

// readChange returns the pair whose change is typical, tonight and on its median night before the cause began.
func (a *attribution) readChange(
	c *cause, pairs []int32, band int, size int64,
) (observed, expected reading, found bool) {
	before := a.history.nights[:max(a.sinceOf(c), 1)]
	valueOn := func(old *earlierNight, p int32) float32 {
		if a.bands[band].isTail() {
			return old.score(band, p)
		}
		return old.time(p, size)
	}
	type change struct {
		pair  int32
		night *earlierNight
		size  float32
	}
	var changes []change
	for _, p := range pairs {
		nights := slices.DeleteFunc(slices.Clone(before), func(old *earlierNight) bool { return !known(valueOn(old, p)) })
		slices.SortStableFunc(nights, func(x, y *earlierNight) int { return cmp.Compare(valueOn(x, p), valueOn(y, p)) })
		if len(nights) > 0 && known(a.valueOf(p, band, size)) {
			night := nights[(len(nights)-1)/2]
			changes = append(changes, change{p, night, a.byBand[band][p] - night.score(band, p)})
		}
	}
	if changes == nil {
		return observed, expected, false
	}
	slices.SortStableFunc(changes, func(x, y change) int { return cmp.Compare(x.size, y.size) })
	typical := changes[len(changes)/2]
	expected = a.readRow(typical.night.sweep, typical.night.rows[typical.night.own[typical.pair]], band, size)
	expected.pair = typical.pair
	expected.words += " for the same pair on " + cmp.Or(typical.night.Name, "an earlier night")
	return a.read(typical.pair, band, size), expected, true
}
