package emit

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/loaded"
	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/models"
	"github.com/pongfit/pongfit/table"
)

// mostOutliers bounds the outliers drawn for one size.
const mostOutliers = 50

// script is what every gnuplot template is given.
type script struct {
	Account         []string
	Name            string // of the picture
	Title, Subtitle string
	Width, Height   int // in pixels; 1100 wide by default
	Sizes           axis
}

// axis is a range, with labelled ticks where it has its own.
type axis struct {
	Lo, Hi float64
	Ticks  []tick
}

type tick struct {
	At    float64
	Label string
}

// zeroAt is where size 0 is drawn, since a log axis has no place for it.
const zeroAt = 0.5

func plotSize(size int64) float64 { return max(float64(size), zeroAt) }

func sizeAxis(lo, hi int64) axis {
	a := axis{Lo: plotSize(lo) / 1.3, Hi: plotSize(hi) * 1.3}
	if lo == 0 {
		a.Ticks = append(a.Ticks, tick{zeroAt, "0"})
	}
	step := int64(2)
	if hi > max(lo, 1)<<11 {
		step = 4
	}
	for size := int64(1); size <= hi; size *= step {
		if size >= lo && (lo > 0 || size > 1 || step == 2) {
			a.Ticks = append(a.Ticks, tick{float64(size), units.Size(size)})
		}
	}
	if len(a.Ticks) < 2 {
		a.Ticks = []tick{{plotSize(lo), units.Size(lo)}, {plotSize(hi), units.Size(hi)}}
	}
	return a
}

func scriptOf(src Source, chosen *fit, o *Options) script {
	s := script{
		Account: account(src, chosen), Name: cmp.Or(o.Name, "pongfit"),
		Title: titled(&chosen.Key, chosen.Label()), Height: 760,
		Sizes: sizeAxis(chosen.MinSize.N, cmp.Or(chosen.MaxSize.N, 1<<20)),
	}
	if chosen.Variant != "" {
		s.Title += ", " + chosen.Variant
	}
	if chosen.Source == "synth" {
		s.Title += " (synthetic)"
	}
	return s
}

func emitGnuplot(src Source, o *Options) ([]File, error) {
	if o.Distribution || o.Op != "" && o.Model == "" && !ops.Of(o.Op).Rate {
		return plotDistributions(src, o)
	}
	all, err := src.Models(strings.Fields(o.Model)...)
	if err != nil {
		return nil, err
	}
	if o.Op != "" {
		all = slices.DeleteFunc(all, func(m table.Model) bool { return m.Op != o.Op })
		if len(all) == 0 {
			return nil, fmt.Errorf("the input has no model of %s; show lists its operations", o.Op)
		}
	}
	hasCurve := func(m table.Model) bool { return !loaded.IsModel(&m) }
	if !slices.ContainsFunc(all, hasCurve) {
		return plotLoaded(src, all, o)
	}
	all = slices.DeleteFunc(all, func(m table.Model) bool { return !hasCurve(m) })
	several := representatives(all, o)
	if needsSeveral(several) {
		return plotSeveral(src, several, o)
	}
	all, err = ofOneSetting(all, o)
	if err != nil {
		return nil, err
	}
	all = ofBestKind(all)
	if all[0].Name == "bsp" {
		return plotBSP(src, all, o)
	}
	_, chosen, err := pairFits(all, o)
	if err != nil {
		return nil, err
	}
	switch chosen.Name {
	case "plogp":
		return plotPLogP(src, chosen, o), nil
	case "loggp":
		return plotLogGP(src, chosen, o), nil
	}
	return plotFit(src, chosen, o)
}

// dot is a point of a plot, with the range of its error bar.
type dot struct{ X, Y, Lo, Hi float64 }

type fitPlot struct {
	script
	Expression                 string
	Quantity                   string
	Lines                      [][]dot
	Breakpoints                []float64
	Measured, Outliers, Errors []dot
	Times                      axis
	ErrorRange                 float64 // percent
}

func plotFit(src Source, chosen *fit, o *Options) ([]File, error) {
	p := fitPlot{script: scriptOf(src, chosen, o), Expression: expression(chosen.Curve), Quantity: "one-way time", ErrorRange: 1}
	if chosen.Metric != table.MetricHalfRTT {
		p.Quantity = chosen.Op + " " + chosen.Metric
	}
	p.Subtitle = fmt.Sprintf("%s, %s, %s, held-out error %s", chosen.Name,
		units.Count(len(chosen.Curve), "segment"), units.Count(chosen.NOutliers.N, "outlier"), units.Percent(chosen.RelErr))
	p.Lines = curveLines(chosen.Curve, chosen.MinSize.N, cmp.Or(chosen.MaxSize.N, 1<<20))
	for _, s := range chosen.Curve[1:] {
		p.Breakpoints = append(p.Breakpoints, float64(s.From))
	}

	isChosen := func(k *table.Key) bool { return schema.AcrossSizes.Of(k) == chosen.Key && k.SizeBytes.Known }
	var summaries []table.Summary
	if err := src.Summaries(isChosen, func(s *table.Summary) { summaries = append(summaries, *s) }); err != nil {
		return nil, err
	}
	if summaries == nil {
		o.warn("the input holds models only, so the plot shows no measurements; name the run or its summaries as a further input")
	}
	p.addSummaries(chosen, summaries, o)
	if err := p.addOutliers(src, isChosen, summaries); err != nil {
		return nil, err
	}
	if ops.IsRate(&chosen.Key) {
		return plotRate(&p, chosen), nil
	}
	p.Times = timeAxis(slices.Concat(p.Measured, p.Outliers, slices.Concat(p.Lines...)))
	return []File{gnuplotFile("fit.gp.tmpl", p)}, nil
}

