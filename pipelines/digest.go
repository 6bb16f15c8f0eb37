package pipelines

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/table"
	"github.com/pongfit/pongfit/transform"
)

// One pass over the samples makes their summaries, their histograms or both, and leaves them sorted by key in scratch space.

// summarise fills w.summaries, once, from the samples and summaries among the inputs.
func (w *work) summarise() error {
	if w.summaries != nil {
		return nil
	}
	return w.digest(true, w.bothAtOnce)
}

// count fills w.histograms, once, from the samples and histograms among the inputs.
func (w *work) count() error {
	if w.histograms == nil {
		if err := w.digest(w.bothAtOnce, true); err != nil {
			return err
		}
	}
	switch averages := w.averages; {
	case w.histograms.Len() == 0 && averages.count > 0:
		return fmt.Errorf("%s; %w", averages.first[0], errNoDistribution)
	case w.histograms.Len() == 0:
		return fmt.Errorf("%s has no valid samples; %w", w.inputs[0].path, errNoDistribution)
	case averages.count > 0 && !w.allowMeans:
		w.Log.say(Partial, "%s, and has no histogram; %d series are like that", averages.first[0], averages.count)
	}
	w.averages = tally{}
	return nil
}

// digested is what a batch of series gives.
type digested struct {
	summaries, histograms store.Records
	valid                 int64
	impossible, averaged  []string
	key, value            []byte
	codec                 *summaryCodec
}

func (d *digested) addSummary(s *table.Summary) {
	d.codec.Summary, d.valid = *s, d.valid+s.N
	d.value = d.codec.append(d.value[:0])
	d.summaries.Add(d.key, d.value)
}

func (d *digested) addHistogram(h *table.Histogram) {
	if len(h.Bins) > 0 {
		d.value = appendBins(d.value[:0], h.Bins)
		d.histograms.Add(d.key, d.value)
	}
}

func (w *work) digestBatch(batch []table.Series, summaries, histograms bool) *digested {
	d := &digested{codec: newSummaryCodec()}
	pass := transform.Pass{Steps: w.Steps, Rule: w.Rule, Summaries: summaries, Histograms: histograms}
	for i := range batch {
		s := &batch[i]
		if d.key = schema.AppendKey(d.key[:0], &s.Key); i == 1 {
			d.summaries.Expect(len(batch))
			d.histograms.Expect(len(batch))
		}
		out := pass.Run(s)
		d.addHistogram(&out.Histogram)
		if out.HasSummary {
			d.addSummary(&out.Summary)
		}
		if out.Averaged != "" {
			d.averaged = append(d.averaged, out.Averaged)
		}
		if out.Impossible != "" {
			d.impossible = append(d.impossible, out.Impossible)
		}
	}
	return d
}

func (w *work) digest(summaries, histograms bool) error {
	if stored := w.holding(store.Summaries); summaries && w.Steps != nil && len(stored) > 0 {
		return fmt.Errorf("%s is cleaned already, and --step works on samples; name the run it was made from", stored[0].path)
	}
	sorters := [2]*store.Sorter{store.NewSorter(sortBudget), store.NewSorter(sortBudget / 2)}
	var impossible, averages tally
	var valid int64
	take := func(d *digested) error {
		for _, text := range d.impossible {
			impossible.add("%s", text)
		}
		for _, text := range d.averaged {
			averages.add("%s", text)
		}
		valid += d.valid
		return cmp.Or(sorters[0].AddAll(&d.summaries), sorters[1].AddAll(&d.histograms))
	}
	keep, missing := w.pairFilter()
	err := mapSeries(w, selection{inputs: w.holding(store.Samples), keep: keep, whole: summaries && w.Steps != nil, stage: "reading samples"},
		func(batch []table.Series) *digested { return w.digestBatch(batch, summaries, histograms) }, take)
	for _, in := range w.inputs {
		if err == nil && (summaries && in.table == store.Summaries || histograms && in.table == store.Histograms) {
			err = digestStored(in, keep, take)
		}
	}
	if err == nil {
		err = missing()
	}
	if err == nil && summaries && valid == 0 && w.shards <= 1 {
		impossible.report(w.Log, Partial)
		err = fmt.Errorf("%s has no valid sample: a time must be a positive number with the status ok; check the measurements and any cleaning steps", w.inputs[0].path)
	}
	if err != nil {
		sorters[0].Close()
		if sorters[1].Close(); errors.Is(err, errScattered) {
			return w.digest(summaries, histograms)
		}
		return err
	}
	if impossible.report(w.Log, Partial); summaries {
		w.summaries = sorters[0]
	}
	if histograms {
		w.histograms, w.averages = sorters[1], averages
	}
	return nil
}

// digestStored hands on the rows of a table of summaries or histograms.
func digestStored(in *input, keep func(*table.Key) bool, take func(*digested) error) error {
	d := &digested{codec: newSummaryCodec()}
	add := func(key *table.Key, add func()) error {
		d.key = schema.AppendKey(d.key[:0], key)
		add()
		err := take(d)
		d.summaries.Reset()
		d.histograms.Reset()
		d.valid = 0
		return err
	}
	if in.table == store.Histograms {
		return readHistograms(in.path, keep, func(h *table.Histogram) error { return add(&h.Key, func() { d.addHistogram(h) }) })
	}
	return readSummaries(in.path, schema.Summaries, keep, func(s *table.Summary) error { return add(&s.Key, func() { d.addSummary(s) }) })
}

// summaryCodec packs a summary for scratch space: a word for each column beside the key.
type summaryCodec struct {
	table.Summary
	cells []any
}

func newSummaryCodec() *summaryCodec {
	c := &summaryCodec{}
	for _, column := range schema.Summaries[len(schema.Key):] {
		c.cells = append(c.cells, column.Field(&c.Summary))
	}
	return c
}

func (c *summaryCodec) append(b []byte) []byte {
	for _, cell := range c.cells {
		var word uint64
		switch v := cell.(type) {
		case *float64:
			word = math.Float64bits(*v)
		case *int64:
			word = uint64(*v)
		case *time.Time:
			word = uint64(v.UnixMicro())
		}
		b = binary.LittleEndian.AppendUint64(b, word)
	}
	return b
}

func (c *summaryCodec) decode(b []byte) {
	for i, cell := range c.cells {
		word := binary.LittleEndian.Uint64(b[8*i:])
		switch v := cell.(type) {
		case *float64:
			*v = math.Float64frombits(word)
		case *int64:
			*v = int64(word)
		case *time.Time:
			*v = time.UnixMicro(int64(word)).UTC()
		}
	}
}
