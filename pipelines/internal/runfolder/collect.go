package runfolder

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/pongfit/pongfit/ingest/collect"
	"github.com/pongfit/pongfit/internal/provenance"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/version"
	"github.com/pongfit/pongfit/pipelines/internal/derive"
	"github.com/pongfit/pongfit/pipelines/internal/input"
	"github.com/pongfit/pongfit/pipelines/internal/notice"
	"github.com/pongfit/pongfit/table"
)

// publishEvery is how much measuring a killed run may lose, beside the round under way.
const publishEvery = 2 * time.Second

// Collect runs a collector on this rank of an MPI launch. The run folder is written as it goes.
func Collect(ctx context.Context, collector string, o collect.Options, dir string, resume bool, log notice.Log) error {
	s := &sink{dir: dir, resume: resume, log: log, forecaster: forecaster{log: log, dir: dir}}
	if file := o.Topology; file.Read != nil {
		o.Topology.Read = func() ([]byte, error) { return readTree(file) }
	}
	err := collect.Run(ctx, collector, o, s)
	if s.run == nil { // another rank, or a launch that never started
		return err
	}
	defer s.run.Close()
	log.Warn(s.run.LockWarning())
	if err != nil {
		return err
	}
	m := &s.run.Manifest
	if len(m.Parts) == 0 {
		return fmt.Errorf("nothing was measured: %s; give a longer --time-limit, or fix that and use --resume",
			m.Reason)
	}
	level := notice.Info
	if m.Status == store.Partial {
		level = notice.Partial
	}
	log.Say(level, "%s is %s", dir, input.DescribeStatus(m))
	if why := provenance.Parse(m.Provenance).WhySampled(); why != "" {
		log.Say(notice.Info, "%s", why)
	}
	for _, warning := range m.Warnings {
		log.Say(notice.Info, "%s", warning)
	}
	return nil
}

// readTree lets a collector, which reads no Parquet, take the topology table that fit has written.
func readTree(file collect.File) ([]byte, error) {
	if isTable, _ := store.IsParquet(file.Name); !isTable { // reading it will say what is wrong
		return file.Read()
	}
	tree, err := input.ReadTopology(file.Name)
	if err != nil {
		return nil, err
	}
	return json.Marshal(tree)
}

// sink is the collect.Sink that writes a run folder.
type sink struct {
	dir        string
	resume     bool
	log        notice.Log
	run        *store.Run     // on rank 0
	staging    *store.Staging // on the other ranks that write
	published  time.Time
	forecaster forecaster
}

func (s *sink) Earlier(each func(*table.Key)) (*collect.Report, error) {
	if !s.resume || !store.IsRun(s.dir) {
		return nil, nil
	}
	run, err := store.OpenRun(s.dir)
	if err != nil {
		return nil, err
	}
	s.run = run
	m := &run.Manifest
	if m.Kind != store.Collected || m.Dropped != nil || m.Coverage == nil {
		return nil, fmt.Errorf("%s is no collector's run, or has had its samples dropped; choose a new folder with -o",
			s.dir)
	}
	stored := derive.New(input.Set{}.With(input.OfRun(s.dir, m)), derive.Options{})
	err = stored.EachPiece(nil, func(piece *table.Series) { each(&piece.Key) })
	return &collect.Report{
		RunID: m.RunID, Cluster: m.Cluster, Night: m.Night, Labels: m.Labels,
		Planned: m.Coverage.Planned, Warnings: m.Warnings, Provenance: m.Provenance,
	}, err
}

func (s *sink) Alive() { store.Touch(s.dir) }

func (s *sink) Start(r collect.Report) (err error) {
	m := store.Manifest{
		Kind: store.Collected, Version: version.String(), Command: os.Args,
		RunID: r.RunID, Cluster: r.Cluster, Night: r.Night, Started: r.Started.UTC().Truncate(time.Millisecond),
	}
	record(&m, r)
	s.forecaster.start(r)
	if s.run == nil {
		s.run, err = store.CreateRun(s.dir, m)
		return err
	}
	old := &s.run.Manifest
	m.Earlier = append(slices.Clone(old.Earlier), store.Launch{
		Started: old.Started, Ended: input.DescribeStatus(old), Parts: len(old.Parts),
		Command: old.Command, Provenance: old.Provenance,
	})
	m.FormatVersion, m.Status, m.Parts = old.FormatVersion, store.Running, old.Parts
	s.run.Manifest = m
	return s.run.Publish()
}

// record copies what may change as a collector goes.
func record(m *store.Manifest, r collect.Report) {
	m.Coverage = &store.Coverage{Unit: r.Unit, Planned: r.Planned, Measured: r.Measured}
	m.Warnings, m.Provenance, m.Labels = r.Warnings, r.Provenance, r.Labels
	m.StopCode, m.Stalled = r.StopCode, r.Stalled
}

func (s *sink) Write(series *table.Series) error { return s.run.Write(series) }

func (s *sink) Progress(r collect.Report) error {
	s.log.Progress("measuring "+r.Unit+"s", int64(r.Measured), int64(r.Planned))
	m := &s.run.Manifest
	record(m, r)
	if !r.Done && time.Since(s.published) < publishEvery {
		return nil
	}
	if r.Done {
		m.Status, m.Reason = store.Complete, r.Stopped
		if r.Stopped != "" {
			m.Status = store.Partial
		}
		m.Finished = time.Now().UTC().Truncate(time.Millisecond)
	}
	err := s.run.Publish()
	s.published = time.Now()
	s.forecaster.progress(r, m.Parts)
	return err
}
