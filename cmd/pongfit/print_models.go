package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/pipelines"
	"github.com/pongfit/pongfit/table"
)

func (a *app) printModels(s *style, job *pipelines.Job, classes bool) error {
	if s.exact() {
		return printExact(a.stdout, s, schema.Models, func(each func(*schema.ModelRow) error) error {
			return job.EachModel(classes, func(m *table.Model) (err error) {
				for _, row := range schema.ModelRows(m) {
					err = cmp.Or(err, each(&row))
				}
				return err
			})
		})
	}
	tables := []*aligned{
		{headings: []string{"model", "sizes", "intercept", "", "bandwidth", "", "points", "outliers", "held-out error"}},
		{headings: []string{"model", "L", "size", "os", "", "or", "", "g", "", "size/g"}},
		{headings: []string{"model", "L", "o", "g", "1/G", "O", "S", "median error"}},
	}
	err := job.EachModel(classes, func(m *table.Model) error {
		switch {
		case m.Name == "plogp" && m.Status != table.Failed:
			addPLogP(tables[1], m)
		case m.Name == "loggp" && m.Status != table.Failed:
			addLogGP(tables[2], m)
		default:
			addLines(tables[0], m)
		}
		return nil
	})
	for i, t := range slices.DeleteFunc(tables, func(t *aligned) bool { return t.rows == nil || err != nil }) {
		if i > 0 {
			fmt.Fprintln(a.stdout)
		}
		t.print(a.stdout)
	}
	return err
}

func addPLogP(t *aligned, m *table.Model) {
	var sizes []int64
	cells := map[int64]map[string]table.Param{}
	for _, p := range m.Params {
		if p.SizeLo.Known && cells[p.SizeLo.N] == nil {
			sizes, cells[p.SizeLo.N] = append(sizes, p.SizeLo.N), map[string]table.Param{}
		}
		if p.SizeLo.Known {
			cells[p.SizeLo.N][p.Name] = p
		}
	}
	latency := units.Seconds(m.Value("L"))
	for _, size := range slices.Sorted(slices.Values(sizes)) {
		row := []string{m.Name, latency, units.Size(size)}
		for _, name := range []string{"os", "or", "g"} {
			p := cells[size][name]
			row = append(row, units.Seconds(p.Value), plusMinus(p.Value, p.CILo, p.CIHi))
		}
		t.addModel(m, append(row, units.Rate(float64(size)/cells[size]["g"].Value))...)
		latency = ""
	}
}

func addLogGP(t *aligned, m *table.Model) {
	eager := "-"
	if s := m.Value("S"); s >= 0 {
		eager = units.Size(int64(s))
	}
	t.addModel(m, m.Name, units.Seconds(m.Value("L")), units.Seconds(m.Value("o")), units.Seconds(m.Value("g")),
		units.Rate(1/m.Value("G")), units.Seconds(m.Value("O"))+"/B", eager, units.Percent(m.RelErr))
}

// addLines adds a row for each segment of a model of intercepts and slopes.
func addLines(t *aligned, m *table.Model) {
	if m.Status == table.Failed {
		t.addModel(m, m.Name, "not fitted", "-", "", "-", "", "-", "-", "-")
	}
	whole := []string{"-", units.Percent(m.RelErr)}
	if m.NOutliers.Known {
		whole[0] = strconv.FormatInt(m.NOutliers.N, 10)
	}
	for _, p := range m.Params {
		i := slices.IndexFunc(m.Params, func(q table.Param) bool { return q.Name == "slope" && q.SizeLo == p.SizeLo })
		if p.Name != "intercept" || i < 0 {
			continue
		}
		slope := m.Params[i]
		t.addModel(m, append([]string{
			m.Name, sizeRange(p), units.Seconds(p.Value), plusMinus(p.Value, p.CILo, p.CIHi),
			units.Rate(1 / slope.Value), plusMinus(slope.Value, slope.CILo, slope.CIHi), strconv.FormatInt(p.NPoints.N, 10),
		}, whole...)...)
		whole = []string{"", ""}
	}
}

func sizeRange(p table.Param) string {
	if !p.SizeHi.Known {
		return "from " + units.Size(p.SizeLo.N)
	}
	return fmt.Sprintf("%s to <%s", units.Size(p.SizeLo.N), units.Size(p.SizeHi.N))
}
