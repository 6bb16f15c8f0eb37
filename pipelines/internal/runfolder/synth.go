package runfolder

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/pongfit/pongfit/ingest/synth"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/internal/version"
	"github.com/pongfit/pongfit/pipelines/internal/notice"
	"github.com/pongfit/pongfit/table"
)

// Synth writes a run folder of an invented cluster's samples. Several nights go into dir/NIGHT/synth.
func Synth(c *synth.Cluster, dir string, log notice.Log) error {
	nights := c.Nights()
	if err := forecastSynth(nights, dir, log); err != nil {
		return err
	}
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

func synthNight(c *synth.Cluster, dir string, log notice.Log) error {
	truth, err := json.Marshal(c)
	if err != nil {
		return fmt.Errorf("describing the cluster: %w", err)
	}
	run, err := store.CreateRun(dir, store.Manifest{
		Kind: store.Synthesised, Synthetic: true, Version: version.String(), Provenance: truth,
		RunID: c.RunID(), Cluster: c.Options.Cluster, Night: c.Options.Night, Labels: c.Options.Labels,
	})
	if err != nil {
		return err
	}
	defer run.Close()
	pairs, sizes := pairsOf(c), len(c.Options.Sizes)
	written := 0
	err = c.Samples(func(s *table.Series) error {
		written++
		log.Progress("inventing", int64(written), int64(pairs*sizes))
		return run.Write(s)
	})
	if err != nil {
		return err
	}
	run.Status = store.Complete
	run.Coverage = &store.Coverage{Unit: "pair", Planned: written / sizes, Measured: written / sizes}
	return run.Publish()
}

// pairsOf returns how many pairs a night has at most.
func pairsOf(c *synth.Cluster) int {
	nodes := c.Options.Nodes
	pairs := nodes * (nodes - 1) / 2
	if c.Options.Partners > 0 {
		pairs = min(pairs, nodes*c.Options.Partners/2)
	}
	if c.Options.BothWays {
		pairs *= 2
	}
	return pairs
}

// forecastSynth tells what a large cluster will take, by writing its first series to scratch space.
// It refuses one that cannot fit on the disk.
func forecastSynth(nights []*synth.Cluster, dir string, log notice.Log) error {
	const worthATrial, trialSamples = 50e6, 1e6
	var samples float64
	for _, c := range nights {
		samples += float64(pairsOf(c)) * float64(len(c.Options.Sizes)*c.Options.Reps)
	}
	if samples < worthATrial {
		return nil
	}
	seconds, bytes, err := trySynth(nights[0], trialSamples)
	if err != nil {
		return err
	}
	takes := fmt.Sprintf("inventing %.0f million samples takes about %s, and %s of disk",
		samples/1e6, units.Roughly(units.Span(samples*seconds)), units.Disk(samples*bytes))
	if free := float64(store.FreeSpace(dir)); samples*bytes > free {
		return fmt.Errorf("%s, and %s has only %s free; ask for --partners, or for fewer --reps or --sizes",
			takes, dir, units.Disk(free))
	}
	log.Forecast("%s", takes)
	return nil
}

// trySynth writes about so many samples, and returns the seconds and the bytes of one.
func trySynth(c *synth.Cluster, samples float64) (seconds, bytes float64, err error) {
	scratch, err := os.MkdirTemp("", "pongfit-")
	if err != nil {
		return 0, 0, err
	}
	defer os.RemoveAll(scratch)
	run, err := store.CreateRun(scratch, store.Manifest{Kind: store.Synthesised})
	if err != nil {
		return 0, 0, err
	}
	defer run.Close()
	enough := errors.New("enough")
	written, start := 0.0, time.Now()
	err = c.Samples(func(s *table.Series) error {
		if written >= samples {
			return enough
		}
		written += float64(len(s.Times))
		return run.Write(s)
	})
	if err == nil || errors.Is(err, enough) {
		err = run.Publish()
	}
	if err != nil || written == 0 {
		return 0, 0, err
	}
	for _, part := range run.Parts {
		bytes += float64(part.Bytes)
	}
	return time.Since(start).Seconds() / written, bytes / written, nil
}
