package pipelines

import (
	"io"

	"github.com/pongfit/pongfit/ingest"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// readLog reads the samples in another program's output, in batches that are each's to keep.
func (w *work) readLog(in *input, each func(*logRows) error) error {
	const batchRows = 1 << 12
	b := &logRows{}
	var result ingest.Result
	err := in.reopen(func(file io.ReadSeeker) (err error) {
		result, err = ingest.Read(in.path, w.runID(in), file, w.Ingest, func(s *table.Series) error {
			if b.add(s); len(b.rows) < batchRows {
				return nil
			}
			full := b
			b = &logRows{rows: make([]logRow, 0, batchRows), keys: make([]table.Key, 0, len(b.keys)+1)}
			return each(full)
		})
		return err
	})
	if err != nil && result.Rows == 0 {
		return w.withHint(err, len(w.inputs))
	} else if err != nil {
		return err
	}
	w.reportLog(in, result)
	return each(b)
}

// logRows holds single samples compactly: the rows of a table share their key, but for the size.
type logRows struct {
	keys []table.Key
	rows []logRow
}

type logRow struct {
	key        int
	size       table.Int
	time       [1]float64
	rep, count [1]int64
	status     [1]table.Status
	stat       [1]table.Stat
}

func (b *logRows) add(s *table.Series) {
	last := len(b.keys) - 1
	if last >= 0 {
		b.keys[last].SizeBytes = s.SizeBytes
	}
	if last < 0 || b.keys[last] != s.Key {
		b.keys, last = append(b.keys, s.Key), last+1
	}
	b.rows = append(b.rows, logRow{
		last, s.SizeBytes, [1]float64(s.Times), [1]int64(s.Reps), [1]int64(s.Counts), [1]table.Status(s.Status), [1]table.Stat(s.Stats),
	})
}

// each calls use with every row as a series, which it must copy to keep.
func (b *logRows) each(use func(*table.Series) error) (err error) {
	var s table.Series
	for i := 0; err == nil && i < len(b.rows); i++ {
		r := &b.rows[i]
		if i == 0 || r.key != b.rows[i-1].key {
			s.Key = b.keys[r.key]
		}
		s.SizeBytes, s.Times, s.Reps, s.Counts, s.Status, s.Stats = r.size, r.time[:], r.rep[:], r.count[:], r.status[:], r.stat[:]
		err = use(&s)
	}
	return err
}

// series is the rows as a [store.Batch].
func (b *logRows) series() (all []table.Series, err error) {
	err = b.each(func(s *table.Series) error {
		if n := len(all); n > 0 && all[n-1].Key == s.Key {
			all[n-1].Append(s)
		} else {
			all = append(all, *s)
		}
		return nil
	})
	return all, err
}

// reportLog says how a file was read, the first time.
func (w *work) reportLog(in *input, r ingest.Result) {
	if in.result != nil {
		return
	}
	in.result = &r
	for _, rule := range r.Rules {
		w.Log.say(Info, "%s: %s", in.path, rule)
	}
	for _, text := range r.Warnings {
		w.Log.say(Warning, "%s", text)
	}
	for _, text := range r.Skipped {
		w.Log.say(Partial, "%s", text)
	}
	if r.NSkipped > 0 {
		w.Log.say(Partial, "%s: %s read, %d skipped", in.path, units.Count(r.Rows, "row"), r.NSkipped)
	}
}
