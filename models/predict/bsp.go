package predict

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/lang"
	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/models"
	"github.com/pongfit/pongfit/table"
)

// bspModel is one launch's fit at one process count.
type bspModel struct {
	*models.BSP
	variant  string
	maxBytes int64
}

func (p *Predictor) readBSP(all []table.Model) error {
	for i := range all {
		if m := &all[i]; m.Name == "bsp" && m.Status != table.Failed {
			if _, err := models.CurveOf(m); err != nil {
				return err
			}
			b, _ := models.BSPOf(m) // its curve has been read
			p.bsp = append(p.bsp, bspModel{b, m.Variant, m.MaxSize.N})
		}
	}
	slices.SortStableFunc(p.bsp, func(a, b bspModel) int { return a.Procs - b.Procs })
	if p.bsp == nil && p.o.Mode == BSP {
		return errors.New("--mode bsp needs a bsp model; measure one with collect bsp, and name it with --from")
	}
	return nil
}

// bspMachine costs supersteps at one process count, from the launches at the measured counts on either side of it.
type bspMachine struct {
	below, above []bspModel
	share        float64 // of above
}

func (p *Predictor) bspMachine(c Case) bspMachine {
	all := p.bsp
	for _, variant := range []string{c.Variant, "put/allocate", all[0].variant} {
		if own := slices.DeleteFunc(slices.Clone(all), func(m bspModel) bool { return m.variant != variant }); len(own) > 0 {
			all = own
			break
		}
	}
	if c.Variant != "" && c.Variant != all[0].variant {
		p.warn("the program ran with %s, and g and L were measured with %s", c.Variant, all[0].variant)
	}
	i, _ := slices.BinarySearchFunc(all, c.Procs, func(m bspModel, procs int) int { return m.Procs - procs })
	lo, hi := all[max(i-1, 0)].Procs, all[min(i, len(all)-1)].Procs
	at := func(procs int) []bspModel {
		return slices.DeleteFunc(slices.Clone(all), func(m bspModel) bool { return m.Procs != procs })
	}
	if lo == hi && hi != c.Procs && c.Procs > 1 {
		p.warn("extrapolated: g and L were measured on %d to %d ranks, and stand unchanged for other counts", all[0].Procs, all[len(all)-1].Procs)
	}
	return bspMachine{at(lo), at(hi), float64(c.Procs-lo) / float64(max(hi-lo, 1)) * float64(min(hi-lo, 1))}
}

func (m bspMachine) superstep(bytes, puts float64) float64 {
	median := func(launches []bspModel) float64 {
		times := make([]float64, 0, 16)
		for _, b := range launches {
			times = append(times, b.Superstep(int64(min(bytes, 1<<62)), puts))
		}
		slices.Sort(times)
		return stats.Quantile(times, 0.5)
	}
	return (1-m.share)*median(m.below) + m.share*median(m.above)
}

// traffic is what one rank sends or receives in a superstep.
type traffic struct{ bytes, puts float64 }

func (t *traffic) add(o traffic, times float64) {
	t.bytes, t.puts = t.bytes+o.bytes*times, t.puts+o.puts*times
}

// bspRun takes all ranks through a program a superstep at a time. Where they are all alike, one stands for all.
type bspRun struct {
	*Predictor
	code    *lang.Program
	machine bspMachine
	budget  *lang.Budget
	rates   map[*lang.Statement]*rates
	procs   int

	pcs      []int32
	vars     []float64
	received []traffic
	toAll    traffic
}

func (p *Predictor) costBSP(code *lang.Program, c Case, result *Result) error {
	ranks := 1
	if code.ByRank {
		ranks = c.Procs
	}
	if err := checkMemory(code, ranks, costedRankBytes); err != nil {
		return err
	}
	r := &bspRun{
		Predictor: p, code: code, machine: p.bspMachine(c), budget: p.budget(c.Procs), rates: map[*lang.Statement]*rates{}, procs: c.Procs,
		pcs: make([]int32, ranks), vars: make([]float64, ranks*code.Vars), received: make([]traffic, ranks),
	}
	empty := r.machine.superstep(0, 0)
	for {
		work, h, synced, err := r.step()
		if result.Compute += work; err != nil || !synced {
			result.Time = result.Compute + result.Transfer + result.Wait
			return err
		}
		if c.Procs == 1 {
			continue
		}
		cost := r.machine.superstep(h.bytes, h.puts)
		if most := r.machine.above[0].maxBytes; h.bytes > 2*float64(most) {
			p.warn("extrapolated: supersteps were measured only up to %s a rank", units.Size(most))
		}
		result.Wait, result.Transfer = result.Wait+min(empty, cost), result.Transfer+max(cost-empty, 0)
	}
}

