// Package team is the protocol of the collectors that measure many ranks at once.
//
// For each step some ranks, of which rank 0 is one, form a team while the others sleep. Rank 0
// sends requests; every member, rank 0 too, serves each, and rank 0 gathers the answers.
package team

import (
	"fmt"
	"time"

	"github.com/pongfit/pongfit/ingest/collect/internal/comm"
	"github.com/pongfit/pongfit/ingest/collect/internal/layout"
	"github.com/pongfit/pongfit/ingest/collect/internal/sampling"
	"github.com/pongfit/pongfit/ingest/collect/internal/stopping"
	"github.com/pongfit/pongfit/internal/mpi"
	"github.com/pongfit/pongfit/internal/provenance"
	"github.com/pongfit/pongfit/table"
)

// Ledger is what teams need of rank 0's account of the run.
type Ledger interface {
	TimeLeft() time.Duration
	// Key completes a collector's own columns with the run's.
	Key(own table.Key) table.Key
	// Has reports whether an earlier launch measured a series.
	Has(*table.Key) bool
	// Write takes the series of some work, and counts so many teams as measured.
	Write(series []table.Series, measured int)
	Progress()
	UpdateProvenance(func(*provenance.Record))
	Warn(format string, args ...any)
	// Fail ends the run in good order, with an error that rank 0 alone knows of.
	Fail(error)
}

// Launch is what all the teams of a launch have in common. Only rank 0 has a layout.
type Launch struct {
	Comm   *comm.Comm
	Layout *layout.Layout
	Ledger Ledger
	Rule   stopping.Rule
	Seed   uint64
}

// Member is one rank's part in a team. Its answers to one request are equally long on all ranks.
type Member[R any] func(request R) ([]int64, error)

// Join returns this rank's part in a team of so many.
type Join[R any] func(team mpi.Team, procs int) Member[R]

// Lead is rank 0's work with a team. It reports whether it measured all that it meant to.
type Lead[R any] func(*Crew[R]) (finished bool, err error)

// Crew is a team as rank 0 sees it.
type Crew[R any] struct {
	*Launch
	Team  mpi.Team
	Ranks []int // the members
	serve Member[R]
}

// Procs returns the number of members.
func (c *Crew[R]) Procs() int { return len(c.Ranks) }

// FirstRanks returns a team of the first so many ranks for each count.
func FirstRanks(counts []int) [][]int {
	teams := make([][]int, len(counts))
	for i, n := range counts {
		for rank := range n {
			teams[i] = append(teams[i], rank)
		}
	}
	return teams
}

// Run is called by every rank. It runs the teams that rank 0 lists, one after another, while time lasts.
func Run[R any](l *Launch, teams [][]int, join Join[R], lead Lead[R]) error {
	for i := 0; ; i++ {
		var ranks []int
		if l.Comm.Rank == 0 && i < len(teams) && l.Ledger.TimeLeft() > 0 {
			ranks = teams[i]
		}
		ranks, err := comm.Broadcast(l.Comm, ranks)
		if err != nil || len(ranks) == 0 {
			return err
		}
		l.Comm.Dog.Doing(fmt.Sprintf("the team of %d ranks", len(ranks)))
		team, err := l.Comm.Team(ranks)
		if err != nil {
			return err
		}
		if team == nil {
			continue
		}
		crew := &Crew[R]{Launch: l, Team: team, Ranks: ranks, serve: join(team, len(ranks))}
		work := crew.follow
		if l.Comm.Rank == 0 {
			work = func() error { return crew.direct(lead) }
		}
		if err := sampling.WithoutGC(work); err != nil {
			return err
		}
		if err := team.Close(); err != nil {
			return err
		}
		l.Ledger.Progress()
	}
}

// direct is rank 0's part. An empty request dismisses the team.
func (c *Crew[R]) direct(lead Lead[R]) error {
	if c.Layout.IsCrowded(c.Ranks) {
		c.Ledger.Warn(layout.CrowdedWarning)
	}
	finished, err := lead(c)
	if err != nil {
		return err
	}
	if finished {
		c.Ledger.Write(nil, 1)
	}
	_, err = c.Team.Share(nil)
	return err
}

// follow serves requests until the team is dismissed.
func (c *Crew[R]) follow() error {
	for {
		data, err := c.Team.Share(nil)
		if err != nil || len(data) == 0 {
			return err
		}
		if err := c.Comm.Heartbeat(); err != nil {
			return err
		}
		request, err := comm.Decode[R](data)
		if err != nil {
			return err
		}
		if _, err := c.answer(request); err != nil {
			return err
		}
	}
}

// Call has every member serve a request, and returns their answers by rank.
func (c *Crew[R]) Call(request R) ([][]int64, error) {
	data, err := comm.Encode(request)
	if err != nil {
		return nil, err
	}
	if err := c.Comm.Heartbeat(); err != nil {
		return nil, err
	}
	if _, err := c.Team.Share(data); err != nil {
		return nil, err
	}
	return c.answer(request)
}

func (c *Crew[R]) answer(request R) ([][]int64, error) {
	mine, err := c.serve(request)
	if err != nil {
		return nil, err
	}
	return c.Team.Gather(mine)
}
