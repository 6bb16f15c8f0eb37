// Package report writes a night as one HTML page that needs no network.
package report

import (
	"cmp"
	"embed"
	"html/template"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/models"
	"github.com/pongfit/pongfit/models/health"
	"github.com/pongfit/pongfit/table"
)

// Page gathers what a report shows. Call Judge first, if there is a verdict. AddModel and AddHistogram may then run side by side.
type Page struct {
	Origin   []string // what it was made from, a line each
	Runs     []table.Run
	Unjudged string // why there is no verdict

	verdict *health.Verdict
	pairs   *pairs
	classes []table.Model
	plogp   []table.Model
	bsp     []table.Model
	counts  map[table.Key]*[table.Bins]int64
}

// Judge sets the verdict, and with it the night that the page is of.
func (p *Page) Judge(v *health.Verdict) {
	p.verdict, p.Runs, p.pairs = v, v.Runs, newPairs(v.Picture())
}

func (p *Page) isTonight(k *table.Key) bool {
	return p.verdict == nil || k.Night == p.verdict.Night && k.Cluster == p.verdict.Cluster
}

// mostRows bounds each table of models.
const mostRows = 24

// AddModel takes in a fit.
func (p *Page) AddModel(m *table.Model) {
	switch {
	case !p.isTonight(&m.Key) || m.Status != table.Fitted:
	case m.Name == "bsp":
		p.bsp = append(p.bsp, *m)
	case m.Name == "plogp" || m.Name == "loggp":
		if m.Class != "" || len(p.plogp) < mostRows {
			p.plogp = append(p.plogp, *m)
		}
	case m.Class != "":
		p.classes = append(p.classes, *m)
	}
	if p.pairs != nil && p.isTonight(&m.Key) {
		p.pairs.addModel(m)
	}
}

//go:embed assets
var assets embed.FS

func asset(names ...string) (all string) {
	for _, name := range names {
		data, _ := assets.ReadFile("assets/" + name) // it is embedded
		all += string(data)
	}
	return all
}

// Write writes the page.
func (p *Page) Write(w io.Writer) error {
	t, err := template.New("page.html.tmpl").Funcs(template.FuncMap{"sentence": health.Sentence}).ParseFS(assets, "assets/page.html.tmpl")
	if err != nil {
		return err
	}
	plogp := p.plogp
	if slices.ContainsFunc(plogp, func(m table.Model) bool { return m.Class != "" }) {
		plogp = slices.DeleteFunc(slices.Clone(plogp), func(m table.Model) bool { return m.Class == "" })
	}
	data := map[string]any{"distributions": p.distributions(), "plogp": plogpCurves(plogp), "bsp": bspCurves(p.bsp)}
	if p.pairs != nil {
		data["pairs"] = p.pairs.encode(p.verdict)
	}
	return t.Execute(w, map[string]any{
		"Page": p, "Verdict": p.verdict, "Data": data, "Setup": setupTable(p.Runs), "Classes": classTable(p.classes), "LogGP": logGPTable(plogp), "BSP": bspTable(p.bsp),
		"Style": template.CSS(asset("page.css")), "Script": template.JS(asset("chart.js", "pairs.js", "heatmap.js", "page.js")),
	})
}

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
	return headed(body, "Set-up", "")
}

func classTable(classes []table.Model) (body rows) {
	for i := range classes {
		m := &classes[i]
		if c, err := models.CurveOf(m); err == nil && m.MaxSize.N > 0 {
			body = append(body, []string{
				m.Class, strings.TrimSpace(m.Op + " " + m.Variant), m.Name, units.Seconds(c.Time(m.MinSize.N)) + " at " + units.Size(m.MinSize.N),
				units.Rate(float64(m.MaxSize.N)/c.Time(m.MaxSize.N)) + " at " + units.Size(m.MaxSize.N), units.Percent(m.RelErr),
			})
		}
	}
	return headed(body, "Class of pair", "Measured", "Model", "Latency", "Bandwidth", "Its pairs differ by")
}

func logGPTable(all []table.Model) (body rows) {
	for i := range all {
		if m := &all[i]; m.Name == "loggp" {
			eager := "-"
			if limit, ok := units.WholeBytes(m.Value("S")); ok {
				eager = units.Size(limit)
			}
			body = append(body, []string{m.Label(), units.Seconds(m.Value("L")), units.Seconds(m.Value("o")), units.Seconds(m.Value("g")), perByte(m.Value("G")), perByte(m.Value("O")), eager})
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
			units.Seconds(m.Value("g_classic")), units.Seconds(m.Value("L_classic")), strings.Replace(units.Rate(m.Value("r")), "B/s", "flop/s", 1),
		})
	}
	return headed(body, "BSP", "Calls", "Empty superstep", "A put", "g, large blocks", "Classic g, a word", "Classic L", "r")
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
