package compare

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/table"
)

// The places of the two sides in every array of two.
const (
	base  = 0
	other = 1
)

// contest is one side against the base.
type contest struct {
	study       *Study
	sides       [2]*side
	matches     []*match
	differences []difference // in the key, beside what makes the sides
	leftOut     []string
	lacks       string // the first thing that the base has and the other side should have too
}

// difference is a label, column or setting that has one value on each side.
type difference struct {
	name   string
	values [2]string
}

// match is a curve that both sides have.
type match struct {
	*contest
	key          curveKey
	own          [2]curveKey
	title        string // what tells it from the contest's other matches
	class        string
	observations [2][]observation // by size
	pairing      pairing
	points       []point
	tests        float64 // as how many independent ones its sizes count
	shapeMiss    float64 // the chance with which one size's interval of shape may miss
	nodes        nodeChange
}

// mayDiffer are the columns in which two sides may differ and still be compared. Op and metric are not among them.
var mayDiffer = []string{
	"cluster", "source", "variant", "nprocs", "ppn", "concurrency", "msgs", "problem_size", "flops",
}

// newContest matches the curves of two sides. A label or column with one value on each side describes the
// side, and is reported if it differs. One with several values on a side keeps curves apart, and must match.
func (s *Study) newContest(baseSide, otherSide *side) *contest {
	c := &contest{study: s, sides: [2]*side{baseSide, otherSide}}
	byTimed := map[[2]string][2][]curveKey{}
	for i, one := range c.sides {
		for _, key := range sortedCurves(one) {
			keys := byTimed[[2]string{key.Op, key.Metric}]
			keys[i] = append(keys[i], key)
			byTimed[[2]string{key.Op, key.Metric}] = keys
		}
	}
	for _, timed := range slices.SortedFunc(maps.Keys(byTimed), func(a, b [2]string) int {
		return slices.Compare(a[:], b[:])
	}) {
		c.matchCurves(byTimed[timed])
	}
	c.giveTitles()
	for _, m := range c.matches {
		m.measure()
	}
	c.matches = slices.DeleteFunc(c.matches, func(m *match) bool { return len(m.points) == 0 })
	c.noteUnmatched()
	return c
}

func sortedCurves(one *side) []curveKey {
	return slices.SortedFunc(maps.Keys(one.curves), func(a, b curveKey) int {
		return cmp.Or(schema.CompareKeys(&a.Key, &b.Key), cmp.Compare(a.place(), b.place()))
	})
}

func (k curveKey) place() string {
	if k.withinNode {
		return "within a node"
	}
	return "between nodes"
}

func plainKeys(curves []curveKey) []table.Key {
	keys := make([]table.Key, len(curves))
	for i := range curves {
		keys[i] = curves[i].Key
	}
	return keys
}

// matchCurves matches the curves of one op and metric.
func (c *contest) matchCurves(curves [2][]curveKey) {
	keys := [2][]table.Key{plainKeys(curves[base]), plainKeys(curves[other])}
	var differing []difference
	for _, name := range append(labelNames(slices.Concat(keys[:]...)), mayDiffer...) {
		a, b := valuesOf(keys[base], name), valuesOf(keys[other], name)
		if len(a) == 1 && len(b) == 1 && a[0] != b[0] {
			differing = append(differing, difference{name, [2]string{a[0], b[0]}})
		}
	}
	isMixed := func(curves []curveKey) bool {
		return slices.ContainsFunc(curves, func(k curveKey) bool { return k.withinNode != curves[0].withinNode })
	}
	mixed := isMixed(curves[base]) || isMixed(curves[other])
	shared := func(k curveKey) curveKey {
		for _, d := range differing {
			labels.Clear(&k.Key, d.name)
		}
		k.withinNode = k.withinNode && mixed
		return k
	}
	others := map[curveKey]curveKey{}
	for _, k := range curves[other] {
		others[shared(k)] = k
	}
	for _, k := range curves[base] {
		theirs, found := others[shared(k)]
		if !found {
			continue
		}
		m := &match{contest: c, key: shared(k), own: [2]curveKey{k, theirs}}
		if m.key.withinNode {
			m.class = "node"
		}
		c.matches = append(c.matches, m)
		for _, d := range differing {
			if !slices.Contains(c.differences, d) {
				c.differences = append(c.differences, d)
			}
		}
	}
}

