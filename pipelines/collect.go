package pipelines

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/pongfit/pongfit/ingest/collect"
	"github.com/pongfit/pongfit/ingest/synth"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/table"
)

// publishEvery is how much measuring a killed run may lose, beside the round under way.
const publishEvery = 2 * time.Second

// Collect runs a collector on this rank of an MPI launch; see [collect.Run]. Rank 0 writes the run folder
// as it goes. With resume set, a run that is there already gets what it lacks.
func Collect(ctx context.Context, collector string, o collect.Options, dir string, resume bool, log Log) error {
	sink := &runSink{dir: dir, resume: resume, log: log}
	err := collect.Run(ctx, collector, o, sink)
	if sink.run == nil {
		return err
	}
	defer sink.run.Close()
	switch m := &sink.run.Manifest; {
	case err != nil:
		return err
	case len(m.Parts) == 0:
		return errors.New("nothing was measured: " + m.Reason + "; allow more time, or mend that and use --resume")
	case m.Status == store.Partial:
		log.say(Partial, "%s is %s", dir, describeStatus(m))
	default:
		log.say(Info, "%s is %s", dir, describeStatus(m))
	}
	for _, warning := range sink.run.Warnings {
		log.say(Info, "%s", warning)
	}
	return nil
}

// runSink writes a collector's samples into a run folder.
type runSink struct {
	dir       string
	resume    bool
	log       Log
	run       *store.Run
	published time.Time
}

func (s *runSink) Earlier(each func(*table.Key)) (_ *collect.Report, err error) {
	if !s.resume || !store.IsRun(s.dir) {
		return nil, nil
	}
	if s.run, err = store.OpenRun(s.dir); err != nil {
		return nil, err
	}
	m := &s.run.Manifest
	if m.Kind != store.Collected || m.Dropped != nil || m.Coverage == nil {
		return nil, fmt.Errorf("%s is no collector's run, or has had its samples dropped; choose a new folder with -o", s.dir)
	}
	w := &work{Job: &Job{}}
	err = w.pieces(selection{inputs: []*input{{path: s.dir, manifest: m}}}, func(batch []table.Series) error {
		for i := range batch {
			each(&batch[i].Key)
		}
		return nil
	})
	return &collect.Report{RunID: m.RunID, Cluster: m.Cluster, Night: m.Night, Labels: m.Labels, Planned: m.Coverage.Planned, Warnings: m.Warnings, Provenance: m.Provenance}, err
}

func (s *runSink) Alive() { store.Touch(s.dir) }

func (s *runSink) Start(r collect.Report) (err error) {
	m := store.Manifest{
		Kind: store.Collected, Version: Version(), Command: os.Args,
		RunID: r.RunID, Cluster: r.Cluster, Night: r.Night, Started: r.Started.UTC().Truncate(time.Millisecond),
	}
	if record(&m, r); s.run != nil {
		old := &s.run.Manifest
		m.Earlier = append(slices.Clone(old.Earlier), store.Launch{Started: old.Started, Ended: describeStatus(old), Parts: len(old.Parts), Command: old.Command, Provenance: old.Provenance})
		m.FormatVersion, m.Status, m.Parts = old.FormatVersion, store.Running, old.Parts
		*old = m
		return s.run.Publish()
	}
	s.run, err = store.CreateRun(s.dir, m)
	return err
}

func record(m *store.Manifest, r collect.Report) {
	m.Coverage = &store.Coverage{Unit: r.Unit, Planned: r.Planned, Measured: r.Measured}
	m.Warnings, m.Provenance, m.Stalled = r.Warnings, r.Provenance, r.Stalled
	m.StopCode, m.Labels = r.StopCode, r.Labels
}

func (s *runSink) Write(series *table.Series) error { return s.run.Write(series) }

func (s *runSink) Progress(r collect.Report) error {
	s.log.progress("measuring "+r.Unit+"s", int64(r.Measured), int64(r.Planned))
	record(&s.run.Manifest, r)
	if r.Done {
		s.run.Status, s.run.Reason, s.run.Finished = store.Complete, r.Stopped, time.Now().UTC().Truncate(time.Millisecond)
		if r.Stopped != "" {
			s.run.Status = store.Partial
		}
	} else if time.Since(s.published) < publishEvery {
		return nil
	}
	defer func() { s.published = time.Now() }()
	return s.run.Publish()
}

// Synth writes a run folder of an invented cluster's samples, with the truth behind them in its run.json.
// Several nights go into dir/NIGHT/synth.
func Synth(c *synth.Cluster, dir string, log Log) error {
	nights := c.Nights()
	if len(nights) == 1 {
		return synthNight(c, dir, log)
	}
	for _, night := range nights {
		if err := synthNight(night, filepath.Join(dir, night.Options.Night, "synth"), log); err != nil {
			return err
		}
	}
	return nil
}

func synthNight(c *synth.Cluster, dir string, log Log) error {
	truth, err := json.Marshal(c)
	if err != nil {
		return fmt.Errorf("describing the cluster: %w", err)
	}
	run, err := store.CreateRun(dir, store.Manifest{
		Kind: store.Synthesised, Synthetic: true, Version: Version(), Provenance: truth,
		RunID: c.RunID(), Cluster: c.Options.Cluster, Night: c.Options.Night,
	})
	if err != nil {
		return err
	}
	defer run.Close()
	var done int64
	err = c.Samples(func(s *table.Series) error {
		done++
		log.progress("inventing", done, int64(c.Options.Nodes*(c.Options.Nodes-1)/2*len(c.Options.Sizes)))
		return run.Write(s)
	})
	if err != nil {
		return err
	}
	pairs := int(done) / len(c.Options.Sizes)
	run.Status, run.Coverage = store.Complete, &store.Coverage{Unit: "pair", Planned: pairs, Measured: pairs}
	return run.Publish()
}
