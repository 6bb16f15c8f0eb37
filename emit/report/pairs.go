package report

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/models"
	"github.com/pongfit/pongfit/models/health"
	"github.com/pongfit/pongfit/table"
)

// pairs holds every pair's times and fit, which make up most of a page.
type pairs struct {
	*health.Picture
	hosts  []string // the picture's, and then those that findings name as missing
	places map[string]int32
	index  map[[2]int32]int
	model  string
	curves []models.Curve
}

func newPairs(v *health.Verdict) *pairs {
	picture := v.Exhibited()
	p := &pairs{
		Picture: picture, hosts: slices.Clone(picture.Hosts), places: map[string]int32{},
		index: make(map[[2]int32]int, len(picture.Pairs)), curves: make([]models.Curve, len(picture.Pairs)),
	}
	for i, host := range p.Hosts {
		p.places[host] = int32(i)
	}
	for _, f := range v.Findings {
		for host := range strings.SplitSeq(f.Hosts, ",") {
			if _, isKnown := p.places[host]; !isKnown && f.Kind == table.FindingCoverage && f.Unit == "nodes" {
				p.places[host], p.hosts = int32(len(p.hosts)), append(p.hosts, host)
			}
		}
	}
	for i, ends := range p.Pairs {
		p.index[ends] = i
	}
	return p
}

func (p *pairs) addModel(m *table.Model) {
	if m.Class != "" || m.Op != p.Op || m.Metric != p.Metric || m.Variant != p.Variant || cmp.Or(p.model, m.Name) != m.Name {
		return
	}
	for _, names := range [][2]string{{m.SrcHost, m.DstHost}, {m.Src().String(), m.Dst().String()}} {
		a, hasA := p.places[names[0]]
		b, hasB := p.places[names[1]]
		at, isPair := p.index[[2]int32{min(a, b), max(a, b)}]
		if !hasA || !hasB || !isPair {
			continue
		}
		curve, err := models.CurveOf(m)
		if err != nil {
			return
		}
		// Of two directions, the picture has the slower.
		other, largest := p.curves[at], m.MaxSize.N
		if other == nil || !ops.Of(m.Op).Directed || curve.Time(largest) > other.Time(largest) {
			p.model, p.curves[at] = m.Name, curve
		}
		return
	}
}

// mostTimes bounds pairs × sizes; beyond it, only some of the sizes are shown.
const mostTimes = 6_000_000

// encode returns what pairs.js reads.
func (p *pairs) encode(v *health.Verdict) map[string]any {
	k := newPacker()
	data := map[string]any{
		"hosts": p.hosts, "model": p.model, "nights": p.Nights, "trends": p.trends(),
		"measurement": measurement(p.Op, p.Variant, p.Metric), "isRate": isRate(p.Op, p.Metric),
		"list": packList(k, p.Pairs, func(i int) int { return p.Classes[i] }),
	}
	data["order"], data["levels"] = p.hierarchy()
	data["sizes"], data["fits"] = p.packSizes(k), p.packFits(k)
	data["layers"], data["exhibits"] = p.packLayers(k), p.exhibits(v)
	k.finish(data)
	return data
}

func isRate(op, metric string) bool { return ops.IsRate(&table.Key{Op: op, Metric: metric}) }

func packList(k *packer, ends [][2]int32, classOf func(pair int) int) map[string]int {
	return map[string]int{
		"first":   k.whole(len(ends), func(i int) int64 { return int64(ends[i][0]) }),
		"second":  k.whole(len(ends), func(i int) int64 { return int64(ends[i][1]) }),
		"classes": k.add(len(ends), func(i int) uint16 { return uint16(classOf(i)) }),
	}
}

func (p *pairs) packSizes(k *packer) []map[string]any {
	shown := min(len(p.Sizes), max(mostTimes/len(p.Pairs), 4))
	sizes := make([]map[string]any, shown)
	for i := range sizes {
		at := i * (len(p.Sizes) - 1) / max(shown-1, 1)
		sizes[i] = map[string]any{
			"size": p.Sizes[at], "now": k.logs(p.Times[at]), "change": k.changes(p.Times[at], p.Earlier[at]),
		}
	}
	return sizes
}

func (p *pairs) packFits(k *packer) map[string]int {
	segments := slices.Concat(p.curves...)
	return map[string]int{
		"counts":     k.add(len(p.curves), func(i int) uint16 { return uint16(len(p.curves[i])) }),
		"starts":     k.whole(len(segments), func(i int) int64 { return min(segments[i].From, math.MaxUint32) }),
		"intercepts": k.add(len(segments), func(i int) uint16 { return level(math.Log(segments[i].Intercept)) }),
		"slopes":     k.add(len(segments), func(i int) uint16 { return level(math.Log(segments[i].Slope)) }),
	}
}

func (p *pairs) packLayers(k *packer) []map[string]any {
	layers := make([]map[string]any, len(p.Layers))
	lists := map[*[2]int32]map[string]int{} // the layers of a launch share its pairs
	for i, l := range p.Layers {
		if lists[&l.Pairs[0]] == nil {
			lists[&l.Pairs[0]] = packList(k, l.Pairs, func(pair int) int { return int(l.Classes[pair]) })
		}
		name := operation(l.Op, l.Variant)
		if l.Run != "" {
			name += " in run " + l.Run
		}
		layers[i] = map[string]any{
			"operation": name, "measurement": measurement(l.Op, l.Variant, l.Metric), "isRate": isRate(l.Op, l.Metric),
			"kind": l.Kind, "size": l.Size, "isDirected": l.IsDirected,
			"list": lists[&l.Pairs[0]], "now": k.logs(l.Now), "change": k.changes(l.Now, l.Before),
		}
	}
	return layers
}

func (p *pairs) trends() []map[string]any {
	all := make([]map[string]any, len(p.Metrics))
	for i, m := range p.Metrics {
		lines := []line{trend("all pairs", m.Trend)}
		for _, name := range slices.Sorted(maps.Keys(m.Trends)) {
			lines = append(lines, trend(name, m.Trends[name]))
		}
		all[i] = map[string]any{"kind": m.Name, "size": m.Size, "lines": lines}
	}
	return all
}

func trend(name string, seconds []float64) line {
	l := line{Name: name}
	for night, t := range seconds {
		l.add(float64(night), t)
	}
	return l
}

// hierarchy returns the hosts in an order that keeps each group together, and at every level below the top the groups'
// names and each host's group. Hosts that the night lacks come last, in a group of their own.
func (p *pairs) hierarchy() (order []int, levels []map[string]any) {
	tree, _ := topology.FromRows(p.Topology) // they are a tree's own rows
	for h := range p.hosts {
		order = append(order, h)
	}
	levels = []map[string]any{}
	for level := 1; level < len(tree.Levels); level++ {
		names, ofTree := tree.Groups(level)
		of := slices.Repeat([]int{len(names)}, len(p.hosts))
		for h, host := range tree.Hosts {
			if at, isShown := p.places[host]; isShown {
				of[at] = ofTree[h]
			}
		}
		slices.SortStableFunc(order, func(a, b int) int { return of[a] - of[b] })
		levels = append(levels, map[string]any{"names": append(names, "missing"), "of": of})
	}
	return order, levels
}
