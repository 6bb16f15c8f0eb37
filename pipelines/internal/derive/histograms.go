package derive

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/pipelines/internal/notice"
	"github.com/pongfit/pongfit/table"
	"github.com/pongfit/pongfit/transform"
)

// ErrNoDistribution is in the error about inputs that have no single times.
var ErrNoDistribution = errors.New(
	"a distribution takes single times, such as collect oneway or collect pingpong measures")

// count fills t.histograms, once, from the samples and histograms among the inputs.
func (t *Tables) count() error {
	if t.histograms == nil {
		if err := t.runPass(t.expectsBoth && t.summaries == nil, true); err != nil {
			return err
		}
	}
	isEmpty, averaged := t.histograms.Len() == 0, t.averaged.Count()
	switch {
	case isEmpty && averaged > 0:
		return fmt.Errorf("%s; %w", t.averaged.First(), ErrNoDistribution)
	case isEmpty:
		return fmt.Errorf("%s has no valid samples; %w", t.inputs.Name(), ErrNoDistribution)
	case averaged > 0 && !t.expectsMeans:
		t.options.Log.Say(notice.Partial, "%s, and has no histogram; %d series are like that",
			t.averaged.First(), averaged)
		t.averaged = notice.Tally{} // it is said once
	}
	return nil
}

// EachHistogram calls each with the histograms in table order. It may keep a copy of one, with its bins.
// Once the summaries have been made, it may run beside a reading of those or of the models.
func (t *Tables) EachHistogram(each func(*table.Histogram) error) error {
	if stored := t.storedAlone(store.Histograms); stored != nil && t.histograms == nil {
		return stored.ReadHistograms(func(h *table.Histogram) error {
			return each(&table.Histogram{Key: h.Key, Bins: slices.Clone(h.Bins)})
		})
	}
	if err := t.count(); err != nil {
		return err
	}
	// A table that another program has reordered gives a histogram in several pieces.
	var whole table.Histogram
	err := t.histograms.Each(func(piece *table.Histogram, isRepeat bool) error {
		if !isRepeat && whole.Bins != nil {
			if err := each(&whole); err != nil {
				return err
			}
		}
		if !isRepeat {
			whole = table.Histogram{Key: piece.Key}
		}
		binsIfApart := len(whole.Bins) + len(piece.Bins)
		whole.Add(piece)
		if len(whole.Bins) < binsIfApart {
			return fmt.Errorf("the inputs hold a series of %s twice; name a run or its histograms, not both",
				whole.Label())
		}
		return nil
	})
	if err != nil {
		return err
	}
	return each(&whole)
}

// EachSum calls each with the histograms added up over pairs or nights, in table order.
func (t *Tables) EachSum(sum transform.Sum, each func(*table.Histogram) error) error {
	err := t.EachHistogram(func(h *table.Histogram) error {
		sum.Add(h)
		return nil
	})
	if err != nil {
		return err
	}
	for _, h := range sum.Histograms() {
		if err := each(h); err != nil {
			return err
		}
	}
	return nil
}
