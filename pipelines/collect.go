package pipelines

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/pongfit/pongfit/ingest/collect"
	"github.com/pongfit/pongfit/ingest/synth"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/table"
)

// publishEvery is how much measuring a killed run may lose, beside the round under way.
const publishEvery = 2 * time.Second

// Collect runs a collector on this rank of an MPI launch; see [collect.Run]. Rank 0 writes the run folder as it goes.
func Collect(collector string, o collect.Options, dir string, log Log) error {
	sink := &runSink{dir: dir, log: log}
	err := collect.Run(collector, o, sink)
	if sink.run == nil {
		return err
	}
	defer sink.run.Close()
	switch m := &sink.run.Manifest; {
	case err != nil:
		return err
	case len(m.Parts) == 0:
		return errors.New("nothing was measured: " + m.Reason + "; allow more time")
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
	log       Log
	run       *store.Run
	published time.Time
}

func (s *runSink) Start(r collect.Report) (err error) {
	m := store.Manifest{
		Kind: store.Collected, Version: Version(), Command: os.Args,
		RunID: r.RunID, Cluster: r.Cluster, Night: r.Night, Started: r.Started.UTC().Truncate(time.Millisecond),
	}
	record(&m, r)
	s.run, err = store.CreateRun(s.dir, m)
	return err
}

func record(m *store.Manifest, r collect.Report) {
	m.Coverage = &store.Coverage{Unit: r.Unit, Planned: r.Planned, Measured: r.Measured}
	m.Warnings, m.Provenance = r.Warnings, r.Provenance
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
		log.progress("inventing", done, int64(c.Pairs()*len(c.Options.Sizes)))
		return run.Write(s)
	})
	if err != nil {
		return err
	}
	pairs := int(done) / len(c.Options.Sizes)
	run.Status, run.Coverage = store.Complete, &store.Coverage{Unit: "pair", Planned: pairs, Measured: pairs}
	return run.Publish()
}
