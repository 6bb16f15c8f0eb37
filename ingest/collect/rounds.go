package collect

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/pongfit/pongfit/table"
)

// Pair collectors share one protocol. Rank 0 announces a round; in each pair
// the leading rank directs the other, batch by batch; all meet at a barrier;
// and only then do the leaders send their samples to rank 0.

// order is rank 0's announcement of a round. One without pairs ends the run.
type order struct {
	Pairs           []pair
	Within          []bool        // by pair: both ranks are on one node
	Names           []string      // by pair
	Scouting        bool          // look for protocol switches, instead of measuring
	Inside, Between []int64       // sizes to measure beside Options.Sizes, within and between nodes
	Time            time.Duration // left for the round
	Attempt         int           // 1 for a retest
}

// outcome is what one pair did in a round. Its series' keys lack the columns that rank 0 knows.
type outcome struct {
	Series   []table.Series
	Switches []jump
	Finished bool
}

// leader is the leading rank's part in a round; i is its pair's place in the order.
type leader func(l *link, o *order, i int) (outcome, error)

// planPairs makes the schedule on rank 0, and opens the sink.
func (s *session) planPairs(settings map[string]any) [][]pair {
	var rounds [][]pair
	tree, err := s.readTopology()
	if err == nil {
		rounds, err = schedule(&s.layout, &s.Options, tree)
	}
	s.fail(err)
	planned := 0
	for i := range rounds {
		rounds[i] = slices.DeleteFunc(rounds[i], s.isDone)
		planned += len(rounds[i])
	}
	rounds = slices.DeleteFunc(rounds, func(round []pair) bool { return len(round) == 0 })
	s.holding(func() { s.report.Measured = s.earlier.pairsDone(s.Sizes) })
	planned = max(planned+s.report.Measured, s.earlier.planned)
	settings["serial"], settings["rounds"] = s.Serial, len(rounds)
	s.begin("pair", planned, settings)
	return rounds
}

// measureRounds has rank 0 run the rounds while time lasts, retest the slowest pairs alone, and then dismiss the others.
func (s *session) measureRounds(rounds [][]pair, template order, lead leader) error {
	var timed []pairTimes
	for _, round := range rounds {
		o := template
		if o.Pairs, o.Time = round, s.timeLeft(); o.Time <= 0 {
			break
		}
		err := s.direct(o, lead, func(p pair, out outcome) {
			if out.Finished {
				timed = append(timed, timesOf(p, out.Series))
			}
		})
		if err != nil {
			return err
		}
	}
	for _, p := range s.slowest(timed) {
		o := template
		if o.Pairs, o.Time, o.Attempt = []pair{p}, s.timeLeft(), 1; o.Time <= 0 {
			break
		}
		if err := s.direct(o, lead, func(pair, outcome) {}); err != nil {
			return err
		}
	}
	_, err := share(s, order{})
	return err
}

// direct has rank 0 run one round, write its samples, and show each pair's outcome to seen.
func (s *session) direct(o order, lead leader, seen func(pair, outcome)) error {
	var ranks []int
	for _, p := range o.Pairs {
		o.Within, ranks = append(o.Within, s.layout.isWithin(p)), append(ranks, p.A, p.B)
		o.Names = append(o.Names, new(s.pairKey(p, 0, table.Key{})).Label())
	}
	s.watch.round(&o)
	if s.layout.crowded(ranks) {
		s.warn(crowdedWarning)
	}
	if _, err := share(s, o); err != nil {
		return err
	}
	mine, err := s.play(&o, lead)
	if err != nil {
		return err
	}
	for _, p := range o.Pairs {
		out, err := bring(s, p.A, mine)
		if err != nil {
			return err
		}
		for i := range out.Series {
			out.Series[i].Key = s.pairKey(p, len(o.Pairs), out.Series[i].Key)
			out.Series[i].Attempt = table.Some(o.Attempt)
		}
		// A pair that the time limit cut short is left for --resume to measure whole, unless the run would then be empty.
		switch {
		case out.Finished && o.Attempt == 0 && !o.Scouting:
			s.write(out.Series, 1)
		case out.Finished || o.Scouting || s.report.Measured == 0:
			s.write(out.Series, 0)
		}
		seen(p, out)
	}
	s.progress()
	return nil
}

// runKey completes a collector's own columns with the run's.
func (s *session) runKey(own table.Key) table.Key {
	own.Cluster, own.Night, own.RunID, own.Source, own.Attempt = s.key.Cluster, s.key.Night, s.key.RunID, s.key.Source, s.key.Attempt
	if !own.NProcs.Known {
		own.NProcs, own.PPN = s.key.NProcs, s.key.PPN
	}
	return own
}

func (s *session) pairKey(p pair, concurrency int, own table.Key) table.Key {
	own.SrcHost, own.SrcRank = s.layout.places[p.A].Host, table.Some(p.A)
	own.DstHost, own.DstRank = s.layout.places[p.B].Host, table.Some(p.B)
	own.Concurrency = table.Some(concurrency)
	return s.runKey(own)
}

// followRounds has a rank other than 0 take part in rounds until it is dismissed.
func (s *session) followRounds(lead leader) error {
	for {
		o, err := share(s, order{})
		if err != nil || len(o.Pairs) == 0 {
			return err
		}
		mine, err := s.play(&o, lead)
		for _, p := range o.Pairs {
			if err == nil && p.A == s.rank {
				_, err = bring(s, s.rank, mine)
			}
		}
		if err != nil {
			return err
		}
	}
}

// play does this rank's part in a round, if it has one, and waits for the round's end.
func (s *session) play(o *order, lead leader) (out outcome, err error) {
	err = quietly(func() (err error) {
		for i, p := range o.Pairs {
			if s.rank == p.A || s.rank == p.B {
				s.watch.doing("the pair "+o.Names[i], p.A, p.B)
			}
			switch s.rank {
			case p.A:
				l := &link{
					world: s.world, peer: p.B, epoch: s.epoch, deadline: s.world.Now() + int64(o.Time),
					random: rand.New(rand.NewPCG(s.Seed, uint64(p.A)<<32|uint64(p.B))),
				}
				if out, err = lead(l, o, i); err == nil {
					err = l.tell(command{kind: dismiss})
				}
			case p.B:
				err = obey(s.world, p.A)
			}
		}
		if err != nil {
			return err
		}
		return s.world.rest()
	})
	return out, err
}
