package congestion

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/pongfit/pongfit/ingest/collect/internal/layout"
	"github.com/pongfit/pongfit/ingest/collect/internal/sampling"
	"github.com/pongfit/pongfit/ingest/collect/internal/team"
	"github.com/pongfit/pongfit/internal/mpi"
	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/table"
)

// LeastNodes are two victims and two neighbours.
const LeastNodes = 4

// Cast makes victims of a fifth of the nodes, which are given by their ranks and with near ones together. The victims
// are evenly spread, and each one's partner is half the cluster away.
// It returns them, and all the ranks that take part.
func Cast(nodes [][]int) (victims []layout.Pair, members []int) {
	pairs := max(len(nodes)/10, 1)
	isVictim := make([]bool, len(nodes))
	for i := range pairs {
		a := i * (len(nodes) / 2) / pairs
		b := a + (len(nodes)+1)/2
		victims = append(victims, layout.Pair{A: nodes[a][0], B: nodes[b][0]})
		isVictim[a], isVictim[b] = true, true
	}
	for i, ranks := range nodes {
		if isVictim[i] {
			ranks = ranks[:1]
		}
		members = append(members, ranks...)
	}
	slices.Sort(members)
	return victims, members
}

// Study is the turns that rank 0 asks for.
type Study struct {
	Victims []layout.Pair
	Loads   []string // the quiet one too
	Size    int64
	Limit   time.Duration
	Turns   int // of each load
}

// leastForP99 is the fewest times that have a 99th percentile.
const leastForP99 = 100

// record is one probe under one load.
type record struct {
	times, tails sampling.Tally
	pending      []float64 // that are in no percentile yet
}

// add takes in one turn, which is a visit. Slow turns are taken together until they have a percentile.
func (r *record) add(times []float64, start int64) {
	r.times.Add(times, 0, start)
	r.pending = append(r.pending, times...)
	if len(r.pending) >= leastForP99 {
		r.tails.Add([]float64{stats.Quantile(stats.Sorted(r.pending), 0.99)}, 0, start)
		r.pending = nil
	}
}

func newRecords(crew *team.Crew[Request], load string, neighbours int) (all [probes]record) {
	for probe, key := range [probes]table.Key{
		latency:   {Op: ops.CongestedPingPong, Metric: table.MetricHalfRTT, SizeBytes: table.Some(8)},
		bandwidth: {Op: ops.CongestedStream, Metric: table.MetricGap, SizeBytes: table.Some(streamSize)},
		allreduce: {Op: ops.CongestedAllreduce, Metric: table.MetricRankMax, SizeBytes: table.Some(8)},
	} {
		key.Variant, key.Concurrency = load, table.Some(neighbours)
		all[probe].times.Series.Key = crew.Ledger.Key(key)
		key.Metric = ops.MetricP99
		all[probe].tails.Series.Key = crew.Ledger.Key(key)
	}
	return all
}

// Measure takes the loads in shuffled turns, so that a drift falls on all alike. It reports whether time lasted.
func (s *Study) Measure(crew *team.Crew[Request]) (finished bool, err error) {
	records := make([][probes]record, len(s.Loads))
	for i, load := range s.Loads {
		records[i] = newRecords(crew, load, crew.Procs()-2*len(s.Victims))
	}
	if crew.Ledger.Has(&records[0][latency].times.Series.Key) {
		return true, nil
	}
	random := rand.New(rand.NewPCG(crew.Seed, 0))
	turn := -1 // the first opens the connections, and does not count
	for ; turn < s.Turns && crew.Ledger.TimeLeft() > 0; turn++ {
		for _, i := range random.Perm(len(s.Loads)) {
			start := crew.Comm.Epoch + crew.Comm.Now()
			answers, err := crew.Call(Request{Victims: s.Victims, Load: s.Loads[i], Size: s.Size, Limit: s.Limit})
			if err != nil {
				return false, err
			}
			if member := slices.IndexFunc(answers, func(a []int64) bool { return answer(a).isDamaged() }); member >= 0 {
				crew.Ledger.Fail(fmt.Errorf("%s, under the load %s: %w; this MPI or this network is faulty",
					crew.Layout.Host(crew.Ranks[member]), s.Loads[i], mpi.ErrDamaged))
			}
			for probe := 0; probe < probes && turn >= 0; probe++ {
				records[i][probe].add(secondsOf(probe, answers), start)
			}
		}
	}
	var series []table.Series
	for i := range records {
		for _, r := range records[i] {
			series = append(series, r.times.Series, r.tails.Series)
		}
	}
	crew.Ledger.Write(series, 0)
	return turn == s.Turns, nil
}

// secondsOf returns a turn's samples of a probe: those of all pairs or, of an allreduce, the slowest victim's.
func secondsOf(probe int, answers [][]int64) (samples []float64) {
	messages := [probes]float64{latency: 2, bandwidth: streamWindow, allreduce: 1}[probe]
	for _, a := range answers {
		for i, nanoseconds := range answer(a).times(probe) {
			seconds := float64(nanoseconds) / 1e9 / messages
			if probe == allreduce && i < len(samples) {
				samples[i] = max(samples[i], seconds)
			} else {
				samples = append(samples, seconds)
			}
		}
	}
	return samples
}
