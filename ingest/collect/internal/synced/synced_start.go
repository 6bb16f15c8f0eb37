// Package synced times single messages and collectives, each repetition from an agreed moment of the global clock.
package synced

import (
	"slices"
	"time"

	"github.com/pongfit/pongfit/ingest/collect/internal/algorithms"
	"github.com/pongfit/pongfit/ingest/collect/internal/clock"
	"github.com/pongfit/pongfit/ingest/collect/internal/layout"
	"github.com/pongfit/pongfit/ingest/collect/internal/team"
	"github.com/pongfit/pongfit/internal/mpi"
	"github.com/pongfit/pongfit/internal/provenance"
	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// Request asks for a comparison of clocks if it has no Plans, and otherwise for a batch.
type Request struct {
	Pairs []layout.Pair // of members
	Plans []mpi.Plan
	Call  string // one of mpi.Calls or mpi.Collectives
	Size  int64
	Reps  int
	Force algorithms.Force // of a collective
	// IsStaggered has each rank start as soon as it is ready, as in a program, and not at an agreed moment.
	IsStaggered bool
}

// stampsPerRep are in a member's answer to a batch: the planned start, the real one, and the end.
const stampsPerRep = 3

// Join returns a rank's part in a team.
func Join(t mpi.Team, procs int) team.Member[Request] {
	return func(r Request) ([]int64, error) {
		switch {
		case r.Plans == nil:
			return clock.Compare(t, procs, r.Pairs)
		case slices.Contains(mpi.Collectives, r.Call):
			return serveCollective(t, procs, &r)
		}
		return serveOneWay(t, &r)
	}
}

// Conductor runs a team's batches on rank 0.
type Conductor struct {
	*team.Crew[Request]
	pairs []layout.Pair // of members
	clock *clock.Global
}

// How far ahead a start is set. It is doubled while too many repetitions are late, and eased back when none is.
const leastSlack, mostSlack = 4 * time.Microsecond, 50 * time.Millisecond

// NewConductor sets the team's clock. Pairs lists the ranks that will send to each other, if any.
func NewConductor(crew *team.Crew[Request], pairs []layout.Pair) (*Conductor, error) {
	c := &Conductor{Crew: crew}
	for _, p := range pairs {
		c.pairs = append(c.pairs, layout.Pair{A: slices.Index(crew.Ranks, p.A), B: slices.Index(crew.Ranks, p.B)})
	}
	c.clock = clock.New(crew.Procs(), c.pairs)
	if err := c.compareClocks(); err != nil {
		return nil, err
	}
	time.Sleep(10 * time.Millisecond) // for a first figure of the drift
	return c, c.compareClocks()
}

func (c *Conductor) compareClocks() error {
	answers, err := c.Call(Request{Pairs: c.pairs})
	if err != nil {
		return err
	}
	c.clock.Add(answers)
	c.Ledger.UpdateProvenance(func(p *provenance.Record) { p.Clock.Comparisons++ })
	return nil
}

// pace is what a case has shown of its timing.
type pace struct {
	slack time.Duration
	span  int64 // the typical nanoseconds from first start to last end
}

// stamp is one member's part in a repetition, on the global clock.
type stamp struct{ begun, ended int64 }

// repetition is all members' parts.
type repetition struct {
	stamps []stamp // by member
	late   bool    // one of them missed the start
}

// batch returns the repetitions that a request asks for, and the members' own answers.
func (c *Conductor) batch(r Request, p *pace) ([]repetition, [][]int64, error) {
	p.slack = max(p.slack, leastSlack+4*time.Duration(c.clock.WidestBound()))
	if r.IsStaggered {
		p.slack = 0
	}
	r.Plans = c.clock.Plans(p.slack)
	answers, err := c.Call(r)
	if err != nil {
		return nil, nil, err
	}
	if err := c.compareClocks(); err != nil {
		return nil, nil, err
	}
	// The allowance comes from earlier repetitions:
	// were it a share of each one's own time, slow ones would be kept more often.
	allowance := max(int64(time.Microsecond), p.span/20)
	reps, spans, misses := make([]repetition, r.Reps), make([]float64, r.Reps), 0
	for i := range reps {
		rep := &reps[i]
		rep.stamps = make([]stamp, len(answers))
		for member, answer := range answers {
			own := answer[stampsPerRep*i:]
			planned, begun, ended := own[0], own[1], own[2]
			if begun == 0 { // it only kept step
				continue
			}
			rep.stamps[member] = stamp{c.clock.Correct(member, begun), c.clock.Correct(member, ended)}
			rep.late = rep.late || begun-planned > allowance && !r.IsStaggered
			spans[i] = max(spans[i], float64(ended-planned))
		}
		if rep.late {
			misses++
		}
	}
	p.span = int64(stats.Median(spans))
	if misses*10 > r.Reps {
		useful := max(50*time.Duration(c.clock.WidestBound()), time.Duration(p.span), 200*time.Microsecond)
		p.slack = min(2*p.slack, mostSlack, useful)
	} else if misses == 0 {
		p.slack -= p.slack / 8
	}
	return reps, answers, nil
}

// record adds the time that a stamp spans, of which bound is the clock's error.
func (c *Conductor) record(s *table.Series, at stamp, bound int64, late bool) {
	status := table.OK
	if late {
		status = table.Late
	} else if at.ended-at.begun <= bound {
		status = table.BelowClock
	}
	s.Times = append(s.Times, float64(at.ended-at.begun)/1e9)
	s.Status = append(s.Status, status)
	s.Starts = append(s.Starts, c.Comm.Epoch+at.begun)
	c.Ledger.UpdateProvenance(func(p *provenance.Record) { p.Clock.Bound = max(p.Clock.Bound, float64(bound)/1e9) })
}

// sweep measures the trials, and warns if many repetitions were late.
func (c *Conductor) sweep(trials []*team.Trial) (finished bool, err error) {
	finished, err = c.Sweep(trials)
	c.warnOfLateStarts(trials)
	return finished, err
}

func (c *Conductor) warnOfLateStarts(trials []*team.Trial) {
	var all, late float64
	for _, t := range trials {
		for _, status := range t.Tallies[0].Series.Status {
			all++
			if status == table.Late {
				late++
			}
		}
	}
	if late > all/4 {
		c.Ledger.Warn("on %d ranks, %s of the repetitions missed their start and are left out; "+
			"give each rank a core of its own", c.Procs(), units.Percent(late/all))
	}
}
