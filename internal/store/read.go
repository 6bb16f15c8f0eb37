package store

import (
	"errors"
	"fmt"
	"math"

	"github.com/apache/arrow/go/v15/parquet/file"

	"github.com/pongfit/pongfit/internal/schema"
)

// group is a row group that is being read. Several of one file may be read at once.
type group struct {
	file         *File
	reader       *file.RowGroupReader
	columns      []*column // of the fields that it was opened for
	cursors      []*column // those, and all others that were opened
	before, rows int64
	err          error // of decoding
}

// openGroup puts a cursor on each of some of our fields. Close the group after use.
func (f *File) openGroup(index int, fields []field) *group {
	reader := f.parquet.RowGroup(index)
	g := &group{file: f, reader: reader, before: f.starts[index], rows: reader.NumRows()}
	for _, want := range fields {
		c := g.open(f.reading.heading(want.name), want)
		g.adapt(c)
		g.columns = append(g.columns, c)
	}
	return g
}

// open puts a cursor on the file's column of some heading. If that fails, the cursor gives nulls and g.err says why.
func (g *group) open(heading string, want field) *column {
	c, err := g.file.column(heading, want)
	c.err = &g.err
	g.cursors = append(g.cursors, c)
	if err == nil && c.index >= 0 && g.rows > 0 {
		c.chunk = chunks.Get().(*chunk)
		c.chunk.rows = 0
		err = guard(func() error { return c.chunk.open(g.file, g.reader, c.index) })
	}
	if err != nil {
		c.chunk = nil
	}
	if err != nil && g.err == nil {
		g.err = fmt.Errorf("column %s: %w", heading, err)
	}
	return c
}

func (g *group) close() {
	for _, c := range g.cursors {
		if c.chunk != nil {
			chunks.Put(c.chunk)
		}
	}
}

// failure words what went wrong in decoding, or else with a row's value; it is nil if nothing did.
func (g *group) failure(row int64, valueErr error) error {
	switch _, sound := errors.AsType[typeError](g.err); {
	case sound:
		return fmt.Errorf("%s: %w", g.file.path, g.err)
	case g.err != nil:
		return g.file.damaged(g.err)
	case valueErr != nil:
		return fmt.Errorf("%s: row %d: %w", g.file.path, g.before+row+1, valueErr)
	}
	return nil
}

// ReadRows reads a table into row, and calls each after every one; that must not change the row.
// The required columns must be there; any other that is missing reads as null.
// Unless hasNewKey is set, the row's key differs from the one before in its size at most.
func ReadRows[T any](
	f *File, columns []schema.Column[T], required []string, row *T, each func(hasNewKey bool) error,
) error {
	err := f.require(required...)
	fields, cells := fieldsOf(columns, row), make([]any, len(columns))
	for i, c := range columns {
		cells[i] = c.Field(row)
	}
	for i := 0; err == nil && i < len(f.starts); i++ {
		g := f.openGroup(i, fields)
		err = g.eachRow(cells, each)
		g.close()
	}
	return err
}

// cursor is a column, and the field of a row that it sets.
type cursor struct {
	*column
	field any
}

// advance moves some cursors to a row, and returns the first row at which one of them may have another value.
func advance(cursors []cursor, row int64) (until int64, err error) {
	until = math.MaxInt64
	for _, c := range cursors {
		if row >= c.until {
			c.seek(row)
			if err := c.store(c.field); err != nil {
				return 0, err
			}
		}
		until = min(until, c.until)
	}
	return until, nil
}

func (g *group) eachRow(cells []any, each func(hasNewKey bool) error) (err error) {
	// But for the size, the key's columns keep their values for many rows, so they are passed over together.
	var key, others []cursor
	for i, c := range g.columns {
		if _, isOfKey := schema.KeyColumn(c.name); !isOfKey || c.name == "size_bytes" {
			others = append(others, cursor{c, cells[i]})
		} else {
			key = append(key, cursor{c, cells[i]})
		}
	}
	var keyUntil int64
	for row := range g.rows {
		hasNewKey := row >= keyUntil
		if hasNewKey {
			keyUntil, err = advance(key, row)
		}
		if err == nil {
			_, err = advance(others, row)
		}
		if err != nil || g.err != nil {
			return g.failure(row, err)
		}
		if err := each(hasNewKey); err != nil {
			return err
		}
	}
	return g.failure(0, nil)
}
