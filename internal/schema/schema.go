// Package schema names the columns of pongfit's tables, once, for everything
// that stores or prints them.
package schema

import (
	"math"
	"slices"

	"github.com/pongfit/pongfit/table"
)

// Column is a named field of a row. Field returns a *string, *table.Int,
// *int64, *float64 or *time.Time.
type Column[T any] struct {
	Name  string
	Field func(*T) any
}

// Only returns the named columns, for a reader that needs no others.
func Only[T any](columns []Column[T], names ...string) []Column[T] {
	return slices.DeleteFunc(slices.Clone(columns), func(c Column[T]) bool { return !slices.Contains(names, c.Name) })
}

// Keyed returns the key's columns, found in a row by key, followed by more.
func Keyed[T any](key func(*T) *table.Key, more []Column[T]) []Column[T] {
	var columns []Column[T]
	for _, c := range Key {
		columns = append(columns, Column[T]{c.Name, func(row *T) any { return c.Field(key(row)) }})
	}
	return append(columns, more...)
}

// Summaries lists the columns of the summaries table.
var Summaries = Keyed(func(s *table.Summary) *table.Key { return &s.Key }, []Column[table.Summary]{
	{"measured_at", func(s *table.Summary) any { return &s.MeasuredAt }},
	{"n", func(s *table.Summary) any { return &s.N }},
	{"n_invalid", func(s *table.Summary) any { return &s.NInvalid }},
	{"n_outliers", func(s *table.Summary) any { return &s.NOutliers }},
	{"time_s", func(s *table.Summary) any { return &s.Time }},
	{"ci_lo_s", func(s *table.Summary) any { return &s.CILo }},
	{"ci_hi_s", func(s *table.Summary) any { return &s.CIHi }},
	{"kept_mean_s", func(s *table.Summary) any { return &s.KeptMean }},
	{"kept_min_s", func(s *table.Summary) any { return &s.KeptMin }},
	{"kept_stddev_s", func(s *table.Summary) any { return &s.KeptStddev }},
	{"fence_lo_s", func(s *table.Summary) any { return &s.FenceLo }},
	{"fence_hi_s", func(s *table.Summary) any { return &s.FenceHi }},
	{"min_s", func(s *table.Summary) any { return &s.Min }},
	{"p05_s", func(s *table.Summary) any { return &s.P05 }},
	{"p25_s", func(s *table.Summary) any { return &s.P25 }},
	{"median_s", func(s *table.Summary) any { return &s.Median }},
	{"p75_s", func(s *table.Summary) any { return &s.P75 }},
	{"p95_s", func(s *table.Summary) any { return &s.P95 }},
	{"p99_s", func(s *table.Summary) any { return &s.P99 }},
	{"max_s", func(s *table.Summary) any { return &s.Max }},
	{"mean_s", func(s *table.Summary) any { return &s.Mean }},
	{"stddev_s", func(s *table.Summary) any { return &s.Stddev }},
})

// BinRow is one bin, as the histograms table holds it.
type BinRow struct {
	table.Key
	Lo, Hi float64
	N      int64
}

// EachBin calls each with a histogram's rows.
func EachBin(h *table.Histogram, each func(*BinRow) error) (err error) {
	row := BinRow{Key: h.Key}
	for i := 0; err == nil && i < len(h.Bins); i++ {
		row.Lo, row.Hi, row.N = h.Bins[i].Lo(), h.Bins[i].Hi(), h.Bins[i].N
		err = each(&row)
	}
	return err
}

// Histograms lists the columns of the histograms table.
var Histograms = Keyed(func(r *BinRow) *table.Key { return &r.Key }, []Column[BinRow]{
	{"bin_lo_s", func(r *BinRow) any { return &r.Lo }},
	{"bin_hi_s", func(r *BinRow) any { return &r.Hi }},
	{"n", func(r *BinRow) any { return &r.N }},
})

// Topology lists the columns of the topology table.
var Topology = []Column[table.Membership]{
	{"cluster", func(m *table.Membership) any { return &m.Cluster }},
	{"night", func(m *table.Membership) any { return &m.Night }},
	{"host", func(m *table.Membership) any { return &m.Host }},
	{"level", func(m *table.Membership) any { return &m.Level }},
	{"group_name", func(m *table.Membership) any { return &m.Group }},
	{"labels", func(m *table.Membership) any { return &m.Labels }},
}

// Findings lists the columns of the findings table.
var Findings = []Column[table.Finding]{
	{"cluster", func(f *table.Finding) any { return &f.Cluster }},
	{"night", func(f *table.Finding) any { return &f.Night }},
	{"since_night", func(f *table.Finding) any { return &f.Since }},
	{"changed", func(f *table.Finding) any { return &f.Changed }},
	{"kind", func(f *table.Finding) any { return &f.Kind }},
	{"hosts", func(f *table.Finding) any { return &f.Hosts }},
	{"metric", func(f *table.Finding) any { return &f.Metric }},
	{"ratio", func(f *table.Finding) any { return &f.Ratio }},
	{"observed", func(f *table.Finding) any { return &f.Observed }},
	{"expected", func(f *table.Finding) any { return &f.Expected }},
	{"unit", func(f *table.Finding) any { return &f.Unit }},
	{"evidence", func(f *table.Finding) any { return &f.Evidence }},
	{"labels", func(f *table.Finding) any { return &f.Labels }},
}

// ModelRow is one parameter of a model, as the models table holds it.
type ModelRow struct {
	Model *table.Model
	Param table.Param
}

// ModelRows returns a row per parameter, or one without a value for a failed fit.
func ModelRows(m *table.Model) []ModelRow {
	if len(m.Params) == 0 {
		return []ModelRow{{m, table.Param{Value: math.NaN(), CILo: math.NaN(), CIHi: math.NaN()}}}
	}
	rows := make([]ModelRow, len(m.Params))
	for i, p := range m.Params {
		rows[i] = ModelRow{m, p}
	}
	return rows
}

// Models lists the columns of the models table.
var Models = Keyed(func(r *ModelRow) *table.Key { return &r.Model.Key }, []Column[ModelRow]{
	{"class", func(r *ModelRow) any { return &r.Model.Class }},
	{"model", func(r *ModelRow) any { return &r.Model.Name }},
	{"size_lo_bytes", func(r *ModelRow) any { return &r.Param.SizeLo }},
	{"size_hi_bytes", func(r *ModelRow) any { return &r.Param.SizeHi }},
	{"param", func(r *ModelRow) any { return &r.Param.Name }},
	{"value", func(r *ModelRow) any { return &r.Param.Value }},
	{"unit", func(r *ModelRow) any { return &r.Param.Unit }},
	{"ci_lo", func(r *ModelRow) any { return &r.Param.CILo }},
	{"ci_hi", func(r *ModelRow) any { return &r.Param.CIHi }},
	{"n_points", func(r *ModelRow) any { return &r.Param.NPoints }},
	{"n_outliers", func(r *ModelRow) any { return &r.Model.NOutliers }},
	{"rel_err", func(r *ModelRow) any { return &r.Model.RelErr }},
	{"status", func(r *ModelRow) any { return &r.Model.Status }},
	{"warning", func(r *ModelRow) any { return &r.Model.Warning }},
	{"min_size_bytes", func(r *ModelRow) any { return &r.Model.MinSize }},
	{"max_size_bytes", func(r *ModelRow) any { return &r.Model.MaxSize }},
})
