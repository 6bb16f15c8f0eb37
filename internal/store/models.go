package store

import (
	"fmt"
	"math"
	"reflect"

	xparquet "github.com/xitongsys/parquet-go/parquet"
	"github.com/xitongsys/parquet-go/writer"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/table"
)

// WriteModels writes a models table of the fits that produce hands to its argument.
func WriteModels(path string, origin Origin, produce func(func(*table.Model) error) error) error {
	return writeSmall(path, Models, origin, schema.Models, &schema.ModelRow{Model: new(table.Model)},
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

// WriteSmall writes a table of few rows.
func WriteSmall[T any](path, tableName string, origin Origin, columns []schema.Column[T], rows []T) error {
	return writeSmall(path, tableName, origin, columns, new(T), func(write func(*T) error) (err error) {
		for i := 0; err == nil && i < len(rows); i++ {
			err = write(&rows[i])
		}
		return err
	})
}

// writeSmall writes a table through xitongsys' writer, which takes a tagged
// struct per row. The struct's type is made from the columns, so that they are listed only once.
func writeSmall[T any](path, tableName string, origin Origin, columns []schema.Column[T], sample *T, produce func(func(*T) error) error) error {
	out, err := create(path)
	if err != nil {
		return err
	}
	defer out.discard()
	rowType := taggedStruct(fieldsOf(columns, sample))
	w, err := writer.NewParquetWriterFromWriter(out, reflect.New(rowType).Interface(), 1)
	if err != nil {
		return writeError(path, err)
	}
	w.CompressionType, w.RowGroupSize = xparquet.CompressionCodec_ZSTD, 8<<20
	w.Footer.CreatedBy = new(createdBy)
	for _, kv := range footer(tableName, origin) {
		w.Footer.KeyValueMetadata = append(w.Footer.KeyValueMetadata, &xparquet.KeyValue{Key: kv[0], Value: &kv[1]})
	}
	err = produce(func(row *T) error {
		cells := reflect.New(rowType).Elem()
		for i, c := range columns {
			if v := nullable(c.Field(row)); v != nil {
				cells.Field(i).Set(reflect.ValueOf(v))
			}
		}
		if err := guard(func() error { return w.Write(cells.Interface()) }); err != nil {
			return writeError(path, err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := guard(w.WriteStop); err != nil {
		return writeError(path, err)
	}
	return out.seal()
}

func taggedStruct(fields []field) reflect.Type {
	members := make([]reflect.StructField, len(fields))
	for i, f := range fields {
		goType, tag := reflect.TypeFor[*string](), "BYTE_ARRAY, convertedtype=UTF8"
		switch f.kind {
		case integer:
			goType, tag = reflect.TypeFor[*int64](), "INT64"
		case float:
			goType, tag = reflect.TypeFor[*float64](), "DOUBLE"
		default:
		}
		members[i] = reflect.StructField{
			Name: fmt.Sprint("F", i), Type: goType,
			Tag: reflect.StructTag(fmt.Sprintf(`parquet:"name=%s, type=%s, repetitiontype=OPTIONAL"`, f.name, tag)),
		}
	}
	return reflect.StructOf(members)
}

// nullable returns a pointer to a copy of a field's value, or nil if it is unknown.
func nullable(field any) any {
	switch v := field.(type) {
	case *string:
		if *v != "" {
			return new(*v)
		}
	case *table.Int:
		if v.Known {
			return new(v.N)
		}
	case *int64:
		return new(*v)
	case *float64:
		if !math.IsNaN(*v) {
			return new(*v)
		}
	}
	return nil
}

// ReadModels reads a models table, whose rows may be in any order.
func (f *File) ReadModels() ([]table.Model, error) {
	type identity struct {
		table.Key
		class, name string
	}
	var models []table.Model
	index := map[identity]int{}
	row := schema.ModelRow{Model: new(table.Model)}
	err := ReadRows(f, schema.Models, []string{"model", "param", "value", "size_lo_bytes"}, &row, func() error {
		id := identity{row.Model.Key, row.Model.Class, row.Model.Name}
		i, seen := index[id]
		if !seen {
			i, index[id] = len(models), len(models)
			if models = append(models, *row.Model); row.Model.Status == "" {
				models[i].Status = table.Fitted
			}
		}
		if row.Param.Name != "" {
			models[i].Params = append(models[i].Params, row.Param)
		}
		return nil
	})
	return models, err
}
