package emit

import (
	"math"
	"slices"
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

// Styles of a trace.
const (
	withBars   = "yerrorbars ps 0.6"
	withJoins  = "yerrorlines ps 0.5"
	withLine   = "lines lw 2"
	withDashes = "lines lw 1.5 dt 2"
)

// timePanel returns a panel of microseconds on log axes, without the dots that those cannot show.
func timePanel(xLabel string, x axis, yLabel string, traces []trace) panel {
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
	return panel{xLabel, yLabel + " (µs)", x, timeAxis(all), true, true, 1e6, traces}
}

func (f figure) files() []File {
	f.Panels = slices.DeleteFunc(f.Panels, func(p panel) bool { return len(p.Traces) == 0 })
	f.Height = 260 + 340*len(f.Panels)
	return []File{gnuplotFile("panels.gp.tmpl", f)}
}
