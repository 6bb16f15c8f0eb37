// Package plogp holds a PLogP model as archives and text tables lay it out,
// and converts it to and from the rows of the models table.
package plogp

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/pongfit/pongfit/table"
)

// Name is the model's name in the models table.
const Name = "plogp"

// Field is one of a row's times, in the order of an archive.
type Field int

// The fields. A CnfInt is the half-width of the mean's interval.
const (
	RTT Field = iota
	RTTMin
	OS
	OSCnfInt
	OSMin
	OR
	ORCnfInt
	ORMin
	G
	fields
)

var fieldNames = [fields]string{"rtt", "rtt_min", "os", "os_cnfint", "os_min", "or", "or_cnfint", "or_min", "g"}

func (f Field) String() string { return fieldNames[f] }

// FieldNamed returns the field that a parameter or a column is called.
func FieldNamed(name string) (Field, bool) {
	i := slices.Index(fieldNames[:], name)
	return Field(i), i >= 0
}

// TableFields are the columns of a text table after time and bytes. Minimum and half-width stand the other way round in an archive.
var TableFields = []Field{OS, OSMin, OSCnfInt, OR, ORMin, ORCnfInt, G}

// Row is what was measured at one size.
type Row struct {
	Size    int64
	Time    int64           // Unix seconds; 0 if unknown
	Seconds [fields]float64 // NaN where unknown
}

// NewRow returns a row of which nothing is known.
func NewRow(size int64) Row {
	r := Row{Size: size}
	for f := range r.Seconds {
		r.Seconds[f] = math.NaN()
	}
	return r
}

// Model is one pair's latency, and its rows by size. A missing pair has no rows.
type Model struct {
	L    float64
	Rows []Row
}

// At interpolates a field between sizes. Beyond the last it extends the last
// two, or if those do not rise keeps the last time per byte. It needs a row.
func (m *Model) At(f Field, size int64) float64 {
	i, found := slices.BinarySearchFunc(m.Rows, size, func(r Row, size int64) int { return cmp.Compare(r.Size, size) })
	if found || i == 0 {
		return m.Rows[i].Seconds[f]
	}
	return m.Rows[i-1].Seconds[f] + m.Slope(f, i-1)*float64(size-m.Rows[i-1].Size)
}

// Slope returns the seconds per byte of a field from row i on.
func (m *Model) Slope(f Field, i int) float64 {
	r := m.Rows[i]
	if i+1 < len(m.Rows) {
		return (m.Rows[i+1].Seconds[f] - r.Seconds[f]) / float64(m.Rows[i+1].Size-r.Size)
	}
	if i > 0 && m.Slope(f, i-1) > 0 {
		return m.Slope(f, i-1)
	}
	return r.Seconds[f] / float64(max(r.Size, 1))
}

// Check reports what makes the model unusable.
func (m *Model) Check() error {
	isTime := func(v float64) bool { return !math.IsNaN(v) && math.Abs(v) < 1e9 }
	if !isTime(m.L) {
		return fmt.Errorf("the latency is %v", m.L)
	}
	for i, r := range m.Rows {
		if r.Size < 0 || i > 0 && r.Size <= m.Rows[i-1].Size {
			return fmt.Errorf("size %d in row %d is out of order", r.Size, i+1)
		}
		for f, v := range r.Seconds {
			if f := Field(f); !isTime(v) && (!math.IsNaN(v) || f == OS || f == OR || f == G) {
				return fmt.Errorf("%s is %v at size %d", f, v, r.Size)
			}
		}
	}
	return nil
}

// Params returns the model as rows of the models table.
func (m *Model) Params() []table.Param {
	nan := math.NaN()
	params := make([]table.Param, 1, 1+len(m.Rows)*int(fields+1))
	params[0] = table.Param{Name: "L", Value: m.L, Unit: "s", CILo: nan, CIHi: nan}
	for _, r := range m.Rows {
		p := table.Param{Name: "time", SizeLo: table.Some(r.Size), SizeHi: table.Some(r.Size + 1), Value: float64(r.Time), Unit: "s", CILo: nan, CIHi: nan}
		if r.Time == 0 {
			p.Value = nan
		}
		params = append(params, p)
		for f, v := range r.Seconds {
			p.Name, p.Value, p.CILo, p.CIHi = fieldNames[f], v, nan, nan
			if f := Field(f); f == OS || f == OR {
				p.CILo, p.CIHi = v-r.Seconds[f+1], v+r.Seconds[f+1]
			}
			params = append(params, p)
		}
	}
	return params
}

// FromParams is the inverse of Params, for rows in any order.
func FromParams(params []table.Param) (*Model, error) {
	m := &Model{L: math.NaN()}
	rows := map[int64]*Row{}
	for _, p := range params {
		if p.Name == "L" {
			m.L = p.Value
			continue
		}
		r := rows[p.SizeLo.N]
		if r == nil {
			r = new(NewRow(p.SizeLo.N))
			rows[p.SizeLo.N] = r
		}
		if f, ok := FieldNamed(p.Name); ok {
			r.Seconds[f] = p.Value
		} else if p.Name == "time" && !math.IsNaN(p.Value) {
			r.Time = int64(p.Value)
		}
	}
	for _, size := range slices.Sorted(maps.Keys(rows)) {
		m.Rows = append(m.Rows, *rows[size])
	}
	if m.Rows == nil {
		return nil, errors.New("it has no sizes")
	}
	return m, m.Check()
}
