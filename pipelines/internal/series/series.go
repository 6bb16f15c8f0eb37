// Package series streams the inputs' samples as whole series.
//
// Samples usually come a series at a time, and then stream through. Where they turn out not to, they are read again
// and regrouped through scratch space.
package series

import (
	"errors"
	"slices"

	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/pipelines/internal/input"
	"github.com/pongfit/pongfit/pipelines/internal/notice"
	"github.com/pongfit/pongfit/pipelines/internal/parallel"
	"github.com/pongfit/pongfit/table"
)

// ErrScattered means that a series came in pieces that were not adjacent. What Map gave until then is void, and the
// next pass on the same Reader will succeed.
var ErrScattered = errors.New("a series comes in pieces")

// Reader makes passes over the samples among some inputs.
type Reader struct {
	inputs      []*input.Input
	workers     int
	log         notice.Log
	isScattered bool
}

// NewReader returns a Reader of the inputs that hold samples.
func NewReader(set input.Set, workers int, log notice.Log) *Reader {
	inputs := set.Holding(store.Samples).All()
	isLog := func(in *input.Input) bool { return in.Log != nil } // a log repeats its sizes in each table
	return &Reader{inputs: inputs, workers: workers, log: log, isScattered: slices.ContainsFunc(inputs, isLog)}
}

// Pass says which samples are wanted.
type Pass struct {
	Keep  func(*table.Key) bool // nil for all; it is called on one goroutine at a time
	Whole bool                  // with the columns that statistics do not use
	Stage string                // for the progress display
}

// batches hands on the samples as the inputs have them, not yet decoded.
func (r *Reader) batches(pass Pass, each func(store.Batch) error) error {
	var done, total int64
	for _, in := range r.inputs {
		total += in.Rows
	}
	for _, in := range r.inputs {
		err := in.ReadSamples(pass.Whole, func(b store.Batch, rows int64) error {
			done += rows
			r.log.Progress(pass.Stage, min(done, total), total)
			return each(b)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Pieces hands on the wanted samples in the order of the inputs, where a series may come in several pieces. The batches
// are each's to keep, and none is empty.
func (r *Reader) Pieces(pass Pass, each func([]table.Series) error) error {
	produce := func(yield func(store.Batch) error) error { return r.batches(pass, yield) }
	decode := func(batch store.Batch) ([]table.Series, error) { return batch() }
	return parallel.InOrder(r.workers, produce, decode, func(pieces []table.Series) error {
		if pass.Keep != nil {
			pieces = slices.DeleteFunc(pieces, func(s table.Series) bool { return !pass.Keep(&s.Key) })
		}
		if len(pieces) == 0 {
			return nil
		}
		return each(pieces)
	})
}

// fill adds the wanted samples to a Regrouper.
func (r *Reader) fill(regrouper *store.Regrouper, pass Pass) error {
	return r.Pieces(pass, func(pieces []table.Series) error {
		for i := range pieces {
			if err := regrouper.Add(&pieces[i]); err != nil {
				return err
			}
		}
		store.Recycle(pieces)
		return nil
	})
}

// produce yields batches of the wanted samples, in the order of the inputs.
func (r *Reader) produce(pass Pass, yield func(store.Batch) error) error {
	if pass.Keep == nil {
		return r.batches(pass, yield)
	}
	return r.Pieces(pass, func(series []table.Series) error { return yield(store.Ready(series)) })
}
