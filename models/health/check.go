package health

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/topology"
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

	// Kinds names the hosts of each kind of node, in place of the kinds that earlier nights show.
	// A node is held against those of its own kind. The hosts that are not named are one more kind.
	Kinds map[string][]string
	// MaxLatency is the most seconds that a pair of nodes may take for its smallest message, if not 0.
	MaxLatency float64
	// MinBandwidth is the fewest bytes a second that a pair of nodes must reach, if not 0.
	MinBandwidth float64
	// Strict asks a job to count a verdict of [CannotTell] as partial work. It changes no verdict.
	Strict bool
}

// least returns the least effect that matters in a band, as a logarithm.
func (o *Options) least(b band) float64 {
	if b.isTail() {
		return math.Log1p(cmp.Or(o.MinTail, defaultTail))
	}
	return o.leastInTime()
}

func (o *Options) leastInTime() float64 { return math.Log1p(cmp.Or(o.MinSlowdown, defaultSlowdown)) }

// ErrNoPairs means that a night has nothing that Check compares.
var ErrNoPairs = errors.New("no times between named pairs of hosts")

// judging is one call of Check.
type judging struct {
	tonight  *Night
	earlier  []*Night
	options  *Options
	roster   *roster
	supplied *topology.Tree

	confirming *confirming

	judged  []*attribution // each launch of each sweep; the first is the main one
	reports []*report
	applied []string // what the limits that could be applied would have found
	remarks
}

// Check judges a night by its own classes of pair, and by the earlier nights, which come oldest first.
// Those with other labels are left out. Nothing can be added to any of them afterwards.
func Check(tonight *Night, earlier []*Night, o Options) (*Verdict, error) {
	earlier = slices.DeleteFunc(slices.Clone(earlier), func(n *Night) bool { return n.Labels != tonight.Labels })
	for _, n := range append(slices.Clone(earlier), tonight) {
		n.seal()
	}
	j := &judging{tonight: tonight, earlier: earlier, options: &o, roster: newRoster(tonight.hosts)}
	j.confirming = &confirming{night: tonight, subjects: map[string][]string{}}
	if len(tonight.sweeps) == 0 && len(tonight.uplinks) > 0 {
		return j.verdictOfUplinks(), nil
	}
	if len(tonight.sweeps) == 0 && tonight.nameless {
		return nil, fmt.Errorf("%w; name them with --hosts or --host-pattern", ErrNoPairs)
	}
	if len(tonight.sweeps) == 0 {
		return nil, fmt.Errorf("%w; check takes ping-pongs or streams, such as collect pingpong or osu_latency measures",
			ErrNoPairs)
	}
	if err := j.takeTopology(); err != nil {
		return nil, err
	}
	sweeps := slices.DeleteFunc(slices.Clone(tonight.sweeps), func(s *sweep) bool {
		return s.rank() >= lastResort && s != tonight.sweeps[0]
	})
	launches := 0
	for _, s := range sweeps {
		launches += len(s.launches)
	}
	for _, s := range sweeps {
		j.judgeSweep(s, launches)
	}
	j.applyLimits()
	return j.verdict(), nil
}

// takeTopology fits the supplied tree, if there is one, to tonight's hosts.
func (j *judging) takeTopology() error {
	if j.options.Topology == nil {
		return nil
	}
	tree, isSound := topology.FromRows(j.options.Topology)
	if !isSound {
		return errors.New("the topology is no tree")
	}
	if j.tonight.ofRanks {
		return nil
	}
	_, strangers := tree.Including(j.tonight.hosts)
	if len(strangers) == len(j.tonight.hosts) {
		return fmt.Errorf("the topology names none of the measured hosts (%s); check that it is this cluster's",
			text.Few(strangers))
	}
	if strangers != nil {
		j.note("the topology does not name %s, each of which counts as a switch of its own", text.Few(strangers))
	}
	j.supplied = tree.Only(j.tonight.hosts)
	return nil
}

// judgeSweep judges each of a sweep's launches apart. They share the false alarms with all the night's launches.
func (j *judging) judgeSweep(s *sweep, launches int) {
	hosts := j.tonight.hosts
	scores := scoreLaunch(s, 0, len(hosts), nil)
	past := newHistory(scores, j.roster, j.earlier)
	l := j.layoutOf(scores, past)
	var first *attribution
	for launch := range s.launches {
		if launch > 0 {
			scores = scoreLaunch(s, launch, len(hosts), first.centres)
		}
		a := j.newAttribution(scores, l, past, launches)
		a.explain()
		for _, c := range a.causes {
			j.add(a.report(c))
		}
		for _, note := range a.notes {
			j.note("%s", note)
		}
		for _, doubt := range a.doubts {
			j.doubt("%s", doubt)
		}
		j.judged = append(j.judged, a)
		if launch == 0 {
			first = a
			continue
		}
		switch slower := compareLaunches(first, a); {
		case slower == nil:
		case j.tonight.ofRanks:
			j.note("launches on this one node differ widely, which is usual where ranks land on other cores each time")
		default:
			j.add(slower)
		}
	}
}

// add records a report, or adds its evidence to that of one with the same kind and hosts.
func (j *judging) add(r *report) {
	at := slices.IndexFunc(j.reports, func(old *report) bool { return old.Kind == r.Kind && old.Hosts == r.Hosts })
	if at < 0 {
		j.reports = append(j.reports, r)
		return
	}
	old := j.reports[at]
	isRepeat := old.judged.sweep == r.judged.sweep && old.judged != r.judged && old.isOfLimit == r.isOfLimit
	if isRepeat {
		old.launches++
	} else if !strings.Contains(old.Evidence, r.Evidence) {
		old.Evidence += ". Also " + r.Evidence
	}
	if r.spare == "" {
		old.spare = ""
	}
}

// layoutOf settles the kinds of node and the tree. The tree is the one supplied; or that of the main sweep; or that of
// the earlier nights, which tonight's faults cannot have bent; or else tonight's.
func (j *judging) layoutOf(scores *pairScores, past *history) *layout {
	hosts, kindOf := j.tonight.hosts, j.settleKinds(scores, past)
	if j.supplied != nil {
		l := newLayout(hosts, j.supplied, kindOf)
		l.isSupplied = true
		return l
	}
	if len(j.judged) > 0 && j.judged[0].layout.top() > 1 {
		return newLayout(hosts, j.judged[0].layout.tree, kindOf)
	}
	var byBand [][]float32
	for b, tonight := range scores.byBand[:scores.timeBands()] {
		usual := slices.Clone(tonight)
		for p := 0; p < len(usual) && len(past.nights) > 0; p++ {
			if earlier := past.baseline[b][p]; known(earlier) {
				usual[p] = earlier
			}
		}
		if len(past.nights) > 0 && !isMostlyKnown(past.baseline[b]) { // a mixture would show the drift between nights
			usual = tonight
		}
		byBand = append(byBand, usual)
	}
	return newLayout(hosts, findTree(hosts, scores.graph, byBand, kindOf), kindOf)
}

func isMostlyKnown(values []float32) bool {
	return 10*len(upTo(len(values), func(i int32) bool { return known(values[i]) })) >= 9*len(values)
}

func (r *remarks) note(format string, args ...any) { r.notes = appendNew(r.notes, format, args...) }

func (r *remarks) doubt(format string, args ...any) { r.doubts = appendNew(r.doubts, format, args...) }

func appendNew(texts []string, format string, args ...any) []string {
	text := fmt.Sprintf(format, args...)
	if slices.Contains(texts, text) {
		return texts
	}
	return append(texts, text)
}
