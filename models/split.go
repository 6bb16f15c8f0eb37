package models

import (
	"cmp"
	"math"
	"slices"
)

// splitter is the working memory of the search for breakpoints.
type splitter struct {
	forced []int     // points that must start a segment
	cuts   []int     // points that may, then len(points)
	spans  []moments // from each cut to the one being priced
	errors []float64 // [j*len(cuts)+i]: of one segment from cut i to cut j; infinite if it is not allowed
	cost   []float64 // [k*len(cuts)+j]: least error of the points before cut j in k segments
	from   []int     // the cut at which the last of those segments starts
	tails  []float64
}

// unseenNoise is the relative error that is put down to chance where the points are too few to show their noise.
const unseenNoise = 0.05

// maxCuts bounds the cuts tried, since the search is quadratic in them. polish makes up for those skipped.
const maxCuts = 192

// split sets f.starts to the best segmentation under the current weights: exact
// dynamic programming gives the best for each count of segments, and a penalty chooses among those.
func (f *segmenter) split() {
	f.forced = switches(f.points, f.most/2)
	f.chooseCuts()
	f.priceSegments()
	n := len(f.cuts)
	most := min(f.most, max((len(f.points)+1)/2, 1)+len(f.forced))
	f.cost, f.from = resize(f.cost, n*(most+1)), resize(f.from, n*(most+1))
	for j := range n {
		f.cost[j] = math.Inf(1)
	}
	f.cost[0] = 0
	best, least := 0, math.Inf(1)
	for k := 1; k <= most; k++ {
		if f.penalty(k)+float64(len(f.points))*math.Log(f.noise*f.noise) >= least {
			break // not even a perfect fit would pay for more segments
		}
		f.addSegment(k)
		if score := f.score(k, f.cost[k*n+n-1]); score < least {
			best, least = k, score
		}
	}
	f.starts = resize(f.starts, best+1)
	for j, k := n-1, best; k >= 0; j, k = f.from[k*n+j], k-1 {
		f.starts[k] = f.cuts[j]
	}
	if n <= len(f.points) {
		f.polish()
	}
	f.anchorTail()
}

// priceSegments fills f.errors.
func (f *segmenter) priceSegments() {
	n := len(f.cuts)
	f.errors, f.spans = resize(f.errors, n*n), resize(f.spans, n)
	fixed := 0 // no segment starts before this cut, and ends after it
	for j := 1; j < n; j++ {
		block := sumMoments(f.points[f.cuts[j-1]:f.cuts[j]], f.weights[f.cuts[j-1]:f.cuts[j]])
		f.spans[j-1] = moments{}
		errors := f.errors[j*n:][:j]
		for i := range errors {
			errors[i] = math.Inf(1)
			if i < fixed {
				continue
			}
			f.spans[i].add(&block)
			if f.allowed(f.cuts[i], f.cuts[j]) {
				errors[i] = f.spans[i].sse()
			}
		}
		if f.isFixed(f.cuts[j]) {
			fixed = j
		}
	}
}

// addSegment finds the best k segments up to each cut, given the best k-1.
func (f *segmenter) addSegment(k int) {
	n := len(f.cuts)
	before := f.cost[(k-1)*n:][:n]
	for j := range n {
		least, from := math.Inf(1), 0
		for i := j - 1; i >= k-1; i-- {
			if cost := before[i] + f.errors[j*n+i]; cost < least {
				least, from = cost, i
			}
		}
		f.cost[k*n+j], f.from[k*n+j] = least, from
	}
}

// anchorTail gives the largest size a segment of its own where the time per byte
// is still rising there. A line through the sizes before it would overstate the
// bandwidth, and the last line is the one that extrapolates.
func (f *segmenter) anchorTail() {
	n, k := len(f.points), len(f.starts)-1
	first := f.starts[k-1]
	if f.minPoints != 0 || k == f.most || n-first < 2 || !outgrowsLines(f.points, n-1) || !outgrowsLines(f.points, n-2) {
		return
	}
	m := sumMoments(f.points[first:], f.weights[first:])
	limit := unseenNoise
	if n < 10 {
		limit *= 2 // the line may be as far off as the point
	}
	if relativeError(Curve{m.segment()}, f.points[n-1]) > limit {
		f.starts = slices.Insert(f.starts, k, n-1)
	}
}

func (f *segmenter) isFixed(i int) bool {
	return i == 0 || i == len(f.points) || slices.Contains(f.forced, i)
}

