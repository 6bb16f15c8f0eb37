package emit

import (
	"errors"
	"math"
	"slices"
)

// colours is how many traces a panel can tell apart.
const colours = 7

// contender is one of several things that are drawn on the same axes. Its traces get their titles and colour later.
type contender struct {
	Name, Detail string
	Traces       []trace
}

// contest is the contenders that share axes, and the function that makes a panel to suit some traces.
type contest struct {
	contenders []contender
	panel      func([]trace) panel
}

var errNothingToDraw = errors.New("the input has nothing to draw; show lists what it holds")

// sideBySide gives each contest a panel or, if there are more contenders than colours, each contender.
func sideBySide(s script, contests []contest) ([]File, error) {
	contests = slices.DeleteFunc(contests, func(c contest) bool { return len(c.contenders) == 0 })
	if slices.ContainsFunc(contests, func(c contest) bool { return len(c.contenders) > colours }) {
		return gridOf(s, contests), nil
	}
	f := figure{script: s}
	for _, c := range contests {
		var traces []trace
		for i, one := range c.contenders {
			title := one.Name + ": " + one.Detail
			for _, t := range drawable(one.Traces) {
				t.Title, t.Colour = title, i+1
				traces = append(traces, t)
				title = ""
			}
		}
		if traces != nil {
			f.Panels = append(f.Panels, c.panel(traces))
		}
	}
	if f.Panels == nil {
		return nil, errNothingToDraw
	}
	return f.files(), nil
}

// drawable returns the traces that have a dot above zero.
func drawable(traces []trace) []trace {
	return slices.DeleteFunc(slices.Clone(traces), func(t trace) bool {
		return !slices.ContainsFunc(t.Dots, func(d dot) bool { return d.Y > 0 })
	})
}

// grid is a gnuplot script of small panels. Each shows one contender, over the others of its contest in grey.
type grid struct {
	script
	Rows, Columns int
	Contests      []gridContest
}

type gridContest struct {
	Axes  panel
	Cells []contender
}

func gridOf(s script, contests []contest) []File {
	const cellWidth, cellHeight, titleHeight, mostTicks = 380, 270, 70, 5
	g := grid{script: s}
	cells := 0
	for _, c := range contests {
		var all []trace
		for i := range c.contenders {
			one := &c.contenders[i]
			one.Traces = c.panel(drawable(one.Traces)).Traces // without the dots that the axes cannot show
			all = append(all, one.Traces...)
		}
		axes := c.panel(all)
		axes.X.Ticks = thinned(axes.X.Ticks, mostTicks)
		g.Contests = append(g.Contests, gridContest{axes, c.contenders})
		cells += len(c.contenders)
	}
	g.Columns = max(4, int(math.Sqrt(float64(cells))))
	g.Rows = (cells + g.Columns - 1) / g.Columns
	g.Width, g.Height = cellWidth*g.Columns, titleHeight+cellHeight*g.Rows
	return []File{gnuplotFile("grid.gp.tmpl", g)}
}

// thinned returns at most so many ticks, evenly spaced.
func thinned(ticks []tick, most int) (few []tick) {
	for i := 0; i < len(ticks); i += (len(ticks) + most - 1) / most {
		few = append(few, ticks[i])
	}
	return few
}
