package collect

import (
	"slices"
	"time"

	"github.com/pongfit/pongfit/internal/mpi"
	"github.com/pongfit/pongfit/internal/provenance"
	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// The one-way and the collective collector both start each repetition at an agreed moment of the global clock.

// timedRequest asks for a comparison of clocks if it has no Plans, and otherwise for a batch.
type timedRequest struct {
	Pairs []pair // of members; A sends
	Plans []mpi.Plan
	Call  string // one of mpi.Calls or mpi.Collectives
	Size  int64
	Reps  int
}

func (*session) joinTimed(team mpi.Team, procs int) member[timedRequest] {
	return func(r timedRequest) ([]int64, error) {
		if r.Plans == nil {
			return compareClocks(team, clockTree(procs, r.Pairs), r.Pairs)
		}
		if slices.Contains(mpi.Collectives, r.Call) {
			return serveCollective(team, procs, &r)
		}
		to, from := -1, -1
		for _, p := range r.Pairs {
			if p.A == team.Rank() {
				to = p.B
			} else if p.B == team.Rank() {
				from = p.A
			}
		}
		if r.Call == "sendrecv" {
			to, from = max(to, from), max(to, from)
		}
		stamps := make([]int64, 3*r.Reps)
		return stamps, team.OneWay(r.Plans[team.Rank()], r.Call, to, from, r.Size, stamps)
	}
}

// conductor runs a team's batches on rank 0.
type conductor struct {
	*crew[timedRequest]
	pairs []pair
	clock clock
}

// How far ahead a start is set. It is doubled while too many repetitions are late, and eased back when none is.
const leastSlack, mostSlack = 4 * time.Microsecond, 50 * time.Millisecond

func newConductor(c *crew[timedRequest], pairs []pair) (*conductor, error) {
	d := &conductor{c, pairs, clock{parents: clockTree(c.procs, pairs)}}
	err := d.compare()
	if time.Sleep(10 * time.Millisecond); err == nil { // for a first figure of the drift
		err = d.compare()
	}
	return d, err
}

func (d *conductor) compare() error {
	answers, err := d.call(timedRequest{Pairs: d.pairs})
	if err == nil {
		d.clock.add(answers)
		d.noting(func(p *provenance.Record) { p.Clock.Comparisons++ })
	}
	return err
}

// pace is what a case has shown of its timing.
type pace struct {
	slack time.Duration
	span  int64 // the typical nanoseconds from first start to last end
}

// stamp is one member's part in a repetition, on the global clock.
type stamp struct{ begun, ended int64 }

// batch returns by repetition each member's stamps, and whether any member was late; and the members' own answers.
func (d *conductor) batch(r timedRequest, p *pace) (stamps [][]stamp, late []bool, answers [][]int64, err error) {
	p.slack = max(p.slack, leastSlack+4*time.Duration(d.clock.widestBound()))
	r.Plans = d.clock.plans(p.slack)
	if answers, err = d.call(r); err == nil {
		err = d.compare()
	}
	if err != nil {
		return nil, nil, nil, err
	}
	// The allowance comes from earlier repetitions: were it a share of each one's own time, slow ones would be kept more often.
	allowance, misses := max(int64(time.Microsecond), p.span/20), 0
	stamps, late = make([][]stamp, r.Reps), make([]bool, r.Reps)
	spans := make([]float64, r.Reps)
	for i := range stamps {
		stamps[i] = make([]stamp, len(answers))
		for member, a := range answers {
			if planned, begun, ended := a[3*i], a[3*i+1], a[3*i+2]; begun != 0 {
				stamps[i][member], late[i] = stamp{d.clock.global(member, begun), d.clock.global(member, ended)}, late[i] || begun-planned > allowance
				spans[i] = max(spans[i], float64(ended-planned))
			}
		}
		if late[i] {
			misses++
		}
	}
	if p.span = int64(stats.Median(spans)); misses*10 > r.Reps {
		p.slack = min(2*p.slack, mostSlack, max(50*time.Duration(d.clock.widestBound()), time.Duration(p.span), 200*time.Microsecond))
	} else if misses == 0 {
		p.slack -= p.slack / 8
	}
	return stamps, late, answers, nil
}

// record adds a time between two stamps, of which bound is the clock's error.
func (d *conductor) record(s *table.Series, from, to, bound int64, late bool) {
	status := table.OK
	if late {
		status = table.Late
	} else if to-from <= bound {
		status = table.BelowClock
	}
	s.Times, s.Status, s.Starts = append(s.Times, float64(to-from)/1e9), append(s.Status, status), append(s.Starts, d.epoch+from)
	d.noting(func(p *provenance.Record) { p.Clock.Bound = max(p.Clock.Bound, float64(bound)/1e9) })
}

// sweep measures the trials, and warns if many repetitions were late.
func (d *conductor) sweep(trials []*trial) (bool, error) {
	finished, err := d.session.sweep(trials)
	var all, late float64
	for _, t := range trials {
		for _, status := range t.tallies[0].series.Status {
			if all++; status == table.Late {
				late++
			}
		}
	}
	if late > all/4 {
		d.warn("on %d ranks, %s of the repetitions missed their start and are left out; give each rank a core of its own", d.procs, units.Percent(late/all))
	}
	return finished, err
}

// prepareDistribution fills in a rule that stops by count or by time alone, since a tight median says nothing of a tail.
func (o *Options) prepareDistribution(sizes string, budget time.Duration) {
	if o.Sizes == nil {
		o.Sizes, _, _ = units.ParseSizes(sizes)
	}
	o.prepareReps(0, 1000, budget)
}

// chosen returns the names asked for, or all of them.
func chosen(flag string, asked, all []string) ([]string, error) {
	for _, name := range asked {
		if !slices.Contains(all, name) {
			return nil, usagef("%s: there is no %q; choose from %v", flag, name, all)
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(name string) bool { return asked != nil && !slices.Contains(asked, name) }), nil
}
