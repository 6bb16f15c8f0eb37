// Package watch notices when a run has stalled, and says who is to blame.
//
// A rank that is stopped or cut off leaves its partners blocked in MPI for good, and MPI reports nothing. So each
// rank has a [Dog], which another goroutine asks whether the rank has been blocked for too long. Ranks also send
// heartbeats to rank 0, through a [World], and rank 0 names those that fall silent.
package watch

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/pongfit/pongfit/ingest/collect/internal/layout"
	"github.com/pongfit/pongfit/internal/provenance"
	"github.com/pongfit/pongfit/internal/text"
)

// Halt is why a run ends while MPI may be blocked.
type Halt struct {
	Code   string // such as provenance.Stalled
	Reason string
	Hosts  []string // that gave no sign of life
}

func (h *Halt) Error() string { return h.Reason }

// Dog knows what one rank is waiting for, and since when. It is safe for concurrent use.
type Dog struct {
	limit  time.Duration
	isRoot bool

	mu       sync.Mutex
	lastSign time.Time // that the other ranks are there
	grace    time.Duration
	work     string
	awaited  []int // the ranks that the work waits for
	layout   *layout.Layout
	round    []layout.Pair
}

// NewDog starts to watch a rank, which is about to start MPI.
func NewDog(limit time.Duration, isRoot bool) *Dog {
	return &Dog{limit: limit, isRoot: isRoot, lastSign: time.Now(), work: "the start of MPI"}
}

// Reset notes a sign that the other ranks are there.
func (d *Dog) Reset() { d.restart(0) }

// AllowDouble is Reset before a wait that may take twice the limit, such as for rank 0's disk.
func (d *Dog) AllowDouble() { d.restart(d.limit) }

func (d *Dog) restart(grace time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.lastSign, d.grace = time.Now(), grace
}

// SetLayout lets rank 0 name hosts.
func (d *Dog) SetLayout(l *layout.Layout) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.layout = l
}

// SetRound lets rank 0 name the pairs under way.
func (d *Dog) SetRound(pairs []layout.Pair) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.round = pairs
}

// Doing names the work that starts now, and the ranks that it waits for.
func (d *Dog) Doing(work string, ranks ...int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.work, d.awaited = work, ranks
}

// Overdue returns why this rank should give up, or nil.
func (d *Dog) Overdue() *Halt {
	d.mu.Lock()
	defer d.mu.Unlock()
	limit := d.limit + d.grace
	if !d.isRoot { // the others wait longer, since rank 0 has the samples to save
		limit += d.limit/2 + time.Second
	}
	if time.Since(d.lastSign) <= limit {
		return nil
	}
	return d.stall(d.work, d.awaited)
}

func (d *Dog) stall(work string, ranks []int) *Halt {
	h := &Halt{Code: provenance.Stalled, Reason: fmt.Sprintf("%s stalled for %v", work, d.limit)}
	for _, rank := range ranks {
		if d.layout != nil && !slices.Contains(h.Hosts, d.layout.Host(rank)) {
			h.Hosts = append(h.Hosts, d.layout.Host(rank))
		}
	}
	return h
}

// silence names the ranks from which rank 0 has not heard, by their pairs if they have any.
func (d *Dog) silence(ranks []int) *Halt {
	d.mu.Lock()
	defer d.mu.Unlock()
	var pairs, ends []string
	for _, p := range d.round {
		if slices.Contains(ranks, p.A) || slices.Contains(ranks, p.B) {
			pairs = append(pairs, d.layout.Name(p))
		}
	}
	for _, rank := range ranks {
		ends = append(ends, d.layout.End(rank).String())
	}
	work := "the run"
	if pairs != nil {
		work = "the pair " + text.Few(pairs)
	}
	h := d.stall(work, ranks)
	h.Reason += ", with no sign of life from " + text.Few(ends)
	return h
}
