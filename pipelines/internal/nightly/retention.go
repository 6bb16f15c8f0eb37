package nightly

import (
	"time"

	"github.com/pongfit/pongfit/pipelines/internal/datadir"
	"github.com/pongfit/pongfit/pipelines/internal/notice"
)

// dropOldSamples deletes the samples of nights older than the recipe keeps, where their results are whole.
func (n *runner) dropOldSamples() error {
	if n.recipe.SamplesDays == 0 || n.isRange() {
		return nil
	}
	now := time.Now()
	var kept notice.Tally
	for _, night := range n.data.Expired(n.Night, n.recipe.SamplesDays, now) {
		runs, err := n.replacedRuns(night)
		if err != nil {
			kept.Add("the samples of %s are kept: %v; make its results with --from %s --to %s", night, err, night, night)
			continue
		}
		if !n.steps.announce("%s: drop the samples", night) {
			continue
		}
		if err := datadir.DropSamples(runs, now); err != nil {
			return err
		}
	}
	kept.Report(n.Log, notice.Warning)
	return nil
}

// replacedRuns returns a night's runs, and fails unless its tables can stand in for their samples.
func (n *runner) replacedRuns(night string) ([]datadir.Run, error) {
	p, err := n.plan(night)
	if err != nil {
		return nil, err
	}
	var tables []string
	for i, madeBy := range []string{cleanName, histogramName, fitName} {
		if datadir.Exists(p.table(allTables[i])) || !p.loop.foundNothingToMake(madeBy) {
			tables = append(tables, allTables[i])
		}
	}
	return p.runs, datadir.CheckReplaces(p.results, tables, p.runs)
}
