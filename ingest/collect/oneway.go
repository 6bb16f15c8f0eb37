package collect

import (
	"slices"
	"time"

	"github.com/pongfit/pongfit/internal/mpi"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/table"
)

// The one-way collector follows MPIBench (Grove and Coddington, 2004): some pairs
// send at the same instant, and a sample is a receive's end less its send's start.

func prepareOneWay(o *Options) (err error) {
	o.prepareDistribution("0,8,64,512,4KiB,16KiB,64KiB,256KiB,1MiB", 200*time.Millisecond)
	o.Sizes = slices.Compact(slices.Sorted(slices.Values(o.Sizes)))
	o.Calls, err = chosen("--calls", o.Calls, mpi.Calls)
	return err
}

// doublings returns 1, 2, 4, ... and n.
func doublings(n int) (counts []int) {
	for k := 1; k < n; k *= 2 {
		counts = append(counts, k)
	}
	if n > 0 {
		counts = append(counts, n)
	}
	return counts
}

// contentionLevels returns the sets of pairs that send together: 1, 2, 4, ... pairs
// of nodes times 1, 2, 4, ... ranks a node, and 1, 2, 4, ... pairs within the first node.
func contentionLevels(l *layout, tree *topology.Tree) (levels [][]pair) {
	for _, hosts := range hostPairings(l, tree) {
		for _, nodes := range doublings(len(hosts)) {
			ppn := len(l.places)
			for _, h := range hosts[:nodes] {
				ppn = min(ppn, len(l.ranks[h[0]]), len(l.ranks[h[1]]))
			}
			for _, ranks := range doublings(ppn) {
				var pairs []pair
				for _, h := range hosts[:nodes] {
					for i := range ranks {
						pairs = append(pairs, pair{l.ranks[h[0]][i], l.ranks[h[1]][i]})
					}
				}
				levels = append(levels, pairs)
			}
		}
	}
	var within []pair
	for ranks, i := l.ranks[l.places[0].Host], 0; i < len(ranks)/2; i++ {
		within = append(within, pair{ranks[i], ranks[i+len(ranks)/2]})
	}
	return append(levels, prefixes(within)...)
}

// fans returns the levels at which rank 0 sends to 2, 4, ... other nodes at once. They show whether a node's messages share its link.
func fans(l *layout) (levels [][]pair) {
	var pairs []pair
	for _, host := range l.hosts {
		if first := l.ranks[host][0]; first != 0 && len(pairs) < mpi.WidestFan {
			pairs = append(pairs, pair{0, first})
		}
	}
	slices.SortFunc(pairs, func(a, b pair) int { return a.B - b.B })
	return slices.DeleteFunc(prefixes(pairs), func(level []pair) bool { return !isFan(level) })
}

func isFan(pairs []pair) bool { return len(pairs) > 1 && pairs[0].A == pairs[1].A }

func prefixes(pairs []pair) (levels [][]pair) {
	for _, n := range doublings(len(pairs)) {
		levels = append(levels, pairs[:n])
	}
	return levels
}

// hostPairings pairs the first half of the hosts with the second or, given a tree, as many hosts as it can at each level.
func hostPairings(l *layout, tree *topology.Tree) (pairings [][][2]string) {
	if tree == nil {
		pairings = append(pairings, nil)
		for i := range len(l.hosts) / 2 {
			pairings[0] = append(pairings[0], [2]string{l.hosts[i], l.hosts[i+len(l.hosts)/2]})
		}
		return pairings
	}
	var places []int
	for _, host := range l.hosts {
		at, _ := tree.Index(host)
		places = append(places, at)
	}
	for level := 1; level <= len(tree.Levels); level++ {
		var pairs [][2]string
		for free := slices.Clone(places); len(free) > 1; free = free[1:] {
			if i := slices.IndexFunc(free, func(b int) bool { return tree.Level(free[0], b) == level }); i > 0 {
				pairs, free = append(pairs, [2]string{tree.Hosts[free[0]], tree.Hosts[free[i]]}), slices.Delete(free, i, i+1)
			}
		}
		pairings = append(pairings, pairs)
	}
	return pairings
}

func (s *session) planContention() ([][]pair, error) {
	tree, err := s.readTopology()
	if err != nil {
		return nil, err
	}
	if s.Pairs.Read == nil {
		var levels [][]pair
		if s.Calls[0] != "fanout" {
			levels = contentionLevels(&s.layout, tree)
		}
		if slices.Contains(s.Calls, "fanout") {
			levels = append(levels, fans(&s.layout)...)
		}
		if levels == nil {
			return nil, usagef("fanout needs three nodes; add another call to --calls")
		}
		return levels, nil
	}
	data, err := s.Pairs.Read()
	if err != nil {
		return nil, err
	}
	pairs, err := parsePairs(&s.layout, s.Pairs.Name, data)
	if ranks := ranksOf(pairs); err == nil && len(ranks) < 2*len(pairs) {
		err = usagef("%s names a rank twice, and its pairs are to send at once; give each pair ranks of its own, as host:rank", s.Pairs.Name)
	}
	return prefixes(pairs), err
}

