package pipelines

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/table"
)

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
