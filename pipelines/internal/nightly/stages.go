package nightly

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/models/health"
	"github.com/pongfit/pongfit/pipelines/internal/datadir"
	"github.com/pongfit/pongfit/pipelines/internal/derive"
	"github.com/pongfit/pongfit/pipelines/internal/output"
	"github.com/pongfit/pongfit/pipelines/internal/recipe"
	"github.com/pongfit/pongfit/pipelines/internal/verdicts"
)

// stages lists a night's stages in order.
func (p *plan) stages() []stage {
	var stages []stage
	switch {
	case p.isDropped():
		stages = p.keepingStages()
	case len(p.samplePaths()) > 0 || p.loop.wouldBeOutdated:
		stages = []stage{p.cleanStage(), p.histogramStage()}
	}
	stages = append(stages, p.fitStage(), p.checkStage())
	for _, e := range p.recipe.Emit {
		stages = append(stages, p.emitStage(e))
	}
	return append(stages, p.reportStage())
}

var allTables = []string{store.Summaries, store.Histograms, store.Models}

// withTables opens some of the night's tables for as long as use runs.
func (p *plan) withTables(names []string, o derive.Options, use func(*derive.Tables) error) error {
	set, err := p.open(p.recipe.Topology, p.tables(names...)...)
	if err != nil {
		return err
	}
	if set.Len() == 0 {
		return derive.NothingToFitIn(p.results)
	}
	tables := derive.New(set, o)
	defer tables.Close()
	return use(tables)
}

// storedOptions are the options for tables that have been made: the models table has those that were asked for.
func (p *plan) storedOptions() derive.Options {
	o := p.options()
	o.Models = nil
	return o
}

func (p *plan) judging() verdicts.Options {
	o := verdicts.Options{Earlier: p.history, Nights: p.recipe.Nights, Health: p.recipe.Health, Known: &p.verdicts}
	o.Health.Strict = false // it bears on the outcome, whether or not a stage has to run
	return o
}

// verdictFrom returns all that a verdict depends on.
func (p *plan) verdictFrom() []any {
	files := slices.Concat([]string{p.table(store.Summaries), p.recipe.Topology}, p.history)
	return []any{fingerprints(files...), p.recipe.Health, p.recipe.Nights}
}

func (p *plan) checkStage() stage {
	check := func(tables *derive.Tables) error {
		_, err := verdicts.Write(tables, p.judging(), p.table(store.Findings))
		return err
	}
	return stage{
		name:          "check",
		outputs:       []string{datadir.TableFile(store.Findings)},
		from:          p.verdictFrom,
		make:          func() error { return p.withTables([]string{store.Summaries}, p.storedOptions(), check) },
		needs:         datadir.TableFile(store.Summaries),
		nothingToMake: health.ErrNoPairs,
	}
}

func (p *plan) emitStage(e *recipe.Emit) stage {
	reads := []string{store.Models}
	switch {
	case e.Format.Judges:
		reads = []string{store.Summaries}
	case e.Format.Draws || e.Options.Distribution:
		reads = allTables
	}
	from := func() []any {
		parts := []any{e.Format.Name, e.Options, e.Where, fingerprints(p.tables(reads...)...)}
		if e.Format.Judges {
			parts = append(parts, p.verdictFrom())
		}
		return parts
	}
	write := func(tables *derive.Tables) error {
		return output.Emit(tables, p.judging(), e.Format, e.Options, filepath.Join(p.results, e.File), nil)
	}
	o := p.options()
	o.Models = strings.Fields(e.Options.Model)
	o.Where, _ = labels.ParseWhere(e.Where...) // the recipe has been checked
	return stage{
		name:       "emit " + e.File,
		outputs:    []string{e.File},
		from:       from,
		make:       func() error { return p.withTables(reads, o, write) },
		isOptional: true,
	}
}

func (p *plan) reportStage() stage {
	write := func(tables *derive.Tables) error {
		return output.Report(tables, p.judging(), filepath.Join(p.results, datadir.ReportName))
	}
	return stage{
		name:    "report",
		outputs: []string{datadir.ReportName},
		from:    func() []any { return append(p.verdictFrom(), fingerprints(p.tables(allTables...)...)) },
		make:    func() error { return p.withTables(allTables, p.storedOptions(), write) },
		needs:   datadir.TableFile(store.Summaries),
	}
}
