// Package cost reckons how long some measuring takes at most, and how many samples it gives, at a known speed.
package cost

import (
	"math"

	"github.com/pongfit/pongfit/ingest/collect/internal/stopping"
)

// Network has a message's one-way time, in seconds.
type Network struct{ Latency, PerByte float64 }

// Most clusters lie between these.
var (
	Fast = Network{Latency: 1.5e-6, PerByte: 8 / 100e9}
	Slow = Network{Latency: 50e-6, PerByte: 8 / 0.95e9}
)

// overhead stands for warm-up, retests and the exchanges between the timed parts.
const overhead = 1.25

// Sum adds cases up.
type Sum struct {
	Network
	Rule             stopping.Rule
	Seconds, Samples float64
}

// Message returns the one-way time of so many bytes.
func (n Network) Message(size int64) float64 { return n.Latency + n.PerByte*float64(size) }

// Add counts a case that is measured so many times one after another, which gives so many series in all. Each is
// the time of one repetition. The rule's precision may end a case sooner.
func (s *Sum) Add(turns, series int, each float64) {
	reps := float64(s.Rule.Reps)
	if reps == 0 {
		reps = max(min(float64(s.Rule.MaxReps), s.Rule.Budget.Seconds()/each), stopping.LeastVisits)
	}
	s.Seconds += overhead * float64(turns) * reps * each
	s.Samples += overhead * float64(series) * reps
}

// AddUnknown is Add for cases whose time depends on more than the network. They are taken to use their whole budget.
func (s *Sum) AddUnknown(cases int) {
	s.Add(cases, cases, s.Rule.Budget.Seconds()/float64(s.Rule.MaxReps))
}

// Doublings counts the steps of 1, 2, 4, ... up to n.
func Doublings(n int) int { return 1 + int(math.Ceil(math.Log2(float64(max(n, 1))))) }
