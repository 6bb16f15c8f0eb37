package store

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/apache/arrow/go/v15/parquet"
	pqschema "github.com/apache/arrow/go/v15/parquet/schema"

	"github.com/pongfit/pongfit/table"
)

// column is a cursor that moves down one column of a row group, whichever of the usual types
// another program gave it. A column that the file lacks is all null, as is one after an error.
type column struct {
	field
	index     int   // in the file, or -1
	stored    kind  // which of the cells' slices has its values
	isDate    bool  // it counts days, or with a scale parts of days
	perSecond int64 // for timestamps
	scale     float64

	chunk    *chunk
	page     int64 // the row at which the chunk's page starts
	run      int
	cell     int32 // the place of the cursor's value, or -1 for null
	until    int64 // the first row that may have another value
	err      *error
	previous string // the last text made from a number
}

// typeError is a fault in a sound file, which calling it damaged would misname.
type typeError struct{ error }

func (f *File) column(want field) (*column, error) {
	c := &column{field: want, index: f.parquet.MetaData().Schema.ColumnIndexByName(want.name), scale: 1, perSecond: 1e6}
	if c.index < 0 {
		return c, nil
	}
	descr := f.parquet.MetaData().Schema.Column(c.index)
	usable := descr.MaxRepetitionLevel() == 0 && descr.MaxDefinitionLevel() <= 1
	switch descr.PhysicalType() {
	case parquet.Types.ByteArray:
		c.stored, usable = text, usable && want.kind == text
	case parquet.Types.Int32, parquet.Types.Int64:
		c.stored = integer
	case parquet.Types.Float, parquet.Types.Double:
		c.stored = float
	default:
		usable = false
	}
	switch logical := descr.LogicalType().(type) {
	case pqschema.DateLogicalType:
		c.isDate, usable = true, usable && want.kind == text
	case *pqschema.DecimalLogicalType:
		c.scale, usable = math.Pow10(int(logical.Scale())), usable && c.stored == integer && want.kind != text
	case *pqschema.TimestampLogicalType:
		c.perSecond = map[pqschema.TimeUnitType]int64{
			pqschema.TimeUnitMillis: 1e3, pqschema.TimeUnitMicros: 1e6, pqschema.TimeUnitNanos: 1e9}[logical.TimeUnit()]
		c.isDate = want.name == "night"
		usable = usable && c.perSecond != 0 && (want.kind == timestamp || c.isDate)
		if c.isDate {
			c.scale = float64(c.perSecond) * 86400
		}
	}
	if !usable {
		as := map[kind]string{text: "a string", integer: "a 64-bit integer", float: "a double", timestamp: "a timestamp"}
		return nil, typeError{fmt.Errorf("it has type %s (%s); store it as %s", descr.PhysicalType(), descr.LogicalType(), as[want.kind])}
	}
	return c, nil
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
}

// floats returns the values of n rows.
func (c *column) floats(row int64, n int) []float64 {
	all := make([]float64, 0, n)
	for len(all) < n {
		at := row + int64(len(all))
		switch c.seek(at); {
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
		return math.NaN()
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
	case c.cell >= 0 && c.stored == text:
		return c.chunk.cells.texts[c.cell]
	case math.IsNaN(c.float()):
		return ""
	case c.isDate:
		made = time.Unix(int64(c.float())*86400, 0).UTC().AppendFormat(room[:0], time.DateOnly)
	default:
		made = strconv.AppendFloat(room[:0], c.float(), 'f', -1, 64) // hosts that were numbered, not named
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
	case *table.Int:
		*v, err = c.int()
	case *int64:
		n, err = c.int()
		*v = n.N
	case *time.Time:
		*v = time.Time{}
		if n, err = c.int(); n.Known {
			*v = time.Unix(n.N/c.perSecond, n.N%c.perSecond*(1e9/c.perSecond)).UTC()
		}
	}
	return err
}
