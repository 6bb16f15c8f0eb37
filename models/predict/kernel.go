package predict

import (
	"cmp"
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/lang"
	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/table"
)

// kernel is a piece of computing that was timed alone, on so many ranks at once.
type kernel struct {
	procs   int
	flops   float64
	seconds float64 // on the slowest rank: the median over launches
}

// kernelsOf returns each kernel's measurements, by process count and then flops.
func kernelsOf(summaries []table.Summary) map[string][]kernel {
	type identity struct {
		name         string
		procs, flops int64
	}
	launches := map[identity][]float64{}
	for _, s := range summaries {
		if s.Op == table.OpKernel && s.Metric == table.MetricRankMax && s.Flops.N > 0 && s.Time > 0 {
			id := identity{s.Variant, max(s.NProcs.N, 1), s.Flops.N}
			launches[id] = append(launches[id], s.Time)
		}
	}
	kernels := map[string][]kernel{}
	for id, times := range launches {
		kernels[id.name] = append(kernels[id.name], kernel{int(id.procs), float64(id.flops), stats.Median(times)})
	}
	for _, all := range kernels {
		slices.SortFunc(all, func(a, b kernel) int { return cmp.Or(a.procs-b.procs, cmp.Compare(a.flops, b.flops)) })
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
	name    string
	kernels []kernel // by flops
}

// ratesFor returns the rates of a statement's own kernel, or failing that the machine's flop rate.
func (p *Predictor) ratesFor(s *lang.Statement, procs int) (rates, error) {
	if own := p.nearestKernels(s.Name, procs); own != nil {
		return rates{s.Name, own}, nil
	}
	rate := p.o.FlopRate
	if vector := p.nearestKernels(table.KernelVector, procs); rate == 0 && vector != nil {
		rate = vector[0].flops / vector[0].seconds
	}
	for i := 0; !(rate > 0) && i < len(p.bsp); i++ {
		rate = p.bsp[i].Rate
	}
	if !(rate > 0) {
		return rates{}, s.At.Errorf("flops need a rate; give one with --flop-rate, or measure it with collect bsp")
	}
	if s.Name != "" {
		p.warn("the kernel %s was not measured, so its flops go at the rate of a vector update, which few programs reach; name the run that timed it with --from", s.Name)
	}
	return rates{kernels: []kernel{{procs, rate, 1}}}, nil
}

// seconds interpolates the time per flop over the logarithm of the flops. It reports whether those lie well beyond the ones measured.
func (r rates) seconds(flops float64) (seconds float64, beyond bool) {
	i, _ := slices.BinarySearchFunc(r.kernels, flops, func(k kernel, flops float64) int { return cmp.Compare(k.flops, flops) })
	lo, hi := r.kernels[max(i-1, 0)], r.kernels[min(i, len(r.kernels)-1)]
	perFlop := lo.seconds / lo.flops
	if lo.flops < hi.flops {
		perFlop += (hi.seconds/hi.flops - perFlop) * math.Log(flops/lo.flops) / math.Log(hi.flops/lo.flops)
	}
	return flops * perFlop, r.name != "" && flops > 0 && (flops > 2*hi.flops || flops < lo.flops/2)
}

func (p *Predictor) warnBeyond(r rates) {
	p.warn("extrapolated: the kernel %s was timed only from %.3g to %.3g flops", r.name, r.kernels[0].flops, r.kernels[len(r.kernels)-1].flops)
}
