package store

import (
	"golang.org/x/sync/errgroup"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/table"
)

// WriteRows writes a table of the rows that produce hands to its argument.
func WriteRows[T any](
	path, tableName string, origin Origin, columns []schema.Column[T], produce func(func(*T) error) error,
) error {
	items := itemTable[T]{name: tableName, fields: fieldsOf(columns, new(T)), rowsOf: func(*T) int { return 1 }}
	items.fill = fillFrom(columns)
	return items.write(path, origin, produce)
}

func fillFrom[T any](columns []schema.Column[T]) func(int, *columnWriter, []T) {
	return func(column int, c *columnWriter, rows []T) {
		for i := range rows {
			c.cell(columns[column].Field(&rows[i]), 1)
		}
	}
}

// WriteSummaries writes the summaries that produce hands to its argument.
func WriteSummaries(path string, origin Origin, produce func(func(*table.Summary) error) error) error {
	items := itemTable[table.Summary]{
		name:   Summaries,
		fields: fieldsOf(schema.Summaries, new(table.Summary)),
		keyOf:  func(s *table.Summary) *table.Key { return &s.Key },
		rowsOf: func(*table.Summary) int { return 1 },
		fill:   fillFrom(schema.Summaries),
	}
	return items.write(path, origin, produce)
}

// WriteHistograms writes a row for each bin of the histograms that produce hands to its argument. It keeps their bins.
func WriteHistograms(path string, origin Origin, produce func(func(*table.Histogram) error) error) error {
	items := itemTable[table.Histogram]{
		name:   Histograms,
		fields: fieldsOf(schema.Histograms, new(schema.BinRow)),
		keyOf:  func(h *table.Histogram) *table.Key { return &h.Key },
		rowsOf: func(h *table.Histogram) int { return len(h.Bins) },
		fill:   fillBins,
	}
	for i := range items.fields {
		items.fields[i].plain = false // the grid has few edges
	}
	return items.write(path, origin, produce)
}

func fillBins(_ int, c *columnWriter, all []table.Histogram) {
	var write func(table.Bin)
	switch c.name {
	case "bin_lo_s":
		write = func(b table.Bin) { c.float(b.Lo(), 1) }
	case "bin_hi_s":
		write = func(b table.Bin) { c.float(b.Hi(), 1) }
	default:
		write = func(b table.Bin) { c.int(b.N, true, 1) }
	}
	for i := range all {
		for _, b := range all[i].Bins {
			write(b)
		}
	}
}

// itemTable is a table that is written from items of some rows each.
type itemTable[T any] struct {
	name   string
	fields []field
	keyOf  func(*T) *table.Key // nil unless the fields start with the key
	rowsOf func(*T) int
	fill   func(column int, c *columnWriter, items []T) // writes a column, other than one of the key
}

// groupItems is the number of items in a row group.
const groupItems = 1 << 14

// write encodes one row group while the next is produced.
func (t *itemTable[T]) write(path string, origin Origin, produce func(func(*T) error) error) error {
	w, err := createTable(path, t.name, origin, t.fields)
	if err != nil {
		return err
	}
	defer w.out.discard()
	var items, spare []T
	var writing errgroup.Group
	flush := func() error {
		if err := writing.Wait(); err != nil {
			return err
		}
		full := items
		items, spare = spare[:0], items
		writing.Go(func() error { return t.writeGroup(w, full) })
		return nil
	}
	err = produce(func(item *T) error {
		items = append(items, *item)
		if len(items) == groupItems {
			return flush()
		}
		return nil
	})
	if err == nil {
		err = flush()
	}
	if err := writing.Wait(); err != nil {
		return err
	}
	if err != nil {
		return err
	}
	return w.close()
}

func (t *itemTable[T]) writeGroup(w *fileWriter, items []T) error {
	rows := 0
	var sweeps []sweep
	for i := range items {
		n := t.rowsOf(&items[i])
		rows += n
		if t.keyOf != nil {
			sweeps = addToSweeps(sweeps, t.keyOf(&items[i]), n)
		}
	}
	if rows == 0 {
		return nil
	}
	return w.rowGroup(rows, func(column int, c *columnWriter) {
		switch {
		case t.keyOf == nil || column >= len(schema.Key):
			t.fill(column, c, items)
		case column == sizeColumn:
			for i := range items {
				c.cell(&t.keyOf(&items[i]).SizeBytes, t.rowsOf(&items[i]))
			}
		default:
			for i := range sweeps {
				c.cell(schema.Key[column].Field(&sweeps[i].key), sweeps[i].rows)
			}
		}
	})
}

// sweep is neighbouring rows whose keys differ in size alone. Their other key columns are written at one go.
type sweep struct {
	key  table.Key
	rows int
}

func addToSweeps(sweeps []sweep, key *table.Key, rows int) []sweep {
	if last := len(sweeps) - 1; last >= 0 && schema.SameButForSize(&sweeps[last].key, key) {
		sweeps[last].rows += rows
		return sweeps
	}
	return append(sweeps, sweep{*key, rows})
}
