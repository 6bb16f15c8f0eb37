package pipelines

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/table"
	"github.com/pongfit/pongfit/transform"
)

// Counted says how Histograms adds up, and where it puts its results.
type Counted struct {
	Sum  transform.Sum
	Path string                       // a Parquet file, or else
	Each func(*table.Histogram) error // is called in table order; it must copy what it keeps
}

// Histograms gives the distribution of every series among the inputs, which are samples or histograms.
func (j *Job) Histograms(to Counted) error {
	w, err := j.open()
	if err != nil {
		return err
	}
	defer w.close()
	if err := cmp.Or(w.requireOnly("a distribution", store.Samples, store.Histograms), w.checkOutputs(to.Path, "")); err != nil {
		return err
	}
	produce := w.eachHistogram
	if to.Sum.Pairs || to.Sum.Nights {
		produce = func(each func(*table.Histogram) error) error {
			err := w.eachHistogram(func(h *table.Histogram) error {
				to.Sum.Add(h)
				return nil
			})
			for _, h := range to.Sum.Histograms() {
				if err == nil {
					err = each(h)
				}
			}
			return err
		}
	}
	if to.Path == "" {
		return produce(to.Each)
	}
	return store.WriteRows(to.Path, store.Histograms, w.origin(store.Histograms), schema.Histograms, func(write func(*schema.BinRow) error) error {
		return produce(func(h *table.Histogram) error { return schema.EachBin(h, write) })
	})
}

// errNoDistribution is in the error about inputs that have no single times.
var errNoDistribution = errors.New("a distribution takes single times, such as collect oneway or collect pingpong measures")

// eachHistogram calls each with the histograms in table order.
func (w *work) eachHistogram(each func(*table.Histogram) error) error {
	if w.histograms == nil {
		err := w.count()
		if errors.Is(err, errScattered) {
			w.histograms.Close()
			err = w.count()
		}
		if err != nil {
			return err
		}
	}
	var h, piece table.Histogram
	var current []byte
	err := w.histograms.Each(func(key, value []byte) error {
		if !bytes.Equal(key, current) {
			if current != nil {
				if err := each(&h); err != nil {
					return err
				}
			}
			current, h.Bins = append(current[:0], key...), nil
			schema.DecodeKey(key, &h.Key)
		}
		piece.Bins = decodeBins(piece.Bins[:0], value)
		want := len(h.Bins) + len(piece.Bins)
		if h.Add(&piece); len(h.Bins) < want {
			return fmt.Errorf("the inputs hold a series of %s twice; name a run or its histograms, not both", h.Label())
		}
		return nil
	})
	if err != nil {
		return err
	}
	return each(&h)
}

// count fills w.histograms from the samples and histograms among the inputs.
func (w *work) count() error {
	w.histograms = store.NewSorter(sortBudget)
	var key, value []byte
	add := func(h *table.Histogram) error {
		if len(h.Bins) == 0 {
			return nil
		}
		key, value = schema.AppendKey(key[:0], &h.Key), value[:0]
		for _, b := range h.Bins {
			value = binary.AppendUvarint(binary.AppendUvarint(value, uint64(b.Index)), uint64(b.N))
		}
		return w.histograms.Add(key, value)
	}
	type counted struct {
		table.Histogram
		averaged int
	}
	var averages tally
	keep, missing := w.pairFilter()
	err := inOrder(w.workers(), func(yield func([]table.Series) error) error {
		return w.series(selection{inputs: w.holding(store.Samples), keep: keep, stage: "counting"}, yield)
	}, func(batch []table.Series) []counted {
		all := make([]counted, len(batch))
		for i := range batch {
			all[i].Histogram, all[i].averaged = transform.Histogram(&batch[i])
		}
		return all
	}, func(all []counted) (err error) {
		for i := 0; err == nil && i < len(all); i++ {
			// A gap is by its nature a mean, so nothing is lost with it.
			if c := &all[i]; c.averaged > 0 && c.Op != table.OpPLogP {
				averages.add("%s at %d bytes holds means or other figures over many repetitions", c.Label(), c.SizeBytes.N)
			}
			err = add(&all[i].Histogram)
		}
		return err
	})
	for _, in := range w.holding(store.Histograms) {
		if err == nil {
			err = readHistograms(in.path, keep, add)
		}
	}
	switch err = cmp.Or(err, missing()); {
	case err != nil:
		return err
	case w.histograms.Len() == 0 && averages.count > 0:
		return fmt.Errorf("%s; %w", averages.first[0], errNoDistribution)
	case w.histograms.Len() == 0:
		return fmt.Errorf("%s has no valid samples; %w", w.inputs[0].path, errNoDistribution)
	case averages.count > 0:
		w.Log.say(Partial, "%s, and has no histogram; %d series are like that", averages.first[0], averages.count)
	}
	return nil
}

func decodeBins(bins []table.Bin, b []byte) []table.Bin {
	for len(b) > 0 {
		index, width := binary.Uvarint(b)
		n, more := binary.Uvarint(b[width:])
		bins, b = append(bins, table.Bin{Index: int(index), N: int64(n)}), b[width+more:]
	}
	return bins
}

// readHistograms hands on each stretch of rows with one key.
func readHistograms(path string, keep func(*table.Key) bool, each func(*table.Histogram) error) error {
	return withFile(path, func(f *store.File) error {
		var row schema.BinRow
		var h table.Histogram
		err := store.ReadRows(f, schema.Histograms, []string{"op", "metric", "size_bytes", "bin_hi_s", "n"}, &row, func() error {
			bin := table.Bin{Index: table.BinOf(row.Hi / 1.01), N: row.N}
			if !(math.Abs(row.Hi/bin.Hi()-1) < 1e-6) || row.N < 0 {
				return fmt.Errorf("%s: a bin of %d that ends at %v s is not on pongfit's grid; make the histograms again", path, row.N, row.Hi)
			}
			if row.Key != h.Key {
				if err := each(&h); err != nil {
					return err
				}
				h.Key, h.Bins = row.Key, h.Bins[:0]
			}
			if row.N > 0 && (keep == nil || keep(&row.Key)) {
				h.Bins = append(h.Bins, bin)
			}
			return nil
		})
		return cmp.Or(err, each(&h))
	})
}
