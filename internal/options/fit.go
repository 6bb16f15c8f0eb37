package options

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/pongfit/pongfit/internal/flags"
	"github.com/pongfit/pongfit/models"
)

// Models defines the choice of models.
func Models(f *pflag.FlagSet, names *[]string) {
	known := strings.Join(models.Names(), ", ")
	add := func(list string) error {
		for name := range strings.SplitSeq(list, ",") {
			if !slices.Contains(models.Names(), name) {
				return fmt.Errorf("there is no model %q; choose from %s", name, known)
			}
			if !slices.Contains(*names, name) {
				*names = append(*names, name)
			}
		}
		return nil
	}
	spell := func() string { return strings.Join(*names, ",") }
	flags.Func(f, flags.TypeList, "model", "`MODELS` to use: "+known+" (default: those that suit the data)", add, spell)
}

// Fit defines the choice of models, and how they are fitted.
func Fit(f *pflag.FlagSet, names *[]string, o *models.Options) {
	Models(f, names)
	flags.SetKeys(f, "model", "models")
	flags.Positive(f, &o.MaxError, "max-error", "relative error `E`: the most within a classic segment (default 0.15); "+
		"for others, where a fit is called poor (default 0.05)")
	flags.Count(f, &o.MinPoints, "min-points", "at least `P` sizes in a segment (default 30 for classic, 2 for piecewise)")
	flags.Confidence(f, &o.Confidence, "confidence `LEVEL` of PLogP's intervals (default the collector's, or 0.95)")
}

// Topology defines the file that gives the hierarchy.
func Topology(f *pflag.FlagSet, path *string) {
	flags.Text(f, path, "topology",
		"take the hierarchy from `FILE` instead of finding it: "+
			"Slurm's topology.conf or topology.yaml, ibnetdiscover's output, or a topology table")
}

// FitFooter returns what a footer records of a fit: the options that are not at their defaults.
func FitFooter(names []string, o models.Options) map[string]string {
	f := flags.NewSet()
	Fit(f, &names, &o)
	footer := map[string]string{}
	for _, setting := range flags.Values(f) {
		footer[setting.Name] = setting.Value
	}
	return footer
}

// FitFromFooter returns the options that a footer records. One that is absent or damaged is at its default.
func FitFromFooter(footer map[string]string) models.Options {
	var o models.Options
	f := flags.NewSet()
	Fit(f, new([]string), &o)
	for name, value := range footer {
		_ = f.Set(name, value) // a footer also has other stages' options
	}
	return o
}
