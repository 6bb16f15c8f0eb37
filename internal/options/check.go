package options

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/pongfit/pongfit/internal/flags"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/models/health"
)

// Check defines how a night is judged. These are also the keys of a recipe's [check].
func Check(f *pflag.FlagSet, nights *int, o *health.Options) {
	flags.Count(f, nights, "nights", "compare with at most `N` earlier nights (default 14)")
	quantity(f, &o.MaxLatency, "max-latency", "the most `TIME` that a pair may take for a small message, such as 2us",
		parseLatency)
	quantity(f, &o.MinBandwidth, "min-bandwidth", "the least `RATE` that a pair must reach, such as 180Gbit/s or 22GB/s",
		parseBandwidth)
	flags.Switch(f, &o.Strict, "strict", "exit with 3, and not 0, if the answer is \"cannot tell\"")
	quantity(f, &o.MinSlowdown, "min-slowdown",
		"the `FRACTION` by which a node or group must be slower, such as 0.2 or 20% (default 0.1)", parseFraction)
	quantity(f, &o.MinTail, "min-tail", "the `FRACTION` by which its tail must be longer (default 0.5)", parseFraction)
	setExpected := func(list string) (err error) {
		o.Expect, err = topology.Expand(list)
		return err
	}
	flags.Func(f, flags.TypeText, "expect", "`HOSTS` that must have been measured, such as n[001-064]", setExpected, nil)
	flags.Func(f, flags.TypePairs, "kind",
		"a kind of node to judge apart, as `NAME=HOSTS`, such as old=n[001-024]; may be repeated",
		func(text string) error { return addKind(o, text) }, nil)
	flags.SetKeys(f, "kind", "kinds")
}

// quantity defines a flag that takes a number above 0, in any spelling that parse knows.
func quantity(f *pflag.FlagSet, v *float64, name, usage string, parse func(string) (float64, error)) {
	set := func(text string) error {
		number, err := parse(strings.TrimSpace(text))
		if err == nil {
			*v = number
		}
		return err
	}
	spell := func() string {
		if *v == 0 {
			return ""
		}
		return fmt.Sprint(*v)
	}
	flags.Func(f, flags.TypeQuantity, name, usage, set, spell)
}

func parsePositive(text string) (float64, bool) {
	number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	return number, err == nil && number > 0 && !math.IsInf(number, 0)
}

func parseFraction(text string) (float64, error) {
	fraction, err := flags.ParseFraction(text)
	if err != nil || fraction == 0 {
		return 0, errors.New("it must be a number above 0, such as 0.1 or 10%")
	}
	return fraction, nil
}

// A bare number is in seconds, or in bytes a second. Beyond these bounds it was surely meant in another unit,
// and would let every network pass.
const (
	mostBareSeconds = 0.05
	leastBareRate   = 1e6
)

func parseLatency(text string) (float64, error) {
	digits, unit := units.Split(text)
	number, isSound := parsePositive(digits)
	perSecond, isKnown := units.PerSecond(unit)
	switch {
	case isSound && isKnown:
		return number / perSecond, nil
	case isSound && unit == "" && number <= mostBareSeconds:
		return number, nil
	}
	return 0, errors.New("it must be a time above 0 with its unit, such as 2us, 1500ns or 0.1ms")
}

func parseBandwidth(text string) (float64, error) {
	digits := strings.TrimRightFunc(text, func(c rune) bool { return c == '/' || units.IsUnitLetter(c) })
	unit := text[len(digits):]
	number, isSound := parsePositive(digits)
	scale, isKnown := units.BytesPerSecond(unit)
	switch {
	case isSound && isKnown:
		return number * scale, nil
	case isSound && unit == "" && number >= leastBareRate:
		return number, nil
	}
	return 0, errors.New("it must be a rate above 0 with a unit that says bits or bytes, " +
		"such as 180Gbit/s, 200Gbps, 22GB/s or 11000MiB/s")
}

func addKind(o *health.Options, text string) error {
	name, list, _ := strings.Cut(text, "=")
	if name == "" || list == "" {
		return errors.New("it must be NAME=HOSTS, such as old=n[001-024]")
	}
	hosts, err := topology.Expand(list)
	if err != nil {
		return err
	}
	for _, other := range slices.Sorted(maps.Keys(o.Kinds)) {
		at := slices.IndexFunc(hosts, func(host string) bool { return slices.Contains(o.Kinds[other], host) })
		if at >= 0 && other != name {
			return fmt.Errorf("%s is of the kind %s already", hosts[at], other)
		}
	}
	if o.Kinds == nil {
		o.Kinds = map[string][]string{}
	}
	o.Kinds[name] = append(o.Kinds[name], hosts...)
	return nil
}
