package predict

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/pongfit/pongfit/internal/lang"
	"github.com/pongfit/pongfit/internal/stats"
)

// Without Options.Trials there are as many as this many events allow, within these bounds.
const (
	usualEvents              = 30_000_000
	fewestTrials, mostTrials = 5, 200
)

// experiment is a case, ready to be run again and again.
type experiment struct {
	*Predictor
	program *Program
	code    *lang.Program
	procs   int
	fabric  *fabric // nil under LogGP
	rates   []rates
	random  bool
}

// outcome is one trial's, in nanoseconds.
type outcome struct {
	trial                   int
	time, compute, transfer float64
	events                  uint64
	notes                   []string
	spans                   []Span
	err                     error
}

func (p *Predictor) prepare(program *Program, code *lang.Program, c Case) (e *experiment, err error) {
	e = &experiment{Predictor: p, program: program, code: code, procs: c.Procs}
	if p.logGP == nil {
		if e.fabric, err = p.fabricFor(c); err != nil && program.communicates(e.fabric, c.Procs) {
			return nil, explainNoNetwork(err, e.fabric, c.Procs)
		}
	}
	if program.trace != nil {
		e.rates = []rates{p.ratesFor("", c.Procs)}
	}
	for i := 0; code != nil && i < len(code.Statements); i++ {
		if e.rates = append(e.rates, rates{}); code.Statements[i].Flops {
			e.rates[i] = p.ratesFor(code.Statements[i].Name, c.Procs)
		}
	}
	scatters := func(r rates) bool { return r.name != "" && r.kernels[0].scatter != nil }
	e.random = p.o.Mode == Sample && (code != nil && code.Random || e.fabric != nil && p.hasDistributions || slices.ContainsFunc(e.rates, scatters))
	if code != nil {
		return e, checkMemory(code, c.Procs, simulatedRankBytes)
	}
	return e, nil
}

// communicates reports whether a program may send a message that no measured collective accounts for.
func (p *Program) communicates(f *fabric, procs int) bool {
	return p.code == nil || slices.ContainsFunc(p.code.Statements, func(s lang.Statement) bool {
		return s.Op == lang.Send || s.Op == lang.Collective && !f.measures(s.Name, procs) ||
			(s.Op == lang.Put || s.Op == lang.Sync) && !f.measures("sync", procs)
	})
}

// explainNoNetwork adds why the collectives that were given do not do.
func explainNoNetwork(err error, f *fabric, procs int) error {
	for _, name := range lang.Collectives {
		if remark := f.remarkOn(name, procs); remark != "" && !f.measures(name, procs) {
			return fmt.Errorf("%w (%s)", err, strings.TrimPrefix(remark, "extrapolated: "))
		}
	}
	return err
}

func (e *experiment) run(trial int, timeline bool) outcome {
	m := &machine{procs: e.procs, cpus: 1, nics: 1, least: e.o.Mode == Min, trial: trial, change: e.o.Change}
	if e.random {
		m.random = rand.New(rand.NewPCG(e.o.Seed, uint64(trial)))
	}
	if timeline {
		m.spans = []Span{}
	}
	m.advice = "a send above the eager limit waits for its receive, so check their order, peers and tags"
	switch budget := e.budget(e.procs); {
	case e.program.schedule != nil:
		m.cpus, m.nics, m.work = e.program.schedule.cpus, e.program.schedule.nics, newGraph(e.program.schedule)
	case e.program.recording != nil:
		playback := newPlayback(e.program.recording)
		defer playback.close()
		m.work, m.mayLeave = playback, true
		m.advice = "the program may rely on sends that the traced network buffered and this one does not, which " +
			"--eager-limit changes, or on calls that are not replayed, which pongfit show names"
	case e.program.trace != nil:
		m.advice = "SimGrid's traces leave out calls with MPI_PROC_NULL and do not name communicators. " +
			"If the program uses neither, " + m.advice
		m.work = newSequence(&replay{e.program.trace, e.rates[0], make([]int, e.procs)}, e.procs, budget)
	default:
		m.work = newSequence(&described{
			code: e.code, budget: budget, rates: e.rates, env: lang.Env{Procs: e.procs, Random: m.random},
			pcs: make([]int32, e.procs), vars: make([]float64, e.procs*e.code.Vars),
		}, e.procs, budget)
	}
	if e.fabric == nil {
		m.net = newLogGOPS(m, e.o.Change.ofLogGP(*e.logGP))
	} else if m.net = newSampled(m, e.fabric); e.fabric.bsp != nil {
		m.chunk = e.fabric.bsp.above[0].Chunk
	}
	err := m.run()
	return outcome{trial, m.net.end(), m.compute, m.transfer, m.seq, m.notes, m.spans, err}
}

// simulate runs the trials. Each has a seed of its own, so the answer does not depend on how many run at once.
func (e *experiment) simulate(r *Result, timeline bool) error {
	outcomes := []outcome{e.run(0, false)}
	if e.random && outcomes[0].err == nil {
		affordable := usualEvents / int(outcomes[0].events+1)
		if e.program.recording != nil { // it is read again for each, and its many messages average out
			affordable /= 10
		}
		n := cmp.Or(e.o.Trials, min(max(affordable, fewestTrials), mostTrials))
		outcomes = append(outcomes, make([]outcome, n-1)...)
	}
	var pool errgroup.Group
	pool.SetLimit(max(e.o.Workers, 1))
	for i := 1; i < len(outcomes); i++ {
		pool.Go(func() error {
			outcomes[i] = e.run(i, false)
			return nil
		})
	}
	_ = pool.Wait() // the errors are in the outcomes, so that the first by trial is the one reported
	var times []float64
	for _, o := range outcomes {
		if o.err != nil {
			return o.err
		}
		for _, note := range o.notes {
			e.warn("%s", note)
		}
		times = append(times, o.time/1e9)
	}
	slices.Sort(times)
	if r.Time, r.Trials = stats.Quantile(times, 0.5), int64(len(times)); !(r.Time < 1e18) {
		return errors.New("the program's times add up to more than can be counted; check their units")
	}
	if e.o.Mode == Sample {
		r.P05, r.P95 = stats.Quantile(times, 0.05), stats.Quantile(times, 0.95)
	}
	slices.SortStableFunc(outcomes, func(a, b outcome) int { return cmp.Compare(a.time, b.time) })
	if middle := outcomes[len(outcomes)/2]; middle.time > 0 {
		scale := r.Time / middle.time / float64(e.procs)
		r.Compute = min(middle.compute*scale, r.Time)
		r.Transfer = min(middle.transfer*scale, r.Time-r.Compute)
		r.Wait = r.Time - r.Compute - r.Transfer
		if r.Wait < 1e-9*r.Time { // only rounding is left
			r.Wait = 0
		}
		if timeline {
			r.Timeline = e.run(middle.trial, true).spans
		}
	}
	return nil
}
