package recipe

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/pongfit/pongfit/emit"
	"github.com/pongfit/pongfit/ingest/collect"
	"github.com/pongfit/pongfit/internal/flags"
	"github.com/pongfit/pongfit/internal/options"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/models"
)

// section is a table of a recipe. The one without a name holds the keys before the first table.
type section struct {
	name       string
	isRepeated bool // it is written [[name]], and define adds one more to the recipe
	define     func(*Recipe, *pflag.FlagSet)
}

var sections = []section{
	{"", false, defineTop},
	{"launch", false, defineLaunch},
	{"collect", true, defineCollect},
	{"import", true, defineImport},
	{"clean", false, func(r *Recipe, f *pflag.FlagSet) { options.Clean(f, &r.Rule, &r.Steps) }},
	{"fit", false, defineFit},
	{"check", false, func(r *Recipe, f *pflag.FlagSet) { options.Check(f, &r.Nights, &r.Health) }},
	{"emit", true, defineEmit},
	{"keep", false, func(r *Recipe, f *pflag.FlagSet) { flags.Count(f, &r.SamplesDays, "samples-days", "") }},
}

func defineTop(r *Recipe, f *pflag.FlagSet) {
	flags.Text(f, &r.Cluster, "cluster", "")
	flags.Text(f, &r.Data, "data", "")
	options.Labels(f, &r.Labels, "")
}

func defineLaunch(r *Recipe, f *pflag.FlagSet) {
	l := &r.Launch
	defineLauncher(f, &l.Launcher, WithAuto, WithMpirun, WithSrun, WithSbatch)
	defineEnv(f, &l.Env)
	flags.Words(f, &l.Sbatch, "sbatch", "")
	setHosts := func(list string) (err error) {
		l.Hosts, err = HostList(list)
		return err
	}
	flags.Func(f, flags.TypeText, "hosts", "", setHosts, nil)
	flags.Count(f, &l.RanksPerNode, "ranks-per-node", "")
	flags.Count(f, &l.Ranks, "ranks", "")
	defineLimit(f, &l.TimeLimit, "time-limit")
	defineLimit(f, &l.StallLimit, "stall-limit")
	defineLimit(f, &l.QueueLimit, "queue-limit")
}

func defineLauncher(f *pflag.FlagSet, l *Launcher, ways ...string) {
	defineOneOf(f, &l.With, "with", "launcher", ways)
	flags.Words(f, &l.Mpirun, "mpirun", "")
	flags.Words(f, &l.Srun, "srun", "")
}

func defineEnv(f *pflag.FlagSet, env *[]string) {
	add := func(setting string) error {
		if strings.HasPrefix(setting, "=") || strings.HasPrefix(setting, "-") {
			return fmt.Errorf("%q does not start with a variable's name", setting)
		}
		*env = append(*env, setting)
		return nil
	}
	flags.Func(f, flags.TypePairs, "env", "", add, nil)
}

// defineLimit defines a duration that must have its unit: 20 could be meant as seconds or, as Slurm has it, as minutes.
func defineLimit(f *pflag.FlagSet, limit *time.Duration, name string) {
	set := func(text string) (err error) {
		*limit, err = time.ParseDuration(text)
		if err != nil || *limit <= 0 {
			return fmt.Errorf(`%q is no duration; write one such as "90s" or "1h30m"`, text)
		}
		return nil
	}
	flags.Func(f, flags.TypeQuantity, name, "", set, nil)
}

func defineOneOf(f *pflag.FlagSet, chosen *string, name, noun string, choices []string) {
	set := func(text string) error {
		if !slices.Contains(choices, text) {
			return noSuch(noun, text, choices)
		}
		*chosen = text
		return nil
	}
	flags.Func(f, flags.TypeText, name, "", set, nil)
}

func noSuch(noun, name string, choices []string) error {
	return fmt.Errorf("there is no %s %q; choose from %s", noun, name, strings.Join(choices, ", "))
}

func defineCollect(r *Recipe, f *pflag.FlagSet) {
	c := &Collect{}
	r.Collect = append(r.Collect, c)
	defineOneOf(f, &c.Collector, "collector", "collector", collect.Names())
	flags.Text(f, &c.Name, "name", "")
	flags.Words(f, &c.Flags, "flags", "")
	options.Labels(f, &c.Labels, "")
	flags.Count(f, &c.Launches, "launches", "")
	flags.Words(f, &c.rails, "rails", "")
	defineLauncher(f, &c.Launcher, WithAuto, WithMpirun, WithSrun)
	defineEnv(f, &c.Env)
}

func defineImport(r *Recipe, f *pflag.FlagSet) {
	in := &Import{}
	r.Import = append(r.Import, in)
	flags.Words(f, &in.Files, "files", "")
	flags.Text(f, &in.Name, "name", "")
	options.Import(f, &in.Options)
}

func defineFit(r *Recipe, f *pflag.FlagSet) {
	options.Fit(f, &r.Models, &r.Fit)
	options.Topology(f, &r.Topology)
}

func defineEmit(r *Recipe, f *pflag.FlagSet) {
	e := &Emit{}
	r.Emit = append(r.Emit, e)
	setFormat := func(name string) error {
		at := slices.Index(outputNames(), name)
		if at < 0 {
			return noSuch("output", name, outputNames())
		}
		e.Format = emit.Formats()[at]
		return nil
	}
	flags.Func(f, flags.TypeText, "output", "", setFormat, nil)
	flags.Text(f, &e.File, "file", "")
	defineOneOf(f, &e.Options.Model, "model", "model", models.Names())
	options.EmitAll(f, &e.Options)
	options.Where(f, &e.Where)
}

func outputNames() (names []string) {
	for _, format := range emit.Formats() {
		names = append(names, format.Name)
	}
	return names
}

// plainName is what a host, a run or an emitted file may be called: launchers pass hosts through remote shells, and
// make reads the rest.
var plainName = regexp.MustCompile(`^\w[\w.-]*$`)

var errNotPlain = errors.New("use letters, digits, dots, dashes and underscores")

// HostList returns the hosts of a Slurm host list, sorted and each once. It refuses a name that a shell would act on.
func HostList(list string) ([]string, error) {
	hosts, err := topology.Expand(strings.ReplaceAll(list, ", ", ","))
	if err != nil {
		return nil, err
	}
	for _, host := range hosts {
		if !plainName.MatchString(host) {
			return nil, fmt.Errorf("%q cannot be a host's name; %w", host, errNotPlain)
		}
	}
	slices.SortFunc(hosts, schema.CompareNames)
	return slices.Compact(hosts), nil
}
