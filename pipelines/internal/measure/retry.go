package measure

import "slices"

// The retry policy. It starts nothing and reads no clock, so it is tested without MPI.
//
// When a launch fails, the hosts that cannot start a process are left out. If all can, the few that the launch named
// sit out until the rest are done, and then return one by one. A hang that names nobody is tried once more, and a
// launch that failed to start twice more.

const (
	mostTries    = 12
	mostRestarts = 2
	mostSuspects = 4 // more hosts than this in one stall point at the fabric, and not at them
)

// failure is a launch that did not end as planned.
type failure struct {
	why     string
	named   []string // the hosts that it waited for
	isHang  bool
	isFinal bool // another launch would fail in the same way
}

// retryState is where the launches of one run stand.
type retryState struct {
	hosts      []string // those not found dead; nil if the launcher chooses
	waiting    []string // those that sit out
	onTrial    []string // the one that has just returned
	hasRetried bool     // after a hang
	restarts   int
}

// verdict is what follows a launch.
type verdict int

const (
	tryAgain verdict = iota
	finished
	giveUp
)

// launchOn returns the hosts of the next launch.
func (s retryState) launchOn() []string { return Without(s.hosts, s.waiting) }

// named returns those hosts of the launch that its failure named.
func (s retryState) named(f failure) []string {
	return Without(s.launchOn(), Without(s.launchOn(), f.named))
}

// toProbe returns the hosts that should be asked to start a process after a failure.
func (s retryState) toProbe(f failure) []string {
	if named := s.named(f); len(named) > 0 {
		return named
	}
	return s.launchOn()
}

// afterSuccess lets the next waiting host return.
func (s retryState) afterSuccess() (retryState, verdict) {
	if len(s.waiting) == 0 {
		return s, finished
	}
	s.onTrial, s.waiting = s.waiting[:1], s.waiting[1:]
	return s, tryAgain
}

// afterFailure decides how to go on, given the probed hosts that could not start a process.
func (s retryState) afterFailure(f failure, dead []string) (retryState, verdict) {
	launched, named := s.launchOn(), s.named(f)
	if len(dead) == 0 {
		dead = s.onTrial // all went well without it
	}
	s.onTrial = nil
	switch {
	case f.isFinal:
		return s, giveUp
	case len(dead) > 0 && len(dead) < len(launched):
		s.hosts = Without(s.hosts, dead)
	case len(named) > 0 && len(named) <= mostSuspects && len(named) < len(launched):
		s.waiting = slices.Concat(s.waiting, named)
	case f.isHang && !s.hasRetried:
		s.hasRetried = true
	case !f.isHang && s.restarts < mostRestarts:
		s.restarts++
	default:
		return s, giveUp
	}
	return s, tryAgain
}
