package health

import (
	"fmt"
	"strings"

	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// Verdict is what Check finds of a night.
type Verdict struct {
	Cluster, Night string
	Labels         string          // as in table.Key
	Findings       []table.Finding // the widest first
	Nodes, Pairs   int
	Earlier        int      // nights that it was compared with
	Notes          []string // what was not judged, or was seen and taken for normal

	Doubts   []string // what cannot be told, each with what to measure next
	Covered  string   // what was measured, and the smallest slowdown that would have been found
	Warnings []string // about the measuring itself
	Spared   []string // why nodes of the findings are not on the drain list

	Runs []table.Run
	// Limits says in words what the night was asked to meet, beside being like itself and its earlier nights.
	Limits []string

	judged   []*attribution
	reports  map[int]*report    // by the place of their findings
	main     *attribution       // nil for a night of uplinks alone
	blamed   map[string][]int32 // the pairs of its first findings
	isSpared map[string]bool    // by host
}

// Answer is a verdict in a word.
type Answer string

// The answers.
const (
	Healthy    Answer = "healthy"
	Degraded   Answer = "degraded"    // there are findings
	CannotTell Answer = "cannot tell" // there are none, but there are doubts
)

// Answer returns the verdict in a word.
func (v *Verdict) Answer() Answer {
	switch {
	case len(v.Findings) > 0:
		return Degraded
	case len(v.Doubts) > 0:
		return CannotTell
	}
	return Healthy
}

// Headline says in a line what was found.
func (v *Verdict) Headline() string {
	scope := v.Covered
	if v.main != nil {
		scope = v.main.describeScope(v.Pairs, v.Nodes)
	}
	if v.Earlier > 0 {
		scope += ", against " + units.Count(v.Earlier, "earlier night")
	}
	switch v.Answer() {
	case Degraded:
		return "Degraded. " + units.Count(len(v.Findings), "finding") + " in " + scope
	case CannotTell:
		return "Cannot tell from " + scope
	}
	return "Healthy. Nothing is slow or missing in " + scope
}

// Sentence says a finding in words, without its evidence.
func Sentence(f *table.Finding) string {
	hosts := topology.Compress(strings.Split(f.Hosts, ","))
	subject := map[string]string{
		table.FindingNode: "node " + hosts, table.FindingLink: "link " + f.Hosts, table.FindingGroup: "group " + hosts,
		table.FindingCluster: "the cluster",
	}[f.Kind]
	subject = labels.Beside(subject, f.Labels)
	standard := "expected"
	if isOfLimit(f) {
		standard = "required"
	}
	var s string
	switch {
	case f.Kind == table.FindingCoverage && f.Unit == "nodes":
		s = labels.Beside(hosts, f.Labels) + " went unmeasured"
	case f.Kind == table.FindingCoverage:
		s = labels.Beside(fmt.Sprintf("%.0f of %.0f pairs", f.Expected-f.Observed, f.Expected), f.Labels) +
			" went unmeasured"
	case strings.Contains(f.Evidence, unevenWords):
		s = fmt.Sprintf("%s is uneven: the %s of similar pairs differs %.1f times", subject, f.Metric, f.Ratio)
	case f.Metric == capacityMetric:
		s = fmt.Sprintf("%s is at %.0f%% of its expected capacity",
			labels.Beside(uplinkSentence(f), f.Labels), 100/f.Ratio)
	case f.Metric == bandwidthMetric:
		s = fmt.Sprintf("%s is at %.0f%% of its %s bandwidth", subject, 100/f.Ratio, standard)
	case f.Metric == tailMetric:
		s = fmt.Sprintf("%s has a tail %.1f times as long as expected", subject, f.Ratio)
	default:
		s = fmt.Sprintf("%s has a latency of %s, %.0f%% above the %s %s",
			subject, units.Seconds(f.Observed), 100*(f.Ratio-1), standard, units.Seconds(f.Expected))
	}
	if f.Since != f.Night {
		s += ", since " + f.Since
	}
	return s
}

// Evidence splits a finding's evidence into the measurements and the command that would confirm them, if there is one.
func Evidence(f *table.Finding) (measured, command string) {
	measured, command, _ = strings.Cut(f.Evidence, confirmMark)
	return measured, command
}
