package series

import (
	"errors"
	"hash/maphash"
	"slices"

	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/pipelines/internal/parallel"
	"github.com/pongfit/pongfit/table"
)

// Map runs work on whole series, a batch at a time and on several cores, and hands the results to consume in order.
// Work must copy the series that it keeps. Map may fail with ErrScattered.
func Map[Out any](r *Reader, pass Pass, work func([]table.Series) Out, consume func(Out) error) error {
	j := &joiner[Out]{work: work, consume: consume}
	produce := func(yield func(store.Batch) error) error { return r.produce(pass, yield) }
	if r.isScattered {
		regrouper := store.NewRegrouper()
		defer regrouper.Close()
		if err := r.fill(regrouper, pass); err != nil {
			return err
		}
		produce = regrouper.Each
	} else {
		j.seen = &keySet{}
	}
	err := parallel.InOrder(r.workers, produce, j.split, j.join)
	if err == nil {
		err = j.finish()
	}
	if errors.Is(err, ErrScattered) {
		r.isScattered = true
	}
	return err
}

// joiner puts a batch's first and last series together with their pieces in the neighbouring batches. The series
// between them are whole, so they are worked on at once, on the core that decoded them.
type joiner[Out any] struct {
	work    func([]table.Series) Out
	consume func(Out) error
	open    *table.Series // the last series so far, which may go on
	seen    *keySet       // nil where no series can come twice
}

type splitBatch[Out any] struct {
	first, last *table.Series // last is nil for a batch of one series, and first too for an empty one
	inner       Out
	innerKeys   []uint64 // empty if there is nothing between first and last
}

func (j *joiner[Out]) split(decode store.Batch) (b splitBatch[Out], err error) {
	series, err := decode()
	defer store.Recycle(series)
	if len(series) > 0 {
		b.first = new(series[0])
	}
	if len(series) > 1 {
		b.last = new(series[len(series)-1])
	}
	if len(series) > 2 {
		inner := series[1 : len(series)-1]
		b.innerKeys = hashKeys(inner)
		b.inner = j.work(inner)
	}
	return b, err
}

func (j *joiner[Out]) join(b splitBatch[Out]) error {
	switch {
	case b.first == nil:
		return nil
	case j.open != nil && j.open.Key == b.first.Key:
		j.open.Append(b.first)
	default:
		if err := j.closeOpen(); err != nil {
			return err
		}
		j.open = b.first
	}
	if b.last == nil {
		return nil
	}
	if err := j.closeOpen(); err != nil {
		return err
	}
	j.open = b.last
	if len(b.innerKeys) == 0 {
		return nil
	}
	if err := j.seen.add(b.innerKeys); err != nil {
		return err
	}
	return j.consume(b.inner)
}

// closeOpen works on the open series, now that it is known to be whole.
func (j *joiner[Out]) closeOpen() error {
	if j.open == nil {
		return nil
	}
	whole := []table.Series{*j.open}
	j.open = nil
	if err := j.seen.add(hashKeys(whole)); err != nil {
		return err
	}
	return j.consume(j.work(whole))
}

func (j *joiner[Out]) finish() error {
	if err := j.closeOpen(); err != nil {
		return err
	}
	return j.seen.check()
}

// keySet notices a repeated key in 8 bytes a key. Two keys with one hash merely cost a regrouping.
// A nil set notices nothing.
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

// add adds keys, and checks the set each time their number has grown fourfold.
func (s *keySet) add(hashes []uint64) error {
	if s == nil {
		return nil
	}
	for _, h := range hashes {
		s.hashes[h>>56] = append(s.hashes[h>>56], h)
	}
	s.all += len(hashes)
	if s.all > 4*s.checked {
		return s.check()
	}
	return nil
}

// check fails with ErrScattered if a key has been added twice.
func (s *keySet) check() error {
	if s == nil {
		return nil
	}
	s.checked = s.all
	for _, list := range s.hashes {
		slices.Sort(list)
		if len(slices.Compact(list)) < len(list) {
			return ErrScattered
		}
	}
	return nil
}
