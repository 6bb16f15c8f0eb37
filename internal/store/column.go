package store

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/compress"
	"github.com/apache/arrow/go/v15/parquet/file"
	"github.com/apache/arrow/go/v15/parquet/metadata"
	pqschema "github.com/apache/arrow/go/v15/parquet/schema"

	"github.com/pongfit/pongfit/table"
)

// batchRows is how many rows of each column are decoded at a time.
const batchRows = 1 << 15

// column reads one column in batches, whichever of the usual types another
// program gave it. A column the file lacks is all null.
type column struct {
	field
	index int // in the file, or -1
	chunk file.ColumnChunkReader

	// The batch: a cell per row, or one cell for all rows if uniform.
	uniform bool
	levels  []int16 // 0 for a null
	texts   []parquet.ByteArray
	ints    []int64
	floats  []float64

	narrowInts   []int32
	narrowFloats []float32
	stored       kind  // which slice the file's values land in
	isDate       bool  // ints count days
	perSecond    int64 // for timestamps
	scale        float64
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
		return nil, typeError{fmt.Errorf("column %s has type %s (%s); store it as %s",
			want.name, descr.PhysicalType(), descr.LogicalType(), as[want.kind])}
	}
	return c, nil
}

// start positions the column at the top of a row group. If trusted, a chunk
// whose statistics show one value throughout is decoded no further than its first.
func (c *column) start(group *file.RowGroupReader, trusted bool) error {
	if c.uniform = c.index < 0; c.uniform {
		c.levels = append(c.levels[:0], 0)
		return nil
	}
	meta, err := group.MetaData().ColumnChunk(c.index)
	if err != nil {
		return err
	}
	const lz4Raw = compress.Compression(7)
	if codec := meta.Compression(); codec == compress.Codecs.Lz4 || codec == lz4Raw {
		return typeError{errors.New("it is compressed with LZ4, which pongfit cannot read; write it with zstd or snappy")}
	}
	const byteStreamSplit = parquet.Encoding(9)
	if slices.Contains(meta.Encodings(), byteStreamSplit) {
		return typeError{fmt.Errorf("column %s is encoded as BYTE_STREAM_SPLIT, which pongfit cannot read; write it as Parquet version 1", c.name)}
	}
	if meta.NumValues() != group.NumRows() {
		return fmt.Errorf("column %s has %d of %d rows", c.name, meta.NumValues(), group.NumRows())
	}
	if c.chunk, err = group.Column(c.index); err != nil {
		return err
	}
	if trusted && c.stored != float && isUniform(meta) {
		err = c.next(1)
		c.uniform = true
	}
	return err
}

func isUniform(meta *metadata.ColumnChunkMetaData) bool {
	s, err := meta.Statistics()
	if err != nil || s == nil || !s.HasNullCount() {
		return false
	}
	return s.NullCount() == meta.NumValues() || s.NullCount() == 0 && s.HasMinMax() && bytes.Equal(s.EncodeMin(), s.EncodeMax())
}

// next decodes the following n rows.
func (c *column) next(n int) error {
	if c.uniform {
		return nil
	}
	var err error
	switch r := c.chunk.(type) {
	case *file.ByteArrayColumnChunkReader:
		c.texts, err = readCells(c, r.ReadBatch, c.texts, n)
	case *file.Int64ColumnChunkReader:
		c.ints, err = readCells(c, r.ReadBatch, c.ints, n)
	case *file.Float64ColumnChunkReader:
		c.floats, err = readCells(c, r.ReadBatch, c.floats, n)
	case *file.Int32ColumnChunkReader:
		c.narrowInts, err = readCells(c, r.ReadBatch, c.narrowInts, n)
		c.ints = widen(c.ints, c.narrowInts)
	case *file.Float32ColumnChunkReader:
		c.narrowFloats, err = readCells(c, r.ReadBatch, c.narrowFloats, n)
		c.floats = widen(c.floats, c.narrowFloats)
	}
	return err
}

