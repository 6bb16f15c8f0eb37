package health

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/provenance"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// mostTrends is how many findings a picture follows over the nights.
const mostTrends = 5

// verdict puts together what the sweeps and the limits gave.
func (j *judging) verdict() *Verdict {
	main, tonight := j.judged[0], j.tonight
	v := &Verdict{
		Cluster: tonight.Cluster, Night: tonight.Name, Labels: tonight.Labels, Runs: tonight.Runs,
		Nodes: len(tonight.hosts), Pairs: len(main.pairs), Earlier: len(main.history.nights),
		main: main, judged: j.judged, reports: map[int]*report{}, blamed: map[string][]int32{},
	}
	order := []string{table.FindingCluster, table.FindingGroup, table.FindingNode, table.FindingLink}
	slices.SortStableFunc(j.reports, func(a, b *report) int {
		return cmp.Or(slices.Index(order, a.Kind)-slices.Index(order, b.Kind), cmp.Compare(b.Ratio, a.Ratio))
	})
	j.decideDrain(v)
	for _, r := range j.reports {
		if all := len(r.judged.sweep.launches); all > 1 && r.Kind != table.FindingCluster {
			r.Evidence += fmt.Sprintf("; so in %d of %d launches", r.launches, all)
		}
		r.Evidence += confirmMark + r.confirm
		v.Findings = append(v.Findings, r.Finding)
		if r.judged.sweep == main.sweep && r.Hosts != "" && len(v.blamed) < mostTrends {
			v.blamed[r.Kind+" "+topology.Compress(strings.Split(r.Hosts, ","))] = r.pairs
		}
	}
	ofUplinks, underLoad := j.judgeUplinks()
	v.Findings = slices.Concat(ofUplinks, v.Findings, j.coverage())
	for i, r := range j.reports {
		v.reports[len(ofUplinks)+i] = r
	}
	v.Covered = j.covered(main, underLoad)
	j.noteGaps(main)
	return j.completed(v)
}

// verdictOfUplinks is the verdict of a night that has no pairs.
func (j *judging) verdictOfUplinks() *Verdict {
	tonight := j.tonight
	v := &Verdict{
		Cluster: tonight.Cluster, Night: tonight.Name, Labels: tonight.Labels, Runs: tonight.Runs,
		Nodes: len(tonight.uplinkHosts()),
	}
	for _, night := range j.earlier {
		v.Earlier += min(len(night.uplinks), 1)
	}
	v.Findings, v.Covered = j.judgeUplinks()
	j.note("no pairs were measured, so nodes and links were not judged")
	if j.options.MaxLatency > 0 || j.options.MinBandwidth > 0 {
		j.doubt("--max-latency and --min-bandwidth are limits for pairs; measure those with collect pingpong or stream")
	}
	return j.completed(v)
}

// completed gives a verdict's findings their night and what changed with them, and adds the remarks.
func (j *judging) completed(v *Verdict) *Verdict {
	nights := append(slices.Clone(j.earlier), j.tonight)
	for i := range v.Findings {
		f := &v.Findings[i]
		f.Cluster, f.Night, f.Labels, f.Since = v.Cluster, v.Night, v.Labels, cmp.Or(f.Since, v.Night)
		if at := slices.IndexFunc(nights, func(n *Night) bool { return n.Name == f.Since }); at > 0 {
			f.Changed = changes(nights[at-1], nights[at])
		}
	}
	v.Notes, v.Doubts, v.Warnings, v.Limits = j.notes, j.doubts, j.warnings(), j.options.limits()
	return v
}

// blindFrom is the slowdown, as a logarithm, that an all-clear must have been able to see at some size.
const blindFrom = math.Ln2

// covered says what was measured and what would have been found. If that is too little, it adds a doubt.
func (j *judging) covered(main *attribution, underLoad string) string {
	what := opWords(main.sweep.op)
	if sizes := main.sweep.sizes; len(sizes) > 1 {
		what += " at " + units.Count(len(sizes), "size") + " " + sizeRange(sizes[0], sizes[len(sizes)-1])
	} else {
		what += atSize(sizes[0])
	}
	var others []string
	for _, a := range j.judged {
		if a.sweep != main.sweep && a.isFirstLaunch {
			others = append(others, a.sweep.describe())
		}
	}
	if underLoad != "" {
		others = append(others, underLoad)
	}
	if last := len(others) - 1; last >= 0 {
		what = strings.Join(append([]string{what}, others[:last]...), ", ") + ", and " + others[last]
	}
	var seen []string
	for _, one := range []struct {
		name string
		bars []float64
	}{{"a node", main.nodeBars}, {"a link", main.linkBars}, {"the whole cluster", main.clusterBars}} {
		bars := slices.Clone(one.bars[:main.timeBands()])
		bars = slices.DeleteFunc(bars, func(bar float64) bool { return math.IsInf(bar, 1) })
		if len(bars) > 0 {
			seen = append(seen, one.name+" "+percentRange(slices.Min(bars), slices.Max(bars))+" slower")
		}
	}
	best := min(slices.Min(main.nodeBars[:main.timeBands()]), slices.Min(main.linkBars[:main.timeBands()]))
	if main.measuredHosts() < leastToCompare {
		best = min(best, slices.Min(main.clusterBars[:main.timeBands()]))
	}
	hasLimits := len(j.applied) > 0
	switch {
	case !main.sweep.sharesSizes():
		j.doubt("the pairs were measured at different sizes, so they cannot be compared; measure all at the same ones")
	case math.IsInf(best, 1) && !hasLimits:
		j.doubt("there is too little to compare in %s; measure four nodes or more, or give --history, "+
			"--max-latency or --min-bandwidth", main.describeScope(len(main.pairs), main.measuredHosts()))
	case best > max(blindFrom, 2*main.views[0].least) && !math.IsInf(best, 1):
		j.doubt("similar pairs differ so much that even a node twice as slow could have been missed; " +
			"measure more pairs or more nights, or give --topology")
	}
	seen = append(seen, j.applied...)
	if seen == nil {
		return what
	}
	return what + ". It would have found " + strings.Join(seen, ", or ")
}

