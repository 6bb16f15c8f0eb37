package report

import (
	"strings"

	"github.com/pongfit/pongfit/models/health"
	"github.com/pongfit/pongfit/table"
)

// exhibits returns, by finding, what a click on it shows.
func (p *pairs) exhibits(v *health.Verdict) []map[string]any {
	all := make([]map[string]any, len(v.Findings))
	for i, f := range v.Findings {
		hosts := []int32{}
		for host := range strings.SplitSeq(f.Hosts, ",") {
			if at, has := p.places[host]; has {
				hosts = append(hosts, at)
			}
		}
		e := &p.Exhibits[i]
		all[i] = map[string]any{"hosts": hosts, "layer": e.Layer, "isGap": f.Kind == table.FindingCoverage}
		if e.Layer < 0 {
			continue
		}
		all[i]["pair"], all[i]["faulty"], all[i]["expected"] = e.Pair, e.Faulty, f.Expected
		all[i]["isOfLimit"] = e.IsOfLimit
		if e.Sizes != nil {
			all[i]["curves"] = curvesOf(e)
		}
	}
	return all
}

func curvesOf(e *health.Exhibit) map[string]any {
	bySize := func(seconds []float64) [][2]float64 {
		l := line{Points: [][2]float64{}}
		for i, size := range e.Sizes {
			l.add(float64(size), seconds[i])
		}
		return l.Points
	}
	earlier := [][][2]float64{}
	for _, night := range e.Earlier {
		earlier = append(earlier, bySize(night))
	}
	return map[string]any{
		"own": bySize(e.Times), "earlier": earlier,
		"low": bySize(e.Similar[0]), "usual": bySize(e.Similar[1]), "high": bySize(e.Similar[2]),
	}
}
