package tuning

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// A gain counts if an algorithm takes at most worthHaving of the default's time, and saves leastSaving seconds.
// Forcing one skips some of the library's own deciding, which can take nearly that long.
const worthHaving, leastSaving = 0.92, 0.25e-6

// Rankings gathers the summaries that have an algorithm label. The zero value is ready for use.
type Rankings struct{ byKey map[table.Key]*Ranking }

// Ranking is the algorithms of one collective on one number of ranks.
type Ranking struct {
	Key       table.Key // without the algorithm label
	summaries map[int64]map[string][]table.Summary
}

// Add keeps a summary if it is of an algorithm, and reports whether it is.
func (r *Rankings) Add(s *table.Summary) bool {
	name := labels.Get(s.Labels, Label)
	if name == "" || s.DstHost != "" || s.Metric == table.MetricRankTime {
		return false
	}
	if !(s.Time > 0) {
		return true
	}
	key := (schema.AcrossNights | schema.AcrossLaunches | schema.AcrossSizes).Of(&s.Key)
	key.Labels = labels.Without(key.Labels, Label)
	if r.byKey == nil {
		r.byKey = map[table.Key]*Ranking{}
	}
	if r.byKey[key] == nil {
		r.byKey[key] = &Ranking{key, map[int64]map[string][]table.Summary{}}
	}
	bySize := r.byKey[key].summaries
	if bySize[s.SizeBytes.N] == nil {
		bySize[s.SizeBytes.N] = map[string][]table.Summary{}
	}
	bySize[s.SizeBytes.N][name] = append(bySize[s.SizeBytes.N][name], *s)
	return true
}

// All returns the rankings in table order.
func (r *Rankings) All() []*Ranking {
	return slices.SortedFunc(maps.Values(r.byKey), func(a, b *Ranking) int {
		x, y := schema.Setting(&a.Key), schema.Setting(&b.Key)
		return cmp.Or(schema.CompareKeys(&x, &y), cmp.Compare(a.Key.Op, b.Key.Op), schema.CompareKeys(&a.Key, &b.Key))
	})
}

// Title names the collective and its ranks.
func (r *Ranking) Title() string {
	title := r.Key.Op
	if r.Key.Metric != table.MetricSpan {
		title += " " + r.Key.Metric
	}
	if r.Key.NProcs.Known {
		title += " on " + units.Count(r.Key.NProcs.N, "rank")
	}
	if r.Key.PPN.N > 1 {
		title += fmt.Sprintf(", %d a node", r.Key.PPN.N)
	}
	return labels.Beside(title, r.Key.Labels)
}

// Sizes returns those that were measured, ascending. A barrier has the size 0.
func (r *Ranking) Sizes() []int64 { return slices.Sorted(maps.Keys(r.summaries)) }

// Place is one algorithm at one size.
type Place struct {
	Name  string
	Time  float64 // in the first trial, as the geometric mean over the launches
	Ratio float64 // of that to the default's in the same launches; NaN without a default
	// IsConfirmed says that in most launches it beat the default again on fresh samples, clearly and by enough.
	IsConfirmed    bool
	ConfirmedRatio float64 // on those samples, which the choice of the winner has not biased
}

// At returns the algorithms at a size, the quickest first.
func (r *Ranking) At(size int64) (places []Place) {
	for name, own := range r.summaries[size] {
		var times, ratios, again []float64
		wins := 0
		for i := range own {
			s := &own[i]
			usual := counterpart(r.summaries[size][Default], s)
			if s.Attempt.N == 0 {
				times = append(times, s.Time)
			}
			switch {
			case usual == nil:
			case s.Attempt.N == 0:
				ratios = append(ratios, s.Time/usual.Time)
			default:
				again = append(again, s.Time/usual.Time)
				if s.Time <= min(worthHaving*usual.Time, usual.Time-leastSaving) && isClearlyQuicker(s, usual) {
					wins++
				}
			}
		}
		if times != nil {
			p := Place{Name: name, Time: geometricMean(times), Ratio: geometricMean(ratios)}
			p.ConfirmedRatio = geometricMean(again)
			p.IsConfirmed = 2*wins > len(ratios) && max(p.Ratio, p.ConfirmedRatio) <= worthHaving
			places = append(places, p)
		}
	}
	slices.SortFunc(places, func(a, b Place) int {
		return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Name, b.Name))
	})
	return places
}

// isClearlyQuicker reports whether the difference of two medians exceeds their joined intervals (Zou and Donner, 2008),
// widened to about 99%. The upper quartile must be no slower either, since a program may stay in a slow mode.
func isClearlyQuicker(s, than *table.Summary) bool {
	const toNinetyNine = 1.3
	return than.Time-s.Time > toNinetyNine*math.Hypot(s.CIHi-s.Time, than.Time-than.CILo) && !(s.P75 > than.P75)
}

// counterpart returns the summary of the same launch and attempt as another.
func counterpart(among []table.Summary, of *table.Summary) *table.Summary {
	for i := range among {
		if s := &among[i]; s.Night == of.Night && s.RunID == of.RunID && s.Attempt.N == of.Attempt.N {
			return s
		}
	}
	return nil
}

func geometricMean(values []float64) float64 {
	var sum float64
	for _, v := range values {
		sum += math.Log(v)
	}
	return math.Exp(sum / float64(len(values)))
}

// Curve returns an algorithm's first trial at each size, from the last launch that has it.
func (r *Ranking) Curve(name string) (curve []table.Summary) {
	for _, size := range r.Sizes() {
		for _, s := range slices.Backward(r.summaries[size][name]) {
			if s.Attempt.N == 0 {
				s.Night, s.RunID = "", ""
				curve = append(curve, s)
				break
			}
		}
	}
	return curve
}

// Rows returns the ranking for people: the headings, and then a row for each size.
func (r *Ranking) Rows() [][]string {
	rows := [][]string{{"size", "default", "quickest", "gain", "the others, as times the default's"}}
	for _, size := range r.Sizes() {
		places := r.At(size)
		if len(places) == 0 {
			continue
		}
		best := places[0]
		row := []string{units.Size(size), "-", best.Name + " " + units.Seconds(best.Time), best.gain(), ""}
		if r.Key.Op == "barrier" {
			row[0] = "-"
		}
		var others []string
		for i, p := range places {
			switch {
			case p.Name == Default:
				row[1] = units.Seconds(p.Time)
			case i > 0 && math.IsNaN(p.Ratio):
				others = append(others, p.Name+" "+units.Seconds(p.Time))
			case i > 0:
				others = append(others, fmt.Sprintf("%s %.2f", p.Name, p.Ratio))
			}
		}
		row[4] = strings.Join(others, ", ")
		rows = append(rows, row)
	}
	return rows
}

// gain words how much quicker than the default an algorithm was in the first trial, and in the second if it had one.
func (p Place) gain() string {
	switch {
	case math.IsNaN(p.Ratio):
		return "-"
	case p.Ratio > worthHaving:
		return "none"
	case p.IsConfirmed:
		return fmt.Sprintf("%.2f times, confirmed (second trial %.2f)", 1/p.Ratio, 1/p.ConfirmedRatio)
	case math.IsNaN(p.ConfirmedRatio):
		return fmt.Sprintf("%.2f times, not confirmed", 1/p.Ratio)
	}
	return fmt.Sprintf("%.2f times, not confirmed (second trial %.2f)", 1/p.Ratio, 1/p.ConfirmedRatio)
}
