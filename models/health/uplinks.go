package health

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/loaded"
	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// loadOf names one direction of a switch's uplink at one size.
type loadOf struct {
	variant string
	size    int64
}

// uplinkLoad is what one launch measured of it. Times are seconds for a message of one stream.
type uplinkLoad struct {
	loadOf
	run           string
	streams       int64
	alone, loaded float64
	noise         float64 // the standard error of the logarithm of loaded
}

func (u *uplinkLoad) capacity() float64 { return float64(u.streams*u.size) / u.loaded }

func (u *uplinkLoad) oversubscription() float64 { return u.loaded / u.alone }

// addLoad takes in a summary of an uplink. That of one node alone comes before that of all at once.
func (n *Night) addLoad(s *table.Summary) {
	if !(s.Time > 0) || s.SizeBytes.N <= 0 {
		return
	}
	of := loadOf{s.Variant, s.SizeBytes.N}
	if first := n.alone[of]; first.run == s.RunID && first.streams > 0 && first.streams < s.Concurrency.N {
		const z95 = 1.645
		first.streams, first.loaded = s.Concurrency.N, s.Time
		if spread := math.Log(s.P95 / s.Median); spread > 0 {
			first.noise = medianError(spread/z95, int(s.N))
		}
		n.uplinks = append(n.uplinks, first)
		return
	}
	if n.alone == nil {
		n.alone = map[loadOf]uplinkLoad{}
	}
	n.alone[of] = uplinkLoad{loadOf: of, run: s.RunID, streams: s.Concurrency.N, alone: s.Time}
}

// uplinkJudge holds tonight's uplinks against their like and against earlier nights.
type uplinkJudge struct {
	*judging
	criterion
	levels  map[string]int      // by switch, from the supplied tree
	members map[string][]string // likewise
	past    []map[loadOf]*uplinkLoad
}

// judgeUplinks returns a finding for each uplink that has lost capacity, and says what was covered.
func (j *judging) judgeUplinks() (findings []table.Finding, covered string) {
	all := j.tonight.uplinks
	if len(all) == 0 {
		return nil, ""
	}
	u := j.newUplinkJudge()
	switches, unjudged := map[string]bool{}, map[string]bool{}
	for i := range all {
		own := &all[i]
		name, _ := ops.UplinkOf(own.variant)
		switches[name] = true
		like, before := u.likeOf(own), u.earlierOf(own)
		if len(like) < 2 && len(before) == 0 {
			unjudged[name] = true
			continue
		}
		f, isLow := u.holdAgainst(own, before, "on earlier nights")
		if isLow {
			f.Since = u.sinceOf(own, f.Ratio*own.capacity())
		} else if len(like) >= 2 {
			f, isLow = u.holdAgainst(own, like, "for similar uplinks")
		}
		if isLow {
			findings = withUplink(findings, f, name)
		}
	}
	if len(unjudged) > 0 {
		report := j.note
		if len(j.judged) == 0 && len(unjudged) == len(switches) {
			report = j.doubt
		}
		report("the uplinks of %s have too few like them to be compared with; give --history",
			text.Few(slices.SortedFunc(maps.Keys(unjudged), schema.CompareNames)))
	}
	for i := range findings {
		findings[i].Evidence += confirmMark + j.confirming.ofUplink(&findings[i])
	}
	return findings, units.Count(len(switches), "uplink") + " under load"
}

func (j *judging) newUplinkJudge() *uplinkJudge {
	u := &uplinkJudge{
		judging: j, criterion: criterion{least: j.options.leastInTime(), tests: 2},
		levels: map[string]int{}, members: map[string][]string{},
	}
	for _, row := range j.options.Topology {
		if level, isKnown := u.levels[row.Group]; row.Level > 0 && (!isKnown || level == int(row.Level)) {
			u.levels[row.Group], u.members[row.Group] = int(row.Level), append(u.members[row.Group], row.Host)
		}
	}
	for _, night := range j.earlier {
		own := map[loadOf]*uplinkLoad{}
		for i := range night.uplinks {
			own[night.uplinks[i].loadOf] = &night.uplinks[i]
		}
		u.past = append(u.past, own)
	}
	return u
}

// likeOf returns the other uplinks of the same launch, level, direction and size.
func (u *uplinkJudge) likeOf(own *uplinkLoad) (like []*uplinkLoad) {
	name, isOutward := ops.UplinkOf(own.variant)
	for i := range u.tonight.uplinks {
		other := &u.tonight.uplinks[i]
		otherName, otherIsOutward := ops.UplinkOf(other.variant)
		if other != own && other.run == own.run && other.size == own.size && otherIsOutward == isOutward &&
			u.levels[otherName] == u.levels[name] {
			like = append(like, other)
		}
	}
	return like
}

