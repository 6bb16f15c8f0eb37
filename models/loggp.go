package models

import (
	"cmp"
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/plogp"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

func fitLogGP(subject []table.Summary, o Options) []table.Model {
	fitted := fitPLogP(subject, o)
	for i := range fitted {
		fitted[i] = toLogGP(&fitted[i], probedLimit(subject, fitted[i].Variant))
	}
	if m, ok := fromPRTT(subject); ok {
		fitted = append(fitted, toLogGP(&m, eagerLimit{}))
	}
	return fitted
}

// fromPRTT lays Netgauge's overheads and gaps out as a PLogP model, whose one-way time at the smallest size is the ping-pong's.
func fromPRTT(subject []table.Summary) (m table.Model, ok bool) {
	type cell struct {
		metric string
		size   int64
	}
	times := map[cell]float64{}
	for _, s := range subject {
		if s.N > 0 && (s.Op == table.OpPRTT || s.Op == table.OpPingPong) {
			times[cell{s.Metric, s.SizeBytes.N}] = s.Time
		}
	}
	var p plogp.Model
	for _, s := range subject {
		r := plogp.NewRow(s.SizeBytes.N)
		os, oneWay := times[cell{table.MetricOS, r.Size}], times[cell{table.MetricHalfRTT, r.Size}]
		if s.Op != table.OpPRTT || s.Metric != table.MetricGap || os == 0 || oneWay == 0 || s.N == 0 {
			continue
		}
		r.Seconds[plogp.OS], r.Seconds[plogp.OR], r.Seconds[plogp.G] = os, cmp.Or(times[cell{table.MetricOR, r.Size}], os), s.Time
		if p.Rows = append(p.Rows, r); len(p.Rows) == 1 {
			m, p.L = newModel(schema.AcrossSizes.Of(&s.Key)), oneWay-s.Time
			m.Metric, m.MinSize = "", s.SizeBytes
		}
		m.MaxSize = s.SizeBytes
	}
	m.Params = p.Params()
	return m, p.Rows != nil
}

// Derive returns the named model as it follows from m alone, if it does: LogGP from PLogP.
func Derive(name string, m *table.Model) (table.Model, bool) {
	if name != "loggp" || m.Name != plogp.Name {
		return table.Model{}, false
	}
	return toLogGP(m, eagerLimit{}), true
}

// eagerLimit says that messages of lo bytes are sent at once, and those of hi wait for their receive.
type eagerLimit struct{ lo, hi table.Int }

func probedLimit(subject []table.Summary, variant string) (limit eagerLimit) {
	for _, s := range subject { // by size
		switch {
		case s.Metric != table.MetricUnmatchedSend || s.Variant != variant:
		case s.N == 0:
			limit.hi = s.SizeBytes
			return limit
		default:
			limit.lo = s.SizeBytes
		}
	}
	return limit
}

// guessedLimit looks for the handshake of a rendezvous: the largest step that os, or failing that
// the round trip, takes beyond what its slope on either side explains.
func guessedLimit(p *plogp.Model) (limit eagerLimit) {
	for _, f := range []plogp.Field{plogp.OS, plogp.RTT} {
		most := 0.3
		for i := 1; i < len(p.Rows)-1; i++ {
			a, b := p.Rows[i], p.Rows[i+1]
			slope := max(p.Slope(f, i-1), 0)
			if i+2 < len(p.Rows) {
				slope = max(slope, p.Slope(f, i+1))
			}
			// Noise makes steps too, but later sizes come back down from those.
			after := slices.MinFunc(p.Rows[i+1:], func(x, y plogp.Row) int { return cmp.Compare(x.Seconds[f], y.Seconds[f]) })
			if step := (after.Seconds[f] - a.Seconds[f] - slope*float64(b.Size-a.Size)) / a.Seconds[f]; step > most && a.Seconds[f] > 0 {
				most, limit = step, eagerLimit{table.Some(a.Size), table.Some(b.Size)}
			}
		}
		if limit.hi.Known {
			break
		}
	}
	return limit
}

// toLogGP converts as Kielmann, Bal and Verstoep do, with M the largest size:
// L′ = L + g(1) − os(1) − or(1), o = (os(1) + or(1))/2, g′ = g(1), G = g(M)/M.
func toLogGP(from *table.Model, limit eagerLimit) table.Model {
	m := *from
	m.Name, m.Params = "loggp", nil
	if from.Status == table.Failed {
		return m
	}
	p, err := plogp.FromParams(from.Params)
	if err != nil || p.Rows[len(p.Rows)-1].Size < 2 {
		fail(&m, "it needs a whole PLogP model with a size above one byte")
		return m
	}
	last := p.Rows[len(p.Rows)-1]
	g, o, perByte := p.At(plogp.G, 1), (p.At(plogp.OS, 1)+p.At(plogp.OR, 1))/2, last.Seconds[plogp.G]/float64(last.Size)
	// Where the two overheads overlap, as over TCP on one machine, L would be negative. The one-way time is what must hold.
	if most := (p.L + g) / 2; o > most {
		warn(&m, "the overheads overlap, so L is 0 and o is half the one-way time, not the measured %s", units.Seconds(o))
		o = most
	}

	if limit == (eagerLimit{}) {
		if limit = guessedLimit(p); limit.hi.Known {
			warn(&m, "S was not probed; the times jump between %s and %s", units.Size(limit.lo.N), units.Size(limit.hi.N))
		} else {
			warn(&m, "S is unknown: it was not probed, and the times show no jump")
		}
	} else if !limit.hi.Known {
		warn(&m, "S is a lower bound: every size was sent eagerly")
	}
	nan := math.NaN()
	s := table.Param{Name: "S", Unit: "B", Value: nan, CILo: nan, CIHi: nan}
	if limit != (eagerLimit{}) {
		s.Value, s.CILo = float64(limit.lo.N), float64(limit.lo.N)
	}
	if limit.hi.Known {
		s.CIHi = float64(max(limit.hi.N-1, 0))
	}
	for _, q := range []table.Param{
		{Name: "L", Unit: "s", Value: max(p.L+g-2*o, 0)}, {Name: "o", Unit: "s", Value: o}, {Name: "g", Unit: "s", Value: g},
		{Name: "G", Unit: "s/B", Value: perByte}, {Name: "O", Unit: "s/B", Value: min(overheadPerByte(p, s.Value), perByte)},
	} {
		q.CILo, q.CIHi = nan, nan
		m.Params = append(m.Params, q)
	}
	m.Params = append(m.Params, s)

	c, _ := logGPCurve(&m) // it has every parameter
	var errs []float64
	for _, at := range oneWayPoints(p) {
		errs = append(errs, relativeError(c, at))
	}
	m.RelErr = stats.Median(errs)
	return m
}

// overheadPerByte is the slope of os from one byte to the largest eager size; beyond that os includes the transfer.
func overheadPerByte(p *plogp.Model, eager float64) float64 {
	size := p.Rows[len(p.Rows)-1].Size
	if eager < float64(size) {
		size = int64(eager)
	}
	return max((p.At(plogp.OS, size)-p.At(plogp.OS, 1))/float64(max(size-1, 1)), 0)
}

// logGPCurve is 2o + L + (size − 1)·G.
func logGPCurve(m *table.Model) (Curve, error) {
	first, perByte := 2*m.Value("o")+m.Value("L"), m.Value("G")
	return Curve{{0, first, 0}, {1, first - perByte, perByte}}, nil
}
