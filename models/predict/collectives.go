package predict

import (
	"fmt"
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/lang"
	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/table"
)

// collectiveMetrics lists how other programs time a collective, from the closest to its span.
var collectiveMetrics = []string{table.MetricSpan, table.MetricRankMax, table.MetricRankMean}

func isCollective(s *table.Summary) bool {
	return slices.Contains(lang.Collectives, s.Op) && slices.Contains(collectiveMetrics, s.Metric) && s.Time > 0
}

// addTypicalCollectives gives each collective and number of ranks that has no distribution its summaries' times.
// A benchmark's table has only those.
func (p *Predictor) addTypicalCollectives(summaries []table.Summary) {
	type measured struct {
		op    string
		procs int64
	}
	best := map[measured][]table.Summary{}
	var order []measured
	for _, s := range summaries {
		if !s.NProcs.Known {
			p.unplaced = append(p.unplaced, s.Op)
		}
		at := measured{s.Op, s.NProcs.N}
		held := p.collectives[s.Op]
		if at.procs < 2 || held != nil && slices.Contains(held.keys, math.Log2(float64(at.procs))) {
			continue
		}
		switch others := best[at]; {
		case others == nil:
			order, best[at] = append(order, at), []table.Summary{s}
		case s.Metric == others[0].Metric:
			best[at] = append(others, s)
		case slices.Index(collectiveMetrics, s.Metric) < slices.Index(collectiveMetrics, others[0].Metric):
			best[at] = []table.Summary{s}
		}
	}
	for _, at := range order {
		if p.collectives[at.op] == nil {
			p.collectives[at.op] = &scale[bySize]{}
		}
		times := map[int64][]float64{}
		for _, s := range best[at] {
			times[s.SizeBytes.N] = append(times[s.SizeBytes.N], s.Time)
		}
		own := p.collectives[at.op].entry(math.Log2(float64(at.procs)))
		for size, launches := range times {
			t := 1e9 * stats.Median(launches)
			*own.entry(float64(size)) = &quantiles{fixed: [3]float64{t, t, t}}
		}
		if best[at][0].Metric == table.MetricRankMean {
			p.ofMeanRank = append(p.ofMeanRank, at.op)
		}
	}
}

// rooted lists the collectives that some ranks leave long before the others.
var rooted = []string{"bcast", "reduce", "gather", "scatter"}

// remarkOn says what a user should know of a collective's measurements, when it is called on so many ranks.
func (f *fabric) remarkOn(name string, procs int) string {
	measured := f.collectives[name]
	switch {
	case name == "sync":
	case f.measures(name, procs) && slices.Contains(f.ofMeanRank, name) && slices.Contains(rooted, name):
		return fmt.Sprintf("%s's times are means over the ranks, and its last rank takes longer; "+
			"import a table that has the maximum too", name)
	case f.measures(name, procs):
	case slices.Contains(f.unplaced, name):
		return fmt.Sprintf("a table of %s is passed over, since it does not say on how many ranks it ran; "+
			"put a line such as \"Processes = 64\" above it", name)
	case measured != nil:
		span := fmt.Sprintf("%.0f", math.Exp2(measured.keys[0]))
		if len(measured.keys) > 1 {
			span += fmt.Sprintf(" to %.0f", math.Exp2(measured.last()))
		}
		return fmt.Sprintf("extrapolated: %s was measured on %s ranks, so on others it is made of single messages", name,
			span)
	}
	return ""
}
