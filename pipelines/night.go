package pipelines

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/emit"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/models/health"
	"github.com/pongfit/pongfit/table"
)

const reportName = "report.html"

// night is one night's way from samples to results.
type night struct {
	*running
	name, results string
	runs          []storedRun
	stamps        stamps
	outdated      bool // in a dry run: a stage would have run, and so would those after it
}

type storedRun struct {
	dir string
	*store.Manifest
}

// runsOf returns a night's runs that hold something, and why any other could not be read.
func (n *running) runsOf(night string) (runs []storedRun, faults []error) {
	entries, _ := os.ReadDir(n.samplesOf(night)) // a night that is not there has none
	for _, e := range entries {
		if dir := filepath.Join(n.samplesOf(night), e.Name()); store.IsRun(dir) {
			if m, err := store.ReadManifest(dir); err != nil {
				faults = append(faults, err)
			} else if len(m.Parts)+len(m.Dropped) > 0 || m.Models != "" {
				runs = append(runs, storedRun{dir, m})
			}
		}
	}
	return runs, faults
}

func (n *running) plan(name string) (*night, error) {
	p := &night{running: n, name: name, results: filepath.Join(n.Results, name)}
	var faults []error
	// Results from only some of the runs must not replace those from all.
	if p.runs, faults = n.runsOf(name); faults != nil {
		return nil, faults[0]
	}
	if p.stamps = readStamps(p.results); n.DryRun && name == n.Night && !n.isRange() {
		p.outdated = len(n.unfinished()) > 0 || p.runs == nil
	} else if p.runs == nil {
		return nil, fmt.Errorf("%s holds no samples; pongfit doctor checks the set-up", n.samplesOf(name))
	}
	return p, nil
}

func (p *night) table(name string) string { return tableIn(p.results, name) }

// newJob returns a job on those of some inputs that exist. Doubts about single
// fits stand in the tables; as warnings they would be mail from cron every night.
func (p *night) newJob(inputs ...string) *Job {
	j := p.job
	j.Inputs, j.Workers = slices.DeleteFunc(slices.Clone(inputs), func(path string) bool { return !exists(path) }), p.Workers
	j.Log = Log{Progress: p.Log.Progress, Notice: func(level Level, text string) {
		if level == Warning {
			level = Info
		}
		p.Log.say(level, "%s", text)
	}}
	j.Steps, j.Topology = nil, ""
	return &j
}

// nothingToMake has, for some stages, the error that only means that the night has no data of their kind.
var nothingToMake = map[string]error{"histogram": errNoDistribution, "fit": errNothingToFit, "check": health.ErrNoPairs}

// stage does some work unless its outputs are up to date. If there turns out to be nothing to make, older ones go.
func (p *night) stage(name, from string, outputs []string, work func() error) error {
	if !p.outdated && p.stamps.holds(p.results, name, from) {
		return nil
	}
	if !p.tell("%s: %s", p.name, name) {
		p.outdated = p.outdated || name == "clean" || name == "fit"
		return p.ctx.Err()
	}
	err := store.MakeFolder(p.results)
	if err == nil {
		store.RemoveLeftovers(p.results)
		store.RemoveLeftovers(filepath.Join(p.results, outputs[0]))
		err = work()
	}
	if err != nil && !errors.Is(err, nothingToMake[name]) {
		return err
	} else if err != nil {
		p.Log.say(Info, "%v", err)
		for _, output := range outputs {
			_ = os.Remove(filepath.Join(p.results, output)) // mostly it was never there
		}
	}
	p.stamps.record(p.results, name, from, outputs...)
	return p.stamps.write(p.results)
}

func (p *night) process() (Outcome, error) {
	if err := cmp.Or(p.clean(), p.ctx.Err()); err != nil {
		return Outcome{}, err
	}
	// One product that cannot be made does not cost the others.
	try := func(what string, err error) {
		if err != nil && p.ctx.Err() == nil {
			p.Log.say(Partial, "%s: %s failed: %v", p.name, what, err)
		}
	}
	try("fit", p.fit())
	history := p.history()
	judged := []any{p.prints(store.Summaries), p.job.Health, p.job.Nights, store.Fingerprint(p.job.Topology)}
	for _, path := range history {
		judged = append(judged, store.Fingerprint(path))
	}
	on := func(tables ...string) *Job {
		for i, name := range tables {
			tables[i] = p.table(name)
		}
		j := p.newJob(tables...)
		j.earlier, j.Topology, j.Models = history, p.job.Topology, nil // the table has the models that were asked for
		return j
	}
	all, isMeasured := p.prints(store.Summaries, store.Histograms, store.Models), exists(p.table(store.Summaries)) || p.DryRun
	var err error
	if isMeasured {
		err = p.stage("check", hashOf(judged...), []string{store.Findings + ".parquet"}, func() error {
			_, err := on(store.Summaries).Check(p.table(store.Findings))
			return err
		})
	}
	for i := 0; err == nil && i < len(p.Emit); i++ {
		e := p.Emit[i]
		format := emit.Formats()[slices.IndexFunc(emit.Formats(), func(f emit.Format) bool { return f.Name == e.Output })]
		j, from := on(store.Models), hashOf(e, p.prints(store.Models))
		if format.Judges {
			j, from = on(store.Summaries), hashOf(judged...)
		} else if format.Draws || e.Distribution {
			j, from = on(store.Summaries, store.Histograms, store.Models), hashOf(e, all)
		}
		j.Models = strings.Fields(e.Model)
		try(e.File, p.stage("emit "+e.File, from, []string{e.File}, func() error { return j.Emit(format, e.options(), filepath.Join(p.results, e.File), nil) }))
	}
	if err == nil && isMeasured {
		err = p.stage("report", hashOf(all, judged), []string{reportName}, func() error {
			return on(store.Summaries, store.Histograms, store.Models).Report(filepath.Join(p.results, reportName))
		})
	}
	if err != nil {
		return Outcome{}, err
	}
	return p.outcome()
}

func (p *night) outcome() (Outcome, error) {
	o := Outcome{Night: p.name, Results: p.results}
	if p.DryRun {
		return o, nil
	}
	if err := os.RemoveAll(p.shardFolder()); err != nil || !exists(p.table(store.Findings)) {
		return o, err
	}
	err := p.newJob(p.table(store.Findings)).EachFinding(func(f *table.Finding) error {
		o.Findings = append(o.Findings, *f)
		return nil
	})
	return o, err
}

func (p *night) prints(tables ...string) (all []string) {
	for _, name := range tables {
		all = append(all, store.Fingerprint(p.table(name)))
	}
	return all
}

// history lists the summaries of the nights before, from these results or else from the data folder's.
func (p *night) history() (paths []string) {
	usual := filepath.Join(p.Data, resultsFolder)
	for _, name := range slices.Backward(slices.Compact(slices.Sorted(slices.Values(slices.Concat(nightsIn(usual), nightsIn(p.Results)))))) {
		for _, dir := range []string{p.Results, usual} {
			if path := tableIn(filepath.Join(dir, name), store.Summaries); name < p.name && len(paths) < p.job.window() && exists(path) {
				paths = append(paths, path)
				break
			}
		}
	}
	return paths
}
