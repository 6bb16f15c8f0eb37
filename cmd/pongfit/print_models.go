package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/pongfit/pongfit/internal/loaded"
	"github.com/pongfit/pongfit/internal/ops"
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
	headed := func(headings ...string) *aligned { return &aligned{headings: headings} }
	var (
		lines = headed("model", "sizes", "intercept", "", "bandwidth", "", "points", "outliers", "held-out error")
		rates = headed("model", "sizes", "cost a message", "", "peak "+rateHeading, "", "points", "outliers",
			"held-out error")
		plogp   = headed("model", "L", "size", "os", "", "or", "", "g", "", "size/g")
		loggp   = headed("model", "L", "o", "g", "1/G", "O", "S", "median error")
		bsp     = headed("model", "bytes a rank", "L", "", "1/g", "", "o", "", "held-out error")
		classic = headed("empty superstep", "r", "classic g a word", "", "in flops", "classic L", "", "in flops")
	)
	var loads []*aligned
	for _, t := range loaded.Tables {
		loads = append(loads, &aligned{headings: t.Headings, saysWhat: true})
	}
	err := job.EachModel(classes, func(m *table.Model) error {
		switch at := slices.IndexFunc(loaded.Tables, func(t loaded.Table) bool { return t.Model == m.Name }); {
		case at >= 0:
			loads[at].addModel(m, loaded.Tables[at].Row(m)...)
		case m.Name == "plogp" && m.Status != table.Failed:
			addPLogP(plogp, m)
		case m.Name == "loggp" && m.Status != table.Failed:
			addLogGP(loggp, m)
		case m.Name == "bsp" && m.Status != table.Failed:
			addBSP(bsp, classic, m)
		case ops.IsRate(&m.Key):
			addLines(rates, m)
		default:
			addLines(lines, m)
		}
		return nil
	})
	if err == nil {
		printAligned(a.stdout, append([]*aligned{lines, rates, plogp, loggp, bsp, classic}, loads...)...)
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

func addBSP(lines, classic *aligned, m *table.Model) {
	timed := func(name string) []string {
		for _, p := range m.Params {
			if p.Name == name {
				return []string{units.Seconds(p.Value), plusMinus(p.Value, p.CILo, p.CIHi)}
			}
		}
		return []string{"-", "-"}
	}
	figure := func(v float64, unit string) string {
		if math.IsNaN(v) {
			return "-"
		}
		return strconv.FormatFloat(v, 'f', 1, 64) + unit
	}
	whole := append(timed("o"), units.Percent(m.RelErr))
	for _, cells := range segmentCells(m, "L", "g") {
		lines.addModel(m, append(cells[:6], whole...)...)
		whole = []string{"", "", ""}
	}
	classic.addModel(m, slices.Concat(timed("L_empty")[:1], []string{figure(m.Value("r")/1e9, " Gflop/s")},
		timed("g_classic"), []string{figure(m.Value("g_classic_flops"), "")}, timed("L_classic"), []string{figure(m.Value("L_classic_flops"), "")})...)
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
	for _, cells := range segmentCells(m, "intercept", "slope") {
		t.addModel(m, append(cells, whole...)...)
		whole = []string{"", ""}
	}
}

// segmentCells returns for each range of sizes the model's name, the range, its time and its rate with their intervals, and its points.
func segmentCells(m *table.Model, time, perByte string) (rows [][]string) {
	for _, p := range m.Params {
		i := slices.IndexFunc(m.Params, func(q table.Param) bool { return q.Name == perByte && q.SizeLo == p.SizeLo })
		if p.Name != time || i < 0 {
			continue
		}
		slope := m.Params[i]
		rows = append(rows, []string{
			m.Name, sizeRange(p), units.Seconds(p.Value), plusMinus(p.Value, p.CILo, p.CIHi),
			units.Rate(1 / slope.Value), plusMinus(slope.Value, slope.CILo, slope.CIHi), strconv.FormatInt(p.NPoints.N, 10),
		})
	}
	return rows
}

func sizeRange(p table.Param) string {
	if !p.SizeHi.Known {
		return "from " + units.Size(p.SizeLo.N)
	}
	return fmt.Sprintf("%s to <%s", units.Size(p.SizeLo.N), units.Size(p.SizeHi.N))
}