// allowed reports whether the points from first up to end may be a segment.
func (f *segmenter) allowed(first, end int) bool {
	switch {
	case end-first >= cmp.Or(f.minPoints, 2), f.isFixed(first) && f.isFixed(end):
		return true
	case f.minPoints != 0:
		return false
	}
	// An empty message often takes a path of its own.
	return f.points[first].size == 0 || outgrowsLines(f.points, first)
}

// outgrowsLines reports whether point i takes longer per byte than the much
// smaller size before it, as when a cache overflows. No line with a
// non-negative intercept joins the two, so such a point may stand alone.
func outgrowsLines(points []point, i int) bool {
	if i == 0 || i+1 < len(points) && points[i+1].time < points[i].time {
		return false
	}
	a, b := points[i-1], points[i]
	growth := float64(b.size+envelope) / float64(a.size+envelope)
	return growth >= 1.4 && b.time > growth*a.time
}

// score returns the Bayesian information criterion of some segments, given their squared error.
func (f *segmenter) score(segments int, sse float64) float64 {
	const enoughFreedom = 5
	n, k := float64(len(f.points)), float64(segments)
	unseen := unseenNoise * min(max((14-n)/6, 0), 1) // in full up to 8 points, and not at all from 14
	// Dividing by the degrees of freedom keeps a fit from winning by running through every point.
	// Where few are left once the breakpoints are counted, a close fit shows little about the noise.
	noise := max(f.noise, unseen*(1-max(n-3*k+1, 0)/enoughFreedom))
	variance := sse/max(n-2*k, 1) + noise*noise
	return n*math.Log(variance) + f.penalty(segments)
}

// penalty is what some segments add to the score. Each costs two coefficients and half a breakpoint, more as points
// run out; on dense data, where any gain is significant, it must also take 1% off the squared error.
func (f *segmenter) penalty(segments int) float64 {
	n, k := float64(len(f.points)), float64(segments)
	return k * max(2.5*math.Log(n)*n/(n-k+1), 0.01*n)
}

// chooseCuts lists every point, or on dense data the largest jumps and even steps in both rank and log size.
func (f *segmenter) chooseCuts() {
	points, n := f.points, len(f.points)
	f.cuts = f.cuts[:0]
	for i := range n + 1 {
		f.cuts = append(f.cuts, i)
	}
	if n <= maxCuts {
		return
	}
	const reach, share = 4, maxCuts / 3
	jump := resize(f.scratch, n+1)
	clear(jump)
	for i := reach; i <= n-reach; i++ {
		var sum [2]moments
		for j := i - reach; j < i+reach; j++ {
			w := f.weights[j] / points[j].time
			side := &sum[(j-i+reach)/reach]
			side.w, side.y = side.w+w, side.y+w*points[j].time
		}
		left, right := sum[0].y/sum[0].w, sum[1].y/sum[1].w
		jump[i] = max(left, right) / min(left, right)
	}
	f.scratch = jump
	peaks := slices.DeleteFunc(f.cuts, func(i int) bool { return i == 0 || i == n || jump[i] <= jump[i-1] || jump[i] < jump[i+1] })
	slices.SortFunc(peaks, func(i, j int) int { return cmp.Or(cmp.Compare(jump[j], jump[i]), i-j) })
	f.cuts = append(append(peaks[:min(share, len(peaks))], n), f.forced...)
	lo, hi := float64(points[0].size+envelope), float64(points[n-1].size+envelope)
	for step := range share {
		size := int64(lo*math.Pow(hi/lo, float64(step)/share)) - envelope
		i, _ := slices.BinarySearchFunc(points, size, func(p point, size int64) int { return cmp.Compare(p.size, size) })
		f.cuts = append(f.cuts, i, step*n/share)
	}
	slices.Sort(f.cuts)
	f.cuts = slices.Compact(f.cuts)
}

// polish moves each breakpoint to the best point between its neighbours.
func (f *segmenter) polish() {
	for s := 1; s < len(f.starts)-1; s++ {
		if f.isFixed(f.starts[s]) {
			continue
		}
		first, end := f.starts[s-1], f.starts[s+1]
		f.tails = resize(f.tails, end-first)
		var head, tail moments
		for i := end - 1; i > first; i-- {
			one := momentsOf(f.points[i], f.weights[i])
			tail.add(&one)
			f.tails[i-first] = tail.sse()
		}
		least := math.Inf(1)
		for i := first + 1; i < end; i++ {
			one := momentsOf(f.points[i-1], f.weights[i-1])
			head.add(&one)
			if sse := head.sse() + f.tails[i-first]; sse < least && f.allowed(first, i) && f.allowed(i, end) {
				least, f.starts[s] = sse, i
			}
		}
	}
}
