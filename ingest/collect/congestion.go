package collect

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/pongfit/pongfit/ingest/collect/internal/congestion"
	"github.com/pongfit/pongfit/ingest/collect/internal/cost"
	"github.com/pongfit/pongfit/ingest/collect/internal/team"
	"github.com/pongfit/pongfit/ingest/collect/internal/usage"
	"github.com/pongfit/pongfit/internal/flags"
	"github.com/pongfit/pongfit/internal/mpi"
	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/units"
)

var congestionCollector = collector{
	name:  "congestion",
	short: "Measure what loud neighbours cost in latency, bandwidth and a small allreduce",
	long: `Measure what loud neighbours cost. A fifth of the nodes time a ping-pong, a stream
and a small allreduce, while the others are in turn quiet, in an all-to-all, and
all sending to one. It needs four nodes. More ranks a node make a heavier load.`,
	example: `  mpirun pongfit collect congestion -o run
  pongfit fit run`,
	flags: func(f *flagSet, o *Options) {
		flags.Words(f.FlagSet, &o.Loads, "loads", "a `LIST` from alltoall and incast (default both)")
		flags.Sizes(f.FlagSet, &o.Sizes, "")
		f.Lookup("sizes").Usage = "the one `SIZE` of the loads' messages (default 64KiB, or less among many ranks)"
		flags.Count(f.FlagSet, &o.Reps, "reps", "`N` turns of each load (default 10)")
		flags.Duration(f.FlagSet, &o.SizeBudget, "size-budget",
			"about `D` at most for each thing that a turn times (default 200ms)")
		f.addTopology(o, "spread the victims over its switches")
	},
	prepare: func(o *Options) (err error) {
		o.Reps, o.SizeBudget = cmp.Or(o.Reps, 10), cmp.Or(o.SizeBudget, 200*time.Millisecond)
		if len(o.Sizes) > 1 || slices.Contains(o.Sizes, 0) {
			return usage.Errorf("--sizes takes one size above 0 here, such as 4KiB")
		}
		o.Loads, err = chosen("--loads", o.Loads, mpi.Loads[1:])
		return err
	},
	run: runCongestion,
	cost: func(o *Options, launch launchSize, sum *cost.Sum) {
		const probes, samplesATurn = 3, 1000
		cases := probes * (len(o.Loads) + 1)
		sum.Add(cases, cases*samplesATurn*(launch.nodes/10+1), o.SizeBudget.Seconds())
	},
	wantsTopology: true,
}

// mostLoadBuffer bounds a neighbour's buffers, which hold a message for each of the others.
const mostLoadBuffer = 256 << 20

func runCongestion(s *session) error {
	study := &congestion.Study{Loads: append([]string{ops.Quiet}, s.Loads...), Limit: s.SizeBudget, Turns: s.Reps}
	var members []int
	if s.isRoot() {
		members = castVictims(s, study)
		study.Size = min(64<<10, mostLoadBuffer/int64(s.comm.Size))
		if s.Sizes != nil {
			study.Size = s.Sizes[0]
		}
		if study.Size*int64(s.comm.Size) > mostLoadBuffer {
			s.ledger.Fail(usage.Errorf("messages of %s among %d ranks would need buffers of over %s; choose smaller --sizes",
				units.Size(study.Size), s.comm.Size, units.Size(mostLoadBuffer)))
		}
		settings := map[string]any{"loads": s.Loads, "load_size_bytes": study.Size, "size_budget_s": s.SizeBudget.Seconds()}
		s.ledger.begin("experiment", 1, s.withRule(settings))
	}
	return team.Run(s.teams(), [][]int{members}, congestion.Join(s.comm.World), study.Measure)
}

// castVictims returns the ranks that take part.
func castVictims(s *session, study *congestion.Study) (members []int) {
	nodes := s.layout.Nodes()
	if len(nodes) < congestion.LeastNodes {
		s.ledger.Fail(usage.Errorf("congestion needs %d nodes, two to be timed and two to be loud, and this launch has %d",
			congestion.LeastNodes, len(nodes)))
		return nil
	}
	tree, err := readTopology(s)
	s.ledger.Fail(err)
	if tree != nil {
		pathOf := func(ranks []int) string {
			at, _ := tree.Index(s.layout.Host(ranks[0]))
			var path []string
			for _, groups := range slices.Backward(tree.Levels) {
				path = append(path, groups[at])
			}
			return strings.Join(path, "\x00")
		}
		slices.SortStableFunc(nodes, func(a, b []int) int { return cmp.Compare(pathOf(a), pathOf(b)) })
	}
	study.Victims, members = congestion.Cast(nodes)
	return members
}
