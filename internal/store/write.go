package store

import (
	"math"
	"time"

	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/compress"
	"github.com/apache/arrow/go/v15/parquet/file"
	"github.com/apache/arrow/go/v15/parquet/metadata"
	pqschema "github.com/apache/arrow/go/v15/parquet/schema"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/table"
)

// kind is a column's type. Every column may hold nulls.
type kind uint8

const (
	text kind = iota
	integer
	float
	timestamp
	boolean
)

type field struct {
	name  string
	kind  kind
	plain bool // its values seldom repeat, so a dictionary would not pay
}

func fieldsOf[T any](columns []schema.Column[T], row *T) []field {
	fields := make([]field, len(columns))
	for i, c := range columns {
		fields[i].name = c.Name
		switch c.Field(row).(type) {
		case *table.Int, *int64:
			fields[i].kind = integer
		case *float64:
			fields[i].kind, fields[i].plain = float, true
		case *time.Time:
			fields[i].kind, fields[i].plain = timestamp, true
		}
	}
	return fields
}

func (f field) node() pqschema.Node {
	var logical pqschema.LogicalType = pqschema.NoLogicalType{}
	physical := parquet.Types.Int64
	switch f.kind {
	case text:
		logical, physical = pqschema.StringLogicalType{}, parquet.Types.ByteArray
	case float:
		physical = parquet.Types.Double
	case timestamp:
		logical = pqschema.NewTimestampLogicalType(true, pqschema.TimeUnitMicros)
	case boolean:
		physical = parquet.Types.Boolean
	case integer:
	}
	return pqschema.MustPrimitive(pqschema.NewPrimitiveNodeLogical(f.name, parquet.Repetitions.Optional, logical, physical, -1, -1))
}

// fileWriter writes one Parquet file, a row group at a time.
type fileWriter struct {
	out    *pending
	file   *file.Writer
	fields []field
	column columnWriter
}

func createTable(path, tableName string, origin Origin, fields []field) (*fileWriter, error) {
	out, err := create(path)
	if err != nil {
		return nil, err
	}
	props := []parquet.WriterProperty{parquet.WithCompression(compress.Codecs.Zstd), parquet.WithCreatedBy(createdBy)}
	var nodes pqschema.FieldList
	for _, f := range fields {
		nodes = append(nodes, f.node())
		props = append(props, parquet.WithDictionaryFor(f.name, !f.plain))
	}
	w := &fileWriter{out: out, fields: fields}
	err = guard(func() error {
		meta := metadata.NewKeyValueMetadata()
		for _, kv := range footer(tableName, origin) {
			if err := meta.Append(kv[0], kv[1]); err != nil {
				return err
			}
		}
		root := pqschema.MustGroup(pqschema.NewGroupNode("schema", parquet.Repetitions.Required, nodes, -1))
		w.file = file.NewParquetWriter(out, root,
			file.WithWriterProps(parquet.NewWriterProperties(props...)), file.WithWriteMetadata(meta))
		return nil
	})
	if err != nil {
		out.discard()
		return nil, writeError(path, err)
	}
	return w, nil
}

// rowGroup writes a row group, calling fill for each column's cells in turn.
func (w *fileWriter) rowGroup(fill func(column int, c *columnWriter)) error {
	return w.check(func() error {
		group := w.file.AppendRowGroup()
		for i := range w.fields {
			chunk, err := group.NextColumn()
			if err != nil {
				return err
			}
			w.column.chunk = chunk
			fill(i, &w.column)
			if w.column.flush(); w.column.err != nil {
				return w.column.err
			}
		}
		return group.Close()
	})
}

func (w *fileWriter) close() error {
	if err := w.check(w.file.Close); err != nil {
		return err
	}
	return w.out.seal()
}

// check runs a library call and prefers the file's own error, which sticks, to the library's account of it.
func (w *fileWriter) check(call func() error) error {
	err := guard(call)
	if flushErr := w.out.Flush(); flushErr != nil {
		err = flushErr
	}
	if err != nil {
		return writeError(w.out.path, err)
	}
	return nil
}

// columnWriter gathers a column's cells into batches. Its first error sticks.
type columnWriter struct {
	chunk  file.ColumnChunkWriter
	levels []int16 // 1 for a value, 0 for a null
	texts  []parquet.ByteArray
	ints   []int64
	floats []float64
	bools  []bool
	err    error
}

// cell writes one of schema's field pointers n times.
func (c *columnWriter) cell(field any, n int) {
	switch v := field.(type) {
	case *string:
		put(c, &c.texts, parquet.ByteArray(*v), *v != "", n)
	case *table.Int:
		put(c, &c.ints, v.N, v.Known, n)
	case *int64:
		put(c, &c.ints, *v, true, n)
	case *float64:
		put(c, &c.floats, *v, !math.IsNaN(*v), n)
	case *time.Time:
		put(c, &c.ints, v.UnixMicro(), !v.IsZero(), n)
	}
}

func put[T any](c *columnWriter, values *[]T, v T, known bool, n int) {
	for range n {
		if known {
			c.levels, *values = append(c.levels, 1), append(*values, v)
		} else {
			c.levels = append(c.levels, 0)
		}
		if len(c.levels) == 1<<13 {
			c.flush()
		}
	}
}

func (c *columnWriter) flush() {
	if c.err == nil && len(c.levels) > 0 {
		switch w := c.chunk.(type) {
		case *file.ByteArrayColumnChunkWriter:
			_, c.err = w.WriteBatch(c.texts, c.levels, nil)
		case *file.Int64ColumnChunkWriter:
			_, c.err = w.WriteBatch(c.ints, c.levels, nil)
		case *file.Float64ColumnChunkWriter:
			_, c.err = w.WriteBatch(c.floats, c.levels, nil)
		case *file.BooleanColumnChunkWriter:
			_, c.err = w.WriteBatch(c.bools, c.levels, nil)
		}
	}
	c.levels, c.texts, c.ints, c.floats, c.bools = c.levels[:0], c.texts[:0], c.ints[:0], c.floats[:0], c.bools[:0]
}

// WriteRows writes a table of the rows that produce hands to its argument.
func WriteRows[T any](path, tableName string, origin Origin, columns []schema.Column[T], produce func(func(*T) error) error) error {
	w, err := createTable(path, tableName, origin, fieldsOf(columns, new(T)))
	if err != nil {
		return err
	}
	defer w.out.discard()
	var rows []T
	flush := func() error {
		defer func() { rows = rows[:0] }()
		return w.rowGroup(func(column int, c *columnWriter) {
			for i := range rows {
				c.cell(columns[column].Field(&rows[i]), 1)
			}
		})
	}
	err = produce(func(row *T) error {
		if rows = append(rows, *row); len(rows) == 1<<15 {
			return flush()
		}
		return nil
	})
	if err == nil && len(rows) > 0 {
		err = flush()
	}
	if err != nil {
		return err
	}
	return w.close()
}
