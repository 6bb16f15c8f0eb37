package pipelines

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/table"
)

// These are the stages of a night that a job array can share out by pairs.

// samples returns a job on the runs that have some, and the hashes that its two tables are made from.
func (p *night) samples() (j *Job, summaries, histograms string) {
	var dirs []string
	var content []any
	for _, r := range p.runs {
		if len(r.Parts)+len(r.Dropped) > 0 {
			dirs, content = append(dirs, r.dir), append(content, filepath.Base(r.dir), r.Digest(), runOf(r.Manifest))
		}
	}
	j = p.newJob(dirs...)
	j.Steps = p.job.Steps
	return j, hashOf(content, j.Rule, j.Steps), hashOf(content)
}

func (p *night) isDropped() bool {
	return slices.ContainsFunc(p.runs, func(r storedRun) bool { return r.Dropped != nil })
}

func (p *night) clean() error {
	j, summaries, histograms := p.samples()
	if p.isDropped() {
		return p.keepTables()
	} else if len(j.Inputs) == 0 && !p.outdated {
		return nil
	}
	counted, w := p.stamps.holds(p.results, "histogram", histograms) && !p.outdated, &work{}
	defer func() { w.close() }()
	open := func(both bool) error {
		opened, err := j.open()
		if err != nil {
			return err
		}
		w, opened.bothAtOnce = opened, both
		shards := p.shardFiles(store.Summaries, store.Histograms)
		if shards == nil {
			return nil
		}
		done, err := p.newJob(shards...).open()
		if err == nil {
			err = done.digest(true, true)
			w.summaries, w.histograms = done.summaries, done.histograms
		}
		return err
	}
	err := p.stage("clean", summaries, []string{store.Summaries + ".parquet"}, func() error {
		if err := open(!counted); err != nil {
			return err
		}
		return w.writeSummaries(p.table(store.Summaries))
	})
	if err != nil || counted {
		return err
	}
	return p.stage("histogram", histograms, []string{store.Histograms + ".parquet"}, func() error {
		if w.Job == nil {
			if err := open(false); err != nil {
				return err
			}
		}
		w.allowMeans = true
		return store.WriteHistograms(p.table(store.Histograms), w.origin(store.Histograms), w.eachHistogram)
	})
}

// keepTables stands in for cleaning where the samples are gone: the tables that were made from them are used as they are.
func (p *night) keepTables() error {
	for _, name := range []string{store.Summaries, store.Histograms} {
		usual := tableIn(filepath.Join(p.Data, resultsFolder, p.name), name)
		if store.Fingerprint(usual) == store.Fingerprint(p.table(name)) || !exists(usual) || !p.tell("%s: copy the %s", p.name, name) {
			continue
		}
		err := cmp.Or(store.MakeFolder(p.results), store.WriteFile(p.table(name), func(w io.Writer) error {
			return (&input{path: usual}).original(func(content *io.SectionReader) error {
				_, err := io.Copy(w, content)
				return err
			})
		}))
		if err != nil {
			return err
		}
	}
	if p.DryRun {
		return nil
	}
	return withFile(p.table(store.Summaries), func(f *store.File) error {
		if o := f.Origin.Options; o["rule"] != p.job.Rule.String() || o["steps"] != spellSteps(p.job.Steps) {
			p.Log.say(Partial, "%s cannot be cleaned again, since its samples were dropped; its summaries are those of %s", p.name, strings.TrimSpace(o["steps"]+" "+o["rule"]))
		}
		return nil
	})
}

// fitFrom is the hash of what the models are made from, beside the summaries.
func (p *night) fitFrom() string {
	parts := []any{p.job.Models, p.job.Fit, store.Fingerprint(p.job.Topology)}
	for _, r := range p.runs {
		if r.Models != "" {
			parts = append(parts, r.Digest())
		}
	}
	return hashOf(parts...)
}

