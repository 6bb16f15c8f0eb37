package store

import (
	"fmt"
	"slices"
	"sync"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/table"
)

// Batch decodes some samples, in the file's order. A series may come in several pieces, adjacent or not.
// It is called once, on any goroutine, and what it returns is the caller's to keep.
type Batch func() ([]table.Series, error)

// Ready returns a batch of series that need no decoding.
func Ready(series []table.Series) Batch { return func() ([]table.Series, error) { return series, nil } }

// spareBatches holds the slices of batches that have been used. A piece is large, and may have a single sample.
var spareBatches = sync.Pool{New: func() any { return new([]table.Series) }}

// Recycle takes back a decoded batch that is no longer needed. Copies of its series stay valid.
func Recycle(batch []table.Series) { spareBatches.Put(&batch) }

// A row group is one batch if it has up to ownRows rows and is ours, or up to foreignRows and seems to be grouped by
// series. Any other is cut into batches of scatteredRows, which fit the cache even if each row is a piece.
const ownRows, foreignRows, scatteredRows = 1 << 20, 1 << 17, 1 << 13

// ReadSamples calls each with the file's batches. Where it can, it leaves a row group's
// decoding to the batch, so that several are decoded at once; the file then stays open until that is done.
// Unless whole is set, Counts are left out, and so are Reps where there are no Starts: statistics use them only to
// tell visits apart. Rows counts a batch's samples.
func (f *File) ReadSamples(whole bool, each func(b Batch, rows int64) error) error {
	if err := f.require("src_host", "dst_host", "size_bytes", "time_s"); err != nil {
		return err
	}
	fields := append(fieldsOf(schema.Key, new(table.Key)),
		field{name: "time_s", kind: float}, field{name: "status"}, field{name: "stat"}, field{name: "start_ns", kind: integer})
	if whole || f.has("start_ns") {
		fields = append(fields, field{name: "rep", kind: integer})
	}
	if whole {
		fields = append(fields, field{name: "n", kind: integer})
	}
	grouped := f.Ours // another program's rows may each be a piece, until a row group has shown otherwise
	for i := range f.starts {
		rows := f.parquet.MetaData().RowGroup(i).NumRows()
		var err error
		if f.Ours && rows <= ownRows || grouped && rows <= foreignRows {
			f.users.Add(1)
			err = each(func() (all []table.Series, err error) {
				defer f.Close()
				err = f.readGroup(i, fields, ownRows, func(series []table.Series, _ int64) error {
					all = series
					return nil
				})
				return all, err
			}, rows)
		} else {
			err = f.readGroup(i, fields, scatteredRows, func(series []table.Series, n int64) error {
				grouped = int64(len(series))*8 <= n
				return each(Ready(series), n)
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readGroup decodes a row group, so many rows at a time.
func (f *File) readGroup(index int, fields []field, step int64, each func([]table.Series, int64) error) error {
	g := f.openGroup(index, fields)
	defer g.close()
	var key table.Key
	for row := int64(0); row < g.rows && g.err == nil; row += step {
		n := min(step, g.rows-row)
		series, err := g.readSeries(&key, row, n)
		if err == nil {
			err = each(series, n)
		}
		if err != nil {
			return err
		}
	}
	return g.failure(0, nil)
}

// readSeries decodes n rows into pieces. The key holds the cells of the row before.
func (g *group) readSeries(key *table.Key, first, n int64) ([]table.Series, error) {
	all, err := g.readValues(first, int(n))
	if err != nil {
		return nil, err
	}
	var cursors []cursor
	for i, c := range schema.Key {
		cursors = append(cursors, cursor{g.columns[i], c.Field(key)})
	}
	batch := (*spareBatches.Get().(*[]table.Series))[:0]
	var hi, start int64
	for lo := int64(0); lo < n; lo = hi {
		hi = n
		for _, c := range cursors {
			if first+lo >= c.until {
				if err := c.moveInKey(first + lo); err != nil {
					return nil, g.failure(first+lo, err)
				}
			}
			hi = min(hi, c.until-first)
		}
		if lo == 0 { // most of a key's columns never change
			cursors = slices.DeleteFunc(cursors, func(c cursor) bool { return c.until >= first+n })
		}
		last := len(batch)
		batch = slices.Grow(batch, 1)[:last+1]
		s := &batch[last]
		s.Key = *key
		assumePingPong(&s.Key)
		if last > 0 && batch[last-1].SizeBytes == s.SizeBytes && batch[last-1].Key == s.Key {
			batch, s = batch[:last], &batch[last-1]
		} else {
			start = lo
		}
		s.Times, s.Status, s.Stats = cut(all.Times, start, hi), cut(all.Status, start, hi), cut(all.Stats, start, hi)
		s.Starts, s.Reps, s.Counts = cut(all.Starts, start, hi), cut(all.Reps, start, hi), cut(all.Counts, start, hi)
	}
	if g.file.reading.skipsUndated {
		batch = slices.DeleteFunc(batch, func(s table.Series) bool { return s.Night == "" })
	}
	return batch, g.failure(0, nil)
}

// moveInKey moves the cursor of a key's column to a row.
func (c cursor) moveInKey(row int64) error {
	c.seek(row)
	err := c.store(c.field)
	if v, isInt := c.field.(*table.Int); isInt && v.N < 0 {
		return fmt.Errorf("%s is %d; it must be 0 or more, or null", c.name, v.N)
	}
	return err
}

// assumePingPong completes the key of samples that do not say what they are.
func assumePingPong(key *table.Key) {
	if key.Op == "" {
		key.Op = table.OpPingPong
	}
	if key.Metric == "" && key.Op == table.OpPingPong {
		key.Metric = table.MetricHalfRTT
	}
}

func cut[T any](column []T, lo, hi int64) []T {
	if column == nil {
		return nil
	}
	return column[lo:hi:hi]
}

// readValues reads the columns other than the key.
func (g *group) readValues(first int64, n int) (all table.Series, err error) {
	columns := g.columns[len(schema.Key):]
	all.Times = columns[0].floats(first, n)
	all.Status, err = readSparse(g, columns[1], first, n, named[table.Status](statusNames))
	if err == nil {
		all.Stats, err = readSparse(g, columns[2], first, n, named[table.Stat](statNames))
	}
	for i, to := range []*[]int64{&all.Starts, &all.Reps, &all.Counts}[:len(columns)-3] {
		c := columns[3+i]
		if isWhole := len(columns) == 6; !isWhole && to == &all.Reps && all.Starts == nil {
			continue
		}
		c.seek(first)
		if err != nil || c.cell < 0 && c.defaultText == "" && c.until >= first+int64(n) {
			continue
		}
		if *to, err = readSparse(g, c, first, n, func(c *column) (int64, error) {
			v, err := c.int()
			return v.N, err
		}); *to == nil {
			*to = make([]int64, n)
		}
	}
	return all, err
}

// readSparse returns n rows' values, or nil if all are zero.
func readSparse[T comparable](g *group, c *column, first int64, n int, read func(*column) (T, error)) (values []T, err error) {
	var zero T
	for row := first; row < first+int64(n); row = c.until {
		c.seek(row)
		v, err := read(c)
		if err != nil {
			return nil, g.failure(row, err)
		}
		if v != zero && values == nil {
			values = make([]T, n)
		}
		for i := row - first; v != zero && i < min(c.until-first, int64(n)); i++ {
			values[i] = v
		}
	}
	return values, nil
}

// named reads a name as its position in names, and null as the first.
func named[T ~uint8](names []string) func(*column) (T, error) {
	return func(c *column) (T, error) {
		i := slices.Index(names, c.text())
		if i < 0 && c.text() != "" {
			return 0, fmt.Errorf("%s is %q; it must be one of %s", c.name, c.text(), names)
		}
		return T(max(i, 0)), nil
	}
}