func percentRange(lowest, highest float64) string {
	if highest < 1.25*lowest {
		return percent(highest)
	}
	return percent(lowest) + " (at some sizes " + percent(highest) + ")"
}

// noteGaps says what could not be judged.
func (j *judging) noteGaps(main *attribution) {
	hasMetric := func(metric string) bool {
		return slices.ContainsFunc(j.judged, func(a *attribution) bool {
			return a.metricAt(a.sweep.sizes[0]) == metric || a.metricAt(slices.Max(a.sweep.sizes)) == metric
		})
	}
	hasLimits := len(j.applied) > 0
	switch nights := main.history.nights; {
	case len(nights) == 0 && len(j.earlier) > 0:
		j.noteUnusedHistory(main)
	case len(nights) == 0 && !hasLimits && main.measuredHosts() >= leastToCompare:
		j.note("without earlier nights, --max-latency or --min-bandwidth, a slowdown of the whole cluster cannot be seen")
	case len(nights) > 0 && math.IsInf(slices.Min(main.clusterBars[:main.timeBands()]), 1):
		j.note("the earlier nights share too few sizes or pairs with this one for a slowdown of the whole cluster to be seen")
	}
	if !hasMetric(latencyMetric) {
		j.note("no time of a small message was measured, so latency was not judged")
	}
	if !hasMetric(bandwidthMetric) {
		j.note("no size from 32 KiB was measured, so bandwidth was not judged")
	}
	if !slices.ContainsFunc(main.byBand[main.timeBands()], known) {
		j.note("no series has %d single times, so tails were not judged", leastForTail)
	}
	if math.IsInf(slices.Min(main.nodeBars), 1) && !math.IsInf(slices.Min(main.linkBars), 1) {
		j.note("most nodes have one partner, so a slow node would be reported as a link")
	}
	if j.tonight.nameless {
		j.note("tables that name no hosts were left out")
	}
	j.doubtUnjudged(main)
}

// noteUnusedHistory says why none of the earlier nights could be compared with.
func (j *judging) noteUnusedHistory(main *attribution) {
	last := j.earlier[len(j.earlier)-1]
	timesTheSame := func(s *sweep) bool { return s.timed == main.sweep.timed }
	if len(last.hosts) == 0 || !slices.ContainsFunc(last.sweeps, timesTheSame) {
		j.note("the earlier nights have no %s like tonight's, so they were not used", opWords(main.sweep.op))
		return
	}
	j.note("the earlier nights were not used, since they have other hosts: %s there, %s here",
		text.Few(last.hosts[:min(len(last.hosts), 3)]), text.Few(j.tonight.hosts[:min(len(j.tonight.hosts), 3)]))
}

// doubtUnjudged names the nodes that were measured, but have no time in a band that the others have.
// A node that hangs on large messages looks like that.
func (j *judging) doubtUnjudged(main *attribution) {
	for b, scores := range main.byBand[:main.timeBands()] {
		lacking := upTo(len(main.ofHost), func(h int32) bool {
			return len(main.ofHost[h]) > 0 && len(knownOf(scores, main.ofHost[h])) == 0
		})
		if sizes := main.bands[b].sizes; lacking != nil && main.sweep.sharesSizes() {
			j.doubt("no pair of %s has a time %s, as other pairs have; measure them again at those sizes",
				main.hostList(lacking), sizeRange(sizes[0], sizes[len(sizes)-1]))
			return
		}
	}
}

// mostWarnings bounds the warnings of a night, which may have a log for each pair.
const mostWarnings = 8

// warnings returns what the night's runs say against their own measuring.
func (j *judging) warnings() []string {
	var all []string
	var transport []table.TransportWarning
	for _, run := range j.tonight.Runs {
		transport = append(transport, run.TransportWarnings...)
		for _, warning := range run.Warnings {
			isOfTransport := func(w table.TransportWarning) bool { return strings.Contains(warning, w.Text) }
			if len(all) <= 100*mostWarnings && !slices.ContainsFunc(run.TransportWarnings, isOfTransport) {
				all = appendNew(all, "%s", warning)
			}
		}
	}
	for i, group := range provenance.GroupTransport(transport) {
		warning := group.String()
		if strangers := slices.DeleteFunc(slices.Clone(group.Hosts), j.isMeasured); len(strangers) > 0 {
			warning += " (no measured pair has " + text.Few(strangers) + ")"
		}
		all = slices.Insert(all, i, warning)
	}
	if len(all) > mostWarnings {
		all = append(all[:mostWarnings-1], "there are more, which pongfit show lists")
	}
	return all
}

func (j *judging) isMeasured(host string) bool { return j.roster.place(host) >= 0 }