func (u *uplinkJudge) earlierOf(own *uplinkLoad) (before []*uplinkLoad) {
	for _, night := range u.past {
		if old := night[own.loadOf]; old != nil {
			before = append(before, old)
		}
	}
	return before
}

// holdAgainst reports whether an uplink is full, carries less than some others, and is more oversubscribed too.
// Without the last, a switch with fewer nodes or a slow one would be blamed. Without the second, one with more would.
func (u *uplinkJudge) holdAgainst(own *uplinkLoad, others []*uplinkLoad, whose string) (f table.Finding, isLow bool) {
	if len(others) == 0 || own.oversubscription() < loaded.FullFrom {
		return f, false
	}
	// Faults only lower a capacity, so the others' usual one and its scatter are taken from their upper part.
	slices.SortStableFunc(others, func(a, b *uplinkLoad) int { return cmp.Compare(a.capacity(), b.capacity()) })
	usual := others[len(others)/2]
	var above []float64
	for _, other := range others[len(others)/2:] {
		above = append(above, math.Log(other.capacity()/usual.capacity()))
	}
	sigma := max(stats.MADToSigma*stats.Median(above), math.Hypot(own.noise, usual.noise))
	lost := math.Log(usual.capacity() / own.capacity())
	if min(lost, math.Log(own.oversubscription()/usual.oversubscription())) < u.least ||
		lost < u.bar(sigma, len(above), len(u.tonight.uplinks)) {
		return f, false
	}
	name, _ := ops.UplinkOf(own.variant)
	hosts := slices.SortedFunc(slices.Values(u.members[name]), schema.CompareNames)
	return table.Finding{
		Kind: table.FindingGroup, Hosts: strings.Join(hosts, ","), Metric: capacityMetric, Unit: "s",
		Observed: float64(own.size) / own.capacity(), Expected: float64(own.size) / usual.capacity(),
		Ratio: usual.capacity() / own.capacity(),
		Evidence: fmt.Sprintf("%s, %d streams at once got %s each at %s, and alone %s; that is %s in all, against %s %s",
			own.variant, own.streams, units.Rate(float64(own.size)/own.loaded), units.Size(own.size),
			units.Rate(float64(own.size)/own.alone), units.Rate(own.capacity()), units.Rate(usual.capacity()), whose),
	}, true
}

// sinceOf returns the first of the nights before this one on which an uplink was as low, or "".
func (u *uplinkJudge) sinceOf(own *uplinkLoad, usual float64) (since string) {
	for i, night := range slices.Backward(u.past) {
		old := night[own.loadOf]
		if old == nil {
			continue
		}
		if old.capacity() >= math.Sqrt(usual*own.capacity()) {
			break
		}
		since = u.earlier[i].Name
	}
	return since
}

// uplinkWords open the evidence about a switch's uplink.
const uplinkWords = "the uplink of "

// withUplink adds a finding, or joins it to the one that the switch has from another direction, size or launch.
func withUplink(findings []table.Finding, f table.Finding, name string) []table.Finding {
	opening := uplinkWords + name + " is full: "
	for i := range findings {
		if old := &findings[i]; strings.HasPrefix(old.Evidence, opening) {
			old.Evidence += ". Also " + f.Evidence
			return findings
		}
	}
	f.Evidence = opening + f.Evidence
	return append(findings, f)
}

// uplinkHosts returns the hosts of the runs that measured tonight's uplinks.
func (n *Night) uplinkHosts() (hosts []string) {
	for _, run := range n.Runs {
		if slices.ContainsFunc(n.uplinks, func(u uplinkLoad) bool { return u.run == run.ID }) {
			hosts = append(hosts, run.Hosts...)
		}
	}
	slices.SortFunc(hosts, schema.CompareNames)
	return slices.Compact(hosts)
}

// switchOf returns the switch whose uplink a finding of capacity is about.
func switchOf(f *table.Finding) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(f.Evidence, uplinkWords), " is full: ")
	return name
}

func uplinkSentence(f *table.Finding) string {
	name := switchOf(f)
	if f.Hosts != "" {
		name += " (" + topology.Compress(strings.Split(f.Hosts, ",")) + ")"
	}
	return uplinkWords + name
}
