// Package recipe turns a recipe's TOML into a plain, checked configuration.
//
// Each table of a recipe is a set of flags (sections.go), so a stage's option has the same definition here as on the
// command line.
package recipe

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/pongfit/pongfit/emit"
	"github.com/pongfit/pongfit/ingest"
	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/models"
	"github.com/pongfit/pongfit/models/health"
	"github.com/pongfit/pongfit/transform"
)

// Recipe is one cluster's nightly work. Its defaults are filled in, and its paths are absolute.
type Recipe struct {
	Path string // as it was named
	Dir  string // the folder that its paths are relative to

	Cluster string
	Data    string
	Labels  string // of every run; each Collect and Import has them among its own
	Launch  Launch
	Collect []*Collect
	Import  []*Import

	Steps    []transform.Step
	Rule     transform.Rule
	Models   []string
	Fit      models.Options
	Topology string
	Nights   int // of history; 0 is the default
	Health   health.Options
	Emit     []*Emit

	SamplesDays int // 0 keeps all samples

	lines lineIndex
	given map[string]bool // the places that set an option to other than its default
}

// The values of Launcher.With.
const (
	WithAuto   = "auto"
	WithMpirun = "mpirun"
	WithSrun   = "srun"
	WithSbatch = "sbatch"
)

// Launcher says how ranks are started.
type Launcher struct {
	With         string
	Mpirun, Srun []string
}

// Launch is a recipe's [launch].
type Launch struct {
	Launcher
	Env                 []string // NAME=VALUE, for the launcher
	Sbatch              []string
	Hosts               []string // sorted; nil if the launcher chooses
	RanksPerNode, Ranks int      // 0 is the default
	TimeLimit           time.Duration
	StallLimit          time.Duration
	QueueLimit          time.Duration
}

// Collect is one [[collect]].
type Collect struct {
	Collector string
	Name      string
	Flags     []string
	Labels    string
	Launches  int      // at least 1
	Launcher  Launcher // its own, or else that of [launch]
	Env       []string // NAME=VALUE, for the launcher and for every rank

	rails []string // a recipe that has been read has a Collect for each instead
}

// RunName returns the name of the run folder of one of its launches, counted from 1. The first has the plain name, so
// that more launches can be added to a night that has one.
func (c *Collect) RunName(launch int) string {
	if launch == 1 {
		return c.Name
	}
	return fmt.Sprintf("%s.%d", c.Name, launch)
}

// Import is one [[import]].
type Import struct {
	Files   []string // patterns, relative to the recipe's folder
	Name    string
	Options ingest.Options
}

// Emit is one [[emit]].
type Emit struct {
	Format  emit.Format
	File    string
	Options emit.Options
	Where   []string // KEY=VALUE
}

// ErrBad is in every error about a recipe's text, or about how it was asked to be run.
var ErrBad = errors.New("bad recipe")

type badError struct{ error }

func (badError) Is(target error) bool { return target == ErrBad }

// Bad returns an error with the same text that also is ErrBad.
func Bad(err error) error { return badError{err} }

// Read reads and checks a recipe.
func Read(path string) (*Recipe, error) {
	data, err := store.ReadSmall(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, Bad(fmt.Errorf("there is no recipe %s; name one, or write one with pongfit init", path))
	}
	if err != nil {
		return nil, Bad(err)
	}
	r, err := parse(path, data)
	if err != nil {
		return nil, Bad(err)
	}
	return r, nil
}

// Default returns what an empty recipe in this folder gives.
func Default() (*Recipe, error) { return parse("", nil) }

func parse(path string, data []byte) (*Recipe, error) {
	const mostBytes = 1 << 20
	if len(data) > mostBytes {
		return nil, fmt.Errorf("%s is larger than 1 MiB; check that it is the recipe", path)
	}
	source, err := io.ReadAll(text.NewReader(bytes.NewReader(data)))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	r := &Recipe{Path: path, Dir: dir, given: map[string]bool{}}
	if err := r.decode(source); err != nil {
		return nil, err
	}
	r.applyDefaults()
	if err := r.check(); err != nil {
		return nil, err
	}
	var launched []*Collect
	for _, c := range r.Collect {
		launched = append(launched, c.onEachRail()...)
	}
	r.Collect = launched
	return r, nil
}

// onEachRail returns the collector once for each of its rails, or else as it is.
func (c *Collect) onEachRail() []*Collect {
	if len(c.rails) == 0 {
		return []*Collect{c}
	}
	var all []*Collect
	for _, device := range c.rails {
		own := *c
		own.Name += "-" + notPlain.ReplaceAllString(device, "_")
		own.Flags = append(slices.Clone(c.Flags), "--rail", device)
		own.Labels = labels.Merge(c.Labels, labels.Format(map[string]string{"rail": device}))
		all = append(all, &own)
	}
	return all
}

// resolve returns a path of the recipe's as an absolute one.
func (r *Recipe) resolve(path string) string {
	if filepath.IsAbs(path) || path == "" {
		return path
	}
	return filepath.Join(r.Dir, path)
}
