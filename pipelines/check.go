package pipelines

import (
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/models/health"
	"github.com/pongfit/pongfit/pipelines/internal/input"
	"github.com/pongfit/pongfit/pipelines/internal/verdicts"
	"github.com/pongfit/pongfit/table"
)

// Check judges the last night of each cluster and set of labels among the inputs, by the nights before it there and in
// the job's History. With a path, it also writes the findings there. It reads no recipe, so a night whose results
// folder has findings is in doubt if it finds none.
func (j *Job) Check(path string) ([]*health.Verdict, error) {
	tables, err := j.open(needs{"check", []string{store.Samples, store.Summaries, store.Topology}, []string{path}})
	if err != nil {
		return nil, err
	}
	defer tables.Close()
	if path == "" {
		return verdicts.Judge(tables, j.judging())
	}
	return verdicts.Write(tables, j.judging(), path)
}

// EachFinding calls each with the rows of the findings tables among the inputs, and of those in results folders.
func (j *Job) EachFinding(each func(*table.Finding) error) error {
	tables, err := j.open(needs{})
	if err != nil {
		return err
	}
	defer tables.Close()
	where := tables.Options().Where.Only("cluster", "night")
	eachSelected := func(f *table.Finding) error {
		if !where.Match(&table.Key{Cluster: f.Cluster, Night: f.Night, Labels: f.Labels}) {
			return nil
		}
		return each(f)
	}
	withFindings := tables.Inputs().Filter(func(in *input.Input) bool {
		return in.Table == store.Findings || in.HasResult(store.Findings)
	})
	if withFindings.Len() == 0 {
		_, err := tables.Inputs().For("this", store.Findings)
		return err
	}
	for _, in := range withFindings.All() {
		if err := in.ReadFindings(eachSelected); err != nil {
			return err
		}
	}
	return nil
}