// fitting opens some summaries and, if asked, the models that were imported tonight.
func (p *night) fitting(summaries string, withImported bool) (w *work, err error) {
	w = &work{Job: p.newJob(summaries)}
	if w.Topology = p.job.Topology; len(w.Inputs) > 0 {
		w, err = w.open()
	} else {
		err = w.findTopology()
	}
	for _, r := range p.runs {
		if err == nil && r.Models != "" && withImported {
			w.inputs = append(w.inputs, &input{path: r.dir, table: importedModels, manifest: r.Manifest, id: store.InputID{Name: filepath.Base(r.dir), SHA256: r.Digest()}})
		}
	}
	return w, err
}

func (p *night) fit() error {
	outputs := []string{store.Models + ".parquet", store.Topology + ".parquet"}
	return p.stage("fit", hashOf(p.fitFrom(), p.prints(store.Summaries)), outputs, func() error {
		w, err := p.fitting(p.table(store.Summaries), true)
		if err != nil {
			return err
		}
		defer w.close()
		origin := w.origin(store.Models)
		if shards := p.shardFiles(store.Models); shards != nil {
			done, err := p.newJob(shards...).open()
			if err != nil {
				return err
			}
			w.inputs = append(w.holding(importedModels), done.inputs...)
		}
		err = store.WriteModels(p.table(store.Models), origin, func(write func(*table.Model) error) error { return w.eachModel(w.Models, true, write) })
		if err != nil {
			return err
		}
		if rows, err := w.memberships(); err == nil {
			return store.WriteTable(p.table(store.Topology), store.Topology, origin, schema.Topology, rows)
		}
		return os.RemoveAll(p.table(store.Topology)) // too few pairs show no hierarchy
	})
}

func (p *night) shardFolder() string { return filepath.Join(p.results, ".shards") }

// shardPath names a task's file after all that it depends on, so that one from another recipe is never taken.
func (p *night) shardPath(shard int, name string) string {
	_, summaries, _ := p.samples()
	return filepath.Join(p.shardFolder(), fmt.Sprintf("%s-%d-%s", hashOf(summaries, p.fitFrom(), p.Array)[:12], shard, name))
}

// shardFiles returns the tables that the tasks of a job array have made, if all have finished.
func (p *night) shardFiles(tables ...string) (paths []string) {
	for shard := range p.Array {
		if !exists(p.shardPath(shard, "done")) {
			return nil
		}
		for _, name := range tables {
			if path := p.shardPath(shard, name+".parquet"); exists(path) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// makeShard cleans, counts and fits the pairs that fall to one task.
func (p *night) makeShard(shard int) error {
	j, _, _ := p.samples()
	j.shard, j.shards = shard, p.Array
	path := func(name string) string { return p.shardPath(shard, name+".parquet") }
	w, err := j.open()
	if err != nil {
		return err
	}
	defer w.close()
	w.bothAtOnce, w.allowMeans = true, true
	if err = cmp.Or(store.MakeFolder(p.shardFolder()), w.summarise()); err == nil && w.histograms.Len() > 0 {
		err = store.WriteHistograms(path(store.Histograms), w.origin(store.Histograms), w.eachHistogram)
	}
	if err == nil && w.summaries.Len() > 0 {
		if err = w.writeSummaries(path(store.Summaries)); err == nil {
			err = p.fitShard(path(store.Summaries), path(store.Models))
		}
	}
	if err != nil {
		return err
	}
	return store.WriteFile(p.shardPath(shard, "done"), func(io.Writer) error { return nil })
}

// fitShard fits pairs alone; classes need them all.
func (p *night) fitShard(summaries, path string) error {
	w, err := p.fitting(summaries, false)
	if err != nil {
		return err
	}
	defer w.close()
	err = store.WriteModels(path, store.Origin{}, func(write func(*table.Model) error) error {
		none := errNothingToFit
		err := w.fitModels(w.Models, func(m *table.Model) error {
			none = nil
			return write(m)
		})
		return cmp.Or(err, none)
	})
	if errors.Is(err, errNothingToFit) {
		return nil
	}
	return err
}
