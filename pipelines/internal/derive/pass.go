package derive

import (
	"errors"
	"fmt"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/pipelines/internal/input"
	"github.com/pongfit/pongfit/pipelines/internal/notice"
	"github.com/pongfit/pongfit/pipelines/internal/series"
	"github.com/pongfit/pongfit/table"
	"github.com/pongfit/pongfit/transform"
)

// pass is one reading of the inputs. It makes their summaries, their histograms or both, sorted in scratch space.
type pass struct {
	cleaning   transform.Pass
	filter     *filter
	summaries  *store.Sorter[table.Summary]
	histograms *store.Sorter[table.Histogram]

	validSamples         int64
	impossible, averaged notice.Tally
}

// runPass fills t.summaries, t.histograms or both.
func (t *Tables) runPass(summaries, histograms bool) error {
	o := &t.options
	if stored := t.inputs.Holding(store.Summaries); summaries && o.Steps != nil && stored.Len() > 0 {
		return fmt.Errorf("%s is cleaned already, and --step works on samples; name the run it was made from",
			stored.Name())
	}
	p := &pass{
		cleaning: transform.Pass{Steps: o.Steps, Rule: o.Rule, Summaries: summaries, Histograms: histograms},
		filter:   o.newFilter(), summaries: store.NewSummarySorter(), histograms: store.NewHistogramSorter(),
	}
	err := p.read(t.samples, t.inputs)
	if err == nil {
		p.impossible.Report(o.Log, notice.Partial)
		err = p.checkHasValid(t.inputs)
	}
	if err != nil {
		p.summaries.Close()
		p.histograms.Close()
	}
	if errors.Is(err, series.ErrScattered) {
		return t.runPass(summaries, histograms)
	}
	if err != nil {
		return err
	}
	if summaries {
		t.summaries = p.summaries
	}
	if histograms {
		t.histograms, t.averaged = p.histograms, p.averaged
	}
	return nil
}

func (p *pass) read(samples *series.Reader, inputs input.Set) error {
	hasSteps := p.cleaning.Summaries && p.cleaning.Steps != nil
	wanted := series.Pass{Keep: p.filter.keepFunc(), Whole: hasSteps, Stage: "reading samples"}
	if err := series.Map(samples, wanted, p.cleanBatch, p.addBatch); err != nil {
		return err
	}
	for _, in := range inputs.All() {
		var err error
		switch {
		case p.cleaning.Summaries && in.Table == store.Summaries:
			err = in.ReadSummaries(schema.Summaries, p.addStoredSummary)
		case p.cleaning.Histograms && in.Table == store.Histograms:
			err = in.ReadHistograms(p.addStoredHistogram)
		}
		if err != nil {
			return err
		}
	}
	return p.filter.checkKeptAny()
}

func (p *pass) checkHasValid(inputs input.Set) error {
	if !p.cleaning.Summaries || p.validSamples > 0 || p.filter.Share != nil {
		return nil
	}
	return fmt.Errorf("%s has no valid sample: a time must be a positive number with the status ok; "+
		"check the measurements and any cleaning steps", inputs.Name())
}

// cleanedBatch is what a batch of series gives.
type cleanedBatch struct {
	summaries            *store.Packed[table.Summary]
	histograms           *store.Packed[table.Histogram]
	validSamples         int64
	impossible, averaged []string
}

// cleanBatch runs on several cores at once.
func (p *pass) cleanBatch(batch []table.Series) *cleanedBatch {
	b := &cleanedBatch{summaries: p.summaries.NewPacked(len(batch)), histograms: p.histograms.NewPacked(len(batch))}
	var out transform.Outcome // outside the loop, so that it is allocated once
	for i := range batch {
		out = p.cleaning.Run(&batch[i])
		if out.HasSummary {
			b.summaries.Add(&out.Summary)
			b.validSamples += out.Summary.N
		}
		if len(out.Histogram.Bins) > 0 {
			b.histograms.Add(&out.Histogram)
		}
		if out.Averaged != "" {
			b.averaged = append(b.averaged, out.Averaged)
		}
		if out.Impossible != "" {
			b.impossible = append(b.impossible, out.Impossible)
		}
	}
	return b
}

func (p *pass) addBatch(b *cleanedBatch) error {
	p.validSamples += b.validSamples
	for _, text := range b.impossible {
		p.impossible.Add("%s", text)
	}
	for _, text := range b.averaged {
		p.averaged.Add("%s", text)
	}
	if err := p.summaries.AddPacked(b.summaries); err != nil {
		return err
	}
	return p.histograms.AddPacked(b.histograms)
}

func (p *pass) addStoredSummary(s *table.Summary) error {
	if !p.filter.keep(&s.Key) {
		return nil
	}
	p.validSamples += s.N
	return p.summaries.Add(s)
}

func (p *pass) addStoredHistogram(h *table.Histogram) error {
	if !p.filter.keep(&h.Key) {
		return nil
	}
	return p.histograms.Add(h)
}
