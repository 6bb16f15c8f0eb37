package emit

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/pongfit/pongfit/internal/compare"
	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// mostComparisons bounds the curves in one picture.
const mostComparisons = 6

// comparisonPlot is the two panels of one curve: every side's times or rates, and their ratios to the base.
type comparisonPlot struct {
	Title, Quantity, Base string
	Sizes, Values, Ratios axis
	Curves, Bands         []comparedSide
}

// comparedSide is one side in one panel.
type comparedSide struct {
	Name          string
	Colour        int // gnuplot's line type
	Dots, Decided []dot
	HasBand       bool
}

// Comparison returns a gnuplot script of the sides' curves, and of their ratios with the intervals as bands.
// Of the options it takes Name and Warn.
func Comparison(rows []table.Comparison, o Options) (File, error) {
	curves := comparedCurves(rows)
	if len(curves) == 0 {
		return File{}, errors.New("there is nothing to plot, since no time has a size")
	}
	if len(curves) > mostComparisons && o.Warn != nil {
		o.Warn(fmt.Sprintf("the plot has the first %d of %d curves; choose with --where", mostComparisons, len(curves)))
	}
	var plots []comparisonPlot
	for _, curve := range curves[:min(len(curves), mostComparisons)] {
		plots = append(plots, plotSides(curve))
	}
	return gnuplotFile("comparison.gp.tmpl", struct {
		script
		Plots []comparisonPlot
	}{script{
		Account: []string{"Made by pongfit compare."}, Name: cmp.Or(o.Name, "pongfit"), Height: 760 * len(plots),
	}, plots}), nil
}

// comparedCurves sorts the rows that can be drawn into curves, each with the rows of all sides.
func comparedCurves(rows []table.Comparison) (curves [][]table.Comparison) {
	places := map[compare.Curve]int{}
	for _, row := range rows {
		if !row.SizeBytes.Known || ops.IsRate(&row.Key) && row.SizeBytes.N == 0 {
			continue
		}
		key := compare.CurveOf(&row)
		if _, known := places[key]; !known {
			places[key], curves = len(curves), append(curves, nil)
		}
		curves[places[key]] = append(curves[places[key]], row)
	}
	return curves
}

func plotSides(rows []table.Comparison) comparisonPlot {
	first := &rows[0]
	plot := comparisonPlot{Title: compare.CurveOf(first).Title(), Quantity: "time", Base: first.Base}
	value, spell := func(_ int64, seconds float64) float64 { return seconds }, units.Seconds
	if ops.IsRate(&first.Key) {
		plot.Quantity, spell = "rate", units.Rate
		value = func(size int64, seconds float64) float64 { return float64(size) / seconds }
	}
	plot.Curves = []comparedSide{{Name: first.Base, Colour: 7}}
	var values []dot
	smallest, largest, reach := first.SizeBytes.N, first.SizeBytes.N, 1.1
	for i, row := range rows {
		if i == 0 || row.Other != rows[i-1].Other {
			side := comparedSide{Name: row.Other, Colour: len(plot.Bands)%6 + 1}
			plot.Curves, plot.Bands = append(plot.Curves, side), append(plot.Bands, side)
		}
		size := row.SizeBytes.N
		smallest, largest = min(smallest, size), max(largest, size)
		ours := dot{X: plotSize(size), Y: value(size, row.BaseTime)}
		theirs := dot{X: plotSize(size), Y: value(size, row.OtherTime)}
		values = append(values, ours, theirs)
		curve, band := &plot.Curves[len(plot.Curves)-1], &plot.Bands[len(plot.Bands)-1]
		curve.Dots, plot.Curves[0].Dots = append(curve.Dots, theirs), append(plot.Curves[0].Dots, ours)

		ratio := dot{plotSize(size), row.Ratio, row.CILo, row.CIHi}
		band.Dots, reach = append(band.Dots, ratio), max(reach, row.Ratio, 1/row.Ratio)
		if row.CILo > 0 && !math.IsInf(row.CIHi, 0) {
			// A very wide band may run off the panel, so that it does not flatten the ratios.
			band.HasBand, reach = true, max(reach, min(max(row.CIHi, 1/row.CILo), 2))
		}
		if row.Verdict == table.Slower || row.Verdict == table.Faster {
			band.Decided = append(band.Decided, ratio)
		}
	}
	base := &plot.Curves[0]
	slices.SortStableFunc(base.Dots, func(a, b dot) int { return cmp.Compare(a.X, b.X) })
	base.Dots = slices.CompactFunc(base.Dots, func(a, b dot) bool { return a.X == b.X })

	plot.Sizes, plot.Values, plot.Ratios = sizeAxis(smallest, largest), timeAxis(values), ratioAxis(reach)
	for _, at := range roundNumbers(plot.Values) {
		plot.Values.Ticks = append(plot.Values.Ticks, tick{at, spell(at)})
	}
	return plot
}

// ratioAxis returns a log axis about 1 that reaches a little beyond a factor each way.
func ratioAxis(reach float64) axis {
	a := axis{Hi: math.Pow(reach, 1.1), Ticks: []tick{{1, "1"}}}
	a.Lo = 1 / a.Hi
	last := 1.0
	for _, factor := range []float64{1.05, 1.1, 1.25, 1.5, 2, 3, 5, 10, 30, 100, 1000} {
		if factor <= a.Hi && math.Log(factor/last) > math.Log(a.Hi)/5 {
			for _, at := range []float64{factor, 1 / factor} {
				a.Ticks = append(a.Ticks, tick{at, strconv.FormatFloat(at, 'g', 3, 64)})
			}
			last = factor
		}
	}
	return a
}
