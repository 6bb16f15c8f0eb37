package collect

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/pongfit/pongfit/ingest/collect/internal/stopping"
	"github.com/pongfit/pongfit/ingest/collect/internal/usage"
	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/mpi"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// Limits on what one pair may be asked for; its samples are held in memory.
const (
	maxReps        = 10_000_000
	maxPairSamples = 50_000_000
)

// prepare checks the options, and fills in a collector's defaults.
func (o *Options) prepare(c *collector) error {
	commonErr := o.check()
	ownErr := c.prepare(o)
	if err := errors.Join(commonErr, ownErr); err != nil {
		return err
	}
	o.StallLimit = cmp.Or(o.StallLimit, 10*time.Minute)
	normalized, err := labels.Normalize(o.Labels)
	if err != nil {
		return usage.Errorf("%w", err)
	}
	o.Labels = normalized
	return o.useRail()
}

func (o *Options) check() error {
	switch reps := max(o.Reps, o.MaxReps); {
	case o.Night != "" && !table.IsNight(o.Night):
		return usage.Errorf("--night %q is not a date; write YYYY-MM-DD", o.Night)
	case min(o.Reps, o.MaxReps) < 0 || reps > maxReps:
		return usage.Errorf("repetitions must be from 1 to %d", maxReps)
	case reps*len(o.Sizes) > maxPairSamples:
		return usage.Errorf("%d sizes of %d repetitions are more than %d samples a pair; ask for fewer",
			len(o.Sizes), reps, maxPairSamples)
	case len(o.Sizes) > 0 && (slices.Min(o.Sizes) < 0 || slices.Max(o.Sizes) > mpi.MaxMessage):
		return usage.Errorf("--sizes must be from 0 to %s", units.Size(mpi.MaxMessage))
	case !(o.Precision >= 0 && o.Precision < 1):
		return usage.Errorf("the precision is a fraction between 0 and 1, such as 0.01")
	case o.PairsPerClass != 0 && (o.Topology.Read == nil || o.Pairs.Read != nil || o.AllPairs):
		return usage.Errorf("--pairs-per-class needs --topology to say what the classes are, and no --pairs")
	case o.Partners < 0 || o.Partners > 0 && (o.Pairs.Read != nil || o.AllPairs || o.PairsPerClass != 0):
		return usage.Errorf("--partners takes a count, and chooses the pairs itself; " +
			"leave out --pairs and --pairs-per-class")
	case o.PartnersToFit && o.TimeLimit == 0:
		return usage.Errorf("--partners auto measures as many as fit the time limit; give --time-limit")
	case o.TimeLimit < 0 || o.StallLimit < 0 || o.SizeBudget < 0:
		return usage.Errorf("a time limit cannot be negative")
	}
	return nil
}

// The stopping rules' defaults.
var (
	pingPongRule = stopping.Rule{Precision: 0.01, MaxReps: 1000, Budget: 250 * time.Millisecond}
	programRule  = stopping.Rule{Precision: 0.01, MaxReps: 400, Budget: 500 * time.Millisecond}
	// A distribution is measured by count or by time alone, since a tight median says nothing of a tail.
	distributionRule = stopping.Rule{MaxReps: 1000, Budget: 200 * time.Millisecond}
)

// defaultRule fills in what the options leave open of the stopping rule.
func (o *Options) defaultRule(rule stopping.Rule) {
	o.Precision = cmp.Or(o.Precision, rule.Precision)
	o.MaxReps = cmp.Or(o.MaxReps, rule.MaxReps)
	o.SizeBudget = cmp.Or(o.SizeBudget, rule.Budget)
}

func (o *Options) rule() stopping.Rule {
	return stopping.Rule{Reps: o.Reps, Precision: o.Precision, MaxReps: o.MaxReps, Budget: o.SizeBudget}
}

// withRule adds the stopping rule to a collector's settings.
func (o *Options) withRule(settings map[string]any) map[string]any {
	if o.Reps > 0 {
		settings["reps"] = o.Reps
		return settings
	}
	settings["precision"] = o.Precision
	settings["max_reps"] = o.MaxReps
	settings["size_budget_s"] = o.SizeBudget.Seconds()
	return settings
}

// sizesOr returns the sizes or, without any, those of a list such as "0:4MiB".
func sizesOr(sizes []int64, defaults string) []int64 {
	if sizes == nil {
		sizes, _, _ = units.ParseSizes(defaults) // the defaults are well formed
	}
	return sizes
}

// distinct returns the values of some lists in order, once each.
func distinct[T cmp.Ordered](lists ...[]T) []T {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}

// chosen returns the names that a flag asks for, or all of them.
func chosen(flag string, asked, all []string) ([]string, error) {
	for _, name := range asked {
		if !slices.Contains(all, name) {
			return nil, usage.Errorf("%s: there is no %q; choose from %v", flag, name, all)
		}
	}
	isLeftOut := func(name string) bool { return asked != nil && !slices.Contains(asked, name) }
	return slices.DeleteFunc(slices.Clone(all), isLeftOut), nil
}
