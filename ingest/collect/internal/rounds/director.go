package rounds

import (
	"fmt"
	"time"

	"github.com/pongfit/pongfit/ingest/collect/internal/comm"
	"github.com/pongfit/pongfit/ingest/collect/internal/layout"
	"github.com/pongfit/pongfit/ingest/collect/internal/schedule"
	"github.com/pongfit/pongfit/table"
)

// Ledger is what the rounds need of rank 0's account of the run.
type Ledger interface {
	TimeLeft() time.Duration
	Measured() int
	// Key completes a collector's own columns with the run's.
	Key(own table.Key) table.Key
	// Write takes the series of some work, and counts so many pairs as measured.
	Write(series []table.Series, measured int)
	Progress()
	Warn(format string, args ...any)
	// Fail ends the run in good order.
	Fail(error)
}

// Director is rank 0's part in the rounds.
type Director struct {
	Player
	Layout  *layout.Layout
	Ledger  Ledger
	Retests int // as in [schedule.Retests.Slowest]
	// Observe, if set, sees the series of each pair that is finished, but not those of retests.
	Observe func(layout.Pair, []table.Series)
}

// Measure runs the rounds while time lasts, retests the slowest pairs alone, and then dismisses the other ranks.
func (d *Director) Measure(rounds [][]layout.Pair, extraSizes ExtraSizes) error {
	var retests schedule.Retests
	noteTimes := func(pair layout.Pair, outcome Outcome) {
		if !outcome.Finished {
			return
		}
		retests.Add(pair, outcome.Series)
		if d.Observe != nil {
			d.Observe(pair, outcome.Series)
		}
	}
	for _, round := range rounds {
		order := Order{Time: d.Ledger.TimeLeft(), ExtraSizes: extraSizes}
		if order.Time <= 0 {
			break
		}
		if err := d.Round(round, order, noteTimes); err != nil {
			return err
		}
	}
	for _, pair := range retests.Slowest(d.Layout, d.Retests) {
		order := Order{Time: d.Ledger.TimeLeft(), ExtraSizes: extraSizes, Attempt: 1}
		if order.Time <= 0 {
			break
		}
		if err := d.Round([]layout.Pair{pair}, order, func(layout.Pair, Outcome) {}); err != nil {
			return err
		}
	}
	_, err := comm.Broadcast(d.Comm, Order{})
	return err
}

// Round gives an order to some pairs, writes their samples, and shows each pair's outcome to seen.
func (d *Director) Round(pairs []layout.Pair, order Order, seen func(layout.Pair, Outcome)) error {
	for _, pair := range pairs {
		order.Tasks = append(order.Tasks, Task{pair, d.Layout.Name(pair), d.Layout.IsWithinNode(pair)})
	}
	d.Comm.Dog.SetRound(pairs)
	if d.Layout.IsCrowded(layout.RanksOf(pairs)) {
		d.Ledger.Warn(layout.CrowdedWarning)
	}
	if _, err := comm.Broadcast(d.Comm, order); err != nil {
		return err
	}
	mine, err := d.play(&order)
	if err != nil {
		return err
	}
	for _, pair := range pairs {
		outcome, err := comm.SendToRoot(d.Comm, pair.A, mine)
		if err != nil {
			return err
		}
		if outcome.Fault != "" {
			d.Ledger.Fail(fmt.Errorf("%s: %s", d.Layout.Name(pair), outcome.Fault))
		}
		outcome.Series = append(d.keyed(&order, pair, outcome.Series), d.keyed(&order, pair.Reversed(), outcome.Back)...)
		d.write(&order, outcome)
		seen(pair, outcome)
	}
	d.Ledger.Progress()
	return nil
}

// keyed completes the keys of a pair's series.
func (d *Director) keyed(order *Order, pair layout.Pair, series []table.Series) []table.Series {
	for i := range series {
		s := &series[i]
		s.Key = d.Ledger.Key(d.Layout.WithPair(s.Key, pair))
		s.Concurrency, s.Attempt = table.Some(len(order.Tasks)), table.Some(order.Attempt)
	}
	return series
}

func (d *Director) write(order *Order, outcome Outcome) {
	// A pair that the time limit cut short is left for --resume to measure whole, unless the run would then be empty.
	switch {
	case outcome.Finished && order.Attempt == 0 && !order.Scouting:
		d.Ledger.Write(outcome.Series, 1)
	case outcome.Finished || order.Scouting || d.Ledger.Measured() == 0:
		d.Ledger.Write(outcome.Series, 0)
	}
}
