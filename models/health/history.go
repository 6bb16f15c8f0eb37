package health

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/table"
)

// blameCluster holds each class's median, less what other causes explain, against its own on earlier nights.
func (q *inquiry) blameCluster() {
	c := &cause{kind: table.FindingCluster, effects: make([]effect, len(q.views))}
	var classes []string
	measured := 0
	for class := range len(q.tree.Levels) + 1 {
		var own []int32
		for i, w := range q.views {
			pairs := w.byClass[class]
			if !w.isChange || len(pairs) == 0 {
				continue
			}
			var levels []float64
			var nights []string
			for _, old := range q.earlier {
				if level := stats.MedianInPlace(knownOf(q.changeOf(w.aspect, old.scores[w.aspect]), pairs)); !math.IsNaN(level) {
					levels, nights = append(levels, level), append(nights, old.night.Name)
				}
			}
			size, at := step(append(levels, w.usual[class]), 0.84*q.least[w.aspect])
			if size == 0 {
				continue
			}
			if own = pairs; len(pairs) > c.effects[i].pairs {
				c.effects[i] = effect{size, len(pairs), len(pairs)}
				if q.prefer(c, w, c.effects[i]); c.view == w {
					c.since = &append(nights, "")[at]
				}
			}
		}
		if c.pairs = append(c.pairs, own...); own != nil {
			classes = append(classes, topology.Class(class))
		}
		if class > 0 && slices.Contains(q.classes, class) || own != nil {
			measured++
		}
	}
	if c.what = "all pairs"; len(classes) < measured {
		c.what = "the pairs of class " + strings.Join(classes, " and ")
	}
	if c.view != nil {
		q.causes = append(q.causes, c)
	}
}

// step returns by how much the last of some nights' levels is raised, and on which night that began; or 0.
// A rise counts if it came at once and has held since, or, if it crept up, once it is over twice as large.
func step(levels []float64, least float64) (size float64, at int) {
	last := len(levels) - 1
	if last < 1 {
		return 0, 0
	}
	// The night is the unit: what nights differ by, beyond the few percent that least allows for, raises the bar.
	_, deviation := stats.MeanStddev(levels[:last])
	var moves []float64
	for i := 1; i < last; i++ {
		moves = append(moves, math.Abs(levels[i]-levels[i-1])/0.954)
	}
	if last > 1 {
		least += 5 * max(min(deviation, stats.MedianInPlace(moves))-0.03, 0)
	}
	for at := 1; at <= last; at++ {
		before := stats.Median(levels[max(at-3, 0):at])
		bar := least * []float64{2.5, 1.25, 1}[min(at, 3)-1]
		if slices.Min(levels[at:])-before >= bar && levels[at]-levels[at-1] >= 0.75*least {
			return levels[last] - before, at
		}
	}
	usual := stats.Median(levels[:last])
	if size = levels[last] - usual; last < 3 || size < 2.25*least {
		return 0, 0
	}
	for at = last; levels[at-1]-usual >= size/2; {
		at--
	}
	return size, at
}

// since returns the first of the nights in a row on which a cause had at least half its effect; none if that is tonight.
func (q *inquiry) since(c *cause, views map[[3]int]*view) (night string, isFirst bool) {
	if c.since != nil {
		return *c.since, false
	}
	for i, old := range slices.Backward(q.earlier) {
		key := [3]int{i, int(c.view.aspect), map[bool]int{true: 1}[c.view.isChange]}
		if views[key] == nil {
			views[key] = q.view(c.view.aspect, c.view.isChange, old.scores[c.view.aspect])
		}
		if size := views[key].effectOn(c.pairs).size; size < q.effectOf(c).size/2 {
			return night, false
		} else if !math.IsNaN(size) {
			night = old.night.Name
		}
	}
	return night, night != ""
}

// changes says what differs in the set-up of two nights.
func changes(before, after *Night) string {
	setup := func(n *Night) map[string]string {
		values := map[string][]string{}
		for _, r := range n.Runs {
			for name, value := range r.Setup {
				values[name] = append(values[name], value)
			}
		}
		joined := map[string]string{}
		for name, all := range values {
			joined[name] = strings.Join(slices.Compact(slices.Sorted(slices.Values(all))), " and ")
		}
		return joined
	}
	old, current := setup(before), setup(after)
	if len(old) == 0 || len(current) == 0 {
		return ""
	}
	all := maps.Clone(old)
	maps.Copy(all, current)
	var found []string
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if old[name] != current[name] {
			found = append(found, fmt.Sprintf("%s: %s → %s", name, cmp.Or(old[name], "unset"), cmp.Or(current[name], "unset")))
		}
	}
	return strings.Join(found, "; ")
}
