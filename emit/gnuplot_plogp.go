package emit

import (
	"fmt"
	"slices"

	"github.com/pongfit/pongfit/internal/units"
)

// plotPLogP draws os, or and g, and the one-way time that they give.
func plotPLogP(src Source, chosen *fit, o *Options) []File {
	f := figure{script: scriptOf(src, chosen, o)}
	f.Subtitle = fmt.Sprintf("PLogP, L = %s; means with their intervals", units.Seconds(chosen.Value("L")))
	traces := []trace{{"os: send overhead", withJoins, 1, nil}, {"or: receive overhead", withJoins, 2, nil}, {"g: gap", withJoins, 3, nil}}
	oneWay := trace{"L + g: one way", withDashes, 7, nil}
	for _, p := range chosen.Params {
		if i := slices.Index([]string{"os", "or", "g"}, p.Name); i >= 0 {
			traces[i].Dots = append(traces[i].Dots, dot{plotSize(p.SizeLo.N), p.Value, p.CILo, p.CIHi})
		}
		if p.Name == "g" {
			oneWay.Dots = append(oneWay.Dots, dot{X: plotSize(p.SizeLo.N), Y: chosen.Curve.Time(p.SizeLo.N)})
		}
	}
	f.Panels = []panel{timePanel("message size", f.Sizes, "time", append(traces, oneWay))}
	return f.files()
}

// plotLogGP draws the model's one-way time over that of the PLogP model that it comes from.
func plotLogGP(src Source, chosen *fit, o *Options) []File {
	f := figure{script: scriptOf(src, chosen, o)}
	f.Subtitle = fmt.Sprintf("LogGP: L = %s, o = %s, g = %s, 1/G = %s", units.Seconds(chosen.Value("L")),
		units.Seconds(chosen.Value("o")), units.Seconds(chosen.Value("g")), units.Rate(1/chosen.Value("G")))
	measured := trace{"PLogP: L + g", withBars, 1, nil}
	all, _ := src.Models("plogp") // the input may hold LogGP alone
	for _, m := range all {
		for _, p := range m.Params {
			if m.Key == chosen.Key && p.Name == "g" {
				measured.Dots = append(measured.Dots, dot{X: plotSize(p.SizeLo.N), Y: m.Value("L") + p.Value})
			}
		}
	}
	line := trace{"2o + L + (size − 1) G", withLine, 7, slices.Concat(curveLines(chosen.Curve, chosen.MinSize.N, chosen.MaxSize.N)...)}
	f.Panels = []panel{timePanel("message size", f.Sizes, "one-way time", []trace{measured, line})}
	return f.files()
}
