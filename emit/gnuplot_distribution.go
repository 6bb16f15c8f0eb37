package emit

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// spaced returns at most as many items as there are colours, with both ends among them.
func spaced[T any](items []T) (few []T) {
	n := min(len(items), colours)
	for i := range n {
		few = append(few, items[i*(len(items)-1)/max(n-1, 1)])
	}
	return few
}

const beforeCleaning = "all valid samples, before cleaning"

// plotDistributions draws densities and tails by size at the lowest level, and by level at one size.
func plotDistributions(src Source, o *Options) ([]File, error) {
	all, err := distributionsOf(src, o)
	if err != nil {
		return nil, err
	}
	if len(all) > 1 {
		return plotSeveralDistributions(src, all, o)
	}
	d := all[0]
	f := figure{script: script{Account: d.account(src), Name: cmp.Or(o.Name, "pongfit"), Title: titled(&d.key, d.what)}}
	f.Subtitle = beforeCleaning
	if d.synthetic {
		f.Title += " (synthetic)"
	}
	sizes := spaced(d.wanted(d.levels[0], o))
	if sizes == nil {
		return nil, fmt.Errorf("%s was measured at none of those sizes; show lists them", d.what)
	}
	var titles []string
	for _, h := range sizes {
		titles = append(titles, units.Size(h.SizeBytes.N))
	}
	f.Panels = densityAndTail(d.timeOf(d.levelName(d.levels[0])), sizes, titles)

	size := sizes[len(sizes)-1].SizeBytes
	var byLevel []*table.Histogram
	titles = nil
	for _, level := range spaced(d.levels) {
		if i := slices.IndexFunc(d.bySize[level], func(h *table.Histogram) bool { return h.SizeBytes == size }); i >= 0 {
			byLevel, titles = append(byLevel, d.bySize[level][i]), append(titles, d.levelName(level))
		}
	}
	if len(byLevel) > 1 {
		f.Panels = append(f.Panels, densityAndTail(d.timeOf(units.Size(size.N)), byLevel, titles)...)
	}
	return f.files(), nil
}

func densityAndTail(xLabel string, histograms []*table.Histogram, titles []string) []panel {
	x := axis{Lo: math.Inf(1)}
	density := panel{XLabel: xLabel, YLabel: "share of samples in a bin (%)", LogX: true, YScale: 100}
	tail := panel{XLabel: density.XLabel, YLabel: "share that takes longer", LogX: true, LogY: true, YScale: 1, Y: axis{Lo: 0.09, Hi: 1.3}}
	for i, h := range histograms {
		outline, beyond := trace{titles[i], withSteps, i + 1, nil}, trace{titles[i], withLine, i + 1, nil}
		n, left := float64(h.N()), float64(h.N())
		for k, b := range h.Bins {
			lo, share := max(b.At(0), b.Hi()/2), float64(b.N)/n
			if k == 0 || h.Bins[k-1].Index < b.Index-1 {
				outline.Dots = append(outline.Dots, dot{X: lo})
			}
			if outline.Dots = append(outline.Dots, dot{X: lo, Y: share}, dot{X: b.Hi(), Y: share}); k+1 == len(h.Bins) || h.Bins[k+1].Index > b.Index+1 {
				outline.Dots = append(outline.Dots, dot{X: b.Hi()})
			}
			beyond.Dots = append(beyond.Dots, dot{X: lo, Y: left / n}, dot{X: b.Hi(), Y: max(left-float64(b.N), 0.5) / n})
			left -= float64(b.N)
			x.Lo, x.Hi, density.Y.Hi = min(x.Lo, lo/1.3), max(x.Hi, b.Hi()*1.3), max(density.Y.Hi, share*1.1)
		}
		density.Traces, tail.Traces, tail.Y.Lo = append(density.Traces, outline), append(tail.Traces, beyond), min(tail.Y.Lo, 0.5/n)
	}
	for _, at := range roundNumbers(x) {
		x.Ticks = append(x.Ticks, tick{at, units.Seconds(at)})
	}
	density.X, tail.X = x, x
	return []panel{density, tail}
}

// plotSeveralDistributions draws the tail of each setting's distribution, at its lowest level and at one size:
// the smallest that all have, if there is one.
func plotSeveralDistributions(src Source, all []*distributions, o *Options) ([]File, error) {
	var keys []table.Key
	settingsWith := map[int64]int{} // by size
	for _, d := range all {
		keys = append(keys, d.key)
		for _, h := range d.wanted(d.levels[0], o) {
			settingsWith[h.SizeBytes.N]++
		}
	}
	s := script{Account: src.Origin(), Name: cmp.Or(o.Name, "pongfit"), Title: titleOfSeveral(keys)}
	s.Subtitle = beforeCleaning
	var histograms []*table.Histogram
	var contenders []contender
	for i, name := range namesApart(keys) {
		d := all[i]
		own := d.wanted(d.levels[0], o)
		if len(own) == 0 {
			o.warn("%s was measured at none of those sizes, and is not drawn", name)
			continue
		}
		h := slices.MaxFunc(own, func(a, b *table.Histogram) int {
			return settingsWith[a.SizeBytes.N] - settingsWith[b.SizeBytes.N]
		})
		detail := units.Size(h.SizeBytes.N)
		if d.levels[0] > 1 {
			detail += ", " + d.levelName(d.levels[0])
		}
		if d.key.SrcHost != "" && d.key.SrcHost == d.key.DstHost {
			detail += ", within a node"
		}
		histograms = append(histograms, h)
		contenders = append(contenders, contender{Name: name, Detail: detail})
		s.Account = append(s.Account, "Drawn: "+name+": "+detail)
	}
	if histograms == nil {
		return nil, errNothingToDraw
	}
	tail := densityAndTail(all[0].timeOf(cmp.Or(o.Pair, "all pairs")), histograms, make([]string, len(histograms)))[1]
	for i := range contenders {
		contenders[i].Traces = []trace{tail.Traces[i]}
	}
	return sideBySide(s, []contest{{contenders, func(traces []trace) panel {
		tail.Traces = traces
		return tail
	}}})
}
