// Package runfolder makes run folders: from a collector, from other programs' logs, or from an invented cluster.
package runfolder

import (
	"fmt"

	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/version"
	"github.com/pongfit/pongfit/pipelines/internal/derive"
	"github.com/pongfit/pongfit/pipelines/internal/input"
	"github.com/pongfit/pongfit/pipelines/internal/notice"
	"github.com/pongfit/pongfit/pipelines/internal/parallel"
)

// Import reads logs into a run folder, and keeps the originals there. What the run has already is passed over.
// If any log cannot be read, nothing is added.
func Import(paths []string, o input.Options, dir string) error {
	o.Output = dir
	logs, err := input.Open(paths, o)
	if err != nil {
		return err
	}
	for _, in := range logs.All() {
		if in.Log == nil {
			return fmt.Errorf("%s needs no import; give it to clean, fit or emit as it is", in.Path)
		}
	}
	run, err := store.CreateRun(dir, store.Manifest{
		Kind: store.Imported, Version: version.String(), Cluster: o.Ingest.Cluster, Night: o.Ingest.Night,
	})
	if err != nil {
		return err
	}
	defer run.Close()
	o.Log.Warn(run.LockWarning())
	logs = NotYetIn(&run.Manifest, logs, o.Log)
	if logs.Len() == 0 {
		return nil
	}
	err = addLogs(run, logs, o.Log)
	if err != nil {
		run.Abandon()
	}
	return err
}

// NotYetIn returns the inputs that a run has not imported, and names the others.
func NotYetIn(m *store.Manifest, logs input.Set, log notice.Log) input.Set {
	isImported := map[string]bool{}
	for _, source := range m.Sources {
		isImported[source.ID] = true
	}
	isNew := func(in *input.Input) bool { return in.Log == nil || !isImported[in.Log.ImportID()] }
	for _, in := range logs.All() {
		if !isNew(in) {
			log.Say(notice.Info, "%s is in the run already", in.Path)
		}
	}
	return logs.Filter(isNew)
}

func addLogs(run *store.Run, logs input.Set, log notice.Log) error {
	models, err := derive.New(logs, derive.Options{}).Models().Stored()
	if err != nil {
		return err
	}
	if err := addSamples(run, logs, log); err != nil {
		return err
	}
	for _, in := range logs.All() {
		if err := in.Log.KeepIn(run); err != nil {
			return err
		}
	}
	if models != nil {
		if err := run.AddModels(models); err != nil {
			return err
		}
	}
	run.Status = store.Complete
	return run.Publish()
}

// addSamples reads on one core while it writes on another.
func addSamples(run *store.Run, logs input.Set, log notice.Log) error {
	read := func(yield func(*input.Rows) error) error {
		for i, in := range logs.Holding(store.Samples).All() {
			log.Progress("importing", int64(i), int64(logs.Len()))
			if err := in.Log.ReadRows(yield); err != nil {
				return err
			}
		}
		return nil
	}
	unchanged := func(rows *input.Rows) (*input.Rows, error) { return rows, nil }
	return parallel.InOrder(1, read, unchanged, func(rows *input.Rows) error { return rows.Each(run.Write) })
}
