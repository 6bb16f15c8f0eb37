package nightly

import (
	"errors"
	"os"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/pipelines/internal/datadir"
	"github.com/pongfit/pongfit/pipelines/internal/derive"
	"github.com/pongfit/pongfit/pipelines/internal/input"
)

// fitSettings returns what the models depend on, beside the summaries.
func (p *plan) fitSettings() []any {
	parts := []any{p.recipe.Models, p.recipe.Fit, store.Fingerprint(p.recipe.Topology)}
	for _, run := range p.runs {
		if run.Models != "" {
			parts = append(parts, run.Digest())
		}
	}
	return parts
}

func (p *plan) fitStage() stage {
	return stage{
		name:          fitName,
		outputs:       []string{datadir.TableFile(store.Models), datadir.TableFile(store.Topology)},
		from:          func() []any { return append(p.fitSettings(), store.Fingerprint(p.table(store.Summaries))) },
		make:          p.fit,
		nothingToMake: derive.ErrNothingToFit,
		feedsOthers:   true,
		isOptional:    true,
	}
}

// fit writes the models of the night's summaries beside those that were imported, and the hierarchy if they show one.
func (p *plan) fit() error {
	set, err := p.open(p.recipe.Topology, p.table(store.Summaries))
	if err != nil {
		return err
	}
	for _, run := range p.runs {
		if run.Models != "" {
			set = set.With(input.ModelsOfRun(run.Path, run.Manifest))
		}
	}
	origin := derive.New(set, p.options()).Origin(store.Models)
	if paths := p.shardFiles(store.Models); paths != nil {
		shards, err := p.open("", paths...)
		if err != nil {
			return err
		}
		set = set.Holding(input.ImportedModels).With(shards.All()...)
	}
	tables := derive.New(set, p.options())
	defer tables.Close()
	hierarchies, err := tables.Models().Write(p.table(store.Models), origin)
	if err != nil {
		return err
	}
	rows, err := tables.Memberships(hierarchies)
	if errors.Is(err, derive.ErrNoHierarchy) {
		return os.RemoveAll(p.table(store.Topology))
	}
	if err != nil {
		return err
	}
	return store.WriteTable(p.table(store.Topology), store.Topology, origin, schema.Topology, rows)
}
