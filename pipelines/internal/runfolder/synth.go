package runfolder

import (
	"encoding/json"
	"fmt"
	"path/filepath"

	"github.com/pongfit/pongfit/ingest/synth"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/version"
	"github.com/pongfit/pongfit/pipelines/internal/notice"
	"github.com/pongfit/pongfit/table"
)

// Synth writes a run folder of an invented cluster's samples. Several nights go into dir/NIGHT/synth.
func Synth(c *synth.Cluster, dir string, log notice.Log) error {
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
	nodes, sizes := c.Options.Nodes, len(c.Options.Sizes)
	pairs := nodes * (nodes - 1) / 2 // at most, for the progress bar
	if c.Options.Partners > 0 {
		pairs = min(pairs, nodes*c.Options.Partners/2)
	}
	if c.Options.BothWays {
		pairs *= 2
	}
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
