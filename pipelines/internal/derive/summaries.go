package derive

import (
	"fmt"
	"slices"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/pipelines/internal/series"
	"github.com/pongfit/pongfit/table"
	"github.com/pongfit/pongfit/transform"
)

// summarise fills t.summaries, once, from the samples and summaries among the inputs.
func (t *Tables) summarise() error {
	if t.summaries != nil {
		return nil
	}
	return t.runPass(true, t.expectsBoth && t.histograms == nil)
}

// CountSummaries returns the number of summaries.
func (t *Tables) CountSummaries() (int64, error) {
	if stored := t.storedAlone(store.Summaries); stored != nil {
		return stored.Rows, nil
	}
	if err := t.summarise(); err != nil {
		return 0, err
	}
	return t.summaries.Len(), nil
}

// EachSummary calls each with the summaries in table order. It must copy what it keeps.
func (t *Tables) EachSummary(each func(*table.Summary) error) error {
	return t.EachSummaryOf(schema.Summaries, each)
}

// EachSummaryOf is EachSummary for a caller that needs only some columns. The others may be left unread.
func (t *Tables) EachSummaryOf(columns []schema.Column[table.Summary], each func(*table.Summary) error) error {
	if stored := t.storedAlone(store.Summaries); stored != nil && t.summaries == nil {
		return stored.ReadSummaries(columns, each)
	}
	if err := t.summarise(); err != nil {
		return err
	}
	return t.summaries.Each(func(s *table.Summary, isRepeat bool) error {
		if isRepeat {
			return fmt.Errorf("the inputs hold %s at %s twice; name a run or its summaries, not both",
				s.Label(), units.Size(s.SizeBytes.N))
		}
		return each(s)
	})
}

// WriteSummaries writes the summaries with the footer of some tables: these, or those whose shards these are.
func (t *Tables) WriteSummaries(path string, described *Tables) error {
	// The footer has the warnings of logs, which are known once they have been read.
	if err := t.summarise(); err != nil {
		return err
	}
	return store.WriteSummaries(path, described.Origin(store.Summaries), t.EachSummary)
}

// WriteMarkedSamples writes every sample with a column that says whether it is an outlier.
func (t *Tables) WriteMarkedSamples(path string) error {
	// That pass finds out whether the series are scattered, so this one never has to start again.
	if err := t.summarise(); err != nil {
		return err
	}
	out, err := store.CreateSamples(path, t.Origin(store.Samples), true)
	if err != nil {
		return err
	}
	defer out.Discard()
	cleaning := transform.Pass{Steps: t.options.Steps, Rule: t.options.Rule}
	write := func(batch []table.Series) error {
		for i := range batch {
			outliers, isKept := cleaning.Outliers(&batch[i])
			if !isKept {
				continue
			}
			if err := out.Write(&batch[i], outliers); err != nil {
				return err
			}
		}
		return nil
	}
	wanted := series.Pass{Keep: t.options.newFilter().keepFunc(), Whole: true, Stage: "marking outliers"}
	if err := series.Map(t.samples, wanted, slices.Clone, write); err != nil {
		return err
	}
	return out.Close()
}
