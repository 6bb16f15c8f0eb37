package options

import (
	"github.com/spf13/pflag"

	"github.com/pongfit/pongfit/internal/flags"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/models/health"
)

// Check defines how a night is judged. These are also the keys of a recipe's [check].
func Check(f *pflag.FlagSet, nights *int, o *health.Options) {
	flags.Count(f, nights, "nights", "compare with at most `N` earlier nights (default 14)")
	flags.Positive(f, &o.MinSlowdown, "min-slowdown",
		"the `FRACTION` by which a node or group must be slower (default 0.1)")
	flags.Positive(f, &o.MinTail, "min-tail", "the `FRACTION` by which its tail must be longer (default 0.5)")
	setExpected := func(list string) (err error) {
		o.Expect, err = topology.Expand(list)
		return err
	}
	flags.Func(f, flags.TypeText, "expect", "`HOSTS` that must have been measured, such as n[001-064]", setExpected, nil)
}
