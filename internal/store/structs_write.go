package store

import (
	"fmt"
	"math"
	"slices"

	xparquet "github.com/xitongsys/parquet-go/parquet"
	"github.com/xitongsys/parquet-go/writer"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/table"
)

// WriteModels writes a models table of the fits that produce hands to its argument.
func WriteModels(path string, origin Origin, produce func(func(*table.Model) error) error) error {
	return writeStructs(path, Models, origin, schema.Models, &schema.ModelRow{Model: new(table.Model)},
		func(write func(*schema.ModelRow) error) error {
			return produce(func(m *table.Model) error {
				for _, row := range schema.ModelRows(m) {
					if err := write(&row); err != nil {
						return err
					}
				}
				return nil
			})
		})
}

// WriteTable writes a table of few rows.
func WriteTable[T any](path, tableName string, origin Origin, columns []schema.Column[T], rows []T) error {
	return writeStructs(path, tableName, origin, columns, new(T), func(write func(*T) error) (err error) {
		for i := 0; err == nil && i < len(rows); i++ {
			err = write(&rows[i])
		}
		return err
	})
}

// writeStructs writes a table through xitongsys' writer. That takes rows as lists of
// values several times as fast as it takes structs, and the columns are then listed only once.
func writeStructs[T any](
	path, tableName string, origin Origin, columns []schema.Column[T], sample *T, produce func(func(*T) error) error,
) error {
	out, err := create(path)
	if err != nil {
		return err
	}
	defer out.discard()
	var tags []string
	for _, f := range fieldsOf(columns, sample) {
		physical := map[kind]string{text: "BYTE_ARRAY, convertedtype=UTF8", integer: "INT64", float: "DOUBLE"}[f.kind]
		tags = append(tags, fmt.Sprintf("name=%s, type=%s, repetitiontype=OPTIONAL", f.name, physical))
	}
	w, err := writer.NewCSVWriterFromWriter(tags, out, 1)
	if err != nil {
		return writeError(path, err)
	}
	w.CompressionType, w.RowGroupSize = xparquet.CompressionCodec_ZSTD, 8<<20
	w.Footer.CreatedBy = new(createdBy)
	hasLabels := false
	last := make([]any, len(columns))
	err = produce(func(row *T) error {
		for i, c := range columns {
			last[i] = nullable(c.Field(row), last[i])
			hasLabels = hasLabels || last[i] != nil && c.Name == labelsColumn
		}
		if err := guard(func() error { return w.Write(slices.Clone(last)) }); err != nil {
			return writeError(path, err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, kv := range footer(tableName, origin, hasLabels) {
		w.Footer.KeyValueMetadata = append(w.Footer.KeyValueMetadata, &xparquet.KeyValue{Key: kv[0], Value: &kv[1]})
	}
	if err := guard(w.WriteStop); err != nil {
		return writeError(path, err)
	}
	return out.seal()
}

// nullable returns a field's value, or nil if it is unknown. One that equals the row above's shares its memory.
func nullable(field, above any) any {
	switch v := field.(type) {
	case *string:
		return boxed(*v, *v != "", above)
	case *table.Int:
		return boxed(v.N, v.Known, above)
	case *int64:
		return boxed(*v, true, above)
	case *float64:
		return boxed(*v, !math.IsNaN(*v), above)
	}
	return nil
}

func boxed[T comparable](v T, known bool, above any) any {
	if old, is := above.(T); !known {
		return nil
	} else if is && old == v {
		return above
	}
	return v
}