// giveTitles names each match by what tells it from the others.
func (c *contest) giveTitles() {
	var all []curveKey
	for _, one := range c.study.sides {
		all = slices.AppendSeq(all, maps.Keys(one.curves))
	}
	names := tellingNames(all)
	for _, m := range c.matches {
		m.title = curveTitle(m.key, names)
	}
}

// tellingNames lists the labels and columns that differ among the curves of any one op, after op itself.
func tellingNames(curves []curveKey) []string {
	keys := plainKeys(curves)
	byOp := map[string][]table.Key{}
	for _, k := range keys {
		byOp[k.Op] = append(byOp[k.Op], k)
	}
	var names []string
	if len(byOp) > 1 {
		names = append(names, "op")
	}
	for _, name := range slices.Concat([]string{"metric"}, labelNames(keys), mayDiffer) {
		for _, ofOp := range byOp {
			if name != "flops" && len(valuesOf(ofOp, name)) > 1 {
				names = append(names, name)
				break
			}
		}
	}
	return names
}

func curveTitle(k curveKey, names []string) string {
	var parts []string
	for _, name := range names {
		switch value := labels.Value(&k.Key, name); {
		case value == "":
		case name == "op" || name == "metric":
			parts = append(parts, value)
		default:
			parts = append(parts, name+"="+value)
		}
	}
	if k.withinNode {
		parts = append(parts, k.place())
	}
	return strings.Join(parts, " ")
}

// noteUnmatched says which curves have no counterpart.
func (c *contest) noteUnmatched() {
	for i, one := range c.sides {
		var titles []string
		curves := sortedCurves(one)
		names := tellingNames(slices.Concat(curves, sortedCurves(c.sides[1-i])))
		for _, k := range curves {
			if !slices.ContainsFunc(c.matches, func(m *match) bool { return m.own[i] == k }) {
				titles = append(titles, cmp.Or(curveTitle(k, names), k.Op))
			}
		}
		if titles != nil {
			c.leaveOut(i, text.List(slices.Compact(titles)), true)
		}
	}
}

// leaveOut records something that only one side has. If it matters, a gate cannot pass without it.
func (c *contest) leaveOut(holder int, what string, matters bool) {
	sentence := fmt.Sprintf("Left out, since %s lacks it: %s.", c.sides[1-holder].name, what)
	if !slices.Contains(c.leftOut, sentence) {
		c.leftOut = append(c.leftOut, sentence)
	}
	if matters && holder == base && c.lacks == "" {
		c.lacks = what
	}
}

// mismatch explains a contest without a match.
func (c *contest) mismatch() error {
	all := slices.Concat(sortedCurves(c.sides[base]), sortedCurves(c.sides[other]))
	names := tellingNames(all)
	names = slices.Concat([]string{"op", "metric"}, slices.DeleteFunc(names, func(name string) bool {
		return name == "op" || name == "metric"
	}))
	var holds [2]string
	for i, one := range c.sides {
		var titles []string
		for _, k := range sortedCurves(one) {
			titles = append(titles, curveTitle(k, names)+sizeSpan(one.curves[k]))
		}
		holds[i] = one.name + " has " + cmp.Or(text.List(titles), "no times")
	}
	return fmt.Errorf("the sides share no measurement: %s; %s; compare the same operation at the same sizes, "+
		"and choose with --where if a side has several (KEY= keeps what has no value)", holds[base], holds[other])
}

func sizeSpan(observations []observation) string {
	bySize := func(a, b observation) int { return cmp.Compare(a.size, b.size) }
	return sizeRange(slices.MinFunc(observations, bySize).size, slices.MaxFunc(observations, bySize).size)
}
