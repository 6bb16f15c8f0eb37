package pipelines

import (
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/table"
	"github.com/pongfit/pongfit/transform"
)

// Cleaned says where Clean puts its results. It needs at least one of them.
type Cleaned struct {
	Summaries string                     // a Parquet file
	Samples   string                     // a Parquet file of the samples, with an outlier column
	Each      func(*table.Summary) error // called in table order; it must copy what it keeps
}

// Clean summarises every series under the job's outlier rule.
func (j *Job) Clean(to Cleaned) error {
	tables, err := j.open(needs{"clean", []string{store.Samples}, []string{to.Summaries, to.Samples}})
	if err != nil {
		return err
	}
	defer tables.Close()
	if to.Samples != "" {
		if err := tables.WriteMarkedSamples(to.Samples); err != nil {
			return err
		}
	}
	if to.Summaries != "" {
		if err := tables.WriteSummaries(to.Summaries, tables); err != nil {
			return err
		}
	}
	if to.Each == nil {
		return nil
	}
	return tables.EachSummary(to.Each)
}

// EachSummary calls each with the summaries among the inputs and those of their
// samples, in table order. It must copy what it keeps.
func (j *Job) EachSummary(each func(*table.Summary) error) error {
	tables, err := j.open(needs{verb: "this", tables: []string{store.Samples, store.Summaries}})
	if err != nil {
		return err
	}
	defer tables.Close()
	return tables.EachSummary(each)
}

// Counted says how Histograms adds up, and where it puts its results.
type Counted struct {
	Sum  transform.Sum
	Path string                       // a Parquet file, or else
	Each func(*table.Histogram) error // is called in table order; it must copy what it keeps
}

// Histograms gives the distribution of every series among the inputs, which are samples or histograms.
func (j *Job) Histograms(to Counted) error {
	tables, err := j.open(needs{"a distribution", []string{store.Samples, store.Histograms}, []string{to.Path}})
	if err != nil {
		return err
	}
	defer tables.Close()
	produce := tables.EachHistogram
	if to.Sum.Pairs || to.Sum.Nights {
		produce = func(each func(*table.Histogram) error) error { return tables.EachSum(to.Sum, each) }
	}
	if to.Path == "" {
		return produce(to.Each)
	}
	return store.WriteHistograms(to.Path, tables.Origin(store.Histograms), produce)
}
