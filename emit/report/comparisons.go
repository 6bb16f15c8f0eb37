package report

import (
	"fmt"
	"math"

	"github.com/pongfit/pongfit/internal/compare"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// comparison is two nights, or the values of a label, against each other.
type comparison struct {
	By        string
	Sentences []string
	Rows      rows
	charts    []chart
}

// AddRanking adds a table of one collective's algorithms. Its first row has the headings.
func (p *Page) AddRanking(title string, rows [][]string) {
	p.rankings = append(p.rankings, titled{Title: title, Rows: rows})
}

// AddComparison adds what compare says of the sides of a label or key column.
func (p *Page) AddComparison(by string, sentences []string, compared []table.Comparison) {
	c := comparison{By: by, Sentences: sentences}
	for i := range compared {
		row := &compared[i]
		title := compare.CurveOf(row).TitleAs(measurement(row.Op, "", row.Metric))
		name, size := row.Other+" against "+row.Base+": "+title, "-"
		if row.SizeBytes.Known {
			size = units.Size(row.SizeBytes.N)
		}
		interval := "-"
		if !math.IsNaN(row.CILo + row.CIHi) {
			interval = fmt.Sprintf("%.2f to %.2f", row.CILo, row.CIHi)
		}
		c.Rows = append(c.Rows, []string{name, size, fmt.Sprintf("%.2f", row.Ratio), interval, row.Verdict})
		if i == 0 || !compare.IsSameLine(row, &compared[i-1]) {
			lines := []line{{Name: row.Other + " over " + row.Base}, {Name: "95% interval"}, {}}
			c.charts = append(c.charts, chart{Name: name, Lines: lines})
		}
		for k, ratio := range []float64{row.Ratio, row.CILo, row.CIHi} {
			c.charts[len(c.charts)-1].Lines[k].add(float64(row.SizeBytes.N), ratio)
		}
	}
	c.Rows = headed(c.Rows, "Compared", "Size", "Ratio of the times", "95% interval", "Verdict")
	p.comparisons = append(p.comparisons, c)
}
