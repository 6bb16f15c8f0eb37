package store

import (
	"encoding/base64"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/parquet"
	pqschema "github.com/apache/arrow/go/v15/parquet/schema"
)

// columnType says what the values of a stored column mean.
type columnType struct {
	stored kind    // text, integer or float: which of the cells' slices has them
	scale  float64 // by which a stored integer is divided

	isDate, isBoolean, isTimestamp bool

	// For timestamps.
	perSecond int64
	isInstant bool           // it counts from 1970 in UTC, and not by a local clock
	zone      *time.Location // nil unless the file names one
}

// typeError is a fault in a sound file, which calling it damaged would misname.
type typeError struct{ error }

var unitsPerSecond = map[pqschema.TimeUnitType]int64{
	pqschema.TimeUnitMillis: 1e3, pqschema.TimeUnitMicros: 1e6, pqschema.TimeUnitNanos: 1e9,
}

// typeOf returns the type of a column, or why it cannot be read as a field.
func (f *File) typeOf(index int, want field) (t columnType, err error) {
	t = columnType{stored: integer, scale: 1, perSecond: 1e6}
	descr := f.parquet.MetaData().Schema.Column(index)
	usable := descr.MaxRepetitionLevel() == 0 && descr.MaxDefinitionLevel() <= 1
	switch descr.PhysicalType() {
	case parquet.Types.ByteArray:
		t.stored, usable = text, usable && want.kind == text
	case parquet.Types.Int32, parquet.Types.Int64:
	case parquet.Types.Float, parquet.Types.Double:
		t.stored = float
	case parquet.Types.Boolean:
		t.isBoolean, usable = true, usable && want.kind == text
	default:
		usable = false
	}
	switch logical := descr.LogicalType().(type) {
	case pqschema.DateLogicalType:
		t.isDate, usable = true, usable && t.stored == integer && want.kind == text
	case *pqschema.DecimalLogicalType:
		t.scale, usable = math.Pow10(int(logical.Scale())), usable && t.stored == integer
	case *pqschema.TimeLogicalType:
		usable = false
	case *pqschema.TimestampLogicalType:
		t.isTimestamp, t.isInstant, t.perSecond = true, logical.IsAdjustedToUTC(), unitsPerSecond[logical.TimeUnit()]
		usable = usable && t.stored == integer && t.perSecond != 0 && (want.kind == timestamp || want.kind == text)
	}
	if !usable {
		as := map[kind]string{text: "a string", integer: "a 64-bit integer", float: "a double", timestamp: "a timestamp"}
		return t, typeError{fmt.Errorf("it has type %s (%s); store it as %s",
			descr.PhysicalType(), descr.LogicalType(), as[want.kind])}
	}
	return t, t.refine(f.arrowTypes[descr.Name()], want)
}

// refine takes from a column's Arrow type what Parquet's own types cannot say.
func (t *columnType) refine(arrowType arrow.DataType, want field) (err error) {
	switch a := arrowType.(type) {
	case *arrow.DurationType:
		if want.kind == float {
			t.scale = float64(time.Second / a.Unit.Multiplier())
		}
	case *arrow.TimestampType:
		if a.TimeZone == "" || want.name != nightColumn {
			break
		}
		t.zone, err = a.GetZone()
		if err != nil {
			return typeError{fmt.Errorf("its time zone %q is unknown here; install tzdata, or store dates", a.TimeZone)}
		}
	}
	return nil
}

// arrowTypesIn reads the schema that pandas, polars and pyarrow put in the footer. Only that has a timestamp's zone,
// and says that an integer is a duration. A schema that Arrow v15 cannot read gives nothing.
func arrowTypesIn(encoded string) map[string]arrow.DataType {
	types := map[string]arrow.DataType{}
	_ = guard(func() error {
		stream := base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded))
		reader, err := ipc.NewReader(stream, ipc.WithAllocator(&boundedAllocator{}))
		if err != nil {
			return err
		}
		defer reader.Release()
		for _, f := range reader.Schema().Fields() {
			types[f.Name] = f.Type
		}
		return nil
	})
	return types
}

// time returns a stored timestamp in its zone. One of a local clock comes as that clock's time in UTC.
func (t *columnType) time(stored int64) time.Time {
	at := time.Unix(stored/t.perSecond, stored%t.perSecond*(1e9/t.perSecond)).UTC()
	if t.zone != nil {
		return at.In(t.zone)
	}
	return at
}

// appendNight spells a timestamp for columns.Nights. The time of day is kept only where it may be midnight in a zone
// that the file does not name, so that a column of many timestamps has few spellings.
func (t *columnType) appendNight(b []byte, stored int64) []byte {
	at := t.time(stored)
	if t.isInstant && at.Location() == time.UTC && at.Equal(at.Truncate(15*time.Minute)) {
		return at.AppendFormat(b, time.RFC3339)
	}
	return at.AppendFormat(b, time.DateOnly)
}
