package models

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/table"
)

// BSP is the cost of a superstep at one process count: L + o·puts + g·bytes,
// for the puts and bytes of the busiest rank, with L and g by range of bytes.
type BSP struct {
	Procs int
	Lines Curve   // L and g
	Put   float64 // o
	Chunk int64   // the longest put that was measured; longer ones count as several
	Empty float64 // seconds of a superstep without puts
	Rate  float64 // flops a second; NaN if not measured
}

// Superstep returns the seconds of a superstep's communication and synchronisation.
func (b *BSP) Superstep(bytes int64, puts float64) float64 {
	if puts == 0 {
		return b.Empty
	}
	return b.Lines.Time(bytes) + b.Put*puts
}

// BSPOf reads a fitted bsp model.
func BSPOf(m *table.Model) (*BSP, error) {
	lines, err := curveFrom(m, "L", "g")
	b := &BSP{int(m.NProcs.N), lines, m.Value("o"), int64(m.Value("chunk")), m.Value("L_empty"), m.Value("r")}
	if err == nil && (len(lines) == 0 || b.Procs < 2 || !(m.Value("chunk") >= 1) || math.IsNaN(b.Put)) {
		err = errors.New("a parameter or the process count is missing")
	}
	if err == nil && math.IsNaN(b.Empty) {
		b.Empty = lines.Time(0)
	}
	return b, err
}

// bspCurve is the time by bytes a rank of an exchange of one block with each other rank.
func bspCurve(m *table.Model) (Curve, error) {
	b, err := BSPOf(m)
	if err != nil {
		return nil, err
	}
	others := int64(b.Procs - 1)
	starts := []int64{1, others * b.Chunk}
	for _, s := range b.Lines[1:] {
		starts = append(starts, s.From)
	}
	slices.Sort(starts)
	c := Curve{{0, b.Empty, 0}}
	for _, from := range slices.Compact(starts) {
		s := b.Lines.At(from)
		if s.From = from; from < others*b.Chunk {
			s.Intercept += b.Put * float64(others)
		} else {
			s.Slope += b.Put / float64(b.Chunk)
		}
		c = append(c, s)
	}
	return c, nil
}

// exchange is a measured superstep. Its point's size is the bytes a rank.
type exchange struct {
	point
	puts float64
	word bool // has a put per word
}

func fitBSP(subject []table.Summary, o Options) (fitted []table.Model) {
	for _, group := range stretches(subject, schema.AcrossMsgs) {
		if group.key.Op == table.OpSuperstep {
			m := newModel(group.key)
			fitOneBSP(&m, group.summaries, flopRate(subject), o)
			fitted = append(fitted, m)
		}
	}
	return fitted
}

func flopRate(subject []table.Summary) table.Param {
	r := estimate("r", "flop/s", math.NaN(), 0, 0)
	for _, s := range subject {
		if s.Op == table.OpKernel && s.Variant == table.KernelVector && s.Flops.N > 0 {
			flops := float64(s.Flops.N)
			r.Value, r.CILo, r.CIHi = flops/s.Time, flops/s.CIHi, flops/s.CILo
		}
	}
	return r
}

func fitOneBSP(m *table.Model, summaries []table.Summary, r table.Param, o Options) {
	var all []exchange
	var points []point
	chunk, empty := estimate("chunk", "B", 1, 0, 0), estimate("L_empty", "s", math.NaN(), 0, 0)
	for _, p := range pointsOf(summaries) {
		puts := summaries[p.index].Msgs
		if !puts.Known {
			puts.N = min(p.size, 1)
		}
		if chunk.Value = max(chunk.Value, float64(p.size)); puts.N == 0 {
			empty.Value, empty.CILo, empty.CIHi = p.time, p.lo, p.hi
		}
		word := p.size == 8 && puts.N > 0
		p.size *= puts.N
		all = append(all, exchange{p, float64(puts.N), word})
	}
	slices.SortStableFunc(all, func(a, b exchange) int { return cmp.Or(cmp.Compare(a.size, b.size), cmp.Compare(a.puts, b.puts)) })
	for _, e := range all {
		points = append(points, e.point)
	}
	if !describePoints(m, summaries, points) {
		return
	}
	if len(all) < 4 || m.NProcs.N < 2 {
		fail(m, "it needs four supersteps or more, and nprocs; measure with collect bsp")
		return
	}
	fitExchanges(m, all)
	m.Params = slices.Concat(m.Params, []table.Param{empty, chunk, r}, classicBSP(all, r.Value))

	var errs []float64
	for fold := range 5 {
		var train, held []exchange
		for i, e := range all {
			if i%5 == fold && i > 0 && i < len(all)-1 {
				held = append(held, e)
			} else {
				train = append(train, e)
			}
		}
		b := fitExchanges(&table.Model{}, train)
		for _, e := range held {
			errs = append(errs, b.miss(e))
		}
	}
	if m.RelErr = stats.Median(errs); m.RelErr > cmp.Or(o.MaxError, defaultMaxError) {
		warnPoor(m)
	}
}

