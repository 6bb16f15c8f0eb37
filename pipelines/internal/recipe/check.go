package recipe

import (
	"slices"
	"strings"

	"github.com/pongfit/pongfit/ingest/collect"
	"github.com/pongfit/pongfit/internal/flags"
	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/options"
	"github.com/pongfit/pongfit/pipelines/internal/datadir"
)

// mostLaunches is far more than any comparison needs, and bounds the plan of a night.
const mostLaunches = 1000

// check finds the faults that no single value shows.
func (r *Recipe) check() error {
	runs := runNames{}
	for i, c := range r.Collect {
		if err := r.checkCollect(i, c, runs); err != nil {
			return err
		}
	}
	for i, in := range r.Import {
		if err := r.checkImport(r.placeOf("import", i), in, runs); err != nil {
			return err
		}
	}
	files := map[string]bool{datadir.ReportName: true}
	for i, e := range r.Emit {
		if err := r.checkEmit(r.placeOf("emit", i), e, files); err != nil {
			return err
		}
	}
	return nil
}

// placeOf returns the place of one of a repeated section's tables. A lone one may have been written with one bracket.
func (r *Recipe) placeOf(section string, i int) place {
	at := place{section}
	if r.lines[at.item(i).id()] == 0 && i == 0 {
		return at
	}
	return at.item(i)
}

// runNames has the names that a night's runs have taken.
type runNames map[string]bool

func (r *Recipe) takeName(at place, name string, taken runNames) error {
	if !plainName.MatchString(name) {
		return r.fault(at.key("name"), "%q cannot name a run; %w", name, errNotPlain)
	}
	if taken[name] {
		return r.fault(at.key("name"), "two runs are called %s; give one a name or labels of its own", name)
	}
	taken[name] = true
	return nil
}

func (r *Recipe) checkCollect(i int, c *Collect, runs runNames) error {
	at := r.placeOf("collect", i)
	if c.Collector == "" {
		return r.fault(at, "%w", noSuch("collector", "", collect.Names()))
	}
	for k, flag := range c.Flags {
		name, _, _ := strings.Cut(flag, "=")
		if slices.Contains([]string{"-o", "--output", "--night", "--cluster", "--stall-limit"}, name) {
			return r.fault(at.key("flags").item(k), "run sets %s itself; leave it out of flags", name)
		}
		if name == "--label" {
			return r.fault(at.key("flags").item(k), `write labels = { name = "value" } in place of --label`)
		}
	}
	if c.Launches > mostLaunches {
		return r.fault(at.key("launches"), "launches is %d; the most is %d", c.Launches, mostLaunches)
	}
	for _, other := range r.Collect[:i] {
		if other.Collector == c.Collector && other.Labels == c.Labels && !c.IsLaunchedLike(other) {
			return r.fault(at, "%s and an earlier %s differ in their env or launcher but not in their labels, "+
				`so they would be pooled; give each its own, such as labels = { setting = "a" }`, c.Name, c.Collector)
		}
	}
	if c.rails != nil && (labels.Get(c.Labels, "rail") != "" || slices.Contains(c.rails, "")) {
		return r.fault(at.key("rails"), "rails takes devices' names, and makes the label rail of them; set no other")
	}
	for _, own := range c.onEachRail() {
		for launch := 1; launch <= c.Launches; launch++ {
			if err := r.takeName(at, own.RunName(launch), runs); err != nil {
				return err
			}
		}
	}
	return nil
}

// IsLaunchedLike reports whether two collectors have the same launcher and environment.
func (c *Collect) IsLaunchedLike(other *Collect) bool {
	return slices.Equal(c.Env, other.Env) && c.Launcher.With == other.Launcher.With &&
		slices.Equal(c.Launcher.Mpirun, other.Launcher.Mpirun) && slices.Equal(c.Launcher.Srun, other.Launcher.Srun)
}

func (r *Recipe) checkImport(at place, in *Import, runs runNames) error {
	if err := in.Options.Check(); err != nil {
		return r.fault(at, "%w", err)
	}
	if len(in.Files) == 0 {
		return r.fault(at, "an import needs files")
	}
	return r.takeName(at, in.Name, runs)
}

func (r *Recipe) checkEmit(at place, e *Emit, files map[string]bool) error {
	if e.Format.Name == "" {
		return r.fault(at, "%w", noSuch("output", "", outputNames()))
	}
	if !plainName.MatchString(e.File) || strings.HasSuffix(e.File, ".parquet") || files[e.File] {
		return r.fault(at.key("file"), "emit.file is %q; it takes a name of its own within the night's results: %w",
			e.File, errNotPlain)
	}
	files[e.File] = true
	own, all := flags.NewSet(), flags.NewSet()
	scratch := e.Options
	options.Emit(own, e.Format, &scratch)
	options.EmitAll(all, &scratch)
	for _, key := range flags.AllKeys(all) {
		if r.given[at.key(key).id()] && !slices.Contains(flags.AllKeys(own), key) {
			return r.fault(at.key(key), "the output %s takes no %s; leave it out", e.Format.Name, key)
		}
	}
	if err := e.Options.Check(); err != nil {
		return r.fault(at, "%w", err)
	}
	return nil
}

// CheckCollectors calls check with each collector's name and flags, and places its error in the recipe: at the first
// flag with which it fails.
func (r *Recipe) CheckCollectors(check func(collector string, flags []string) error) error {
	for i, c := range r.Collect {
		err := check(c.Collector, c.Flags)
		if err == nil {
			continue
		}
		at := r.placeOf("collect", i).key("flags")
		good := len(c.Flags) - 1
		for good > 0 && check(c.Collector, c.Flags[:good]) != nil {
			good--
		}
		return r.fault(at.item(max(good, 0)), "%w", err)
	}
	return nil
}
