package store

import (
	"errors"
	"fmt"

	"github.com/pongfit/pongfit/internal/schema"
)

// group is a row group that is being read. Several of one file may be read at once.
type group struct {
	file         *File
	columns      []*column
	before, rows int64
	err          error // of decoding
}

// openGroup puts a cursor on each of the fields. Close the group after use.
func (f *File) openGroup(index int, fields []field) *group {
	reader := f.parquet.RowGroup(index)
	g := &group{file: f, before: f.starts[index], rows: reader.NumRows()}
	for _, want := range fields {
		err := guard(func() error {
			c, err := f.column(want)
			if err != nil {
				return err
			}
			if c.err, g.columns = &g.err, append(g.columns, c); c.index < 0 || g.rows == 0 {
				return nil
			}
			c.chunk = chunks.Get().(*chunk)
			c.chunk.rows = 0
			return c.chunk.open(f, reader, c.index)
		})
		if err != nil {
			g.err, g.columns = fmt.Errorf("column %s: %w", want.name, err), nil
			break
		}
	}
	return g
}

func (g *group) close() {
	for _, c := range g.columns {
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
func ReadRows[T any](f *File, columns []schema.Column[T], required []string, row *T, each func() error) error {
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

func (g *group) eachRow(cells []any, each func() error) error {
	for row := range g.rows {
		for i, c := range g.columns {
			if row < c.until {
				continue
			}
			c.seek(row)
			if err := c.store(cells[i]); err != nil {
				return g.failure(row, err)
			}
		}
		if g.err != nil {
			break
		}
		if err := each(); err != nil {
			return err
		}
	}
	return g.failure(0, nil)
}