func (b *BSP) miss(e exchange) float64 {
	return math.Abs((b.Lines.Time(e.size)+b.Put*e.puts)/e.time - 1)
}

// fitExchanges adds L, g and o to m: one of each if that holds, and otherwise L and g by range.
func fitExchanges(m *table.Model, all []exchange) *BSP {
	var rows [][]float64
	var noise []float64
	for _, e := range all {
		rows = append(rows, []float64{1 / e.time, float64(e.size) / e.time, e.puts / e.time})
		if e.hi >= e.lo {
			noise = append(noise, (e.hi-e.lo)/2/e.time)
		}
	}
	x, se := stats.Regress(rows, slices.Repeat([]float64{1}, len(all)))
	b, dof := &BSP{Lines: Curve{{0, x[0], x[1]}}, Put: x[2]}, len(all)-3
	limit, misses := 0.05, 0
	if noise != nil {
		limit = max(limit, 2*stats.Median(noise))
	}
	for _, e := range all {
		if b.miss(e) > limit {
			misses++
		}
	}
	// Blocks are the exchanges with the fewest puts for their bytes; the others show what a put costs.
	var blocks, others []exchange
	for _, e := range all {
		if e.word || blocks != nil && blocks[len(blocks)-1].size == e.size {
			others = append(others, e)
		} else {
			blocks = append(blocks, e)
		}
	}
	if misses*10 <= len(all) && b.miss(all[len(all)-1]) <= 2*limit || len(blocks) < 4 || len(others) < 2 {
		addSegment(m, b.Lines, 0, len(all), scatter{se[0] * se[0], float64(dof)}, scatter{se[1] * se[1], float64(dof)})
	} else {
		se[2], dof = b.fitRanges(m, blocks, others), len(others)-1
	}
	for i := range m.Params {
		m.Params[i].Name = map[string]string{"intercept": "L", "slope": "g"}[m.Params[i].Name]
	}
	m.Params = append(m.Params, estimate("o", "s", b.Put, se[2], dof))
	return b
}

// fitRanges fits lines to the blocks less their puts, and o to what the others take beyond those lines, in turns. It returns o's standard error.
func (b *BSP) fitRanges(m *table.Model, blocks, others []exchange) (standardError float64) {
	f, points := segmenter{most: maxSegments}, make([]point, len(blocks))
	rows, y := make([][]float64, len(others)), make([]float64, len(others))
	for turn := 0; ; turn++ {
		for i, e := range blocks {
			points[i] = e.point
			points[i].time = max(e.time-b.Put*e.puts, e.time/20)
		}
		if b.Lines = f.fit(points); turn == 6 {
			f.addParams(m, b.Lines)
			return standardError
		}
		for i, e := range others {
			rows[i], y[i] = []float64{e.puts / e.time}, 1-b.Lines.Time(e.size)/e.time
		}
		x, se := stats.Regress(rows, y)
		b.Put, standardError = x[0], se[0]
	}
}

// classicBSP is T = g·h + L over the exchanges with a put per word, in seconds and, times r, in flops.
func classicBSP(all []exchange, r float64) []table.Param {
	var rows [][]float64
	var times []float64
	for _, e := range all {
		if e.word {
			rows, times = append(rows, []float64{e.puts, 1}), append(times, e.time)
		}
	}
	if len(rows) < 2 {
		return nil
	}
	x, _ := stats.Regress(rows, times)
	residuals := make([]residual, len(rows))
	for i, row := range rows {
		residuals[i] = residual{x: row[0], scale: 1, value: times[i] - x[0]*row[0] - x[1]}
	}
	asHuber(residuals)
	ofL, ofG := lineScatter(residuals, scatterOf(residuals, len(rows)-2))
	inFlops := func(s scatter) scatter { return scatter{s.variance * r * r, s.dof} }
	params := []table.Param{
		ofG.estimate("g_classic", "s/word", x[0]), ofL.estimate("L_classic", "s", x[1]),
		inFlops(ofG).estimate("g_classic_flops", "flop/word", x[0]*r),
		inFlops(ofL).estimate("L_classic_flops", "flop", x[1]*r),
	}
	for i := range params {
		params[i].NPoints = table.Some(len(rows))
	}
	return params
}