// timeAxis returns a log axis with room for the dots. gnuplot's own choice fails where they are all alike.
func timeAxis(dots []dot) axis {
	a := axis{Lo: math.Inf(1)}
	for _, d := range dots {
		if d.Y > 0 {
			a.Lo, a.Hi = min(a.Lo, d.Y/1.5), max(a.Hi, d.Y*1.5)
		}
	}
	if a.Hi == 0 {
		return axis{Lo: 1e-7, Hi: 1e-3}
	}
	// Less than a decade might hold no tick.
	pad := math.Sqrt(max(12*a.Lo/a.Hi, 1))
	return axis{Lo: a.Lo / pad, Hi: a.Hi * pad}
}

// curveLines returns a line of points for each segment, so that no stroke joins the two sides of a jump.
func curveLines(c models.Curve, lo, hi int64) [][]dot {
	var lines [][]dot
	for i, s := range c {
		from, to := plotSize(max(s.From, lo)), plotSize(hi)
		if i+1 < len(c) {
			to = min(to, float64(c[i+1].From))
		}
		var line []dot
		for x := from; from <= to; x = min(x*1.1, to) {
			size := x
			if lo == 0 && x < 1 {
				size = (x - zeroAt) / (1 - zeroAt)
			}
			if y := s.Intercept + s.Slope*size; y > 0 {
				line = append(line, dot{X: x, Y: y})
			}
			if x == to {
				break
			}
		}
		lines = append(lines, line)
	}
	return lines
}

// summaryDot returns a summary's time with its interval, which is empty if there is none.
func summaryDot(s *table.Summary) dot {
	if s.CILo > 0 {
		return dot{plotSize(s.SizeBytes.N), s.Time, s.CILo, s.CIHi}
	}
	return dot{plotSize(s.SizeBytes.N), s.Time, s.Time, s.Time}
}

func (p *fitPlot) addSummaries(chosen *fit, summaries []table.Summary, o *Options) {
	leftOut := models.LeftOut(chosen.Model, summaries, o.Fit)
	for i, s := range summaries {
		d := summaryDot(&s)
		switch {
		case !(s.Time > 0):
		case leftOut[i]:
			p.Outliers = append(p.Outliers, d)
		default:
			residual := 100 * (s.Time/chosen.Curve.Time(s.SizeBytes.N) - 1)
			p.Measured = append(p.Measured, d)
			if !math.IsInf(residual, 0) {
				p.Errors, p.ErrorRange = append(p.Errors, dot{X: d.X, Y: residual}), max(p.ErrorRange, 1.15*math.Abs(residual))
			}
		}
	}
}

// addOutliers draws the samples beyond the fences, or without samples the furthest that each summary recalls.
func (p *fitPlot) addOutliers(src Source, isChosen func(*table.Key) bool, summaries []table.Summary) error {
	bySize, beyond := map[int64]*table.Summary{}, map[int64][]float64{}
	for i := range summaries {
		bySize[summaries[i].SizeBytes.N] = &summaries[i]
	}
	err := src.Samples(isChosen, func(s *table.Series) {
		for i, t := range s.Times {
			if sum := bySize[s.SizeBytes.N]; sum != nil && s.Valid(i) && sum.IsOutlier(t) {
				beyond[s.SizeBytes.N] = append(beyond[s.SizeBytes.N], t)
			}
		}
	})
	for _, s := range summaries {
		times := append([]float64{s.Min, s.Max}, beyond[s.SizeBytes.N]...)
		slices.Sort(times)
		times = slices.DeleteFunc(slices.Compact(times), func(t float64) bool { return !(t > 0) || !s.IsOutlier(t) })
		for i := len(times) - 1; i >= 0; i -= 1 + len(times)/mostOutliers {
			p.Outliers = append(p.Outliers, dot{X: plotSize(s.SizeBytes.N), Y: times[i]})
		}
	}
	return err
}

func gnuplotFile(templateName string, data any) File {
	return fromTemplate("", templateName, data, "common.gp.tmpl")
}
