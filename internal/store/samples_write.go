package store

import (
	"math"

	"github.com/apache/arrow/go/v15/parquet"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/table"
)

// groupRows is the size at which a row group ends, after the series that reaches it.
const groupRows = 1 << 19

// SampleWriter writes a samples table. Each series lies in one piece, in one row group.
type SampleWriter struct {
	file     *fileWriter
	series   []table.Series
	outliers [][]bool
	buffered int
	rows     int64
}

// CreateSamples starts a samples table, with an outlier column if marked is set.
// The file appears on Close; call Discard if that is not reached.
func CreateSamples(path string, origin Origin, marked bool) (*SampleWriter, error) {
	fields := append(fieldsOf(schema.Key, new(table.Key)),
		field{name: "rep", kind: integer}, field{name: "time_s", kind: float, plain: true},
		field{name: "stat"}, field{name: "n", kind: integer},
		field{name: "start_ns", kind: integer, plain: true}, field{name: "status"})
	if marked {
		fields = append(fields, field{name: "outlier", kind: boolean, plain: true})
	}
	file, err := createTable(path, Samples, origin, fields)
	if err != nil {
		return nil, err
	}
	return &SampleWriter{file: file}, nil
}

// Write adds a series, whose slices it keeps until Close. A marked table takes a flag per sample.
func (w *SampleWriter) Write(s *table.Series, outliers []bool) error {
	w.series, w.outliers = append(w.series, *s), append(w.outliers, outliers)
	w.rows += int64(len(s.Times))
	if w.buffered += len(s.Times); w.buffered >= groupRows || len(w.series) >= 1<<15 {
		return w.flush()
	}
	return nil
}

func (w *SampleWriter) flush() error {
	if w.buffered == 0 {
		return nil
	}
	err := w.file.rowGroup(func(column int, c *columnWriter) {
		for i := range w.series {
			if s := &w.series[i]; column < len(schema.Key) {
				c.cell(schema.Key[column].Field(&s.Key), len(s.Times))
			} else {
				writeSampleColumn(c, w.file.fields[column].name, s, w.outliers[i])
			}
		}
	})
	clear(w.series)
	w.series, w.outliers, w.buffered = w.series[:0], w.outliers[:0], 0
	return err
}

var (
	statusNames = spellings[table.Status](table.Timeout)
	statNames   = spellings[table.Stat](table.Min)
)

func spellings[T interface {
	~uint8
	String() string
}](last T) []parquet.ByteArray {
	var names []parquet.ByteArray
	for v := T(0); v <= last; v++ {
		names = append(names, parquet.ByteArray(v.String()))
	}
	return names
}

func writeSampleColumn(c *columnWriter, name string, s *table.Series, outliers []bool) {
	for i, t := range s.Times {
		switch name {
		case "rep":
			put(c, &c.ints, s.RepAt(i), true, 1)
		case "time_s":
			put(c, &c.floats, t, !math.IsNaN(t), 1)
		case "stat":
			put(c, &c.texts, statNames[s.StatAt(i)], true, 1)
		case "n":
			put(c, &c.ints, s.CountAt(i), s.CountAt(i) > 0, 1)
		case "start_ns":
			put(c, &c.ints, s.StartAt(i), s.StartAt(i) != 0, 1)
		case "status":
			put(c, &c.texts, statusNames[s.StatusAt(i)], true, 1)
		case "outlier":
			put(c, &c.bools, outliers[i], true, 1)
		}
	}
}

// Close finishes the file and gives it its name.
func (w *SampleWriter) Close() error {
	if err := w.flush(); err != nil {
		return err
	}
	return w.file.close()
}

// Discard drops an unfinished file. After Close it does nothing.
func (w *SampleWriter) Discard() { w.file.out.discard() }