func ranksOf(pairs []pair) (ranks []int) {
	for _, p := range pairs {
		ranks = append(ranks, p.A, p.B)
	}
	slices.Sort(ranks)
	return slices.Compact(ranks)
}

func runOneWay(s *session) error {
	var levels [][]pair
	var teams [][]int
	if s.rank == 0 {
		var err error
		levels, err = s.planContention()
		s.fail(err)
		for _, pairs := range levels {
			teams = append(teams, ranksOf(append([]pair{{0, 0}}, pairs...))) // rank 0 conducts, even where it is in no pair
		}
		s.begin("contention level", len(levels), s.repSettings(map[string]any{"sizes_bytes": s.Sizes, "calls": s.Calls}))
	}
	if err := s.probeEagerLimits(levels); err != nil {
		return err
	}
	return inTeams(s, teams, s.joinTimed, func(c *crew[timedRequest]) (bool, error) {
		pairs := levels[0]
		levels = levels[1:]
		members := make([]pair, len(pairs))
		for i, p := range pairs {
			members[i] = pair{slices.Index(c.ranks, p.A), slices.Index(c.ranks, p.B)}
		}
		d, err := newConductor(c, members)
		if err != nil {
			return false, err
		}
		return d.sweep(d.oneWayTrials(pairs))
	})
}

// probeEagerLimits finds, for each pair that sends alone, from which size a send waits for its receive. Predictions need that.
func (s *session) probeEagerLimits(levels [][]pair) error {
	lead := func(l *link, _ *order, _ int) (outcome, error) {
		p := newPinger(l, table.OpBisect)
		for i := 0; i < 2*len(s.Sizes) && !l.expired(); i++ {
			if _, err := p.batch(s.Sizes[i/2], 1, 0); err != nil {
				return outcome{}, err
			}
		}
		probe := p.eagerProbe()
		probe.limit(s.Sizes)
		return outcome{Series: probe.series}, probe.err
	}
	if s.rank != 0 {
		return s.followRounds(lead)
	}
	return s.measureRounds(slices.DeleteFunc(slices.Clone(levels), func(pairs []pair) bool { return len(pairs) > 1 }), order{}, lead)
}

func reverse(pairs []pair) []pair {
	back := make([]pair, len(pairs))
	for i, p := range pairs {
		back[i] = pair{p.B, p.A}
	}
	return back
}

func (d *conductor) oneWayTrials(pairs []pair) (trials []*trial) {
	ppn := d.layout.ppnOf(ranksOf(pairs))
	for _, call := range d.Calls {
		directions := [][]pair{d.pairs, reverse(d.pairs)}
		switch {
		case isFan(pairs) != (call == "fanout"):
			continue
		case call == "fanout":
			directions = directions[:1]
		case call == "sendrecv":
			directions = [][]pair{slices.Concat(directions...)}
		}
		for _, size := range d.Sizes {
			for _, flows := range directions {
				key := table.Key{Op: table.OpSend, Variant: call, SizeBytes: table.Some(size), Msgs: table.Some(1), NProcs: table.Some(len(ranksOf(pairs))), PPN: table.Some(ppn)}
				trials = append(trials, d.oneWayTrial(key, flows))
			}
		}
	}
	return trials
}

// oneWayTrial has a series of one-way times for each flow, and for MPI_Send one of the call's own time.
func (d *conductor) oneWayTrial(key table.Key, flows []pair) *trial {
	metrics := []string{table.MetricOneWay}
	if key.Variant == "send" {
		metrics = append(metrics, table.MetricOS)
	}
	var keys []table.Key
	for _, key.Metric = range metrics {
		for _, f := range flows {
			keys = append(keys, d.pairKey(pair{d.ranks[f.A], d.ranks[f.B]}, len(flows), key))
		}
	}
	var p pace
	return d.newTrial(func(n int) ([]table.Series, error) {
		stamps, late, _, err := d.batch(timedRequest{Pairs: flows, Call: key.Variant, Size: key.SizeBytes.N, Reps: n}, &p)
		series := make([]table.Series, len(keys))
		for i, at := range stamps {
			for k, f := range flows {
				if d.record(&series[k], at[f.A].begun, at[f.B].ended, d.clock.bound(f.A, f.B), late[i]); len(metrics) > 1 {
					d.record(&series[len(flows)+k], at[f.A].begun, at[f.A].ended, 0, late[i])
				}
			}
		}
		return series, err
	}, keys...)
}
