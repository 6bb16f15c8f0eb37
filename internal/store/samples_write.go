package store

import (
	"slices"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/table"
)

// groupRows is the size at which a row group ends, after the series that reaches it.
// Groups of short series end sooner, since a reader holds a key for each.
const groupRows = 1 << 19

// SampleWriter writes a samples table. Each series lies in one piece, in one row group.
type SampleWriter struct {
	file     *fileWriter
	key      table.Key // of the last series
	cells    []any     // its fields
	held     int       // rows for which its columns, but for the size, are yet to be written
	buffered int
	rows     int64
}

var sizeColumn = slices.IndexFunc(schema.Key, func(c schema.Column[table.Key]) bool { return c.Name == "size_bytes" })

func sampleFields(marked bool) []field {
	fields := append(fieldsOf(schema.Key, new(table.Key)),
		field{name: "rep", kind: integer}, field{name: "time_s", kind: float, plain: true},
		field{name: "stat"}, field{name: "n", kind: integer},
		field{name: "start_ns", kind: integer, plain: true}, field{name: "status"})
	if marked {
		fields = append(fields, field{name: "outlier", kind: boolean, plain: true})
	}
	return fields
}

// CreateSamples starts a samples table, with an outlier column if marked is set.
// The file appears on Close; call Discard if that is not reached.
func CreateSamples(path string, origin Origin, marked bool) (*SampleWriter, error) {
	file, err := createTable(path, Samples, origin, sampleFields(marked))
	if err != nil {
		return nil, err
	}
	w := &SampleWriter{file: file}
	for _, c := range schema.Key {
		w.cells = append(w.cells, c.Field(&w.key))
	}
	return w, nil
}

// Write adds a series. A marked table takes a flag per sample.
func (w *SampleWriter) Write(s *table.Series, outliers []bool) error {
	n, columns := len(s.Times), w.file.columns
	if w.key.SizeBytes = s.SizeBytes; w.key != s.Key {
		w.endKey()
		w.key = s.Key
	}
	columns[sizeColumn].int(s.SizeBytes.N, s.SizeBytes.Known, n)
	writeValues(columns[len(schema.Key):], s, outliers)
	if w.held, w.buffered, w.rows = w.held+n, w.buffered+n, w.rows+int64(n); w.buffered >= groupRows || n < 16 && w.buffered >= groupRows/16 {
		return w.flush()
	}
	return nil
}

func (w *SampleWriter) endKey() {
	for i, cell := range w.cells {
		if i != sizeColumn {
			w.file.columns[i].cell(cell, w.held)
		}
	}
	w.held = 0
}

func (w *SampleWriter) flush() error {
	rows := w.buffered
	if w.buffered = 0; rows == 0 {
		return nil
	}
	w.endKey()
	return w.file.rowGroup(rows, func(int, *columnWriter) {})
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

// writeValues writes the columns beside the key, in the order that sampleFields lists them.
func writeValues(c []columnWriter, s *table.Series, outliers []bool) {
	for i, t := range s.Times {
		c[0].int(s.RepAt(i), true, 1)
		c[1].float(t, 1)
	}
	step := 1
	if s.Stats == nil && s.Counts == nil && s.Starts == nil && s.Status == nil {
		step = len(s.Times)
	}
	for i := 0; i < len(s.Times); i += step {
		c[2].text(statNames[s.StatAt(i)], step)
		c[3].int(s.CountAt(i), s.CountAt(i) > 0, step)
		c[4].int(s.StartAt(i), s.StartAt(i) != 0, step)
		c[5].text(statusNames[s.StatusAt(i)], step)
	}
	for _, is := range outliers {
		c[6].bool(is)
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
