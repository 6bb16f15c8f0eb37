package emit

import (
	"math"
	"slices"
	"unicode/utf8"

	"github.com/pongfit/pongfit/internal/units"
)

// figure is a gnuplot script of panels, one above the other.
type figure struct {
	script
	Panels []panel
}

type panel struct {
	XLabel, YLabel string
	X, Y           axis
	LogX, LogY     bool
	YScale         float64 // from the data's unit to the label's
	Traces         []trace
}

// trace is a set of dots, and gnuplot's words for how to draw them.
type trace struct {
	Title  string
	Style  string
	Colour int // gnuplot's line type
	Dots   []dot
}

// mapped returns the trace with f of each of its dots.
func (t trace) mapped(f func(dot) dot) trace {
	dots := make([]dot, len(t.Dots))
	for i, d := range t.Dots {
		dots[i] = f(d)
	}
	t.Dots = dots
	return t
}

// Styles of a trace.
const (
	withBars    = "yerrorbars ps 0.6"
	withJoins   = "yerrorlines ps 0.5"
	withCrosses = "points pt 2 ps 0.6"
	withLine    = "lines lw 2"
	withSteps   = "lines lw 1.5"
	withDashes  = "lines lw 1.5 dt 2"
)

// timePanel returns a panel of times on log axes, without the dots that those cannot show.
func timePanel(xLabel string, x axis, yLabel string, traces []trace) panel {
	return logPanel(xLabel, x, yLabel, traces, units.Seconds)
}

func logPanel(xLabel string, x axis, yLabel string, traces []trace, spell func(float64) string) panel {
	var all []dot
	for i := range traces {
		t := &traces[i]
		t.Dots = slices.DeleteFunc(t.Dots, func(d dot) bool { return !(d.Y > 0) })
		for j, d := range t.Dots {
			if !(d.Lo > 0) || math.IsNaN(d.Hi) {
				t.Dots[j].Lo, t.Dots[j].Hi = d.Y, d.Y
			}
		}
		all = append(all, t.Dots...)
	}
	traces = slices.DeleteFunc(traces, func(t trace) bool { return len(t.Dots) == 0 })
	y := timeAxis(all)
	for _, at := range roundNumbers(y) {
		y.Ticks = append(y.Ticks, tick{at, spell(at)})
	}
	return panel{xLabel, yLabel, x, y, true, true, 1, traces}
}

// roundNumbers returns the ticks of a log axis: powers of ten, and on a short one the 2s and 5s or more between.
func roundNumbers(a axis) (ticks []float64) {
	for _, steps := range [][]float64{{1}, {1, 2, 5}, {1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8}} {
		ticks = nil
		for exponent := int(math.Floor(math.Log10(a.Lo))); math.Pow10(exponent) <= a.Hi; exponent++ {
			for _, step := range steps {
				if at := step * math.Pow10(exponent); at >= a.Lo && at <= a.Hi {
					ticks = append(ticks, at)
				}
			}
		}
		if len(ticks) >= 3 {
			break
		}
	}
	return ticks
}

func (f figure) files() []File {
	f.Panels = slices.DeleteFunc(f.Panels, func(p panel) bool { return len(p.Traces) == 0 })
	f.makeRoomForKey()
	f.Height = 300 + 290*len(f.Panels)
	return []File{gnuplotFile("panels.gp.tmpl", f)}
}

// makeRoomForKey widens the picture where the traces' titles are too long for the usual margin.
func (f *figure) makeRoomForKey() {
	const usualWidth, plotRight, pixelsPerLetter, sample = 1100, 814, 8, 50
	longest := 0
	for _, p := range f.Panels {
		for _, t := range p.Traces {
			longest = max(longest, utf8.RuneCountInString(t.Title))
		}
	}
	f.Width = max(usualWidth, plotRight+sample+pixelsPerLetter*min(longest, 150))
}

// Across returns the share of the picture's width that so many pixels are, to two places.
func (f figure) Across(pixels float64) float64 { return math.Round(100*pixels/float64(f.Width)) / 100 }
