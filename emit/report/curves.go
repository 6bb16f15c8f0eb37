package report

import (
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/models"
	"github.com/pongfit/pongfit/table"
)

// line is one curve of a chart.
type line struct {
	Name   string       `json:"name"`
	Points [][2]float64 `json:"points"`
}

func (l *line) add(x, y float64) {
	if y > 0 && !math.IsInf(y, 0) {
		y, _ = strconv.ParseFloat(strconv.FormatFloat(y, 'g', 5, 64), 64) // its own output
		l.Points = append(l.Points, [2]float64{x, y})
	}
}

// chart is some curves that the reader can choose by name.
type chart struct {
	Name   string `json:"name"`
	Lines  []line `json:"lines"`
	IsRate bool   `json:"isRate,omitempty"` // its times are those per message of a stream
}

func plogpCurves(all []table.Model) (charts []chart) {
	for _, m := range all {
		if m.Name != "plogp" {
			continue
		}
		c := chart{Name: m.Label()}
		for _, name := range [][2]string{{"os", "send overhead os"}, {"or", "receive overhead or"}, {"g", "gap g"}} {
			l := line{Name: name[1]}
			for _, p := range m.Params {
				if p.Name == name[0] {
					l.add(float64(p.SizeLo.N), p.Value)
				}
			}
			c.Lines = append(c.Lines, l)
		}
		charts = append(charts, c)
	}
	return charts
}

func bspCurves(all []table.Model) (lines []line) {
	for i := range all[:min(len(all), 8)] {
		m := &all[i]
		c, err := models.CurveOf(m)
		l := line{Name: m.Label() + ", " + m.Variant}
		for size := max(m.MinSize.N, 8); err == nil && size <= m.MaxSize.N; size += size/2 + 1 {
			l.add(float64(size), c.Time(size))
		}
		lines = append(lines, l)
	}
	return lines
}

// mostHistograms bounds the sums that are kept.
const mostHistograms = 2000

func (p *part) addHistogram(h *table.Histogram) {
	traits := ops.Of(h.Op)
	isSideline := h.Metric == table.MetricRankTime || h.Metric == table.MetricUnmatchedSend || h.Metric == ops.MetricP99
	if traits.Probe || traits.Compute || isSideline || !h.SizeBytes.Known {
		return
	}
	across := schema.AcrossLaunches | schema.AcrossPairs | schema.AcrossProblems
	if h.DstHost != "" {
		across |= schema.AcrossLayouts | schema.AcrossMsgs
	}
	if !traits.Loaded {
		across |= schema.AcrossLoads
	}
	key := across.Of(&h.Key)
	key.PPN = table.Int{} // the charts are named by ranks and by transfers at once
	if h.SrcHost == h.DstHost && h.SrcHost != "" {
		key.Source = "within a node"
	}
	counts := p.counts[key]
	if counts == nil {
		if p.counts == nil {
			p.counts = map[table.Key]*[table.Bins]int64{}
		} else if len(p.counts) >= mostHistograms {
			return
		}
		counts = new([table.Bins]int64)
		p.counts[key] = counts
	}
	for _, b := range h.Bins {
		counts[b.Index] += b.N
	}
}

// distributions returns, for each operation, the share of its times that exceed each bin's start, at up to six sizes.
func (p *part) distributions() (charts []chart) {
	byName := map[string][]table.Key{}
	var names []string
	for _, k := range slices.SortedFunc(maps.Keys(p.counts), func(a, b table.Key) int { return schema.CompareKeys(&a, &b) }) {
		name := measurement(k.Op, k.Variant, k.Metric) + conditions(&k)
		if k.Source != "" {
			name += ", " + k.Source
		}
		if k.Op == table.OpSuperstep {
			continue // its sizes are not comparable across counts of puts
		} else if byName[name] == nil {
			names = append(names, name)
		}
		byName[name] = append(byName[name], k)
	}
	later := func(name string) int {
		if byName[name][0].Op == table.OpPingPong {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(names, func(a, b string) int { return later(a) - later(b) })
	for _, name := range names {
		keys := byName[name]
		c := chart{Name: name, IsRate: ops.IsRate(&keys[0])}
		for i, n := 0, min(len(keys), 6); i < n; i++ {
			k := keys[i*(len(keys)-1)/max(n-1, 1)]
			c.Lines = append(c.Lines, survival(units.Size(k.SizeBytes.N), p.counts[k]))
		}
		charts = append(charts, c)
	}
	return charts
}

func survival(name string, counts *[table.Bins]int64) line {
	l := line{Name: name}
	var total int64
	for _, n := range counts {
		total += n
	}
	left := total - counts[0]
	for i := 1; i < len(counts); i++ {
		if counts[i] > 0 {
			start, _ := strconv.ParseFloat(strconv.FormatFloat(table.Bin{Index: i}.Lo(), 'g', 4, 64), 64) // its own output
			l.add(start, float64(left)/float64(total))
			left -= counts[i]
		}
	}
	return l
}
