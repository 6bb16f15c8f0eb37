package nightly

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/models/health"
	"github.com/pongfit/pongfit/pipelines/internal/datadir"
	"github.com/pongfit/pongfit/pipelines/internal/derive"
	"github.com/pongfit/pongfit/pipelines/internal/input"
	"github.com/pongfit/pongfit/pipelines/internal/notice"
	"github.com/pongfit/pongfit/pipelines/internal/recipe"
	"github.com/pongfit/pongfit/pipelines/internal/verdicts"
	"github.com/pongfit/pongfit/table"
)

// plan is one night's way from samples to results.
type plan struct {
	recipe         *recipe.Recipe
	night, results string
	runs           []datadir.Run
	history        []string // the summaries of the nights before
	shards         int      // of a job array; 0 without one
	workers        int
	// log lowers warnings, since doubts about single fits stand in the tables, and cron would mail them every night.
	log  notice.Log
	loop *loop

	cleaned  *cleanedSamples   // nil until a stage asks for it
	verdicts []*health.Verdict // likewise
}

func (n *runner) plan(night string) (*plan, error) {
	runs, faults := n.data.Runs(night)
	if faults != nil { // results from only some of the runs must not replace those from all
		return nil, faults[0]
	}
	results := filepath.Join(n.Results, night)
	p := &plan{
		recipe: n.recipe, night: night, results: results, runs: runs,
		history: n.data.SummariesBefore(night, n.Results, verdicts.Window(n.recipe.Nights)),
		shards:  n.Array, workers: n.Workers, log: n.Log.WarningsAsInfo(),
		loop: newLoop(night, results, n.steps, n.Log),
	}
	wouldBeMeasured := n.DryRun && night == n.Night && !n.isRange()
	if wouldBeMeasured {
		p.loop.wouldBeOutdated = runs == nil || n.hadToMeasure
	} else if runs == nil {
		return nil, fmt.Errorf("%s holds no samples; pongfit doctor checks the set-up", n.data.SamplesOf(night))
	}
	return p, nil
}

func (p *plan) close() {
	if p.cleaned != nil {
		p.cleaned.rows.Close()
	}
}

func (p *plan) table(name string) string { return datadir.TableIn(p.results, name) }

func (p *plan) tables(names ...string) (paths []string) {
	for _, name := range names {
		paths = append(paths, p.table(name))
	}
	return paths
}

func fingerprints(paths ...string) (all []string) {
	for _, path := range paths {
		all = append(all, store.Fingerprint(path))
	}
	return all
}

// open opens those of some paths that exist.
func (p *plan) open(topology string, paths ...string) (input.Set, error) {
	paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !datadir.Exists(path) })
	return input.Open(paths, input.Options{Topology: topology, Log: p.log, IgnoreFolders: true})
}

// options returns the recipe's options of the stages, but for the cleaning steps, which only samples can take.
func (p *plan) options() derive.Options {
	return derive.Options{Rule: p.recipe.Rule, Models: p.recipe.Models, Fit: p.recipe.Fit, Workers: p.workers, Log: p.log}
}

// outcome clears the shards away, and reads the findings back, since their stage may not have had to run.
func (p *plan) outcome() (Outcome, error) {
	outcome := Outcome{Night: p.night, Results: p.results}
	if p.loop.steps.isDryRun {
		return outcome, nil
	}
	if err := os.RemoveAll(p.shardFolder()); err != nil {
		return outcome, err
	}
	if !datadir.Exists(p.table(store.Findings)) {
		return outcome, nil
	}
	err := store.AsStored(p.table(store.Findings)).ReadFindings(func(f *table.Finding) error {
		outcome.Findings = append(outcome.Findings, *f)
		return nil
	})
	if err != nil || !p.recipe.Health.Strict {
		return outcome, err
	}
	return outcome, p.withTables([]string{store.Summaries}, p.storedOptions(), p.sayDoubts)
}

// sayDoubts judges the night again, strictly, since a table of findings cannot tell an all-clear from a doubt.
func (p *plan) sayDoubts(tables *derive.Tables) error {
	o := p.judging()
	o.Health.Strict, o.Known = true, nil
	_, err := verdicts.Judge(tables, o)
	return err
}
