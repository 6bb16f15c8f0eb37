package transform

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// Step changes or drops a series before it is summarised.
type Step struct {
	text   string
	first  int64
	hosts  map[string]bool
	keep   bool
	lo, hi int64
	rule   *Rule
}

// ParseStep reads one of:
//
//	drop-first:N        take each series' first N counted repetitions for warm-up
//	hosts:LIST          keep only the pairs among these hosts, given as a Slurm host list
//	without-hosts:LIST  drop the pairs of these hosts
//	sizes:LO:HI         keep only these sizes, ends included; either may be left out
//	mad:K, tukey:K      drop a rule's outliers for good, so that the next rule does not see them
func ParseStep(s string) (Step, error) {
	step := Step{text: s, hi: math.MaxInt64}
	var err error
	switch name, value, _ := strings.Cut(s, ":"); name {
	case "drop-first":
		if step.first, err = strconv.ParseInt(value, 10, 64); err != nil || step.first < 1 {
			err = errors.New("write a count from 1, such as drop-first:10")
		}
	case "hosts", "without-hosts":
		var hosts []string
		if hosts, err = topology.Expand(value); err == nil && hosts == nil {
			err = fmt.Errorf("name the hosts, such as %s:n[001-004]", name)
		}
		step.hosts, step.keep = map[string]bool{}, name == "hosts"
		for _, host := range hosts {
			step.hosts[host] = true
		}
	case "sizes":
		lo, hi, isRange := strings.Cut(value, ":")
		if step.lo, err = units.ParseSize(cmp.Or(lo, "0")); err == nil && hi != "" {
			step.hi, err = units.ParseSize(hi)
		}
		if err == nil && (!isRange || step.lo > step.hi) {
			err = errors.New("write the least and the greatest, such as sizes:8:1MiB")
		}
	case "mad", "tukey":
		step.rule = new(Rule)
		*step.rule, err = ParseRule(s)
	default:
		err = errors.New("choose from drop-first:N, hosts:LIST, without-hosts:LIST, sizes:LO:HI, mad:K and tukey:K")
	}
	if err != nil {
		return Step{}, fmt.Errorf("%q is not a cleaning step: %w", s, err)
	}
	return step, nil
}

// String returns the step as ParseStep read it.
func (p Step) String() string { return p.text }

// Keeps reports whether the step lets a key's series through.
func (p Step) Keeps(k *table.Key) bool {
	for _, host := range [...]string{k.SrcHost, k.DstHost} {
		if p.hosts != nil && host != "" && p.hosts[host] != p.keep {
			return false
		}
	}
	return p.text == "" || !k.SizeBytes.Known || k.SizeBytes.N >= p.lo && k.SizeBytes.N <= p.hi
}

// Apply marks the samples that the step sets aside as warm-up, in a copy of the series' statuses.
// Repetitions are counted by their numbers, so the order of the samples makes no difference.
func (p Step) Apply(s *table.Series) {
	var isSetAside func(int) bool
	switch {
	case p.rule != nil:
		sum := Summarise(s, *p.rule)
		isSetAside = func(i int) bool { return sum.IsOutlier(s.Times[i]) }
	case p.first > 0:
		var reps []int64
		for i := range s.Times {
			if s.Valid(i) && s.StatAt(i) == table.Raw {
				reps = append(reps, s.RepAt(i))
			}
		}
		slices.Sort(reps)
		isSetAside = func(i int) bool {
			return s.StatAt(i) == table.Raw && s.RepAt(i) <= reps[min(int(p.first), len(reps))-1]
		}
	default:
		return
	}
	status := make([]table.Status, len(s.Times))
	for i := range status {
		status[i] = s.StatusAt(i)
		if s.Valid(i) && isSetAside(i) {
			status[i] = table.Warmup
		}
	}
	s.Status = status
}
