package report

import (
	"bytes"
	"cmp"
	"compress/gzip"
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
	places map[string]int32
	index  map[[2]int32]int
	model  string
	curves []models.Curve
}

func newPairs(picture *health.Picture) *pairs {
	p := &pairs{Picture: picture, places: map[string]int32{}, index: make(map[[2]int32]int, len(picture.Pairs)), curves: make([]models.Curve, len(picture.Pairs))}
	for i, host := range p.Hosts {
		p.places[host] = int32(i)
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

// The page holds numbers in columns of 16 bits, each as its low bytes and then its high ones, and all gzipped.
// A positive value is stored as its logarithm, in steps of 1/logSteps from e^-leastLog; 0 stands for none.
const logSteps, leastLog = 500, 45

func level(log float64) uint16 {
	if !(log > -leastLog) {
		return 0
	}
	return uint16(min(math.Round((log+leastLog)*logSteps), math.MaxUint16))
}

type packer struct {
	bytes.Buffer
	zip     *gzip.Writer
	lengths []int
}

// add appends a column, and returns its number.
func (k *packer) add(n int, at func(i int) uint16) int {
	planes := make([]byte, 2*n)
	for i := range n {
		v := at(i)
		planes[i], planes[n+i] = byte(v), byte(v>>8)
	}
	_, _ = k.zip.Write(planes) // a Buffer does not fail
	k.lengths = append(k.lengths, n)
	return len(k.lengths) - 1
}

func (k *packer) logs(values []float32) int {
	if values == nil {
		return -1
	}
	return k.add(len(values), func(i int) uint16 { return level(float64(values[i])) })
}

// mostTimes bounds pairs × sizes; beyond it, only some of the sizes are shown.
const mostTimes = 6_000_000

// encode returns what pairs.js reads.
func (p *pairs) encode(v *health.Verdict) map[string]any {
	k := &packer{}
	k.zip, _ = gzip.NewWriterLevel(k, 3) // the level is valid
	tree, _ := topology.FromRows(p.Topology)
	order, groups := ordered(tree)
	data := map[string]any{
		"hosts": p.Hosts, "order": order, "groups": groups, "op": p.Op, "model": p.model, "nights": p.Nights, "logSteps": logSteps, "leastLog": leastLog,
		"first":   k.add(len(p.Pairs), func(i int) uint16 { return uint16(p.Pairs[i][0]) }),
		"second":  k.add(len(p.Pairs), func(i int) uint16 { return uint16(p.Pairs[i][1]) }),
		"classes": k.add(len(p.Pairs), func(i int) uint16 { return uint16(p.Classes[i]) }),
	}
	data["isRate"] = ops.IsRate(&table.Key{Op: p.Op, Metric: p.Metric})
	var sizes []int64
	var times []int
	for i, n := 0, min(len(p.Sizes), max(mostTimes/len(p.Pairs), 4)); i < n; i++ {
		at := i * (len(p.Sizes) - 1) / max(n-1, 1)
		sizes, times = append(sizes, p.Sizes[at]), append(times, k.logs(p.Times[at]))
	}
	var metrics []map[string]any
	for _, m := range p.Metrics {
		trends := []line{trend("all pairs", m.Trend)}
		for _, name := range slices.Sorted(maps.Keys(m.Trends)) {
			trends = append(trends, trend(name, m.Trends[name]))
		}
		metrics = append(metrics, map[string]any{"name": m.Name, "size": m.Size, "now": k.logs(m.Now), "before": k.logs(m.Before), "trends": trends})
	}
	segments := slices.Concat(p.curves...)
	for name, at := range []func(s models.Segment) uint16{
		func(s models.Segment) uint16 { return level(math.Log(float64(s.From))) },
		func(s models.Segment) uint16 { return level(math.Log(s.Intercept)) },
		func(s models.Segment) uint16 { return level(math.Log(s.Slope)) },
	} {
		data[[]string{"starts", "intercepts", "slopes"}[name]] = k.add(len(segments), func(i int) uint16 { return at(segments[i]) })
	}
	data["segments"] = k.add(len(p.curves), func(i int) uint16 { return uint16(len(p.curves[i])) })
	var marked [][]int32
	for _, f := range v.Findings {
		places := []int32{}
		for host := range strings.SplitSeq(f.Hosts, ",") {
			if at, has := p.places[host]; has && f.Kind != table.FindingCoverage {
				places = append(places, at)
			}
		}
		marked = append(marked, places)
	}
	_ = k.zip.Close()
	data["sizes"], data["times"], data["metrics"], data["marked"], data["lengths"], data["packed"] = sizes, times, metrics, marked, k.lengths, k.Bytes()
	return data
}

func trend(name string, seconds []float64) line {
	l := line{Name: name}
	for night, t := range seconds {
		l.add(float64(night), t)
	}
	return l
}

// ordered returns the hosts in an order that keeps each group together, and each host's group at every level below the top.
func ordered(tree *topology.Tree) (order []int, groups [][]int) {
	groups = [][]int{}
	for level := 1; level < len(tree.Levels); level++ {
		_, of := tree.Groups(level)
		groups = append(groups, of)
	}
	for h := range tree.Hosts {
		order = append(order, h)
	}
	for _, of := range groups {
		slices.SortStableFunc(order, func(a, b int) int { return of[a] - of[b] })
	}
	return order, groups
}
