package options

import (
	"github.com/spf13/pflag"

	"github.com/pongfit/pongfit/emit"
	"github.com/pongfit/pongfit/internal/flags"
	"github.com/pongfit/pongfit/internal/units"
)

// Emit defines the options that one output takes.
func Emit(f *pflag.FlagSet, format emit.Format, o *emit.Options) {
	all := flags.NewSet()
	EmitAll(all, o)
	for _, name := range format.Takes {
		f.AddFlag(all.Lookup(name))
	}
}

// EmitAll defines the options of all outputs.
func EmitAll(f *pflag.FlagSet, o *emit.Options) {
	flags.Switch(f, &o.PerPair, "per-pair",
		"hold every pair's own model, also beyond 32 nodes, where classes otherwise stand in")
	flags.Switch(f, &o.Distribution, "distribution",
		"draw densities and tails (the default for histograms, and for runs of oneway and collective)")
	flags.Switch(f, &o.Distribution, "sampler", "add a function that draws from the measured distribution")
	flags.SetKeys(f, "sampler", "sampler", "distribution")
	Series(f, &o.Op, &o.Sizes)
	flags.Switch(f, &o.Binary, "binary", "a binary archive, for 64-bit little-endian machines")
	flags.Count(f, &o.Digits, "digits", "`N` decimals (default 7, as CPM prints)")
	Pair(f, &o.Pair, "the pair to single out (default a typical one)")
	flags.Count(f, &o.Links, "links", "SimGrid's factors refer to a route of `N` links (default 1)")
	flags.Seconds(f, &o.LinkLatency, "link-latency",
		"each with this latency in `SECONDS` (default: the pair's own, shared out)")
	flags.Scaled(f, &o.LinkBandwidth, "link-bandwidth", "and this bandwidth in `BYTES` a second (default the pair's own)",
		"it must be bytes a second above 0, such as 1.25e8 or 125MB", units.BytesIn)
}

// Pair defines the choice of one pair.
func Pair(f *pflag.FlagSet, pair *string, usage string) {
	flags.Text(f, pair, "pair", usage+": hosts `A,B`, or host:rank,host:rank")
}

// Series defines the choice of an operation and of sizes.
func Series(f *pflag.FlagSet, op *string, sizes *[]int64) {
	flags.Text(f, op, "op", "only this `OPERATION`, such as send, pingpong or bcast")
	flags.Sizes(f, sizes, "only these sizes")
}
