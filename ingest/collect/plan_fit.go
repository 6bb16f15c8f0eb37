package collect

import (
	"time"

	"github.com/pongfit/pongfit/ingest/collect/internal/layout"
	"github.com/pongfit/pongfit/ingest/collect/internal/schedule"
	"github.com/pongfit/pongfit/internal/provenance"
)

// With --partners auto, the first round shows whether all pairs will fit the time limit.

const (
	// usableTime is the share of the time left that a plan may fill. The rest is for retests, and for slower rounds.
	usableTime = 0.8
	// fewestPartners are a near one, one across the tree, and one that changes.
	fewestPartners = 3
	// Above mostWithoutPilot nodes the list of all pairs takes much memory, so it is made only if they will fit.
	// The first round is then one across the tree, with which a plan of pilotPartners begins.
	mostWithoutPilot, pilotPartners = 1000, 2
)

// maySample reports whether the plan is of all pairs, and may be cut down.
func (p *pairPlan) maySample() bool {
	isAllPairs := p.request.Listed == nil && p.request.Partners == 0 && p.request.Tree == nil
	return p.PartnersToFit && isAllPairs && !p.AllPairs && p.TimeLimit > 0
}

func (p *pairPlan) needsPilot() bool {
	return p.maySample() && len(p.layout.Hosts) > mostWithoutPilot && p.ledger.earlier.Planned == 0
}

// revise returns the rounds to run after the first: the rest of all pairs, or as many partners as will fit.
func (p *pairPlan) revise(took time.Duration, done []layout.Pair, rest [][]layout.Pair) [][]layout.Pair {
	if !p.maySample() {
		return rest
	}
	nodes := len(p.layout.Hosts)
	eachPartner, needed := max(took, 1), took*time.Duration(len(rest))
	if p.Serial {
		eachPartner *= time.Duration(max(nodes/2, 1))
	}
	if p.isPilot {
		needed = eachPartner * time.Duration(nodes-1)
	}
	usable := time.Duration(usableTime * float64(p.ledger.TimeLeft()))
	partners := max(int(usable/eachPartner), fewestPartners)
	isSampled := needed > usable && partners < nodes-1
	if !isSampled && !p.isPilot {
		return rest
	}
	p.isPilot = false
	if isSampled {
		p.request.Partners = partners
	}
	rest, _ = p.remaining()
	rest = schedule.Without(rest, done)
	p.ledger.replan(p.done+len(done)+countPairs(rest), func(r *provenance.Record) {
		r.Settings["rounds"] = len(rest) + 1
		if isSampled {
			r.Settings["partners"], r.AllPairsTime = partners, (took + needed).Seconds()
		}
	})
	return rest
}
