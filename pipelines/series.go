package pipelines

import (
	"errors"
	"hash/maphash"
	"slices"

	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/table"
)

// Samples usually come a series at a time, and then stream through. Where they
// turn out not to, they are read again and regrouped through scratch space.

// sortBudget is the memory of one sorter, in bytes.
const sortBudget = 32 << 20

var errScattered = errors.New("a series comes in pieces")

// selection says which samples a pass wants.
type selection struct {
	inputs []*input
	keep   func(*table.Key) bool // nil for all
	whole  bool                  // with the columns that statistics do not use
	stage  string                // for the progress display
}

// mapSeries runs work on whole series, a batch at a time and on several cores, and hands the results
// to consume in order. If it returns errScattered, what it gave is void, and the next call will succeed.
func mapSeries[Out any](w *work, sel selection, work func([]table.Series) Out, consume func(Out) error) error {
	produce := func(yield func(store.Batch) error) error { return w.batches(sel, yield) }
	if w.scattered || sel.keep != nil {
		read := w.pieces
		if w.scattered {
			read = w.regrouped
		}
		produce = func(yield func(store.Batch) error) error {
			return read(sel, func(series []table.Series) error { return yield(store.Ready(series)) })
		}
	}
	// A batch's first and last series may go on in its neighbours, so they are put together before work sees them.
	type result struct {
		ends   []table.Series
		middle Out
		hashes []uint64
		err    error
	}
	var open []table.Series
	var seen keySet
	flush := func() error {
		if open == nil {
			return nil
		}
		whole := open
		open = nil
		if !w.scattered && seen.addAll(hashKeys(whole)) {
			return errScattered
		}
		return consume(work(whole))
	}
	err := inOrder(w.workers(), produce, func(decode store.Batch) (r result) {
		var series []table.Series
		if series, r.err = decode(); len(series) <= 2 {
			r.ends = series
		} else {
			middle := series[1 : len(series)-1]
			r.ends, r.hashes, r.middle = []table.Series{series[0], series[len(series)-1]}, hashKeys(middle), work(middle)
		}
		return r
	}, func(r result) error {
		for i := 0; r.err == nil && i < len(r.ends); i++ {
			if i == 0 && open != nil && open[0].Key == r.ends[0].Key {
				open[0].Append(&r.ends[0])
				continue
			}
			if r.err = flush(); r.err == nil && i == 1 && r.hashes != nil {
				if !w.scattered && seen.addAll(r.hashes) {
					return errScattered
				}
				r.err = consume(r.middle)
			}
			open = r.ends[i : i+1]
		}
		return r.err
	})
	if err == nil {
		err = flush()
	}
	if err == nil && seen.hasRepeat() {
		err = errScattered
	}
	if errors.Is(err, errScattered) {
		w.scattered = true
	}
	return err
}

// batches hands on the samples as the inputs have them.
func (w *work) batches(sel selection, each func(store.Batch) error) error {
	var done, total int64
	for _, in := range sel.inputs {
		total += in.rows
	}
	for _, in := range sel.inputs {
		err := w.readSamples(in, sel.whole, func(b store.Batch, rows int64) error {
			done += rows
			w.Log.progress(sel.stage, min(done, total), total)
			return each(b)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// pieces decodes those on other cores, and hands the selected ones to each, in batches that are its to keep and not empty.
func (w *work) pieces(sel selection, each func([]table.Series) error) error {
	type result struct {
		series []table.Series
		err    error
	}
	return inOrder(w.workers(), func(yield func(store.Batch) error) error { return w.batches(sel, yield) }, func(decode store.Batch) (r result) {
		r.series, r.err = decode()
		return r
	}, func(r result) error {
		if sel.keep != nil {
			r.series = slices.DeleteFunc(r.series, func(s table.Series) bool { return !sel.keep(&s.Key) })
		}
		if r.err != nil || len(r.series) == 0 {
			return r.err
		}
		return each(r.series)
	})
}

// keySet notices a repeated key in 8 bytes a key. Two keys with one hash merely cost a regrouping.
type keySet struct {
	hashes       [256][]uint64 // by their first byte, so that each list grows and is sorted in little memory
	all, checked int
}

var keySeed = maphash.MakeSeed()

func hashKeys(series []table.Series) []uint64 {
	hashes := make([]uint64, len(series))
	for i := range series {
		hashes[i] = maphash.Comparable(keySeed, series[i].Key)
	}
	return hashes
}

// addAll adds keys, and looks for a repeat each time their number has grown fourfold.
func (s *keySet) addAll(hashes []uint64) (repeat bool) {
	for _, h := range hashes {
		s.hashes[h>>56] = append(s.hashes[h>>56], h)
	}
	s.all += len(hashes)
	return s.all > 4*s.checked && s.hasRepeat()
}

func (s *keySet) hasRepeat() bool {
	s.checked = s.all
	return slices.ContainsFunc(s.hashes[:], func(list []uint64) bool {
		slices.Sort(list)
		return len(slices.Compact(list)) < len(list)
	})
}
