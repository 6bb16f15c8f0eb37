package pipelines

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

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
	return store.WriteHistograms(to.Path, w.origin(store.Histograms), produce)
}

// errNoDistribution is in the error about inputs that have no single times.
var errNoDistribution = errors.New("a distribution takes single times, such as collect oneway or collect pingpong measures")

// eachHistogram calls each with the histograms in table order.
func (w *work) eachHistogram(each func(*table.Histogram) error) error {
	if in := w.alone(store.Histograms); in != nil && w.histograms == nil {
		return readHistograms(in.path, nil, func(h *table.Histogram) error {
			if len(h.Bins) == 0 {
				return nil
			}
			return each(&table.Histogram{Key: h.Key, Bins: slices.Clone(h.Bins)})
		})
	}
	if err := w.count(); err != nil {
		return err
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

func appendBins(b []byte, bins []table.Bin) []byte {
	for _, bin := range bins {
		b = binary.AppendUvarint(binary.AppendUvarint(b, uint64(bin.Index)), uint64(bin.N))
	}
	return b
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
			if n := len(h.Bins); row.Key != h.Key || n > 0 && bin.Index <= h.Bins[n-1].Index {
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
