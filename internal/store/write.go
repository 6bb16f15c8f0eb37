package store

import (
	"cmp"
	"encoding/binary"
	"math"
	"runtime"
	"time"

	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/compress"
	"github.com/apache/arrow/go/v15/parquet/metadata"
	pqschema "github.com/apache/arrow/go/v15/parquet/schema"
	"golang.org/x/sync/errgroup"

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
	out     countedWriter
	footer  *metadata.FileMetaDataBuilder
	fields  []field
	columns []columnWriter
	groups  int16

	table     string
	origin    Origin
	hasLabels bool // some row so far has
}

type countedWriter struct {
	*pending
	written int64
}

func (w *countedWriter) Write(p []byte) (int, error) {
	w.written += int64(len(p))
	return w.pending.Write(p)
}

func createTable(path, tableName string, origin Origin, fields []field) (*fileWriter, error) {
	out, err := create(path)
	if err != nil {
		return nil, err
	}
	var nodes pqschema.FieldList
	for _, f := range fields {
		nodes = append(nodes, f.node())
	}
	root := pqschema.MustGroup(pqschema.NewGroupNode("schema", parquet.Repetitions.Required, nodes, -1))
	props := parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Zstd), parquet.WithCreatedBy(createdBy))
	w := &fileWriter{out: countedWriter{pending: out}, fields: fields, table: tableName, origin: origin}
	w.columns = make([]columnWriter, len(fields))
	w.footer = metadata.NewFileMetadataBuilder(pqschema.NewSchema(root), props, nil)
	for i, f := range fields {
		w.columns[i].reset(f)
	}
	_, _ = w.out.Write([]byte(magic)) // the writer's errors stick
	return w, nil
}

// rowGroup writes a row group. It calls fill for each column's cells, for several columns at once.
func (w *fileWriter) rowGroup(rows int, fill func(column int, c *columnWriter)) error {
	var pool errgroup.Group
	pool.SetLimit(runtime.GOMAXPROCS(0))
	for i := len(w.fields) - 1; i >= 0; i-- { // the slow ones first
		pool.Go(func() error {
			c := &w.columns[i]
			fill(i, c)
			c.end()
			return nil
		})
	}
	_ = pool.Wait() // none fails
	return w.check(func() error {
		group, total := w.footer.AppendRowGroup(), int64(0)
		group.SetNumRows(rows)
		for i := range w.columns {
			size, err := w.columns[i].writeTo(&w.out, group.NextColumnChunk())
			if total += size; err != nil {
				return err
			}
			w.hasLabels = w.hasLabels || w.fields[i].name == labelsColumn && w.columns[i].any
			w.columns[i].reset(w.fields[i])
		}
		w.groups = min(w.groups, math.MaxInt16-1) + 1 // only encryption needs them to differ
		return group.Finish(total, w.groups-1)
	})
}

func (w *fileWriter) close() error {
	err := w.check(func() error {
		meta, err := w.footer.Finish()
		if err != nil {
			return err
		}
		keys := metadata.NewKeyValueMetadata()
		for _, kv := range footer(w.table, w.origin, w.hasLabels) {
			_ = keys.Append(kv[0], kv[1]) // JSON is valid UTF-8
		}
		meta.FileMetaData.KeyValueMetadata = keys
		// These are optional, and Arrow gives an empty list, which would say that there are no pages.
		for _, group := range meta.RowGroups {
			for _, c := range group.Columns {
				c.MetaData.EncodingStats = nil
			}
		}
		n, err := meta.WriteTo(&w.out, nil)
		if err == nil {
			_, err = w.out.Write(append(binary.LittleEndian.AppendUint32(nil, uint32(n)), magic...))
		}
		return err
	})
	if err != nil {
		return err
	}
	return w.out.seal()
}

// check runs a library call and prefers the file's own error, which sticks, to the library's account of it.
func (w *fileWriter) check(call func() error) error {
	if err := cmp.Or(guard(call), w.out.Flush()); err != nil {
		return writeError(w.out.path, cmp.Or(w.out.Flush(), err))
	}
	return nil
}
