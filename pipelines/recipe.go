package pipelines

import (
	"context"

	"github.com/pongfit/pongfit/pipelines/internal/nightly"
	"github.com/pongfit/pongfit/pipelines/internal/recipe"
	"github.com/pongfit/pongfit/pipelines/internal/setup"
	"github.com/pongfit/pongfit/table"
)

// Recipe is one cluster's nightly work, as a TOML file gives it.
type Recipe struct{ recipe *recipe.Recipe }

// ErrRecipe is in every error about a recipe's text, or about how it was asked to be run.
var ErrRecipe = recipe.ErrBad

// ReadRecipe reads and checks a recipe. Paths in it are relative to its folder.
func ReadRecipe(path string) (*Recipe, error) {
	r, err := recipe.Read(path)
	if err != nil {
		return nil, err
	}
	return &Recipe{r}, nil
}

// CheckCollectors calls check with each collector's name and flags, and places its error in the recipe.
// To find the flag at fault, it may call check again with fewer of them.
func (r *Recipe) CheckCollectors(check func(collector string, flags []string) error) error {
	return r.recipe.CheckCollectors(check)
}

// Run says what to do with a recipe. The zero Run is tonight's whole work.
type Run struct {
	Night string // YYYY-MM-DD; by default the day on which it starts
	// From and To ask for the stored nights in a range to be processed, and for nothing to be measured.
	// One may be left out.
	From, To string
	Results  string // another folder for the results, in place of the data folder's
	Array    int    // process through a Slurm job array, with so many tasks a night
	DryRun   bool   // tell the plan, and change nothing

	// Task makes this process a part of another's work: one that Array, or a recipe that launches with sbatch,
	// has submitted.
	Task string

	Executable string // pongfit, for the launcher to start; from PATH by default
	Workers    int
	Log        Log
	Plan       func(step string) // is told each step before it is taken
}

// Outcome is how the last night that was processed stands.
type Outcome struct {
	Night    string
	Results  string // its folder
	Findings []table.Finding
}

// Run carries the recipe out: it measures, imports, and makes whatever results are missing or out of date. If ctx ends,
// it stops as soon as what was measured is safe. It fails with ErrLocked if another process has the data folder.
func (r *Recipe) Run(ctx context.Context, how Run) (Outcome, error) {
	outcome, err := nightly.Run(ctx, r.recipe, nightly.Options{
		Night: how.Night, From: how.From, To: how.To, Results: how.Results, Array: how.Array, DryRun: how.DryRun,
		Task: how.Task, Executable: how.Executable, Workers: how.Workers, Log: how.Log.internal(), Plan: how.Plan,
	})
	return Outcome(outcome), err
}

// Init writes a recipe, a Makefile, a batch script and a crontab line into dir, for this machine's MPI and this
// executable, and returns their paths. Hosts is a Slurm host list, or empty for this machine alone.
// It replaces no file.
func Init(ctx context.Context, dir, executable, hosts string) (paths []string, err error) {
	return setup.Init(ctx, dir, executable, hosts)
}

// Diagnosis is the result of one of Doctor's checks.
type Diagnosis struct {
	Subject, Found string
	Remedy         string // empty if all is well
	Optional       bool   // a night runs without it
}

// Doctor checks what a night needs, by trying it. Without a recipe it checks this machine with the defaults.
func Doctor(ctx context.Context, given *Recipe, executable string, report func(Diagnosis)) {
	var r *recipe.Recipe
	if given != nil {
		r = given.recipe
	}
	setup.Doctor(ctx, r, executable, func(d setup.Diagnosis) { report(Diagnosis(d)) })
}
