package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/loaded"
	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/models"
	"github.com/pongfit/pongfit/table"
)

// A table is its headings, and then its rows; nil if it has none.
type rows = [][]string

func headed(body rows, headings ...string) rows {
	if body == nil {
		return nil
	}
	return append(rows{headings}, body...)
}

func setupTable(runs []table.Run) (body rows) {
	values := map[string][]string{}
	for _, r := range runs {
		for name, value := range r.Setup {
			if value != "" && !slices.Contains(values[name], value) {
				values[name] = append(values[name], value)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		body = append(body, []string{name, strings.Join(values[name], "; ")})
	}
	return headed(body, "Set-up", "Value")
}

func classTable(classes []table.Model) (body rows) {
	for i := range classes {
		m := &classes[i]
		c, err := models.CurveOf(m)
		if err != nil || m.MaxSize.N <= 0 {
			continue
		}
		latency := units.Seconds(c.Time(m.MinSize.N)) + " at " + units.Size(m.MinSize.N)
		if ops.IsRate(&m.Key) {
			latency = "-"
		}
		bandwidth := units.Rate(float64(m.MaxSize.N)/c.Time(m.MaxSize.N)) + " at " + units.Size(m.MaxSize.N)
		var switches []string
		for _, segment := range c[1:] {
			switches = append(switches, units.Size(segment.From))
		}
		body = append(body, []string{
			classWords(m.Class), measurement(m.Op, m.Variant, m.Metric), m.Name, latency, bandwidth, units.Percent(m.RelErr),
			cmp.Or(strings.Join(switches, ", "), "-"),
		})
	}
	return headed(body, "Class of pair", "Measured", "Model", "Latency", "Bandwidth", "Its pairs differ by",
		"New segments from")
}

type titled struct {
	Title string
	Rows  rows
}

func loadTables(all []table.Model) (tables []titled) {
	for _, t := range loaded.Tables {
		var body rows
		for i := range all {
			if all[i].Name == t.Model {
				body = append(body, t.Row(&all[i]))
			}
		}
		if body != nil {
			tables = append(tables, titled{t.Title, headed(body, t.Headings...)})
		}
	}
	return tables
}

func plogpTable(all []table.Model) (body rows) {
	for i := range all {
		if m := &all[i]; m.Name == "plogp" {
			body = append(body, []string{m.Label(), units.Seconds(m.Value("L"))})
		}
	}
	return headed(body, "PLogP", "L")
}

// cautions returns each warning once, with the first pairs that have it. A class's model does not repeat its pairs'.
func cautions(all []table.Model) (warnings []string) {
	whose := map[string][]string{}
	for i := range all {
		if m := &all[i]; m.Warning != "" {
			whose[m.Warning] = append(whose[m.Warning], m.Label())
		}
	}
	for _, warning := range slices.Sorted(maps.Keys(whose)) {
		names := whose[warning]
		warnings = append(warnings, warning+" (as for "+strings.Join(names[:min(len(names), 2)], " and ")+")")
	}
	return warnings
}

func logGPTable(all []table.Model) (body rows) {
	for i := range all {
		if m := &all[i]; m.Name == "loggp" {
			eager := "-"
			if limit, ok := units.WholeBytes(m.Value("S")); ok {
				eager = units.Size(limit)
			}
			body = append(body, []string{
				m.Label(), units.Seconds(m.Value("L")), units.Seconds(m.Value("o")), units.Seconds(m.Value("g")),
				perByte(m.Value("G")), perByte(m.Value("O")), eager,
			})
		}
	}
	return headed(body, "LogGP", "L", "o", "g", "G", "O", "Eager up to")
}

func perByte(seconds float64) string { return units.Seconds(seconds) + "/B" }

func bspTable(all []table.Model) (body rows) {
	slices.SortStableFunc(all, func(a, b table.Model) int {
		return cmp.Or(cmp.Compare(a.Variant, b.Variant), schema.CompareKeys(&a.Key, &b.Key))
	})
	for i := range all {
		m := &all[i]
		body = append(body, []string{
			m.Label(), m.Variant, units.Seconds(m.Value("L_empty")), units.Seconds(m.Value("o")), perByte(lastValue(m, "g")),
			units.Seconds(m.Value("g_classic")), units.Seconds(m.Value("L_classic")),
			strings.Replace(units.Rate(m.Value("r")), "B/s", "flop/s", 1),
		})
	}
	return headed(body, "BSP", "Calls", "Empty superstep", "A put", "g, large blocks",
		"Classic g, a word", "Classic L", "r")
}

func lastValue(m *table.Model, name string) float64 {
	value := m.Value(name)
	for _, p := range m.Params {
		if p.Name == name {
			value = p.Value
		}
	}
	return value
}