// readCells reads n rows, and spreads the values out so that each stands at its row.
func readCells[T any](c *column, read func(int64, []T, []int16, []int16) (int64, int, error), cells []T, n int) ([]T, error) {
	cells, c.levels = slices.Grow(cells[:0], n)[:n], slices.Grow(c.levels[:0], n)[:n]
	rows, values, err := read(int64(n), cells, c.levels, nil)
	if err = errors.Join(err, c.chunk.Err()); err == nil && rows != int64(n) {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return cells, fmt.Errorf("column %s: %w", c.name, err)
	}
	if c.chunk.Descriptor().MaxDefinitionLevel() == 0 {
		for i := range c.levels {
			c.levels[i] = 1
		}
	}
	var zero T
	for row := n - 1; row >= values; row-- {
		if c.levels[row] == 0 {
			cells[row] = zero
		} else {
			values--
			cells[row] = cells[values]
		}
	}
	return cells, nil
}

func widen[From int32 | float32, To int64 | float64](to []To, from []From) []To {
	to = to[:0]
	for _, v := range from {
		to = append(to, To(v))
	}
	return to
}

// markChanges sets changed[i] where row i differs from the row before it.
func (c *column) markChanges(changed []bool) {
	if c.uniform {
		return
	}
	mark(changed, c.levels)
	switch c.stored {
	case text:
		for i := 1; i < len(changed); i++ {
			if !bytes.Equal(c.texts[i], c.texts[i-1]) {
				changed[i] = true
			}
		}
	case float:
		mark(changed, c.floats)
	default:
		mark(changed, c.ints)
	}
}

func mark[T comparable](changed []bool, cells []T) {
	for i := 1; i < len(changed); i++ {
		if cells[i] != cells[i-1] {
			changed[i] = true
		}
	}
}

// locate returns where a row's cell stands, and whether it has a value.
func (c *column) locate(row int) (int, bool) {
	if c.uniform {
		row = 0
	}
	return row, c.levels[row] != 0
}

// empty reports whether the whole row group is known to be null.
func (c *column) empty() bool { return c.uniform && c.levels[0] == 0 }

func (c *column) float(row int) float64 {
	i, known := c.locate(row)
	switch {
	case !known:
		return math.NaN()
	case c.stored == integer:
		return float64(c.ints[i]) / c.scale
	}
	return c.floats[i]
}

// int reads a whole number, which pandas stores as a float once a column has a null.
func (c *column) int(row int) (table.Int, error) {
	if i, known := c.locate(row); known && c.stored == integer && c.scale == 1 {
		return table.Some(c.ints[i]), nil
	}
	switch v := c.float(row); {
	case math.IsNaN(v):
		return table.Int{}, nil
	case v != math.Trunc(v) || math.Abs(v) >= 1<<63:
		return table.Int{}, fmt.Errorf("%s is %v; it must be a whole number", c.name, v)
	default:
		return table.Some(int64(v)), nil
	}
}

func (c *column) text(row int) []byte {
	i, known := c.locate(row)
	switch {
	case !known:
		return nil
	case c.stored == text:
		return c.texts[i]
	case c.isDate:
		return time.Unix(int64(c.float(row))*86400, 0).UTC().AppendFormat(nil, time.DateOnly)
	case math.IsNaN(c.float(row)):
		return nil
	}
	return strconv.AppendFloat(nil, c.float(row), 'f', -1, 64) // hosts that were numbered, not named
}

// store sets one of schema's field pointers from a row.
func (c *column) store(field any, row int) (err error) {
	var n table.Int
	switch v := field.(type) {
	case *string:
		if s := c.text(row); *v != string(s) {
			*v = string(s)
		}
	case *float64:
		*v = c.float(row)
	case *table.Int:
		*v, err = c.int(row)
	case *int64:
		n, err = c.int(row)
		*v = n.N
	case *time.Time:
		*v = time.Time{}
		if n, err = c.int(row); n.Known {
			*v = time.Unix(n.N/c.perSecond, n.N%c.perSecond*(1e9/c.perSecond)).UTC()
		}
	}
	return err
}
