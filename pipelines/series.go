package pipelines

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/maphash"
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/table"
)

// Samples usually come a series at a time, and then stream through. Where they
// turn out not to, they are read again and regrouped through scratch space.

// sortBudget is the memory of one sorter, in bytes.
const sortBudget = 64 << 20

var errScattered = errors.New("a series comes in pieces")

// selection says which samples a pass wants.
type selection struct {
	inputs []*input
	keep   func(*table.Key) bool // nil for all
	whole  bool                  // with the columns that statistics do not use
	stage  string                // for the progress display
}

// series hands whole series to each, in batches that are its to keep. If it
// returns errScattered, what it gave is void, and the next call will succeed.
func (w *work) series(sel selection, each func([]table.Series) error) error {
	if w.scattered {
		return w.regrouped(sel, each)
	}
	var (
		open  []table.Series // the last series so far, which the next batch may continue
		seen  keySet
		flush = func(batch []table.Series) error {
			if seen.addAll(batch) {
				return errScattered
			}
			return each(batch)
		}
	)
	err := w.pieces(sel, func(batch []table.Series) error {
		if len(open) == 1 && open[0].Key == batch[0].Key {
			open[0].Append(&batch[0])
			batch[0] = open[0]
		} else {
			batch = append(open, batch...)
		}
		last := len(batch) - 1
		open = []table.Series{batch[last]}
		return flush(batch[:last])
	})
	if err == nil {
		err = flush(open)
	}
	if err == nil && seen.hasRepeat() {
		err = errScattered
	}
	w.scattered = errors.Is(err, errScattered)
	return err
}

// pieces hands the selected samples to each as the inputs have them, in batches that are not empty.
func (w *work) pieces(sel selection, each func([]table.Series) error) error {
	var done, total int64
	for _, in := range sel.inputs {
		total += in.rows
	}
	for _, in := range sel.inputs {
		err := w.readSamples(in, sel.whole, func(batch []table.Series) error {
			for i := range batch {
				done += int64(len(batch[i].Times))
			}
			w.Log.progress(sel.stage, min(done, total), total)
			if sel.keep != nil {
				batch = slices.DeleteFunc(batch, func(s table.Series) bool { return !sel.keep(&s.Key) })
			}
			if len(batch) == 0 {
				return nil
			}
			return each(batch)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// keySet notices a repeated key in 8 bytes a key. Two keys with one hash merely cost a regrouping.
type keySet struct {
	hashes  []uint64
	checked int
	buf     []byte
}

var keySeed = maphash.MakeSeed()

// addAll adds keys, and looks for a repeat each time their number has doubled.
func (s *keySet) addAll(batch []table.Series) (repeat bool) {
	for i := range batch {
		s.buf = schema.AppendKey(s.buf[:0], &batch[i].Key)
		s.hashes = append(s.hashes, maphash.Bytes(keySeed, s.buf))
	}
	return len(s.hashes) > 2*s.checked && s.hasRepeat()
}

func (s *keySet) hasRepeat() bool {
	slices.Sort(s.hashes)
	s.checked = len(s.hashes)
	return len(slices.Compact(s.hashes)) < s.checked
}

// regrouped gathers pieces by key in memory, sorts what does not fit through
// scratch space, and hands on whole series in table order.
func (w *work) regrouped(sel selection, each func([]table.Series) error) error {
	sorter := store.NewSorter(sortBudget)
	defer sorter.Close()
	var (
		gathered = map[string]*[]byte{}
		size     int
		key      []byte
	)
	spill := func() error {
		for k, samples := range gathered {
			if err := sorter.Add([]byte(k), *samples); err != nil {
				return err
			}
		}
		clear(gathered)
		size = 0
		return nil
	}
	err := w.pieces(sel, func(batch []table.Series) error {
		for i := range batch {
			key = schema.AppendKey(key[:0], &batch[i].Key)
			samples := gathered[string(key)]
			if samples == nil {
				samples = new([]byte)
				gathered[string(key)], size = samples, size+len(key)+100
			}
			size -= cap(*samples)
			*samples = appendSamples(*samples, &batch[i])
			size += cap(*samples)
		}
		if size > sortBudget {
			return spill()
		}
		return nil
	})
	if err := errors.Join(err, spill()); err != nil {
		return err
	}

	var batch []table.Series
	var current table.Key
	key, size = key[:0], 0
	err = sorter.Each(func(k, samples []byte) error {
		if !bytes.Equal(k, key) {
			if size >= 1<<15 || len(batch) >= 1<<10 {
				if err := each(batch); err != nil {
					return err
				}
				batch, size = nil, 0
			}
			key = append(key[:0], k...)
			schema.DecodeKey(key, &current)
			batch = append(batch, table.Series{Key: current})
		}
		size += decodeSamples(&batch[len(batch)-1], samples)
		return nil
	})
	if err != nil {
		return err
	}
	return each(batch)
}

// In scratch space a sample is its time, a byte, and those of its rep, count
// and start that it has. The byte holds status, stat, and from this bit on a flag for each of the three.
const hasRep = 1 << 5

func appendSamples(b []byte, s *table.Series) []byte {
	for i, t := range s.Times {
		b = append(binary.LittleEndian.AppendUint64(b, math.Float64bits(t)), byte(s.StatusAt(i))|byte(s.StatAt(i))<<3)
		flags := len(b) - 1
		for j, column := range [...][]int64{s.Reps, s.Counts, s.Starts} {
			if column != nil {
				b[flags] |= hasRep << j
				b = binary.AppendVarint(b, column[i])
			}
		}
	}
	return b
}

// decodeSamples appends samples to s, and returns their number.
func decodeSamples(s *table.Series, b []byte) (n int) {
	var status [1]table.Status
	var stat [1]table.Stat
	var ints [3][1]int64
	var one table.Series
	for one.Times = make([]float64, 1); len(b) > 0; n++ {
		flags := b[8]
		one.Times[0], status[0], stat[0] = math.Float64frombits(binary.LittleEndian.Uint64(b)), table.Status(flags&7), table.Stat(flags>>3&3)
		one.Status, one.Stats, b = status[:], stat[:], b[9:]
		for j, column := range [...]*[]int64{&one.Reps, &one.Counts, &one.Starts} {
			if *column = nil; flags&(hasRep<<j) != 0 {
				v, width := binary.Varint(b)
				ints[j][0], *column, b = v, ints[j][:], b[width:]
			}
		}
		s.Append(&one)
	}
	return n
}
