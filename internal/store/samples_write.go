package store

import (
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
	err := w.file.rowGroup(w.buffered, func(column int, c *columnWriter) {
		for i := range w.series {
			if s := &w.series[i]; column < len(schema.Key) {
				c.cell(schema.Key[column].Field(&s.Key), len(s.Times))
			} else {
				writeSampleColumn(c, s, w.outliers[i])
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
}](last T) []string {
	var names []string
	for v := T(0); v <= last; v++ {
		names = append(names, v.String())
	}
	return names
}

func writeSampleColumn(c *columnWriter, s *table.Series, outliers []bool) {
	n := len(s.Times)
	// each writes a column that is the same throughout, unless the series spells it out.
	each := func(spelled bool, write func(i, n int)) {
		if !spelled && n > 0 {
			write(0, n)
		}
		for i := 0; spelled && i < n; i++ {
			write(i, 1)
		}
	}
	switch c.name {
	case "rep":
		each(true, func(i, n int) { c.int(s.RepAt(i), true, n) })
	case "time_s":
		each(true, func(i, n int) { c.float(s.Times[i], n) })
	case "stat":
		each(s.Stats != nil, func(i, n int) { c.text(statNames[s.StatAt(i)], n) })
	case "n":
		each(s.Stats != nil || s.Counts != nil, func(i, n int) { c.int(s.CountAt(i), s.CountAt(i) > 0, n) })
	case "start_ns":
		each(s.Starts != nil, func(i, n int) { c.int(s.StartAt(i), s.StartAt(i) != 0, n) })
	case "status":
		each(s.Status != nil, func(i, n int) { c.text(statusNames[s.StatusAt(i)], n) })
	case "outlier":
		each(true, func(i, _ int) { c.bool(outliers[i]) })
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
