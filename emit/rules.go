package emit

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/tuning"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/models"
	"github.com/pongfit/pongfit/table"
)

// rule says which algorithm to use from a size on, up to the next rule. Sizes are bytes from or to each rank.
type rule struct {
	from      int64
	algorithm string // or tuning.Default
}

// ruleSet is the rules of one collective on one number of ranks. The first is from 0.
type ruleSet struct {
	op         string
	procs, ppn int64
	rules      []rule
}

// tuned is what both libraries' files are made of.
type tuned struct {
	library *tuning.Library
	sets    []ruleSet // those that change something, by op and then by ranks
	account []string  // the gains, and what was passed over
}

// tune chooses the rules for a family of libraries.
func tune(src Source, family string, o *Options) (*tuned, error) {
	rankings, err := rankingsOf(src)
	if err != nil {
		return nil, err
	}
	library, err := libraryOf(src, family)
	if err != nil {
		return nil, err
	}
	t := &tuned{library: library}
	for _, r := range rankings {
		set := ruleSet{op: r.Key.Op, procs: r.Key.NProcs.N, ppn: r.Key.PPN.N}
		if tuning.HasOneRule(set.op) {
			set.rules = t.oneRule(r)
		} else {
			set.rules = t.rulesBySize(r)
		}
		t.nameMissedGains(r, set.rules, o)
		if len(set.rules) > 1 || set.rules[0].algorithm != tuning.Default {
			t.sets = append(t.sets, set)
		}
	}
	if t.sets == nil {
		t.account = append(t.account, "No rule: nowhere did a safe algorithm beat the default twice, clearly and by enough.")
	}
	return t, nil
}

// rankingsOf returns a ranking for each collective and number of ranks, of one setting.
func rankingsOf(src Source) ([]*tuning.Ranking, error) {
	var gathered tuning.Rankings
	isKnown := func(k *table.Key) bool { return k.NProcs.N > 1 && tuning.UsualOpenMPI().Algorithms[k.Op] != nil }
	isWanted := func(k *table.Key) bool { return labels.Get(k.Labels, tuning.Label) != "" && isKnown(k) }
	if err := src.Summaries(isWanted, func(s *table.Summary) { gathered.Add(s) }); err != nil {
		return nil, err
	}
	all, settings := gathered.All(), labels.Settings{}
	if slices.ContainsFunc(all, func(r *tuning.Ranking) bool { return r.Key.Metric == table.MetricSpan }) {
		all = slices.DeleteFunc(all, func(r *tuning.Ranking) bool { return r.Key.Metric != table.MetricSpan })
	}
	for i, r := range all {
		settings.Add(&r.Key)
		if i > 0 && r.Key.Op == all[i-1].Key.Op && r.Key.NProcs == all[i-1].Key.NProcs && len(settings) == 1 {
			return nil, fmt.Errorf("the input has both %s and %s, and a rule goes by the ranks alone; "+
				"choose one, as with --where ppn=%d", all[i-1].Title(), r.Title(), r.Key.PPN.N)
		}
	}
	if len(all) == 0 {
		return nil, errors.New("the input has no collective with the label algorithm; " +
			"name a run of collect collective --algorithms all, or its summaries")
	}
	_, err := settings.Only("a tuning file")
	return all, err
}

// libraryOf returns the library on which the algorithms were tried. Without a record it is nil for MPICH.
func libraryOf(src Source, family string) (library *tuning.Library, err error) {
	var runs []table.Run
	if withRuns, hasRuns := src.(interface{ Runs() []table.Run }); hasRuns {
		runs = withRuns.Runs()
	}
	var first table.Run
	for _, run := range runs {
		if run.Algorithms == nil {
			continue
		}
		var own tuning.Library
		if err := json.Unmarshal(run.Algorithms, &own); err != nil {
			return nil, fmt.Errorf("the record of %s's algorithms is damaged: %w", run.ID, err)
		}
		switch {
		case own.Family != family:
			other := map[string]string{tuning.OpenMPI: "ompi-rules", tuning.MPICH: "mpich-tuning"}
			return nil, fmt.Errorf("%s measured %s; use emit %s for it", run.ID, run.Setup["MPI"], other[own.Family])
		case library == nil:
			library, first = &own, run
		case run.Setup["MPI"] != first.Setup["MPI"]:
			return nil, fmt.Errorf("the input has both %s and %s; name the runs of one", first.Setup["MPI"], run.Setup["MPI"])
		default:
			for op, algorithms := range own.Algorithms {
				library.Algorithms[op] = append(library.Algorithms[op], algorithms...)
			}
		}
	}
	switch {
	case library != nil:
		return library, nil
	case family == tuning.OpenMPI:
		return tuning.UsualOpenMPI(), nil
	}
	return &tuning.Library{Family: family}, nil
}

// winnerAt returns the quickest algorithm that is confirmed and safe, or else the default.
func (t *tuned) winnerAt(r *tuning.Ranking, size int64) tuning.Place {
	for _, p := range r.At(size) {
		a, _ := t.library.Find(r.Key.Op, p.Name)
		applies := t.library.Misfit(r.Key.Op, a, int(r.Key.NProcs.N), size) == ""
		if p.IsConfirmed && applies && t.library.Hazard(r.Key.Op, p.Name) == "" {
			return p
		}
	}
	return tuning.Place{Name: tuning.Default}
}

