package transform

import (
	"fmt"

	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// Pass is what is made of each series while its samples are at hand.
type Pass struct {
	Steps []Step // applied in order, before the Rule. Histograms are made without them.
	Rule  Rule

	Summaries, Histograms bool // what is wanted
}

// Outcome is what a Pass makes of one series.
type Outcome struct {
	Summary    table.Summary
	HasSummary bool            // the steps kept the series, and it has more than warm-up
	Histogram  table.Histogram // without bins if there are no single times

	Impossible string // a notice of times that cannot be, if there are any
	Averaged   string // a notice of times that the histogram lacks because they are means, if there are any
}

// Run makes the outcome of a whole series. The steps may change its statuses.
func (p *Pass) Run(s *table.Series) (out Outcome) {
	// Sorted times are quick to count, if the summary is of just those times that the histogram is of.
	sharesTimes := p.Summaries && p.Steps == nil && s.Stats == nil
	if p.Histograms && !sharesTimes {
		var averaged int
		out.Histogram, averaged = Histogram(s)
		if averaged > 0 && !ops.Of(s.Op).Averaged {
			out.Averaged = fmt.Sprintf("%s at %d bytes holds means or other figures over many repetitions",
				labels.Beside(s.Label(), s.Labels), s.SizeBytes.N)
		}
	}
	if !p.Summaries {
		return out
	}
	kept := p.applySteps(s)
	if !kept {
		return out
	}
	space := validTimes.Get().(*[usualSamples]float64)
	defer validTimes.Put(space)
	sorted := sortedTimes(s, space[:])
	if p.Histograms && sharesTimes {
		out.Histogram.Key, out.Histogram.Bins = s.Key, binsOfSorted(sorted)
	}
	summarise(&out.Summary, s, sorted, p.Rule)
	out.HasSummary = out.Summary.N+out.Summary.NInvalid > 0
	if out.Summary.NInvalid > 0 {
		out.Impossible = impossibleTimes(s)
	}
	return out
}

// Outliers applies the steps to a whole series, and says of each sample whether the rule sets it aside.
// If a step drops the series, kept is false.
func (p *Pass) Outliers(s *table.Series) (outliers []bool, kept bool) {
	kept = p.applySteps(s)
	if !kept {
		return nil, false
	}
	summary := Summarise(s, p.Rule)
	outliers = make([]bool, len(s.Times))
	for i, t := range s.Times {
		outliers[i] = s.Valid(i) && summary.IsOutlier(t)
	}
	return outliers, true
}

func (p *Pass) applySteps(s *table.Series) (kept bool) {
	for _, step := range p.Steps {
		if !step.Keeps(&s.Key) {
			return false
		}
		step.Apply(s)
	}
	return true
}

// impossibleTimes describes the samples that claim to be ok and are no time, or returns "".
func impossibleTimes(s *table.Series) string {
	n := 0
	for i := range s.Times {
		if s.StatusAt(i) == table.OK && !s.Valid(i) {
			n++
		}
	}
	if n == 0 {
		return ""
	}
	return fmt.Sprintf("%s at %s: %d of %s zero, negative, infinite or NaN, and left out of the statistics",
		labels.Beside(s.Label(), s.Labels), units.Size(s.SizeBytes.N), n, units.Count(len(s.Times), "time"))
}
