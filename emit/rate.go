package emit

import (
	"math"

	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// shown returns a dot of time by size as it is drawn: for a rate, as one stream's bytes a second.
// Empty messages carry none, and come out as 0, which a log axis leaves out.
func shown(k *table.Key, d dot) dot {
	if !ops.IsRate(k) {
		return d
	}
	perSecond := func(seconds float64) float64 {
		if d.X < 1 || !(seconds > 0) {
			return 0
		}
		return d.X / seconds
	}
	return dot{d.X, perSecond(d.Y), perSecond(d.Hi), perSecond(d.Lo)}
}

// ratePanel is timePanel for bytes a second.
func ratePanel(xLabel string, x axis, traces []trace) panel {
	return logPanel(xLabel, x, "rate of one stream", traces, units.Rate)
}

// plotRate draws a stream's measurements and its fit as bytes a second, and as messages a second.
func plotRate(p *fitPlot, chosen *fit) []File {
	line := trace{"fit", withLine, colours, nil}
	for _, segment := range p.Lines {
		line.Dots = append(line.Dots, segment...)
	}
	times := []trace{
		{"outliers", withCrosses, 5, p.Outliers}, {"median, 95% interval", withBars, 1, p.Measured}, line,
	}
	var bytes, messages []trace
	for _, t := range times {
		bytes = append(bytes, t.mapped(func(d dot) dot { return shown(&chosen.Key, d) }))
		messages = append(messages, t.mapped(perSecond))
	}
	f := figure{script: p.script}
	f.Title += ", " + chosen.Op
	f.Panels = []panel{
		ratePanel("message size", p.Sizes, bytes),
		logPanel("message size", p.Sizes, "messages of one stream", messages, units.MessageRate),
	}
	return f.files()
}

// perSecond inverts a dot of seconds.
func perSecond(d dot) dot {
	if !(d.Lo > 0) {
		return dot{d.X, 1 / d.Y, math.NaN(), math.NaN()}
	}
	return dot{d.X, 1 / d.Y, 1 / d.Hi, 1 / d.Lo}
}
