// Package report writes a night as one HTML page that needs no network.
package report

import (
	"embed"
	"html/template"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/tuning"
	"github.com/pongfit/pongfit/models/health"
	"github.com/pongfit/pongfit/table"
)

// Page gathers what a report shows: a part for each cluster and set of labels, of its last night.
// Call Judge first, for each verdict that there is. AddModel and AddHistogram may then run side by side.
type Page struct {
	Origin   []string // what it was made from, a line each
	Runs     []table.Run
	Unjudged string // why there is no verdict

	mutex  sync.Mutex
	parts  map[table.Key]*part // by scope
	judged map[table.Key]*part // by setting

	lastHistogram *table.Key // the key that lastPart was found for
	lastPart      *part

	rankings    []titled
	comparisons []comparison
}

// Judge sets the verdict of a cluster and its labels, and with it the night that their part is of.
func (p *Page) Judge(v *health.Verdict) {
	scope := table.Key{Cluster: v.Cluster, Night: v.Night, Labels: v.Labels}
	if p.judged == nil {
		p.judged = map[table.Key]*part{}
	}
	p.judged[schema.Setting(&scope)] = &part{scope: scope, verdict: v, pairs: newPairs(v)}
}

// partOf returns the part that a row goes into, or nil if its setting was judged on another night.
// The algorithms of a collective are shown as one ranking, and not as a part each.
func (p *Page) partOf(k *table.Key) *part {
	if k.DstHost == "" && labels.Get(k.Labels, tuning.Label) != "" {
		return nil
	}
	if judged := p.judged[schema.Setting(k)]; judged != nil {
		if judged.scope.Night != k.Night {
			return nil
		}
		return judged
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.parts == nil {
		p.parts = map[table.Key]*part{}
	}
	scope := schema.Scope(k)
	if p.parts[scope] == nil {
		p.parts[scope] = &part{scope: scope}
	}
	return p.parts[scope]
}

// AddModel takes in a fit.
func (p *Page) AddModel(m *table.Model) {
	if own := p.partOf(&m.Key); own != nil {
		own.addModel(m)
	}
}

// AddHistogram adds a distribution to those of its operation and size, over all pairs.
func (p *Page) AddHistogram(h *table.Histogram) {
	if p.lastHistogram == nil || !schema.SameButForSize(p.lastHistogram, &h.Key) {
		p.lastHistogram, p.lastPart = new(h.Key), p.partOf(&h.Key)
	}
	if p.lastPart != nil {
		p.lastPart.addHistogram(h)
	}
}

// lastParts returns each setting's part, in table order. Without any it returns an empty one.
func (p *Page) lastParts() (all []*part) {
	last, settings := map[table.Key]*part{}, labels.Settings{}
	for _, own := range slices.Concat(slices.Collect(maps.Values(p.parts)), slices.Collect(maps.Values(p.judged))) {
		setting := schema.Setting(&own.scope)
		settings.Add(&setting)
		if last[setting] == nil || own.scope.Night > last[setting].scope.Night {
			last[setting] = own
		}
	}
	for _, setting := range settings.Sorted() {
		all = append(all, last[setting])
	}
	if all == nil {
		return []*part{{}}
	}
	return all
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
	functions := template.FuncMap{
		"sentence": health.Sentence,
		"evidence": func(f *table.Finding) []string {
			measured, command := health.Evidence(f)
			return []string{measured, command}
		},
	}
	t, err := template.New("page.html.tmpl").Funcs(functions).ParseFS(assets, "assets/*.tmpl")
	if err != nil {
		return err
	}
	var views []*view
	var data []map[string]any
	for _, own := range p.lastParts() {
		views, data = append(views, own.view(p)), append(data, own.data())
	}
	first := max(slices.IndexFunc(views, func(v *view) bool { return v.Mood == degraded }), 0)
	compared := [][]chart{}
	for _, c := range p.comparisons {
		compared = append(compared, c.charts)
	}
	return t.Execute(w, map[string]any{
		"Views": views, "First": first, "Shown": views[first], "Rankings": p.rankings, "Comparisons": p.comparisons,
		"Data":   map[string]any{"parts": data, "comparisons": compared},
		"Style":  template.CSS(asset("page.css")),
		"Script": template.JS(asset("basics.js", "chart.js", "pairs.js", "panel.js", "heatmap.js", "explorer.js", "page.js")),
	})
}
