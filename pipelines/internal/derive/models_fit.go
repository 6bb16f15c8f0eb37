package derive

import (
	"cmp"
	"sync"

	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/options"
	"github.com/pongfit/pongfit/internal/retest"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/models"
	"github.com/pongfit/pongfit/pipelines/internal/parallel"
	"github.com/pongfit/pongfit/table"
)

// FitOptions returns the options with which the models are, or were, fitted.
func (t *Tables) FitOptions() models.Options {
	o := t.options.Fit
	collectors := options.FitFromFooter(t.inputs.Origin().Options)
	o.Confidence = cmp.Or(o.Confidence, collectors.Confidence)
	for _, in := range t.inputs.Holding(store.Models).All() {
		stored := options.FitFromFooter(in.Origin.Options)
		o.MaxError, o.MinPoints = stored.MaxError, stored.MinPoints
	}
	return o
}

// EachFitted fits the models to each subject of the summaries, and calls each with them in table order.
func (m Models) EachFitted(each func(*table.Model) error) error { return m.eachFittedExcept(nil, each) }

func (m Models) eachFittedExcept(settled labels.Settings, each func(*table.Model) error) error {
	t := m.tables
	total, err := t.CountSummaries()
	if err != nil {
		return err
	}
	type fittedBatch struct {
		models    []table.Model
		summaries int64
	}
	fitOptions := t.FitOptions()
	fit := func(summaries *[]table.Summary) (batch fittedBatch, err error) {
		defer spareSummaries.Put(summaries)
		for _, subject := range retest.Counted(bySubject(*summaries)) {
			if settled[schema.Setting(&subject[0].Key)] {
				continue
			}
			fitted, err := models.Fit(m.names, subject, fitOptions)
			if err != nil {
				return batch, err
			}
			batch.models = append(batch.models, fitted...)
			batch.summaries += int64(len(subject))
		}
		return batch, nil
	}
	var done int64
	return parallel.InOrder(t.options.Workers, t.eachBatchOfSubjects, fit, func(batch fittedBatch) error {
		done += batch.summaries
		t.options.Log.Progress("fitting", done, total)
		for i := range batch.models {
			if err := each(&batch.models[i]); err != nil {
				return err
			}
		}
		return nil
	})
}

// spareSummaries holds the batches that have been fitted, for their memory.
var spareSummaries = sync.Pool{New: func() any { return new([]table.Summary) }}

// eachBatchOfSubjects hands on the summaries of a few whole subjects at a time.
// A pair's retests stay in the batch of its first attempt.
func (t *Tables) eachBatchOfSubjects(each func(*[]table.Summary) error) error {
	const batchSummaries = 1 << 12 // enough to keep the workers busy while a row group of models is written
	batch := new([]table.Summary)
	err := t.EachSummary(func(s *table.Summary) error {
		if n := len(*batch); n >= batchSummaries && s.Attempt.N == 0 && !haveOneSubject(&(*batch)[n-1], s) {
			if err := each(batch); err != nil {
				return err
			}
			batch = spareSummaries.Get().(*[]table.Summary)
			*batch = (*batch)[:0]
		}
		*batch = append(*batch, *s)
		return nil
	})
	if err != nil {
		return err
	}
	return each(batch)
}

func haveOneSubject(a, b *table.Summary) bool {
	return schema.SameButForSize(&a.Key, &b.Key) || schema.Subject(&a.Key) == schema.Subject(&b.Key)
}

// bySubject cuts summaries in table order into those of each subject.
func bySubject(summaries []table.Summary) (subjects [][]table.Summary) {
	first := 0
	for end := 1; end <= len(summaries); end++ {
		if end == len(summaries) || !haveOneSubject(&summaries[end-1], &summaries[end]) {
			subjects, first = append(subjects, summaries[first:end:end]), end
		}
	}
	return subjects
}
