package derive

import (
	"cmp"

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
	fit := func(subjects [][]table.Summary) (batch fittedBatch, err error) {
		for _, subject := range retest.Counted(subjects) {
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

// eachBatchOfSubjects hands on the summaries of a few subjects at a time, each subject's in a slice of its own.
// A pair's retests stay in the batch of its first attempt.
func (t *Tables) eachBatchOfSubjects(each func([][]table.Summary) error) error {
	const batchSummaries = 1 << 10
	var batch [][]table.Summary
	var current table.Key
	inBatch, inSubject := 0, 0
	err := t.EachSummary(func(s *table.Summary) error {
		if subject := schema.Subject(&s.Key); subject != current || batch == nil {
			if inBatch >= batchSummaries && subject.Attempt.N == 0 {
				if err := each(batch); err != nil {
					return err
				}
				batch, inBatch = nil, 0
			}
			batch = append(batch, make([]table.Summary, 0, inSubject)) // subjects are mostly of one length
			current, inSubject = subject, 0
		}
		batch[len(batch)-1] = append(batch[len(batch)-1], *s)
		inBatch++
		inSubject++
		return nil
	})
	if err != nil {
		return err
	}
	return each(batch)
}
