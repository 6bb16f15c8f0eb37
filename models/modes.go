package models

import (
	"math"
	"slices"

	"github.com/pongfit/pongfit/table"
)

// Mode is a peak of a distribution.
type Mode struct {
	Time  float64
	Share float64 // of the samples, between the valleys on either side
}

// leastMode is the share of the samples below which a peak is part of the tail.
const leastMode = 0.01

// Modes returns a histogram's peaks, by time. Two count as two only if the
// density between them falls below 70% of the lower, by more than counting noise explains.
func Modes(h *table.Histogram) (modes []Mode) {
	if len(h.Bins) == 0 {
		return nil
	}
	first, width := h.Bins[0].Index, smoothing(h)
	counts, density := make([]float64, h.Bins[len(h.Bins)-1].Index-first+1), make([]float64, h.Bins[len(h.Bins)-1].Index-first+1)
	for _, b := range h.Bins {
		at := b.Index - first
		counts[at] = float64(b.N)
		for i := max(at-int(4*width), 0); i <= min(at+int(4*width), len(density)-1); i++ {
			density[i] += float64(b.N) * math.Exp(-math.Pow(float64(i-at)/width, 2)/2) // about a count, so its variance is at most itself
		}
	}
	valley := func(a, b int) int { return a + slices.Index(density[a:b], slices.Min(density[a:b])) }
	var peaks []int
	for i, d := range density {
		if i > 0 && d <= density[i-1] || i+1 < len(density) && d < density[i+1] {
			continue
		}
		for peaks = append(peaks, i); len(peaks) > 1; {
			a, b := peaks[len(peaks)-2], peaks[len(peaks)-1]
			if low, dip := min(density[a], density[b]), density[valley(a, b)]; dip < 0.7*low && low-dip > 3.5*math.Sqrt(low+dip) {
				break
			}
			if peaks = peaks[:len(peaks)-1]; density[b] > density[a] {
				peaks[len(peaks)-1] = b
			}
		}
	}
	for k, from := 0, 0; k < len(peaks); k++ {
		to, n, top := len(counts), 0.0, peaks[k]
		if k+1 < len(peaks) {
			to = valley(peaks[k], peaks[k+1])
		}
		for _, c := range counts[from:to] {
			n += c
		}
		if share := n / float64(h.N()); share >= leastMode {
			modes = append(modes, Mode{table.Bin{Index: first + top}.At(0.5), share})
		}
		from = to
	}
	return modes
}

// smoothing returns a kernel's width in bins: half of Silverman's, whose rule assumes
// one mode, and at least the gap that a coarse timer leaves between occupied bins.
func smoothing(h *table.Histogram) float64 {
	n := float64(h.N())
	spread := float64(table.BinOf(h.Quantile(0.75))-table.BinOf(h.Quantile(0.25))) / 1.34
	var gaps table.Histogram
	for i := 1; i < len(h.Bins) && len(h.Bins) >= 4; i++ {
		a, b := h.Bins[i-1], h.Bins[i]
		gaps.Add(&table.Histogram{Bins: []table.Bin{{Index: min(b.Index-a.Index, table.BinsPerDoubling), N: min(a.N, b.N)}}})
	}
	width := max(0.45*spread*math.Pow(n, -0.2), 1.2)
	for left := gaps.N() * 9 / 10; len(gaps.Bins) > 0 && left > 0; gaps.Bins = gaps.Bins[1:] {
		width, left = max(width, 0.6*float64(gaps.Bins[0].Index)), left-gaps.Bins[0].N
	}
	return width
}
