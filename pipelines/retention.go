package pipelines

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/pongfit/pongfit/internal/store"
)

// dropOldSamples deletes the samples of nights older than the recipe keeps, where their results are whole.
func (n *running) dropOldSamples() error {
	if n.Keep.SamplesDays == 0 || n.isRange() {
		return nil
	}
	now := time.Now()
	tonight, _ := time.Parse(time.DateOnly, min(n.Night, now.Format(time.DateOnly))) // both are dates
	oldest := tonight.AddDate(0, 0, -n.Keep.SamplesDays).Format(time.DateOnly)
	var kept tally
	for _, name := range nightsIn(filepath.Join(n.Data, samplesFolder)) {
		if parts, _ := fs.Glob(os.DirFS(n.samplesOf(name)), "*/part-*.parquet"); name >= oldest || parts == nil {
			continue
		}
		p, err := n.plan(name)
		if err == nil {
			err = p.standsAlone()
		}
		if err != nil {
			kept.add("the samples of %s are kept: %v; make its results with --from %s --to %s", name, err, name, name)
			continue
		}
		if !n.tell("%s: drop the samples", name) {
			continue
		}
		for _, r := range p.runs {
			run, err := store.OpenRun(r.dir)
			if err != nil {
				return err
			}
			err = run.Drop(now.UTC().Truncate(time.Second))
			if run.Close(); err != nil {
				return err
			}
		}
	}
	kept.report(n.Log, Warning)
	return nil
}

// standsAlone fails unless the night's tables are sound, and were made from all its samples.
func (p *night) standsAlone() error {
	summaries, _, err := store.Digest(p.table(store.Summaries))
	if err != nil {
		return errors.New("it has no summaries")
	}
	for _, made := range [][2]string{{store.Summaries, "clean"}, {store.Histograms, "histogram"}, {store.Models, "fit"}} {
		name := made[0]
		if stamp, was := p.stamps[made[1]]; was && len(stamp.Outputs) == 0 && !exists(p.table(name)) {
			continue // there was nothing to make it of
		}
		err := withFile(p.table(name), func(f *store.File) error {
			has := func(sum string) bool {
				return slices.ContainsFunc(f.Origin.Inputs, func(in store.InputID) bool { return in.SHA256 == sum })
			}
			for _, r := range p.runs {
				if len(r.Parts) > 0 && !has(r.Digest()) && !has(summaries) || f.Origin.Options["pair"] != "" {
					return fmt.Errorf("its %s are not from all of %s", name, filepath.Base(r.dir))
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
