package models

import (
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/loaded"
	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/table"
)

// The models of a network under load are figures at one size, and have no curve.

// rateOf returns the bytes a second of so many streams that each take a summary's time for a message.
func rateOf(name string, s *table.Summary, streams int64) table.Param {
	bytes := float64(streams * s.SizeBytes.N)
	return table.Param{
		Name: name, Unit: "B/s", Value: bytes / s.Time, CILo: bytes / s.CIHi, CIHi: bytes / s.CILo,
		NPoints: table.Some(s.N),
	}
}

// ratioOf returns one summary's time over another's, or NaN if either is nil. The interval joins those of the two
// on a logarithmic scale (Zou and Donner, Statistics in Medicine 27, 2008).
func ratioOf(name string, over, under *table.Summary) table.Param {
	p := table.Param{Name: name, Value: math.NaN(), CILo: math.NaN(), CIHi: math.NaN()}
	if over == nil || under == nil {
		return p
	}
	p.Value, p.NPoints = over.Time/under.Time, table.Some(min(over.N, under.N))
	p.CILo = p.Value / math.Exp(math.Hypot(math.Log(over.Time/over.CILo), math.Log(under.CIHi/under.Time)))
	p.CIHi = p.Value * math.Exp(math.Hypot(math.Log(over.CIHi/over.Time), math.Log(under.Time/under.CILo)))
	return p
}

// find returns the summary of a key, if it has a time.
func find(subject []table.Summary, key table.Key) *table.Summary {
	at := slices.IndexFunc(subject, func(s table.Summary) bool { return s.Key == key && s.Time > 0 })
	if at < 0 {
		return nil
	}
	return &subject[at]
}

func fitBisection(subject []table.Summary, _ Options) (fitted []table.Model) {
	for i := range subject {
		if s := &subject[i]; s.Op == ops.Bisection && s.Time > 0 {
			m := newModel(s.Key)
			// Half of the streams cross a cut between the two sides of the pairs in each direction.
			m.Params = []table.Param{rateOf(loaded.Rate, s, 1), rateOf(loaded.Bandwidth, s, s.Concurrency.N/2)}
			fitted = append(fitted, m)
		}
	}
	return fitted
}

// fitUplinks holds each uplink's streams at once against those of a single node, which come before them in a table.
func fitUplinks(subject []table.Summary, _ Options) (fitted []table.Model) {
	aloneBy := map[table.Key]*table.Summary{}
	for i := range subject {
		s := &subject[i]
		if s.Op != ops.Uplink || !(s.Time > 0) {
			continue
		}
		uplink := schema.AcrossLoads.Of(&s.Key)
		alone := aloneBy[uplink]
		if alone == nil {
			aloneBy[uplink] = s
			continue
		}
		m, streams := newModel(s.Key), s.Concurrency.N
		m.Params = []table.Param{
			rateOf(loaded.Capacity, s, streams), rateOf(loaded.Demand, alone, streams),
			ratioOf(loaded.Oversubscription, s, alone),
		}
		fitted = append(fitted, m)
	}
	return fitted
}

func fitCongestion(subject []table.Summary, _ Options) (fitted []table.Model) {
	congested := []string{ops.CongestedPingPong, ops.CongestedStream, ops.CongestedAllreduce}
	for i := range subject {
		loud := &subject[i]
		if !slices.Contains(congested, loud.Op) || loud.Variant == ops.Quiet || loud.Metric == ops.MetricP99 {
			continue
		}
		like := func(variant, metric string) *table.Summary {
			key := loud.Key
			key.Variant, key.Metric = variant, metric
			return find(subject, key)
		}
		m, quiet := newModel(loud.Key), like(ops.Quiet, loud.Metric)
		if quiet == nil || !(loud.Time > 0) {
			fail(&m, "it needs times both with and without the load")
			fitted = append(fitted, m)
			continue
		}
		// What cleaning would set aside as outliers is the very effect of a load, so the medians are of all samples.
		quiet, loud = uncleaned(quiet), uncleaned(loud)
		m.Params = []table.Param{
			timeOf(loaded.QuietTime, quiet), timeOf(loaded.LoudTime, loud), ratioOf(loaded.Slowdown, loud, quiet),
		}
		tail := ratioOf(loaded.TailSlowdown, like(loud.Variant, ops.MetricP99), like(ops.Quiet, ops.MetricP99))
		if tail.Value > 0 {
			m.Params = append(m.Params, tail)
		} else {
			warn(&m, "there are too few times for a 99th percentile; raise --size-budget or --reps")
		}
		fitted = append(fitted, m)
	}
	return fitted
}

// uncleaned returns a summary whose time is the median of all samples. Its interval holds that one too.
func uncleaned(s *table.Summary) *table.Summary {
	all := *s
	all.Time = s.Median
	return &all
}

func timeOf(name string, s *table.Summary) table.Param {
	return table.Param{Name: name, Unit: "s", Value: s.Time, CILo: s.CILo, CIHi: s.CIHi, NPoints: table.Some(s.N)}
}
