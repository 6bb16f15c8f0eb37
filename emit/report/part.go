package report

import (
	"slices"

	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/loaded"
	"github.com/pongfit/pongfit/models/health"
	"github.com/pongfit/pongfit/table"
)

// part is what the page shows of one set of labels on one night of one cluster.
type part struct {
	scope   table.Key
	verdict *health.Verdict // nil if it was not judged
	pairs   *pairs

	classes []table.Model
	plogp   []table.Model
	bsp     []table.Model
	loads   []table.Model
	counts  map[table.Key]*[table.Bins]int64
}

// mostRows bounds each table of models.
const mostRows = 24

func (p *part) addModel(m *table.Model) {
	switch {
	case m.Status != table.Fitted:
	case loaded.IsModel(m):
		p.loads = append(p.loads, *m)
	case m.Name == "bsp":
		p.bsp = append(p.bsp, *m)
	case m.Name == "plogp" || m.Name == "loggp":
		if m.Class != "" || len(p.plogp) < mostRows {
			p.plogp = append(p.plogp, *m)
		}
	case m.Class != "":
		p.classes = append(p.classes, *m)
	}
	if p.pairs != nil {
		p.pairs.addModel(m)
	}
}

// shownPLogP returns the PLogP and LogGP models of the classes, or without any those of the pairs.
func (p *part) shownPLogP() []table.Model {
	classes := slices.DeleteFunc(slices.Clone(p.plogp), func(m table.Model) bool { return m.Class == "" })
	if len(classes) > 0 {
		return classes
	}
	return p.plogp
}

// data returns what page.js draws.
func (p *part) data() map[string]any {
	data := map[string]any{
		"distributions": p.distributions(), "plogp": plogpCurves(p.shownPLogP()), "bsp": bspCurves(p.bsp),
	}
	if p.pairs != nil && len(p.pairs.Pairs) > 0 {
		data["pairs"] = p.pairs.encode(p.verdict)
	}
	return data
}

// view is what the templates are given of a part.
type view struct {
	Setting, Night string
	Verdict        *health.Verdict
	Mood           string // a class of the style sheet
	Unjudged       string
	Origin         []string
	Coverage       string
	Switches       []string // by finding: whose uplink it is about, if any's
	Cautions       []string // of the PLogP and LogGP models

	Runs, Setup, Classes, PLogP, LogGP, BSP rows
	Loads                                   []titled
}

// Values of view.Mood. Without a verdict there is none.
const (
	healthy  = "good"
	degraded = "bad"
	unsure   = "unsure"
)

func (p *part) view(page *Page) *view {
	v := &view{
		Setting: labels.DescribeSetting(&p.scope), Night: p.scope.Night, Verdict: p.verdict, Origin: page.Origin,
		Classes: classTable(p.classes), LogGP: logGPTable(p.shownPLogP()), BSP: bspTable(p.bsp),
		Loads: loadTables(p.loads), PLogP: plogpTable(p.shownPLogP()), Cautions: cautions(p.plogp),
		Coverage: coverageOf(p.verdict, p.pairs),
	}
	var runs []table.Run
	if p.verdict != nil {
		runs = p.verdict.Runs
	}
	switch {
	case p.verdict == nil:
		v.Unjudged = page.Unjudged
		if v.Unjudged == "" {
			v.Unjudged = health.ErrNoPairs.Error()
		}
		runs = slices.DeleteFunc(slices.Clone(page.Runs), func(r table.Run) bool { return !p.mayHold(&r) })
	case p.verdict.Answer() == health.Degraded:
		v.Mood = degraded
		for _, e := range p.pairs.Exhibits {
			v.Switches = append(v.Switches, e.Switch)
		}
	case p.verdict.Answer() == health.CannotTell:
		v.Mood = unsure
	default:
		v.Mood = healthy
	}
	v.Runs, v.Setup = runTable(runs), setupTable(runs)
	return v
}

// mayHold reports whether nothing that is known of a run puts it outside the part.
func (p *part) mayHold(r *table.Run) bool {
	if p.scope == (table.Key{}) {
		return r.Labels == ""
	}
	return (r.Cluster == "" || r.Cluster == p.scope.Cluster) && (r.Night == "" || r.Night == p.scope.Night) &&
		labels.Contains(p.scope.Labels, r.Labels)
}