// step runs every rank to its next sync, and returns the most work and traffic of any.
func (r *bspRun) step() (work float64, h traffic, synced bool, err error) {
	clear(r.received)
	r.toAll = traffic{}
	var first *lang.Statement
	for rank := range r.pcs {
		seconds, sent, last, err := r.stepRank(rank)
		if err != nil {
			return 0, h, false, err
		}
		if rank == 0 {
			first = last
		} else if (last == nil) != (first == nil) {
			return 0, h, false, cmp.Or(first, last).At.Errorf("only one of ranks 0 and %d reaches this sync, and every rank must", rank)
		}
		work, h = max(work, seconds), traffic{max(h.bytes, sent.bytes), max(h.puts, sent.puts)}
	}
	return work, busiest(h, r.received, r.toAll), first != nil, nil
}

func (r *bspRun) stepRank(rank int) (seconds float64, sent traffic, sync *lang.Statement, err error) {
	env := &lang.Env{Rank: rank, Procs: r.procs, Vars: r.vars[rank*r.code.Vars:][:r.code.Vars]}
	var put *lang.Statement
	for {
		s, err := r.code.Next(env, &r.pcs[rank], r.budget)
		if s == nil && err == nil && put != nil {
			err = put.At.Errorf("no sync follows this put, so it never completes")
		}
		if s == nil || s.Op == lang.Sync || s.Name == "barrier" && s.Op == lang.Collective {
			return seconds, sent, s, err
		}
		if s.Op != lang.Compute && s.Op != lang.Put {
			return 0, sent, nil, s.At.Errorf("--mode bsp can cost only compute, put, sync and superstep; choose another mode")
		}
		amount, err := s.Quantity(s.Amount, env)
		if err == nil && s.Op == lang.Put {
			put, err = s, r.put(s, env, amount, &sent)
		} else if err == nil {
			seconds += r.compute(s, amount)
		}
		if err != nil {
			return 0, sent, nil, err
		}
	}
}

func (r *bspRun) compute(s *lang.Statement, amount float64) (seconds float64) {
	if !s.Flops {
		return amount
	}
	if r.rates[s] == nil {
		r.rates[s] = new(r.ratesFor(s.Name, r.procs))
	}
	seconds, beyond := r.rates[s].at(amount, func(k *kernel) float64 { return k.seconds })
	if beyond {
		r.warn("%s", r.rates[s].beyond)
	}
	return seconds
}

func (r *bspRun) put(s *lang.Statement, env *lang.Env, bytes float64, sent *traffic) error {
	count, err := s.Quantity(s.Count, env)
	if err != nil {
		return err
	}
	peer, err := s.PeerRank(env)
	if err == nil && peer != env.Rank {
		tallyPut(putTraffic(bytes, count, r.machine.above[0].Chunk), env.Rank, peer, r.procs, sent, r.received, &r.toAll)
	}
	return err
}

// putTraffic is that of so many puts to one rank, each cut into chunks.
func putTraffic(bytes, count float64, chunk int64) traffic {
	return traffic{count * bytes, count * math.Ceil(bytes/float64(chunk))}
}

// tallyPut adds one rank's puts to a peer, or to all. The latter go into toAll, which each receives but for its own.
func tallyPut(one traffic, rank, peer, procs int, sent *traffic, received []traffic, toAll *traffic) {
	if peer >= 0 {
		sent.add(one, 1)
		received[peer].add(one, 1)
		return
	}
	sent.add(one, float64(procs-1))
	toAll.add(one, 1)
	received[rank].add(one, -1)
}

// busiest returns the most bytes and puts of h and of any rank, each with what all have beside.
func busiest(h traffic, ranks []traffic, beside traffic) traffic {
	for _, t := range ranks {
		h = traffic{max(h.bytes, t.bytes+beside.bytes), max(h.puts, t.puts+beside.puts)}
	}
	return h
}
