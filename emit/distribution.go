package emit

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// distributions is one operation's histograms by level and size, each summed over pairs and nights.
// A level is the transfers at once or, for a collective, the ranks.
type distributions struct {
	what      string
	byRanks   bool
	levels    []int64
	bySize    map[int64][]*table.Histogram // by level; each by size
	synthetic bool
}

func (d *distributions) levelName(level int64) string {
	if d.byRanks {
		return units.Count(level, "rank")
	}
	return units.Count(level, "transfer") + " at once"
}

// kindOf is what histograms must share to be summed. Of several, the least is the most telling.
func kindOf(k *table.Key) string {
	rank := func(name string, order ...string) string {
		return fmt.Sprint((slices.Index(order, name)+10)%10, name, "\x00")
	}
	within := k.SrcHost != "" && k.SrcHost == k.DstHost
	return rank(k.Op, table.OpSend, table.OpPingPong, "allreduce") + rank(k.Metric, table.MetricOneWay, table.MetricHalfRTT, table.MetricSpan) +
		rank(k.Variant, "", "send") + fmt.Sprint(within)
}

func distributionsOf(src Source, o *Options) (*distributions, error) {
	type cell struct{ level, size, ppn int64 }
	var (
		kind  string
		first table.Key
		sums  map[cell]*table.Histogram
		ops   = map[string]bool{}
	)
	err := src.Histograms(func(h *table.Histogram) {
		if ops[h.Op] = true; o.Op != "" && h.Op != o.Op || o.Pair != "" && !isDirection(&h.Key, o.Pair) || h.Op == table.OpBisect || h.ProblemSize.Known {
			return
		}
		if own := kindOf(&h.Key); sums == nil || own < kind {
			kind, first, sums = own, h.Key, map[cell]*table.Histogram{}
		} else if own > kind {
			return
		}
		c := cell{cmp.Or(h.Concurrency.N, h.NProcs.N, 1), h.SizeBytes.N * max(h.Msgs.N, 1), h.PPN.N}
		if sums[c] == nil {
			sums[c] = &table.Histogram{Key: table.Key{SizeBytes: table.Some(c.size), PPN: h.PPN}}
		}
		sums[c].Add(h)
	})
	if err != nil {
		return nil, err
	}
	if sums == nil {
		return nil, fmt.Errorf("the input has no distribution of that operation and pair; its operations are %s", text.Few(slices.Sorted(maps.Keys(ops))))
	}
	d := &distributions{
		what: strings.TrimSpace(first.Op + " " + first.Metric + " " + strings.TrimPrefix(first.Variant, first.Op)), bySize: map[int64][]*table.Histogram{},
		byRanks: !first.Concurrency.Known && first.NProcs.Known, synthetic: first.Source == "synth",
	}
	if o.Pair != "" {
		d.what += ", " + o.Pair
	} else if first.SrcHost != "" && first.SrcHost == first.DstHost {
		d.what += ", within a node"
	}
	// Where one level was measured in several ways, the one with most ranks a node, and so most contention, stands for it.
	for _, c := range slices.SortedFunc(maps.Keys(sums), func(a, b cell) int {
		return cmp.Or(cmp.Compare(a.level, b.level), cmp.Compare(a.size, b.size), cmp.Compare(b.ppn, a.ppn))
	}) {
		if own := d.bySize[c.level]; own == nil || own[len(own)-1].SizeBytes.N < c.size {
			d.bySize[c.level] = append(own, sums[c])
		}
	}
	d.levels = slices.Sorted(maps.Keys(d.bySize))
	return d, nil
}

// isDirection is IsPair, but for one-way times only in the order given.
func isDirection(k *table.Key, pair string) bool {
	return k.IsPair(pair) && (k.Op != table.OpSend || strings.HasPrefix(pair, k.Src().String()+",") || strings.HasPrefix(pair, k.SrcHost+","))
}

func (d *distributions) account(src Source) []string {
	lines := append(src.Origin(), "Distribution: "+d.what)
	if d.synthetic {
		lines = append(lines, "SYNTHETIC: made from invented samples, not from measurements")
	}
	return lines
}

// spaced returns at most seven items, the number of colours, with both ends among them.
func spaced[T any](items []T) (few []T) {
	n := min(len(items), 7)
	for i := range n {
		few = append(few, items[i*(len(items)-1)/max(n-1, 1)])
	}
	return few
}

// plotDistributions draws densities and tails by size at the lowest level, and by level at one size.
func plotDistributions(src Source, o *Options) ([]File, error) {
	d, err := distributionsOf(src, o)
	if err != nil {
		return nil, err
	}
	f := figure{script: script{Account: d.account(src), Name: cmp.Or(o.Name, "pongfit"), Title: d.what, Subtitle: "all valid samples, before cleaning"}}
	if d.synthetic {
		f.Title += " (synthetic)"
	}
	wanted := func(level int64) []*table.Histogram {
		return slices.DeleteFunc(slices.Clone(d.bySize[level]), func(h *table.Histogram) bool { return o.Sizes != nil && !slices.Contains(o.Sizes, h.SizeBytes.N) })
	}
	sizes := spaced(wanted(d.levels[0]))
	if sizes == nil {
		return nil, fmt.Errorf("%s was measured at none of those sizes; show lists them", d.what)
	}
	var titles []string
	for _, h := range sizes {
		titles = append(titles, units.Size(h.SizeBytes.N))
	}
	f.Panels = densityAndTail(d.levelName(d.levels[0]), sizes, titles)

	size := sizes[len(sizes)-1].SizeBytes
	var byLevel []*table.Histogram
	titles = nil
	for _, level := range spaced(d.levels) {
		if i := slices.IndexFunc(d.bySize[level], func(h *table.Histogram) bool { return h.SizeBytes == size }); i >= 0 {
			byLevel, titles = append(byLevel, d.bySize[level][i]), append(titles, d.levelName(level))
		}
	}
	if len(byLevel) > 1 {
		f.Panels = append(f.Panels, densityAndTail(units.Size(size.N), byLevel, titles)...)
	}
	return f.files(), nil
}

func densityAndTail(of string, histograms []*table.Histogram, titles []string) []panel {
	x := axis{Lo: math.Inf(1)}
	density := panel{XLabel: "time, for " + of, YLabel: "share of samples in a bin (%)", LogX: true, YScale: 100}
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

// samplerFile returns C that draws from the distributions.
func samplerFile(src Source, o *Options) (File, error) {
	d, err := distributionsOf(src, o)
	if err != nil {
		return File{}, err
	}
	type span struct {
		At           int64
		First, Count int
	}
	var levels, sizes []span
	var bins [][3]float64
	for _, level := range d.levels {
		levels = append(levels, span{level, len(sizes), len(d.bySize[level])})
		for _, h := range d.bySize[level] {
			sizes = append(sizes, span{h.SizeBytes.N, len(bins), len(h.Bins)})
			n, below := h.N(), int64(0)
			for _, b := range h.Bins {
				below += b.N
				bins = append(bins, [3]float64{b.At(0), b.Hi(), float64(below) / float64(n)})
			}
		}
	}
	return fromTemplate("", "sampler.c.tmpl", map[string]any{"Account": d.account(src), "ByRanks": d.byRanks, "Levels": levels, "Sizes": sizes, "Bins": bins}), nil
}