func ratioOf(r *tuning.Ranking, name string, size int64) float64 {
	for _, p := range r.At(size) {
		if p.Name == name {
			return p.Ratio
		}
	}
	return math.NaN()
}

func (t *tuned) noteGain(r *tuning.Ranking, size int64, p tuning.Place) {
	t.account = append(t.account, fmt.Sprintf("%s%s: %s is %.2f times as fast", r.Title(), atSize(r, size), p.Name,
		1/p.ConfirmedRatio))
}

func atSize(r *tuning.Ranking, size int64) string {
	if r.Key.Op == "barrier" {
		return ""
	}
	return " at " + units.Size(size)
}

// harmless is the most of the default's time that a rule may take where it gains nothing.
const harmless = 1.03

// oneRule returns the winner at the largest size that has one which is no slower than the default at any size.
func (t *tuned) oneRule(r *tuning.Ranking) []rule {
	for _, size := range slices.Backward(r.Sizes()) {
		winner := t.winnerAt(r, size)
		harms := func(other int64) bool { return !(ratioOf(r, winner.Name, other) <= harmless) }
		if winner.Name != tuning.Default && !slices.ContainsFunc(r.Sizes(), harms) {
			t.noteGain(r, size, winner)
			return []rule{{0, winner.Name}}
		}
	}
	return []rule{{0, tuning.Default}}
}

// rulesBySize gives each size its winner, and leaves the default beyond the sizes that were measured.
func (t *tuned) rulesBySize(r *tuning.Ranking) []rule {
	const oneWord = 8 // a smaller message costs the same
	sizes, rules := r.Sizes(), []rule{{0, tuning.Default}}
	for i, size := range sizes {
		winner, last := t.winnerAt(r, size), rules[len(rules)-1].algorithm
		if winner.Name != tuning.Default {
			t.noteGain(r, size, winner)
		}
		switch {
		case winner.Name == last:
		case i > 0:
			rules = append(rules, rule{crossing(r, last, winner.Name, sizes[i-1], size), winner.Name})
		case size <= oneWord:
			rules[0].algorithm = winner.Name
		default:
			rules = append(rules, rule{size, winner.Name})
		}
	}
	if rules[len(rules)-1].algorithm != tuning.Default {
		rules = append(rules, rule{sizes[len(sizes)-1] + 1, tuning.Default})
	}
	return rules
}

// crossing returns the size above lo, and at most hi, from which the fitted model of one algorithm lies below that of
// another. Where the models do not cross, it is the middle; where one is lacking, the algorithm stays where it was
// timed.
func crossing(r *tuning.Ranking, below, above string, lo, hi int64) int64 {
	first, second := timeBySize(r.Curve(below), lo, hi), timeBySize(r.Curve(above), lo, hi)
	switch {
	case second == nil:
		return hi
	case first == nil:
		return lo + 1
	case second(lo) <= first(lo) || second(hi) > first(hi):
		return max(int64(math.Sqrt(float64(lo)*float64(hi))), lo+1)
	}
	for hi-lo > 1 {
		if middle := lo + (hi-lo)/2; second(middle) <= first(middle) {
			hi = middle
		} else {
			lo = middle
		}
	}
	return hi
}

// timeBySize returns an algorithm's time between two neighbouring sizes, or nil unless it was timed at both.
// That is its fitted model if one segment spans them, and otherwise the line between the two.
func timeBySize(curve []table.Summary, lo, hi int64) func(int64) float64 {
	i := slices.IndexFunc(curve, func(s table.Summary) bool { return s.SizeBytes.N == lo })
	if i < 0 || i+1 == len(curve) || curve[i+1].SizeBytes.N != hi {
		return nil
	}
	fitted, _ := models.Fit([]string{"piecewise"}, curve, models.Options{}) // there is such a model
	if len(fitted) == 1 {
		if c, err := models.CurveOf(&fitted[0]); err == nil && c.At(lo) == c.At(hi) {
			return c.Time
		}
	}
	slope := (curve[i+1].Time - curve[i].Time) / float64(hi-lo)
	return func(size int64) float64 { return curve[i].Time + slope*float64(size-lo) }
}

func algorithmAt(rules []rule, size int64) (name string) {
	for _, r := range rules {
		if r.from <= size {
			name = r.algorithm
		}
	}
	return name
}

// nameMissedGains says where a confirmed winner has no rule, and where the file would cost time.
func (t *tuned) nameMissedGains(r *tuning.Ranking, rules []rule, o *Options) {
	const muchSlower = 1.05
	for _, size := range r.Sizes() {
		places, chosen := r.At(size), algorithmAt(rules, size)
		if len(places) > 0 && places[0].IsConfirmed && places[0].Name != chosen {
			why := t.library.Hazard(r.Key.Op, places[0].Name)
			if why == "" {
				why = "this collective needs one algorithm for all sizes"
			}
			t.account = append(t.account, fmt.Sprintf("Passed over for %s%s: %s is %.2f times as fast, but %s",
				r.Title(), atSize(r, size), places[0].Name, 1/places[0].ConfirmedRatio, why))
		}
		if ratio := ratioOf(r, tuning.Unrivalled, size); chosen == tuning.Default && ratio > muchSlower {
			o.warn("%s%s takes %.2f times as long without %s, which the rules need turned off",
				r.Title(), atSize(r, size), ratio, strings.Join(t.library.OutrankedBy, " and "))
		}
	}
}
