package collect

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/pongfit/pongfit/ingest/collect/internal/cost"
	"github.com/pongfit/pongfit/ingest/collect/internal/schedule"
	"github.com/pongfit/pongfit/ingest/collect/internal/usage"
	"github.com/pongfit/pongfit/internal/units"
)

// Cost is about the most that a launch takes. It is reckoned from the plan, before anything is known of the network.
type Cost struct {
	Fast, Slow time.Duration // on a fabric of 100 Gbit/s, and on Ethernet of 1 Gbit/s
	Bytes      int64         // on disk
}

// String spells the cost, to follow "it takes".
func (c Cost) String() string {
	fast, slow, disk := units.Roughly(c.Fast), units.Roughly(c.Slow), units.Disk(float64(c.Bytes))
	if fast == slow {
		return fmt.Sprintf("up to about %s, and up to %s of disk", fast, disk)
	}
	return fmt.Sprintf("up to about %s at 100 Gbit/s or %s at 1 Gbit/s, and up to %s of disk", fast, slow, disk)
}

// Estimate returns the cost of a collector on so many nodes, without MPI. It does not read the files that the options
// name, so it takes a list of pairs for all pairs. It leaves the time limit aside.
func Estimate(name string, o Options, nodes, ranksPerNode int) (Cost, error) {
	i := slices.Index(Names(), name)
	if i < 0 {
		return Cost{}, usage.Errorf("there is no collector %q", name)
	}
	if err := collectors[i].prepare(&o); err != nil {
		return Cost{}, err
	}
	return collectors[i].costOf(&o, sizeOf(&o, nodes, ranksPerNode)), nil
}

// launchSize is what a cost depends on, beside the options.
type launchSize struct{ nodes, ranks, rounds, pairs int }

func sizeOf(o *Options, nodes, ranksPerNode int) launchSize {
	size := launchSize{nodes: nodes, ranks: nodes * ranksPerNode}
	if nodes == 1 {
		nodes = ranksPerNode
	}
	size.rounds = schedule.TournamentRounds(nodes)
	size.pairs = nodes * (nodes - 1) / 2
	switch {
	case o.Partners > 0 && o.Partners < nodes-1:
		size.rounds, size.pairs = o.Partners, nodes*o.Partners/2
	case o.Topology.Read != nil && o.Pairs.Read == nil && !o.AllPairs:
		const usualClasses = 4
		size.pairs = min(size.pairs, usualClasses*cmp.Or(o.PairsPerClass, schedule.DefaultPerClass))
		size.rounds = min(size.rounds, 1+2*size.pairs/nodes)
	}
	if size.nodes > 1 && ranksPerNode > 1 {
		size.rounds, size.pairs = size.rounds+1, size.pairs+nodes
	}
	if o.Serial {
		size.rounds = size.pairs
	}
	return size
}

// bytesPerSample is what noisy times take on disk. Steady ones take half of that.
const bytesPerSample = 8

func (c *collector) costOf(o *Options, size launchSize) Cost {
	fast, slow := cost.Sum{Network: cost.Fast, Rule: o.rule()}, cost.Sum{Network: cost.Slow, Rule: o.rule()}
	size.rounds += min(schedule.MostRetests(o.Retests, size.nodes), size.pairs/2)
	c.cost(o, size, &fast)
	c.cost(o, size, &slow)
	return Cost{Fast: units.Span(fast.Seconds), Slow: units.Span(slow.Seconds),
		Bytes: int64(fast.Samples * bytesPerSample)}
}
