package emit

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/schema"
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
	first, last := &all[0].key, &all[len(all)-1].key
	if schema.Setting(first) != schema.Setting(last) || len(all) > 1 && !ops.Of(first.Op).OwnModel {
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
	tail := panel{XLabel: xLabel, YLabel: "share that takes longer", LogX: true, LogY: true, YScale: 1}
	tail.Y = axis{Lo: 0.09, Hi: 1.3}
	for i, h := range histograms {
		outline := outlineOf(h)
		for _, d := range outline {
			x.Lo, x.Hi = min(x.Lo, d.X/1.3), max(x.Hi, d.X*1.3)
			density.Y.Hi = max(density.Y.Hi, d.Y*1.1)
		}
		density.Traces = append(density.Traces, trace{titles[i], withSteps, i + 1, outline})
		tail.Traces = append(tail.Traces, trace{titles[i], withLine, i + 1, tailOf(h)})
		tail.Y.Lo = min(tail.Y.Lo, 0.5/float64(h.N()))
	}
	for _, at := range roundNumbers(x) {
		x.Ticks = append(x.Ticks, tick{at, units.Seconds(at)})
	}
	density.X, tail.X = x, x
	return []panel{density, tail}
}

// binStart returns where a bin is drawn from. The lowest has no start that a log axis could show.
func binStart(b table.Bin) float64 { return max(b.At(0), b.Hi()/2) }

// outlineOf returns the steps of each bin's share of the samples, down to 0 beside each gap.
func outlineOf(h *table.Histogram) (dots []dot) {
	n := float64(h.N())
	for i, b := range h.Bins {
		if i == 0 || h.Bins[i-1].Index < b.Index-1 {
			dots = append(dots, dot{X: binStart(b)})
		}
		share := float64(b.N) / n
		dots = append(dots, dot{X: binStart(b), Y: share}, dot{X: b.Hi(), Y: share})
		if i+1 == len(h.Bins) || h.Bins[i+1].Index > b.Index+1 {
			dots = append(dots, dot{X: b.Hi()})
		}
	}
	return dots
}

// tailOf returns the share of the samples beyond each bin's ends. It stops at half a sample, for the log axis.
func tailOf(h *table.Histogram) (dots []dot) {
	n := float64(h.N())
	left := n
	for _, b := range h.Bins {
		dots = append(dots, dot{X: binStart(b), Y: left / n}, dot{X: b.Hi(), Y: max(left-float64(b.N), 0.5) / n})
		left -= float64(b.N)
	}
	return dots
}

// plotSeveralDistributions draws the tail of each setting's and variant's distribution, at its lowest level and at
// one size: the smallest of those that most have.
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
	var times, rates tails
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
		if ops.IsRate(&d.key) {
			rates.add(d, h, contender{Name: name, Detail: detail})
		} else {
			times.add(d, h, contender{Name: name, Detail: detail})
		}
		s.Account = append(s.Account, "Drawn: "+name+": "+detail)
	}
	return sideBySide(s, []contest{times.contest(o), rates.contest(o)})
}

// tails is the distributions that share an axis of time.
type tails struct {
	first      *distributions
	histograms []*table.Histogram
	contenders []contender
}

func (t *tails) add(d *distributions, h *table.Histogram, c contender) {
	c.Traces = []trace{{Style: withLine, Dots: tailOf(h)}}
	t.first, t.histograms, t.contenders = cmp.Or(t.first, d), append(t.histograms, h), append(t.contenders, c)
}

func (t *tails) contest(o *Options) contest {
	return contest{t.contenders, func(traces []trace) panel {
		xLabel := t.first.timeOf(cmp.Or(o.Pair, "all pairs"))
		tail := densityAndTail(xLabel, t.histograms, make([]string, len(t.histograms)))[1]
		tail.Traces = traces
		return tail
	}}
}
