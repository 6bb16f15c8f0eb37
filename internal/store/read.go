package store

import (
	"errors"
	"fmt"

	"github.com/pongfit/pongfit/internal/schema"
)

// scan decodes the named columns, and calls each with every batch of n rows
// and the number of rows before it.
func (f *File) scan(fields []field, each func(columns []*column, n int, before int64) error) error {
	columns := make([]*column, len(fields))
	// decode runs step on every column, and words what goes wrong.
	decode := func(step func(i int) error) error {
		err := guard(func() error {
			for i := range columns {
				if err := step(i); err != nil {
					return err
				}
			}
			return nil
		})
		if _, sound := errors.AsType[typeError](err); sound {
			return fmt.Errorf("%s: %w", f.path, err)
		} else if err != nil {
			return f.damaged(err)
		}
		return nil
	}
	err := decode(func(i int) (err error) {
		columns[i], err = f.column(fields[i])
		return err
	})
	var before int64
	for g := 0; err == nil && g < f.parquet.NumRowGroups(); g++ {
		group := f.parquet.RowGroup(g)
		left := group.NumRows()
		if left > 0 {
			err = decode(func(i int) error { return columns[i].start(group, f.ours) })
		}
		for err == nil && left > 0 {
			n := int(min(left, batchRows))
			if err = decode(func(i int) error { return columns[i].next(n) }); err == nil {
				err = each(columns, n, before)
			}
			left, before = left-int64(n), before+int64(n)
		}
	}
	return err
}

func (f *File) rowError(row int64, err error) error {
	return fmt.Errorf("%s: row %d: %w", f.path, row+1, err)
}

// ReadRows reads a table into row, and calls each after every one. The
// required columns must be there; any other that is missing reads as null.
func ReadRows[T any](f *File, columns []schema.Column[T], required []string, row *T, each func() error) error {
	if err := f.require(required...); err != nil {
		return err
	}
	return f.scan(fieldsOf(columns, row), func(cells []*column, n int, before int64) error {
		for i := range n {
			for j, c := range columns {
				if err := cells[j].store(c.Field(row), i); err != nil {
					return f.rowError(before+int64(i), err)
				}
			}
			if err := each(); err != nil {
				return err
			}
		}
		return nil
	})
}
