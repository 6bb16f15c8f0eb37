package emit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/models"
	"github.com/pongfit/pongfit/table"
)

// representatives returns a model for each setting and variant: that of the pair asked for, or of a typical one.
// Where no pair could be fitted, it has no curve.
func representatives(all []table.Model, o *Options) (chosen []*fit) {
	bySetting := map[table.Key][]*fit{}
	settings := labels.Settings{}
	for i := range all {
		m := &all[i]
		if m.Class == "" && (o.Pair == "" || m.IsPair(o.Pair)) {
			curve, _ := models.CurveOf(m) // its measurements are drawn all the same
			setting := schema.Setting(&m.Key)
			bySetting[setting] = append(bySetting[setting], &fit{Model: m, Curve: curve})
			settings.Add(&setting)
		}
	}
	for setting, fits := range bySetting {
		bySetting[setting] = mostTelling(ofBestModel(fits), o)
	}
	shared := mostSharedOp(bySetting)
	for _, setting := range settings.Sorted() {
		byVariant := map[string][]*fit{}
		for _, f := range prefer(bySetting[setting], func(f *fit) bool { return f.Op == shared }) {
			byVariant[f.Variant] = append(byVariant[f.Variant], f)
		}
		for _, variant := range slices.SortedFunc(maps.Keys(byVariant), schema.CompareNames) {
			chosen = append(chosen, representative(byVariant[variant], o))
		}
	}
	return chosen
}

