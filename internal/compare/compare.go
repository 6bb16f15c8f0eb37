// Package compare says whether one side is slower than another, and at which sizes.
//
// A [Study] gathers each side's summaries into curves of time by size. Each other side's curves are matched with the
// base's (match.go), a launch becomes one value at each size (units.go), and the scatter of those values gives
// intervals (scatter.go) that are widened until they hold over the whole table (verdict.go).
package compare

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/table"
)

// DefaultMinEffect is the least change that matters, unless the user names another.
const DefaultMinEffect = 0.05

// Options tunes a comparison.
type Options struct {
	Base      string  // the side that the others are compared with; by default the first
	MinEffect float64 // a change known to be smaller than this fraction is none; 0 is DefaultMinEffect

	Gate        bool    // judge whether any side is slower than MaxSlowdown allows
	MaxSlowdown float64 // a fraction
}

// leastEffect returns the least change in log time that matters. A gate never calls the same what it would fail.
func (o Options) leastEffect() float64 {
	effect := cmp.Or(o.MinEffect, DefaultMinEffect)
	if o.Gate && o.MaxSlowdown > 0 {
		effect = min(effect, o.MaxSlowdown)
	}
	return math.Log1p(effect)
}

// Result is a comparison in words and as a table.
type Result struct {
	Sentences []string
	Rows      []table.Comparison
	LeftOut   []string // what only one side has; these end Sentences too

	// With Options.Gate: why it fails, or else why it cannot tell. It passes if both are empty.
	Failure, Doubt string
}

// ErrSides is in the errors of a study whose sides were badly chosen.
var ErrSides = errors.New("nothing to compare")

// Compare holds every other side against the base.
func (s *Study) Compare(o Options) (*Result, error) {
	sides, err := s.orderedSides(o.Base)
	if err != nil {
		return nil, err
	}
	var contests []*contest
	var matches []*match
	for _, other := range sides[1:] {
		c := s.newContest(sides[0], other)
		contests, matches = append(contests, c), append(matches, c.matches...)
	}
	if len(matches) == 0 {
		return nil, contests[0].mismatch()
	}
	judge(matches, o.leastEffect())

	r := &Result{}
	for _, c := range contests {
		for _, m := range c.matches {
			m.nodes = findNodes(m, s.pairs.Values)
			r.Rows = append(r.Rows, m.rows()...)
		}
		r.LeftOut = append(r.LeftOut, c.leftOut...)
	}
	if s.unlabelled > 0 {
		r.LeftOut = append(r.LeftOut, fmt.Sprintf("Left out: %d series without %s.", s.unlabelled, s.By))
	}
	r.Sentences = append(s.describe(contests, o.leastEffect()), r.LeftOut...)
	if o.Gate {
		r.Failure, r.Doubt = gate(contests, o.MaxSlowdown)
	}
	return r, nil
}

// usualBases are the values of a label that name the base, whatever their place in the alphabet.
var usualBases = []string{"base", "baseline", "before", "control", "default", "main", "old", "reference"}

// orderedSides returns the sides with the base first.
func (s *Study) orderedSides(base string) ([]*side, error) {
	sides := slices.Clone(s.sides)
	first := 0
	if s.By != "" {
		slices.SortFunc(sides, func(a, b *side) int { return schema.CompareNames(a.value, b.value) })
		isUsual := func(one *side) bool { return slices.Contains(usualBases, strings.ToLower(one.value)) }
		first = max(slices.IndexFunc(sides, isUsual), 0)
	}
	var values []string
	for _, one := range sides {
		values = append(values, one.value)
	}
	switch {
	case len(sides) == 0 && s.By != "":
		return nil, fmt.Errorf("%w: no series has a value for %s; %s", ErrSides, s.By, s.choices())
	case len(sides) == 1 && s.By != "":
		return nil, fmt.Errorf("%w: %s is always %s; %s", ErrSides, s.By, values[0], s.choices())
	case len(sides) < 2:
		return nil, fmt.Errorf("%w: name a second input, or %s", ErrSides, s.choices())
	}
	if base != "" {
		first = slices.Index(values, strings.TrimPrefix(base, s.By+"="))
		if first < 0 {
			return nil, fmt.Errorf("%w: --base %s is none of %s", ErrSides, base, text.List(values))
		}
	}
	return slices.Concat(sides[first:first+1], sides[:first], sides[first+1:]), nil
}

// choices says what --by could split the input by.
func (s *Study) choices() string {
	var flags []string
	for _, name := range s.varying() {
		flags = append(flags, "--by "+name)
	}
	if flags == nil {
		return "give the runs labels with --label, and split them with --by"
	}
	return "split the input with " + strings.Join(flags, " or ")
}
