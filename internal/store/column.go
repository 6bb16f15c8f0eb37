package store

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/pongfit/pongfit/table"
)

// column is a cursor that moves down one column of a row group, whichever of the usual types
// another program gave it. A column that the file lacks is all null, as is one after an error.
type column struct {
	field
	columnType
	index int // in the file, or -1

	// What a null reads as.
	defaultText   string
	defaultNumber float64

	// The text that store gives is translate's, if that is set. It may depend on the companions, which move along.
	translate  func(string) string
	companions []*column

	chunk    *chunk
	page     int64 // the row at which the chunk's page starts
	run      int
	cell     int32 // the place of the cursor's value, or -1 for null
	until    int64 // the first row that may have another value
	err      *error
	previous string // the last text made from a number
}

// column returns a cursor that reads the file's column of some heading as a field.
// It is fit for use even with an error.
func (f *File) column(heading string, want field) (c *column, err error) {
	c = &column{field: want, index: f.parquet.MetaData().Schema.ColumnIndexByName(heading), defaultNumber: math.NaN()}
	c.scale, c.perSecond = 1, 1e6
	if c.index >= 0 {
		c.columnType, err = f.typeOf(c.index, want)
	}
	return c, err
}

func (c *column) setDefault(text string) {
	c.defaultText = text
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		c.defaultNumber = number
	}
}

// seek moves the cursor down to a row.
func (c *column) seek(row int64) {
	if row < c.until {
		return
	}
	for c.chunk != nil && row >= c.page+int64(c.chunk.rows) {
		c.page, c.run = c.page+int64(c.chunk.rows), 0
		if err := guard(c.chunk.next); err != nil {
			*c.err, c.chunk = fmt.Errorf("column %s: %w", c.name, err), nil
		}
	}
	switch {
	case c.chunk == nil:
		c.cell, c.until = -1, math.MaxInt64
	case len(c.chunk.runs) == 0:
		c.cell, c.until = int32(row-c.page), row+1
	default:
		runs := c.chunk.runs
		for int64(runs[c.run].end) <= row-c.page {
			c.run++
		}
		c.cell, c.until = runs[c.run].value, c.page+int64(runs[c.run].end)
	}
	for _, companion := range c.companions {
		companion.seek(row)
		c.until = min(c.until, companion.until)
	}
}

// floats returns the values of n rows.
func (c *column) floats(row int64, n int) []float64 {
	all := make([]float64, 0, n)
	for len(all) < n {
		at := row + int64(len(all))
		c.seek(at)
		switch {
		case c.chunk != nil && len(c.chunk.runs) == 0:
			rest := c.chunk.cells.floats[c.cell:]
			all = append(all, rest[:min(len(rest), n-len(all))]...)
		case c.chunk != nil && c.stored == float && c.cell >= 0:
			// A dictionary of times has a run for nearly every row.
			values, end := c.chunk.cells.floats, int32(min(row+int64(n)-c.page, int64(c.chunk.rows)))
			for i, runs := int32(at-c.page), c.chunk.runs; i < end; i++ {
				if runs[c.run].end <= i {
					c.run++
				}
				if cell := runs[c.run].value; cell >= 0 {
					all = append(all, values[cell])
				} else {
					all = append(all, math.NaN())
				}
			}
		default:
			all = append(all, slices.Repeat([]float64{c.float()}, int(min(c.until-at, int64(n-len(all)))))...)
		}
	}
	return all
}

func (c *column) float() float64 {
	switch {
	case c.cell < 0:
		return c.defaultNumber
	case c.stored == integer:
		return float64(c.chunk.cells.ints[c.cell]) / c.scale
	}
	return c.chunk.cells.floats[c.cell]
}

// int reads a whole number, which pandas stores as a float once a column has a null.
func (c *column) int() (table.Int, error) {
	if c.cell >= 0 && c.stored == integer && c.scale == 1 {
		return table.Some(c.chunk.cells.ints[c.cell]), nil
	}
	switch v := c.float(); {
	case math.IsNaN(v):
		return table.Int{}, nil
	case v != math.Trunc(v) || math.Abs(v) >= 1<<63:
		return table.Int{}, fmt.Errorf("%s is %v; it must be a whole number", c.name, v)
	default:
		return table.Some(int64(v)), nil
	}
}

func (c *column) text() string {
	var room [32]byte
	var made []byte
	switch {
	case c.cell < 0:
		return c.defaultText
	case c.stored == text:
		return c.chunk.cells.texts[c.cell]
	case math.IsNaN(c.float()):
		return ""
	case c.isDate:
		made = time.Unix(int64(c.float())*86400, 0).UTC().AppendFormat(room[:0], time.DateOnly)
	case c.isTimestamp && c.name == nightColumn:
		made = c.appendNight(room[:0], c.chunk.cells.ints[c.cell])
	case c.isTimestamp:
		made = c.time(c.chunk.cells.ints[c.cell]).AppendFormat(room[:0], time.RFC3339Nano)
	case c.isBoolean:
		made = strconv.AppendBool(room[:0], c.float() != 0)
	case c.stored == integer && c.scale == 1: // hosts or runs that were numbered, not named
		made = strconv.AppendInt(room[:0], c.chunk.cells.ints[c.cell], 10)
	default:
		made = strconv.AppendFloat(room[:0], c.float(), 'f', -1, 64)
	}
	if c.previous != string(made) {
		c.previous = string(made)
	}
	return c.previous
}

// store sets one of schema's field pointers from the cursor.
func (c *column) store(field any) (err error) {
	var n table.Int
	switch v := field.(type) {
	case *float64:
		*v = c.float()
	case *string:
		*v = c.text()
		if c.translate != nil {
			*v = c.translate(*v)
		}
	case *table.Int:
		*v, err = c.int()
	case *int64:
		n, err = c.int()
		*v = n.N
	case *time.Time:
		*v = time.Time{}
		if n, err = c.int(); n.Known {
			*v = c.time(n.N)
		}
	}
	return err
}