// mostSharedOp returns the operation that most settings have, so that like is drawn beside like.
func mostSharedOp(bySetting map[table.Key][]*fit) (op string) {
	counts := map[string]int{}
	for _, fits := range bySetting {
		seen := map[string]bool{}
		for _, f := range fits {
			if !seen[f.Op] {
				seen[f.Op] = true
				counts[f.Op]++
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		if counts[name] > counts[op] {
			op = name
		}
	}
	return op
}

func ofBestModel(fits []*fit) []*fit {
	best := slices.MinFunc(fits, func(a, b *fit) int { return preference(a.Model) - preference(b.Model) })
	return prefer(fits, func(f *fit) bool { return f.Name == best.Name })
}

func representative(fits []*fit, o *Options) *fit {
	fits = prefer(fits, func(f *fit) bool { return f.Curve != nil })
	fits = latest(mostTypical(fits, o))
	fits = prefer(fits, func(f *fit) bool { return f.Op == fits[0].Op && f.Metric == fits[0].Metric })
	if fits[0].DstHost == "" { // of a collective's process counts the largest, so that like stands beside like
		most := slices.MaxFunc(fits, func(a, b *fit) int { return cmp.Compare(a.NProcs.N, b.NProcs.N) }).NProcs
		fits = prefer(fits, func(f *fit) bool { return f.NProcs == most })
	}
	if fits[0].Curve == nil {
		return fits[0]
	}
	return typical(fits)
}

// needsSeveral reports whether one fit's detailed plot would leave a setting or a variant out. The plots of PLogP,
// LogGP and BSP show more than time by size, so among variants alone they take one, and name it.
func needsSeveral(fits []*fit) bool {
	if len(fits) < 2 {
		return false
	}
	first, last := fits[0], fits[len(fits)-1]
	return schema.Setting(&first.Key) != schema.Setting(&last.Key) || !ops.Of(first.Op).OwnModel
}

// namesApart names each key by its cluster and labels, and by what was timed where that differs.
func namesApart(keys []table.Key) (names []string) {
	first := &keys[0]
	opsDiffer := slices.ContainsFunc(keys, func(k table.Key) bool { return k.Op != first.Op })
	oneSetting := !slices.ContainsFunc(keys, func(k table.Key) bool {
		return schema.Setting(&k) != schema.Setting(first)
	})
	for _, k := range keys {
		var parts []string
		if !oneSetting {
			parts = append(parts, cmp.Or(labels.DescribeSetting(&k), "no cluster or label"))
		}
		if opsDiffer {
			parts = append(parts, k.Op)
		}
		if k.Variant != "" {
			parts = append(parts, k.Variant)
		}
		names = append(names, cmp.Or(strings.Join(parts, ", "), "no variant"))
	}
	return names
}

// plotSeveral draws the measurements and the fit of each of several settings or variants.
func plotSeveral(src Source, fits []*fit, o *Options) ([]File, error) {
	measured, err := summariesOf(src, fits)
	if err != nil {
		return nil, err
	}
	var keys []table.Key
	for _, f := range fits {
		keys = append(keys, f.Key)
	}
	s := script{Account: src.Origin(), Name: cmp.Or(o.Name, "pongfit"), Title: titleOfSeveral(keys)}
	s.Subtitle = "medians with their 95% intervals, and the fit; of many pairs, a typical one"
	var times, rates []contender
	lo, hi := int64(units.MaxSize), int64(1)
	for i, name := range namesApart(keys) {
		f := fits[i]
		c := contender{Name: name, Detail: f.Label()}
		dots := trace{Style: withBars}
		for _, sum := range measured[f.Key] {
			dots.Dots = append(dots.Dots, shown(&f.Key, summaryDot(&sum)))
		}
		line := trace{Style: withLine}
		if f.Curve == nil {
			c.Detail += ", no fit"
		} else {
			for _, d := range slices.Concat(curveLines(f.Curve, f.MinSize.N, cmp.Or(f.MaxSize.N, 1<<20))...) {
				line.Dots = append(line.Dots, shown(&f.Key, d))
			}
		}
		c.Traces = []trace{dots, line}
		if ops.IsRate(&f.Key) {
			rates = append(rates, c)
		} else {
			times = append(times, c)
		}
		lo, hi = min(lo, f.MinSize.N), max(hi, f.MaxSize.N, int64(lastX(line.Dots)))
		s.Account = append(s.Account, fmt.Sprintf("Drawn: %s: %s, %s", name, c.Detail, f.Name))
		if f.Warning != "" && f.Curve != nil {
			s.Account = append(s.Account, "  Warning: "+f.Warning)
		}
	}
	sizes := sizeAxis(lo, hi)
	return sideBySide(s, []contest{
		{times, func(traces []trace) panel { return timePanel("message size", sizes, "time", traces) }},
		{rates, func(traces []trace) panel { return ratePanel("message size", sizes, traces) }},
	})
}

func lastX(dots []dot) float64 {
	if len(dots) == 0 {
		return 0
	}
	return dots[len(dots)-1].X
}

// titleOfSeveral says what was timed, and what all the keys share.
func titleOfSeveral(keys []table.Key) string {
	var timed []string
	settings := labels.Settings{}
	for _, k := range keys {
		settings.Add(&k)
		if what := strings.TrimSpace(k.Op + " " + k.Metric); !slices.Contains(timed, what) {
			timed = append(timed, what)
		}
	}
	title := strings.Join(timed, "; ")
	if slices.ContainsFunc(keys, func(k table.Key) bool { return k.Source == "synth" }) {
		title += " (synthetic)"
	}
	if len(settings) == 1 {
		return titled(&keys[0], title)
	}
	return title
}

// summariesOf returns, by each fit's key, the summaries that it was fitted to.
func summariesOf(src Source, fits []*fit) (map[table.Key][]table.Summary, error) {
	found := map[table.Key][]table.Summary{}
	for _, f := range fits {
		found[f.Key] = nil
	}
	wanted := func(k *table.Key) bool {
		_, isFitted := found[schema.AcrossSizes.Of(k)]
		return isFitted && k.SizeBytes.Known
	}
	err := src.Summaries(wanted, func(s *table.Summary) {
		key := schema.AcrossSizes.Of(&s.Key)
		found[key] = append(found[key], *s)
	})
	return found, err
}
