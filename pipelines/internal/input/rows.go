package input

import "github.com/pongfit/pongfit/table"

// Rows holds a log's single samples compactly: the rows of a table share their key, but for the size.
type Rows struct {
	keys []table.Key
	rows []row
}

// row has arrays of one, so that a series can point into it.
type row struct {
	key        int
	size       table.Int
	time       [1]float64
	rep, count [1]int64
	status     [1]table.Status
	stat       [1]table.Stat
}

// add copies a series of one sample in.
func (b *Rows) add(s *table.Series) {
	last := len(b.keys) - 1
	if last >= 0 {
		b.keys[last].SizeBytes = s.SizeBytes
	}
	if last < 0 || b.keys[last] != s.Key {
		b.keys = append(b.keys, s.Key)
	}
	b.rows = append(b.rows, row{
		key: len(b.keys) - 1, size: s.SizeBytes, time: [1]float64(s.Times), rep: [1]int64(s.Reps),
		count: [1]int64(s.Counts), status: [1]table.Status(s.Status), stat: [1]table.Stat(s.Stats),
	})
}

// Each calls use with every row as a series, which it must copy to keep.
func (b *Rows) Each(use func(*table.Series) error) error {
	var s table.Series
	for i := range b.rows {
		r := &b.rows[i]
		if i == 0 || r.key != b.rows[i-1].key {
			s.Key = b.keys[r.key]
		}
		s.SizeBytes = r.size
		s.Times, s.Reps, s.Counts, s.Status, s.Stats = r.time[:], r.rep[:], r.count[:], r.status[:], r.stat[:]
		if err := use(&s); err != nil {
			return err
		}
	}
	return nil
}

// series joins neighbouring rows that have one key. It is a store.Batch.
func (b *Rows) series() (all []table.Series, err error) {
	err = b.Each(func(s *table.Series) error {
		if last := len(all) - 1; last >= 0 && all[last].Key == s.Key {
			all[last].Append(s)
		} else {
			all = append(all, *s)
		}
		return nil
	})
	return all, err
}
