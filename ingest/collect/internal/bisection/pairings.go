package bisection

import (
	"math/rand/v2"

	"github.com/pongfit/pongfit/ingest/collect/internal/layout"
	"github.com/pongfit/pongfit/ingest/collect/internal/team"
	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/table"
)

// Study is what a launch measures, and what it has learnt so far.
type Study struct {
	Sizes    []int64
	Pairings int // for each sample
	Random   *rand.Rand

	nodes   [][]int // each one's ranks; all have as many
	Uplinks []*Uplink
}

// SetNodes takes the nodes of a layout. On one machine, each rank stands for one.
func (s *Study) SetNodes(l *layout.Layout) {
	s.nodes = l.Nodes()
	fewest := len(l.Places)
	for _, ranks := range s.nodes {
		fewest = min(fewest, len(ranks))
	}
	for i := range s.nodes {
		s.nodes[i] = s.nodes[i][:fewest]
	}
}

// streamsBetween pairs each rank of one node with its like on another.
func (s *Study) streamsBetween(from, to int) []layout.Pair {
	var pairs []layout.Pair
	for i, rank := range s.nodes[from] {
		pairs = append(pairs, layout.Pair{A: rank, B: s.nodes[to][i]})
	}
	return pairs
}

func (s *Study) key(op, variant string, size int64, sendingNodes int) table.Key {
	return table.Key{
		Op: op, Metric: table.MetricGap, Variant: variant, SizeBytes: table.Some(size), Msgs: table.Some(1),
		Concurrency: table.Some(sendingNodes * len(s.nodes[0])),
	}
}

// MeasurePairings measures the effective bisection bandwidth: a stream's mean rate while all nodes exchange in random
// pairs (Hoefler, Schneider and Lumsdaine, 2008). It reports whether time lasted.
func (s *Study) MeasurePairings(crew *team.Crew[Request]) (finished bool, err error) {
	var trials []*team.Trial
	for _, size := range s.Sizes {
		var p pace
		sample := func() ([]float64, error) {
			var total, count float64
			// A sample that the time limit cuts short is the mean of fewer.
			for count == 0 || count < float64(s.Pairings) && crew.Ledger.TimeLeft() > 0 {
				rate, err := p.run(crew, Request{Pairs: s.randomPairing(), BothWays: true, Size: size})
				if err != nil {
					return nil, err
				}
				total, count = total+rate, count+1
			}
			return []float64{count / total}, nil
		}
		trials = append(trials, crew.NewSlowTrial(sample, s.key(ops.Bisection, "", size, len(s.nodes)/2*2)))
	}
	return crew.Sweep(trials)
}

func (s *Study) randomPairing() []layout.Pair {
	var pairs []layout.Pair
	order := s.Random.Perm(len(s.nodes))
	for i := 0; i+1 < len(order); i += 2 {
		pairs = append(pairs, s.streamsBetween(order[i], order[i+1])...)
	}
	return pairs
}
