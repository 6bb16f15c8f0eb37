package health

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// Options sets what is worth a finding. Zero values are the defaults.
type Options struct {
	// MinSlowdown is by what fraction a node or a group must be slower (0.1). A lone link must be slower
	// by that compounded 2.5 times, and the whole cluster by 0.84 times.
	MinSlowdown float64
	// MinTail is the same for the ratio of slow messages to the median (0.5).
	MinTail float64
	// Expect names hosts that must have been measured, beside those that earlier nights had.
	Expect []string
	// Topology is the tree, in place of the one that the pairs show.
	Topology []table.Membership
}

// Verdict is what Check finds of a night.
type Verdict struct {
	Cluster, Night string
	Labels         string          // as in table.Key
	Findings       []table.Finding // the widest first
	Nodes, Pairs   int
	Earlier        int      // nights that it was compared with
	Notes          []string // what could not be judged

	Runs []table.Run

	main   *survey
	blamed map[string][]int32 // the pairs of its first findings
}

// ErrNoPairs means that a night has nothing that Check compares.
var ErrNoPairs = errors.New("no times between named pairs of hosts")

// Check judges a night by its own classes of pair, and by the earlier nights, which come oldest first.
// Nothing can be added to any of them afterwards.
func Check(tonight *Night, earlier []*Night, o Options) (*Verdict, error) {
	earlier = slices.DeleteFunc(slices.Clone(earlier), func(n *Night) bool { return n.Labels != tonight.Labels })
	for _, n := range append(slices.Clone(earlier), tonight) {
		n.seal()
	}
	if len(tonight.sweeps) == 0 && tonight.nameless {
		return nil, fmt.Errorf("%w; name them with --hosts or --host-pattern", ErrNoPairs)
	} else if len(tonight.sweeps) == 0 {
		return nil, fmt.Errorf("%w; check takes ping-pongs, such as collect pingpong or osu_latency measures", ErrNoPairs)
	}
	var supplied *topology.Tree
	if o.Topology != nil {
		var sound bool
		if supplied, sound = topology.FromRows(o.Topology); !sound {
			return nil, errors.New("the topology is no tree")
		}
	}
	v, hosts := &Verdict{Cluster: tonight.Cluster, Night: tonight.Name, Runs: tonight.Runs, blamed: map[string][]int32{}}, tonight.hosts()
	v.Labels = tonight.Labels
	for _, s := range tonight.sweeps {
		if s.rank() == 2 && v.main != nil {
			continue
		}
		survey := newSurvey(s, hosts, earlier)
		if survey.classify(supplied); v.main == nil {
			v.main = survey
			if len(survey.tree.Levels) > 1 { // other kinds of time share its classes
				supplied = survey.tree
			}
		}
		v.addFindings(survey.inquire(&o))
	}
	v.Nodes, v.Pairs, v.Earlier = len(hosts), len(v.main.pairs), len(v.main.earlier)
	v.Findings = append(v.Findings, coverage(tonight, earlier, v.main, &o)...)
	nights := append(slices.Clone(earlier), tonight)
	for i := range v.Findings {
		f := &v.Findings[i]
		f.Cluster, f.Night, f.Labels, f.Since = v.Cluster, v.Night, v.Labels, cmp.Or(f.Since, v.Night)
		if at := slices.IndexFunc(nights, func(n *Night) bool { return n.Name == f.Since }); at > 0 {
			f.Changed = changes(nights[at-1], nights[at])
		}
	}
	order := []string{table.FindingCluster, table.FindingGroup, table.FindingNode, table.FindingLink, table.FindingCoverage}
	slices.SortStableFunc(v.Findings, func(a, b table.Finding) int {
		return cmp.Or(slices.Index(order, a.Kind)-slices.Index(order, b.Kind), cmp.Compare(b.Ratio, a.Ratio))
	})
	v.addNotes(tonight)
	return v, nil
}

func (v *Verdict) addNotes(tonight *Night) {
	note := func(is bool, text string) {
		if is {
			v.Notes = append(v.Notes, text)
		}
	}
	note(v.Pairs < 3 && v.Earlier == 0, "fewer than three pairs and no earlier night: there is nothing to compare with")
	note(v.Pairs >= 3 && v.Earlier == 0, "without earlier nights, a slowdown of the whole cluster cannot be seen")
	note(v.main.bands[latency] == nil, "no size below 32 KiB was measured, so latency was not judged")
	note(v.main.bands[bandwidth] == nil, "no size from 32 KiB was measured, so bandwidth was not judged")
	note(len(allKnown(v.main.tonight[tail])) == 0, "no series has 20 single times, so tails were not judged")
	for _, r := range tonight.Runs {
		for _, warning := range r.TransportWarnings {
			from := warning.Host
			if !slices.Contains(v.main.hosts, warning.Host) {
				from += ", which is in no measured pair"
			}
			if warning.Count > 1 {
				from += fmt.Sprintf(", %d times", warning.Count)
			}
			note(warning.Host != "", "look at the transport warning from "+from+": "+warning.Text)
		}
	}
	note(tonight.nameless, "tables that name no hosts were left out")
}

