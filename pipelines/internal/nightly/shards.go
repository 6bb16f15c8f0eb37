package nightly

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/pipelines/internal/datadir"
	"github.com/pongfit/pongfit/pipelines/internal/derive"
	"github.com/pongfit/pongfit/table"
)

// A job array shares a night's cleaning and fitting out by pairs. Each task writes a shard of each table, and then a
// mark that it is done. The stages take the shards in place of the samples if all the marks are there.

const doneMark = "done"

func (p *plan) shardFolder() string { return filepath.Join(p.results, ".shards") }

// shardPath names a task's file after all that it depends on, so that one from another recipe is never taken.
func (p *plan) shardPath(shard int, file string) string {
	from := hashOf(p.summariesFrom(), p.fitSettings(), p.shards)
	return filepath.Join(p.shardFolder(), fmt.Sprintf("%s-%d-%s", from[:12], shard, file))
}

func (p *plan) shardTable(shard int, name string) string {
	return p.shardPath(shard, datadir.TableFile(name))
}

// shardFiles returns the shards of some tables, or nil unless all tasks have finished.
func (p *plan) shardFiles(tables ...string) (paths []string) {
	for shard := range p.shards {
		if !datadir.Exists(p.shardPath(shard, doneMark)) {
			return nil
		}
		for _, name := range tables {
			if path := p.shardTable(shard, name); datadir.Exists(path) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// needsShards reports whether there is cleaning or fitting that a job array could do.
func (p *plan) needsShards() bool {
	if p.isDropped() || len(p.samplePaths()) == 0 || p.shardFiles(store.Summaries) != nil {
		return false
	}
	return !p.loop.isCurrent(p.cleanStage()) || !p.loop.isCurrent(p.fitStage())
}

// makeShard cleans, counts and fits the pairs that fall to one task.
func (p *plan) makeShard(shard int) error {
	own, err := p.readShare(shard)
	if err != nil {
		return err
	}
	tables, err := p.openSamples(&own, true)
	if err != nil {
		return err
	}
	defer tables.Close()
	summaries, err := tables.CountSummaries()
	if err != nil {
		return err
	}
	path := p.shardTable(shard, store.Histograms)
	err = store.WriteHistograms(path, tables.Origin(store.Histograms), tables.EachHistogram)
	if err != nil && !errors.Is(err, derive.ErrNoDistribution) {
		return err
	}
	if summaries > 0 {
		if err := tables.WriteSummaries(p.shardTable(shard, store.Summaries), tables); err != nil {
			return err
		}
		if err := p.fitShard(shard); err != nil {
			return err
		}
	}
	return store.WriteFile(p.shardPath(shard, doneMark), func(io.Writer) error { return nil })
}

// fitShard fits pairs alone, since classes need all of them. It writes no file if there is nothing to fit.
func (p *plan) fitShard(shard int) error {
	set, err := p.open(p.recipe.Topology, p.shardTable(shard, store.Summaries))
	if err != nil {
		return err
	}
	tables := derive.New(set, p.options())
	defer tables.Close()
	err = store.WriteModels(p.shardTable(shard, store.Models), store.Origin{}, func(write func(*table.Model) error) error {
		written := 0
		err := tables.Models().EachFitted(func(m *table.Model) error {
			written++
			return write(m)
		})
		if err == nil && written == 0 {
			return derive.ErrNothingToFit
		}
		return err
	})
	if errors.Is(err, derive.ErrNothingToFit) {
		return nil
	}
	return err
}
