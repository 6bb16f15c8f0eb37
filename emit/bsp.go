package emit

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/models"
	"github.com/pongfit/pongfit/table"
)

type bspFit struct {
	*fit
	*models.BSP
	First int // of its lines, in a table of all
}

// bspFits returns, by process count, the latest fit of the variant that was measured last.
func bspFits(all []table.Model, o *Options) ([]bspFit, error) {
	fits, _, err := pairFits(all, &Options{})
	if err != nil {
		return nil, err
	}
	if o.Pair != "" {
		o.warn("a BSP model is of all ranks together, so --pair has no effect")
	}
	last := fits[len(fits)-1]
	fits = latest(slices.DeleteFunc(fits, func(f *fit) bool { return f.Variant != last.Variant }))
	slices.SortFunc(fits, func(a, b *fit) int { return cmp.Compare(a.NProcs.N, b.NProcs.N) })
	var out []bspFit
	lines := 0
	for _, f := range fits {
		b, _ := models.BSPOf(f.Model) // its curve has been read
		out, lines = append(out, bspFit{f, b, lines}), lines+len(b.Lines)
		if f.Warning != "" {
			o.warn("%s: %s", f.Label(), f.Warning)
		}
	}
	return out, nil
}

func bspAccount(src Source, fits []bspFit) []string {
	lines := append(src.Origin(), "Model: bsp, "+fits[0].Variant)
	lines = append(lines, settingLines(&fits[0].Key)...)
	for _, f := range fits {
		lines = append(lines, fmt.Sprintf("%s: up to %d bytes a rank, %s, held-out error %s",
			f.Label(), f.MaxSize.N, units.Count(f.NOutliers.N, "outlier"), units.Percent(f.RelErr)))
	}
	return lines
}

func emitBSPInC(src Source, all []table.Model, o *Options) ([]File, error) {
	fits, err := bspFits(all, o)
	if err != nil {
		return nil, err
	}
	return []File{fromTemplate("", "bsp.c.tmpl", map[string]any{"Account": bspAccount(src, fits), "Fits": fits})}, nil
}

// plotBSP draws T against h for each process count, and g and L against the process count.
func plotBSP(src Source, all []table.Model, o *Options) ([]File, error) {
	fits, err := bspFits(all, o)
	if err != nil {
		return nil, err
	}
	f := figure{script: script{Account: bspAccount(src, fits), Name: cmp.Or(o.Name, "pongfit")}}
	f.Title = titled(&fits[0].Key, "BSP, "+fits[0].Variant)
	f.Subtitle = "medians on the slowest rank with their 95% intervals, and the fit"
	var supersteps []trace
	var most int64
	procs := axis{Lo: float64(fits[0].Procs) / 1.2, Hi: float64(fits[len(fits)-1].Procs) * 1.2}
	gs := []trace{{"classic g: a put per word", withJoins, 1, nil}, {"g of the largest blocks", withJoins, 2, nil}}
	ls := []trace{{"classic L", withJoins, 1, nil}, {"empty superstep", withJoins, 2, nil}}
	for i, b := range fits {
		traces, err := superstepTraces(src, b, i+1)
		if err != nil {
			return nil, err
		}
		supersteps, most = append(supersteps, traces...), max(most, b.MaxSize.N)
		procs.Ticks = append(procs.Ticks, tick{float64(b.Procs), strconv.Itoa(b.Procs)})
		for _, p := range b.Params {
			d := dot{float64(b.Procs), p.Value, p.CILo, p.CIHi}
			if p.Name == "g" && !p.SizeHi.Known {
				gs[1].Dots = append(gs[1].Dots, dot{d.X, 8 * d.Y, 8 * d.Lo, 8 * d.Hi})
			} else if t := map[string]*trace{"g_classic": &gs[0], "L_classic": &ls[0], "L_empty": &ls[1]}[p.Name]; t != nil {
				t.Dots = append(t.Dots, d)
			}
		}
	}
	f.Panels = []panel{
		timePanel("h: bytes a rank sends and receives", sizeAxis(0, most), "superstep", supersteps),
		timePanel("ranks", procs, "g, per 8-byte word", gs), timePanel("ranks", procs, "L", ls),
	}
	return f.files(), nil
}

func superstepTraces(src Source, b bspFit, colour int) ([]trace, error) {
	blocks, words := trace{b.Label() + ", blocks", withBars, colour, nil}, trace{"", withBars, colour, nil}
	wordLine := trace{b.Label() + ", a put per word", withDashes, colour, nil}
	err := src.Summaries(func(k *table.Key) bool {
		return (schema.AcrossSizes | schema.AcrossMsgs).Of(k) == b.Key
	}, func(s *table.Summary) {
		d := dot{plotSize(s.SizeBytes.N * s.Msgs.N), s.Time, s.CILo, s.CIHi}
		if s.SizeBytes.N == 8 {
			words.Dots = append(words.Dots, d)
		} else {
			blocks.Dots = append(blocks.Dots, d)
		}
	})
	longest := 2048.0
	for _, d := range words.Dots {
		longest = max(longest, d.X)
	}
	for x := 8 * float64(b.Procs); x <= longest*1.05; x *= 1.1 {
		wordLine.Dots = append(wordLine.Dots, dot{X: x, Y: b.Superstep(int64(x), math.Round(x/8))})
	}
	line := trace{"", withLine, colour, slices.Concat(curveLines(b.Curve, 0, b.MaxSize.N)...)}
	if blocks.Dots == nil {
		line.Title = blocks.Title
	}
	return []trace{blocks, line, words, wordLine}, err
}