func (v *Verdict) addFindings(q *inquiry) {
	views := map[[3]int]*view{}
	for _, c := range q.causes {
		var hosts []string
		for _, h := range c.hosts {
			hosts = append(hosts, q.hosts[h])
		}
		f := table.Finding{Kind: c.kind, Hosts: strings.Join(hosts, ","), Metric: c.view.aspect.String(), Ratio: math.Exp(q.effectOf(c).size)}
		q.describe(c, &f)
		if q.survey == v.main && len(hosts) > 0 && len(v.blamed) < 5 {
			v.blamed[c.kind+" "+topology.Compress(hosts)] = c.pairs
		}
		var isFirst bool
		if f.Since, isFirst = q.since(c, views); isFirst {
			f.Evidence += "; so on every night compared"
		}
		if at := slices.IndexFunc(v.Findings, func(old table.Finding) bool { return old.Kind == f.Kind && old.Hosts == f.Hosts }); at >= 0 {
			v.Findings[at].Evidence += ". Also " + f.Evidence
		} else {
			v.Findings = append(v.Findings, f)
		}
	}
}

// describe gives a finding its times and its evidence.
func (q *inquiry) describe(c *cause, f *table.Finding) {
	a, e := c.view.aspect, q.effectOf(c)
	against := "like pairs"
	if c.view.isChange {
		against = "on " + units.Count(len(q.earlier), "earlier night")
	}
	f.Observed, f.Unit = math.Exp(stats.MedianInPlace(knownOf(q.tonight[a], c.pairs))), "ratio"
	if a != tail {
		f.Observed, f.Unit = f.Observed*math.Exp(q.centres[q.bands[a][0]]), "s"
	}
	f.Expected = f.Observed / f.Ratio
	f.Evidence = c.what
	if len(c.pairs) > 1 && c.kind != table.FindingCluster {
		f.Evidence += fmt.Sprintf(" (%d of %d)", e.showing, e.pairs)
	}
	switch a {
	case latency:
		f.Evidence += fmt.Sprintf(": %s at %s, against %s", units.Seconds(f.Observed), units.Size(q.bands[a][0]), units.Seconds(f.Expected))
	case bandwidth:
		size := float64(q.bands[a][0])
		f.Evidence += fmt.Sprintf(": %s at %s, against %s", units.Rate(size/f.Observed), units.Size(q.bands[a][0]), units.Rate(size/f.Expected))
	default:
		f.Evidence += fmt.Sprintf(": slow messages take %.3g times the median, against %.3g", f.Observed, f.Expected)
	}
	if f.Evidence += map[bool]string{true: " ", false: " for "}[c.view.isChange] + against; q.sweep.op != table.OpPingPong {
		f.Evidence += " (" + q.sweep.op + ")"
	}
	for i, w := range q.views {
		if w.isChange == c.view.isChange && w != c.view && c.effects[i].size >= q.least[w.aspect]*0.8 {
			f.Evidence += fmt.Sprintf("; %s is %.2f times as slow", w.aspect, math.Exp(c.effects[i].size))
		}
	}
}

// Drain returns the nodes that are at fault, as a host list for Slurm.
func (v *Verdict) Drain() string {
	var hosts []string
	for _, f := range v.Findings {
		if f.Kind == table.FindingNode && !strings.Contains(f.Hosts, ":") { // not a rank of a lone machine
			hosts = append(hosts, f.Hosts)
		}
	}
	return topology.Compress(hosts)
}

// Headline says in a line what was found.
func (v *Verdict) Headline() string {
	scope := units.Count(v.Pairs, "pair") + " of " + units.Count(v.Nodes, "node")
	if v.Earlier > 0 {
		scope += ", against " + units.Count(v.Earlier, "earlier night")
	}
	switch {
	case len(v.Findings) > 0:
		return units.Count(len(v.Findings), "finding") + " in " + scope
	case v.Pairs < 3 && v.Earlier == 0:
		return "Not judged: " + scope
	}
	return "Nothing is slow or missing in " + scope
}

// Sentence says a finding in words, without its evidence.
func Sentence(f *table.Finding) string {
	hosts := topology.Compress(strings.Split(f.Hosts, ","))
	subject := map[string]string{
		table.FindingNode: "node " + hosts, table.FindingLink: "link " + f.Hosts, table.FindingGroup: "group " + hosts, table.FindingCluster: "the cluster",
	}[f.Kind]
	var s string
	switch {
	case f.Kind == table.FindingCoverage && f.Unit == "nodes":
		s = hosts + " went unmeasured"
	case f.Kind == table.FindingCoverage:
		s = fmt.Sprintf("%.0f of %.0f pairs went unmeasured", f.Expected-f.Observed, f.Expected)
	case f.Metric == bandwidth.String():
		s = fmt.Sprintf("%s is at %.0f%% of its bandwidth", subject, 100/f.Ratio)
	default:
		s = fmt.Sprintf("%s has %.2f times its %s", subject, f.Ratio, f.Metric)
	}
	if f.Since != f.Night {
		s += ", since " + f.Since
	}
	return s
}
