package store

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v15/parquet"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/table"
)

// ReadSamples calls each with batches of series, in the file's order. A series
// may come in several pieces, adjacent or not. The batch is the callee's to
// keep. Reps and Counts, which statistics do not use, are read only if whole is set.
func (f *File) ReadSamples(whole bool, each func([]table.Series) error) error {
	if err := f.require("src_host", "dst_host", "size_bytes", "time_s"); err != nil {
		return err
	}
	fields := append(fieldsOf(schema.Key, new(table.Key)),
		field{name: "time_s", kind: float}, field{name: "status"}, field{name: "stat"}, field{name: "start_ns", kind: integer})
	if whole {
		fields = append(fields, field{name: "rep", kind: integer}, field{name: "n", kind: integer})
	}
	var key table.Key
	changed := make([]bool, batchRows)
	return f.scan(fields, func(columns []*column, n int, before int64) error {
		all, row, err := readValues(columns[len(schema.Key):], n)
		if err != nil {
			return f.rowError(before+int64(row), err)
		}
		clear(changed)
		for _, c := range columns[:len(schema.Key)] {
			c.markChanges(changed[:n])
		}
		var batch []table.Series
		for lo, hi := 0, 0; lo < n; lo = hi {
			for hi = lo + 1; hi < n && !changed[hi]; {
				hi++
			}
			if err := readKey(columns, lo, &key); err != nil {
				return f.rowError(before+int64(lo), err)
			}
			batch = append(batch, table.Series{
				Key: key, Times: cut(all.Times, lo, hi), Status: cut(all.Status, lo, hi), Stats: cut(all.Stats, lo, hi),
				Starts: cut(all.Starts, lo, hi), Reps: cut(all.Reps, lo, hi), Counts: cut(all.Counts, lo, hi),
			})
		}
		return each(batch)
	})
}

func cut[T any](column []T, lo, hi int) []T {
	if column == nil {
		return nil
	}
	return column[lo:hi:hi]
}

func readKey(columns []*column, row int, key *table.Key) error {
	for i, c := range schema.Key {
		cell := c.Field(key)
		if err := columns[i].store(cell, row); err != nil {
			return err
		}
		if n, ok := cell.(*table.Int); ok && n.N < 0 {
			return fmt.Errorf("%s is %d; it must be 0 or more, or null", c.Name, n.N)
		}
	}
	// Samples that do not say what they are, are ping-pongs.
	if key.Op == "" {
		key.Op = table.OpPingPong
	}
	if key.Metric == "" && key.Op == table.OpPingPong {
		key.Metric = table.MetricHalfRTT
	}
	return nil
}

// readValues copies a batch's columns other than the key. On an error it gives the row.
func readValues(columns []*column, n int) (all table.Series, row int, err error) {
	all.Times = make([]float64, n)
	for i := range all.Times {
		all.Times[i] = columns[0].float(i)
	}
	if all.Status, row, err = readNames[table.Status](columns[1], n, statusNames); err != nil {
		return all, row, err
	}
	if all.Stats, row, err = readNames[table.Stat](columns[2], n, statNames); err != nil {
		return all, row, err
	}
	for i, c := range columns[3:] {
		if c.empty() {
			continue
		}
		values := make([]int64, n)
		for row := range values {
			v, err := c.int(row)
			if err != nil {
				return all, row, err
			}
			values[row] = v.N
		}
		*[]*[]int64{&all.Starts, &all.Reps, &all.Counts}[i] = values
	}
	return all, 0, nil
}

// readNames turns a column of names into their positions in names. It returns
// nil if every row has the first name or none.
func readNames[T ~uint8](c *column, n int, names []parquet.ByteArray) (values []T, row int, err error) {
	if c.uniform && (c.empty() || bytes.Equal(c.text(0), names[0])) {
		return nil, 0, nil
	}
	for row := range n {
		cell := c.text(row)
		if len(cell) == 0 || bytes.Equal(cell, names[0]) {
			continue
		}
		i := slices.IndexFunc(names, func(name parquet.ByteArray) bool { return bytes.Equal(name, cell) })
		if i < 0 {
			return nil, row, fmt.Errorf("%s is %q; it must be one of %s", c.name, cell, names)
		}
		if values == nil {
			values = make([]T, n)
		}
		values[row] = T(i)
	}
	return values, 0, nil
}
