package pipelines

import (
	"context"

	"github.com/pongfit/pongfit/ingest/collect"
	"github.com/pongfit/pongfit/ingest/synth"
	"github.com/pongfit/pongfit/pipelines/internal/runfolder"
)

// Collect runs a collector on this rank of an MPI launch; see [collect.Run]. Rank 0 writes the run folder
// as it goes. With resume set, a run that is there already gets what it lacks.
func Collect(ctx context.Context, collector string, o collect.Options, dir string, resume bool, log Log) error {
	return runfolder.Collect(ctx, collector, o, dir, resume, log.internal())
}

// Synth writes a run folder of an invented cluster's samples, with the truth behind them in its run.json.
// Several nights go into dir/NIGHT/synth.
func Synth(c *synth.Cluster, dir string, log Log) error {
	return runfolder.Synth(c, dir, log.internal())
}

// Import reads the job's inputs, which are other programs' output, into a run
// folder, and keeps the originals there. What the run has already is passed over.
// If any input cannot be read, nothing is added, unless the job is to keep going.
func (j *Job) Import(dir string) error {
	if len(j.Inputs) == 0 {
		return errNoInput
	}
	return runfolder.Import(j.Inputs, j.inputOptions(), dir)
}
