package rounds

import (
	"fmt"
	"slices"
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
	// HasPartOf reports whether an earlier launch left some of a pair's series.
	HasPartOf(layout.Pair) bool
	// Write takes the series of some work, and counts so many pairs as measured.
	Write(series []table.Series, measured int)
	// Adopt is Write for a part that another rank has written.
	Adopt(receipt []byte, measured int)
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
	Writers []int // that have joined; without any, rank 0 writes
	Retests int   // as in [schedule.Retests.Slowest]
	// Observe, if set, sees each pair that is finished, but not retests. It gets medians, at the first and last size.
	Observe func(layout.Pair, []table.Series)
	// Revise, if set, is called after the first round between nodes, and returns the rounds to run in place of the rest.
	Revise func(took time.Duration, done []layout.Pair, rest [][]layout.Pair) [][]layout.Pair

	turn             int // of the writers
	begun, published time.Time
	lastRound        time.Duration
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
	if err := d.runAll(rounds, extraSizes, noteTimes); err != nil {
		return err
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

func (d *Director) runAll(rounds [][]layout.Pair, extraSizes ExtraSizes, seen func(layout.Pair, Outcome)) error {
	d.begun = time.Now()
	var done []layout.Pair // until the plan has been revised
	for revise := d.Revise; len(rounds) > 0; {
		order := Order{Time: d.Ledger.TimeLeft(), ExtraSizes: extraSizes, Writers: d.Writers, EndsParts: d.isTimeToPublish()}
		if order.Time <= 0 {
			break
		}
		pairs, start := rounds[0], time.Now()
		if err := d.Round(pairs, order, seen); err != nil {
			return err
		}
		rounds, d.lastRound = rounds[1:], time.Since(start)
		if order.EndsParts {
			d.published = time.Now()
		}
		if revise == nil {
			continue
		}
		done = append(done, pairs...)
		if len(d.Layout.Hosts) == 1 || !d.Layout.IsWithinNode(pairs[0]) {
			rounds, revise = revise(d.lastRound, done, rounds), nil
		}
	}
	if d.Writers == nil {
		return nil
	}
	return d.Round(nil, Order{Writers: d.Writers, EndsParts: true}, seen)
}

// isTimeToPublish reports whether the writers should end their parts after the next round. Each then makes a file, so
// the wait grows with the run: a kill costs two seconds or a twentieth of it, and in the end there is a file every two.
func (d *Director) isTimeToPublish() bool {
	const least = 2 * time.Second
	wait := min(max(time.Since(d.begun)/20, least), least*time.Duration(len(d.Writers)))
	return d.published.IsZero() || time.Since(d.published)+d.lastRound >= wait
}

// Round gives an order to some pairs, has their samples written, and shows a digest of each pair's outcome to seen.
func (d *Director) Round(pairs []layout.Pair, order Order, seen func(layout.Pair, Outcome)) error {
	for _, pair := range pairs {
		task := Task{pair, d.Layout.Host(pair.A), d.Layout.Host(pair.B), d.writerFor(pair, order.Writers)}
		order.Tasks = append(order.Tasks, task)
	}
	order.Run, order.KeepsUnfinished = d.Ledger.Key(table.Key{}), d.Ledger.Measured() == 0
	d.Comm.Dog.SetRound(pairs)
	if d.Layout.IsCrowded(layout.RanksOf(pairs)) {
		d.Ledger.Warn(layout.CrowdedWarning)
	}
	if _, err := comm.Broadcast(d.Comm, order); err != nil {
		return err
	}
	received, err := d.play(&order)
	if err != nil {
		return err
	}
	digests := d.write(&order, received)
	others, err := d.takeAccounts(order.Writers)
	if err != nil {
		return err
	}
	for _, r := range append(digests, others...) {
		if r.Fault != "" {
			d.Ledger.Fail(fmt.Errorf("%s: %s", r.Task.name(), r.Fault))
		}
		seen(r.Task.Pair, r.Outcome)
	}
	d.Ledger.Progress()
	return nil
}

// writerFor gives the writers their pairs in turn. One that leads a pair keeps it, and so never waits for another.
func (d *Director) writerFor(pair layout.Pair, writers []int) int {
	switch {
	case writers == nil || d.Ledger.HasPartOf(pair): // only rank 0 knows which series the run has
		return 0
	case slices.Contains(writers, pair.A):
		return pair.A
	}
	d.turn++
	return writers[d.turn%len(writers)]
}

// write stores what has come to rank 0.
func (d *Director) write(order *Order, received []result) (digests []result) {
	for _, r := range received {
		switch {
		case order.counts(&r):
			d.Ledger.Write(r.Series, 1)
		case order.keeps(&r):
			d.Ledger.Write(r.Series, 0)
		}
		digests = append(digests, r.digest())
	}
	return digests
}

// takeAccounts waits for the writers, and adopts the parts that they have ended.
func (d *Director) takeAccounts(writers []int) (digests []result, err error) {
	if writers == nil {
		return nil, nil
	}
	if err := d.Comm.Meet(); err != nil {
		return nil, err
	}
	for _, rank := range writers {
		d.Comm.Dog.Doing("the writing on "+d.Layout.Host(rank), rank)
		told, err := comm.Pass(d.Comm, rank, 0, account{})
		if err != nil {
			return nil, err
		}
		if told.Fault != "" {
			d.Ledger.Fail(fmt.Errorf("on %s: %s", d.Layout.Host(rank), told.Fault))
		}
		if told.Receipt != nil {
			d.Ledger.Adopt(told.Receipt, told.Pairs)
		}
		digests = append(digests, told.Digests...)
	}
	return digests, nil
}
