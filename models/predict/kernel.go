package predict

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/table"
)

// defaultRate stands for a flop rate that was neither measured nor given.
const defaultRate = 1e9

// kernel is a piece of computing that was timed alone, on so many ranks at once.
type kernel struct {
	procs   int
	flops   float64
	seconds float64 // the median over launches

	// scatter is the distribution of the slowest of so many ranks. Were they independent,
	// each one's quantile u would be its quantile u^slowest, so that is what a rank draws.
	scatter *quantiles
	slowest float64
	mean    float64 // seconds, of one rank

	// A machine's slow spells last for many iterations, so a trial keeps to one launch's share of the scatter.
	byLaunch []*quantiles
}

// kernelsOf returns each kernel's measurements, by process count and then flops.
func kernelsOf(data *Data) map[string][]kernel {
	type identity struct {
		name, metric string
		procs, flops int64
	}
	identify := func(k *table.Key) (identity, bool) {
		return identity{k.Variant, k.Metric, max(k.NProcs.N, 1), k.Flops.N}, k.Op == table.OpKernel && k.Flops.N > 0
	}
	launches, sums, byLaunch := map[identity][]float64{}, map[identity]*table.Histogram{}, map[identity][]*quantiles{}
	for _, s := range data.Kernels {
		if id, is := identify(&s.Key); is && s.Time > 0 {
			launches[id] = append(launches[id], s.Time)
		}
	}
	for _, h := range data.Messages {
		if id, is := identify(&h.Key); is {
			sums[id] = cmp.Or(sums[id], &table.Histogram{})
			sums[id].Add(&h.Histogram)
			byLaunch[id] = append(byLaunch[id], quantilesOf(&h.Histogram))
			if launches[id] == nil {
				launches[id] = nil // listed, though there are no summaries
			}
		}
	}
	kernels := map[string][]kernel{}
	for id, times := range launches {
		k := kernel{procs: int(id.procs), flops: float64(id.flops), seconds: stats.Median(times), slowest: 1, byLaunch: byLaunch[id]}
		if id.metric == table.MetricRankMax {
			k.slowest = float64(id.procs)
		}
		if h := sums[id]; h != nil {
			if k.scatter = quantilesOf(h); times == nil {
				k.seconds = h.Quantile(0.5)
			}
			below := 0.0
			for i, b := range k.scatter.bins {
				upto := math.Pow(k.scatter.upto[i], 1/k.slowest)
				k.mean, below = k.mean+(upto-below)*b.At(0.5), upto
			}
		}
		kernels[id.name] = append(kernels[id.name], k)
	}
	for _, all := range kernels {
		slices.SortFunc(all, func(a, b kernel) int {
			return cmp.Or(a.procs-b.procs, cmp.Compare(a.flops, b.flops), cmp.Compare(a.slowest, b.slowest))
		})
	}
	return kernels
}

// nearestKernels returns a kernel's measurements at the process count nearest to procs.
func (p *Predictor) nearestKernels(name string, procs int) []kernel {
	all := p.kernels[name]
	if all == nil {
		return nil
	}
	distance := func(k kernel) float64 { return math.Abs(math.Log(float64(k.procs) / float64(procs))) }
	nearest := slices.MinFunc(all, func(a, b kernel) int { return cmp.Compare(distance(a), distance(b)) }).procs
	return slices.DeleteFunc(slices.Clone(all), func(k kernel) bool { return k.procs != nearest })
}

// rates is how fast a statement's flops go.
type rates struct {
	name    string   // of the kernel, if it was measured
	kernels []kernel // by flops
	beyond  string   // the warning for flops well beyond theirs
}

// ratesFor returns the rates of a named kernel, or failing that the machine's flop rate.
func (p *Predictor) ratesFor(name string, procs int) rates {
	if own := p.nearestKernels(name, procs); own != nil && p.o.FlopRate == 0 {
		return rates{name, own, fmt.Sprintf("extrapolated: the kernel %s was timed only from %.3g to %.3g flops", name, own[0].flops, own[len(own)-1].flops)}
	}
	rate := p.o.FlopRate
	if vector := p.nearestKernels(table.KernelVector, procs); rate == 0 && vector != nil {
		rate = vector[0].flops / vector[0].seconds
	}
	for i := 0; !(rate > 0) && i < len(p.bsp); i++ {
		rate = p.bsp[i].Rate
	}
	switch {
	case !(rate > 0):
		rate = defaultRate
		p.warn("no flop rate was measured, so 1 Gflop/s is assumed; give one with --flop-rate, or name a run that timed the program's kernels with --from")
	case name != "" && p.o.FlopRate == 0:
		p.warn("the kernel %s was not measured, so its flops go at the rate of a vector update, which few programs reach; name the run that timed it with --from", name)
	}
	return rates{kernels: []kernel{{procs: procs, flops: rate, seconds: 1}}}
}

// at interpolates the time per flop over the logarithm of the flops, and reports whether those lie well beyond the ones measured.
func (r *rates) at(flops float64, seconds func(*kernel) float64) (t float64, beyond bool) {
	i, _ := slices.BinarySearchFunc(r.kernels, flops, func(k kernel, flops float64) int { return cmp.Compare(k.flops, flops) })
	lo, hi := &r.kernels[max(i-1, 0)], &r.kernels[min(i, len(r.kernels)-1)]
	perFlop := seconds(lo) / lo.flops
	if lo.flops < hi.flops {
		perFlop += (seconds(hi)/hi.flops - perFlop) * math.Log(flops/lo.flops) / math.Log(hi.flops/lo.flops)
	}
	return flops * perFlop, r.name != "" && flops > 0 && (flops > 2*hi.flops || flops < lo.flops/2)
}

// draw returns one rank's seconds.
func (r *rates) draw(flops float64, m *machine) float64 {
	var u float64
	if m.random != nil && r.name != "" {
		u = m.random.Float64()
	}
	t, beyond := r.at(flops, func(k *kernel) float64 {
		switch {
		case k.scatter == nil:
			return k.seconds
		case m.random != nil:
			return k.byLaunch[m.trial%len(k.byLaunch)].at(math.Pow(u, k.slowest)) / 1e9
		case m.least:
			return k.scatter.at(theMin) / 1e9
		}
		return k.mean
	})
	if beyond {
		m.say(r.beyond)
	}
	return t
}
