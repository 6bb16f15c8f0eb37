// Package health finds a night's slow and missing pairs, and explains them by the fewest causes.
//
// Gather each night's summaries in a [Night], and give the last to [Check] with those before it.
package health

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/table"
)

// Night is what was measured between the pairs of one cluster on one night.
type Night struct {
	Cluster, Name string
	Labels        string // as in table.Key
	Runs          []table.Run

	sweeps   []*sweep
	nameless bool // some pair's hosts are unknown
}

// timed says what a sweep measured.
type timed struct{ op, metric, variant string }

// sweep is one kind of time, by size and pair. Of a pair's launches and retests it keeps the fastest, since a fault shows in all of them.
type sweep struct {
	timed
	pairs  []ends
	index  map[ends]int32
	bySize map[int64][]float32 // logarithms by pair; NaN or short where there is none
	tails  []float32           // by pair: the mean logarithm of the 95th and 99th percentiles over the median

	subject  table.Key // whose summaries are being added
	pair     int32
	ownTails []float64 // by size
}

type ends [2]string

// maxCells bounds a sweep whose pairs each have sizes of their own.
const maxCells = 1 << 27

var unknown = float32(math.NaN())

func known(v float32) bool { return !math.IsNaN(float64(v)) }

// rank orders the times that can be compared between pairs, best first. It is -1 for any other.
func (t timed) rank() int {
	switch {
	case t.op == table.OpPingPong:
		return 0
	case t.op == "stream", t.op == "pingping", strings.HasPrefix(t.op, "nccl_"):
		return 1
	case t.op == table.OpPLogP && t.metric == table.MetricRTT:
		return 2
	}
	return -1
}

// Add takes in a summary. Those of one pair in one run should come together.
func (n *Night) Add(sum *table.Summary) {
	what := timed{sum.Op, sum.Metric, sum.Variant}
	if what.rank() < 0 || !sum.SizeBytes.Known {
		return
	} else if sum.SrcHost == "" || sum.DstHost == "" {
		n.nameless = true
		return
	}
	at := slices.IndexFunc(n.sweeps, func(s *sweep) bool { return s.timed == what })
	if at < 0 {
		at, n.sweeps = len(n.sweeps), append(n.sweeps, &sweep{timed: what, index: map[ends]int32{}, bySize: map[int64][]float32{}})
	}
	s := n.sweeps[at]
	if k := &s.subject; k.DstHost != sum.DstHost || k.SrcHost != sum.SrcHost || k.RunID != sum.RunID || k.Attempt != sum.Attempt || k.SrcRank != sum.SrcRank || k.DstRank != sum.DstRank {
		s.begin(&sum.Key)
	}
	column := s.bySize[sum.SizeBytes.N]
	if !(sum.Time > 0) || math.IsInf(sum.Time, 0) || column == nil && len(s.bySize)*len(s.pairs) > maxCells {
		return
	}
	for len(column) <= int(s.pair) {
		column = append(column, unknown)
	}
	s.bySize[sum.SizeBytes.N] = column
	lower(&column[s.pair], math.Log(sum.Time))
	highest := sum.P99
	if sum.N < 100 { // there it is the slowest message, and one spike is no tail
		highest = sum.P95
	}
	// Capped, so that a few long stalls cannot outweigh the other sizes.
	if tail := min(sum.P95/sum.Median, 10) * min(highest/sum.Median, 10); sum.N >= 20 && tail > 0 {
		s.ownTails = append(s.ownTails, math.Log(tail)/2)
	}
}

func lower(cell *float32, v float64) {
	if !(*cell <= float32(v)) {
		*cell = float32(v)
	}
}

func (s *sweep) begin(k *table.Key) {
	s.end()
	e := ends{k.SrcHost, k.DstHost}
	if k.SrcHost == k.DstHost { // told apart again if the night turns out to have other hosts
		e = ends{k.Src().String() + rankMark + k.SrcHost, k.Dst().String() + rankMark + k.DstHost}
	}
	if e[0] > e[1] {
		e[0], e[1] = e[1], e[0]
	}
	at, seen := s.index[e]
	if !seen {
		at = int32(len(s.pairs))
		s.index[e], s.pairs, s.tails = at, append(s.pairs, e), append(s.tails, unknown)
	}
	s.subject, s.pair = *k, at
}

// rankMark stands between host:rank and host, in the ends of a pair within a node.
const rankMark = "\x00"

// end scores the pair's tail. The worst third of its sizes is left out, since chance puts spikes into a few.
func (s *sweep) end() {
	slices.Sort(s.ownTails)
	if kept := s.ownTails[:len(s.ownTails)-len(s.ownTails)/3]; len(kept) > 0 {
		lower(&s.tails[s.pair], floats.Sum(kept)/float64(max(len(kept), 4))) // a few sizes are weaker evidence
	}
	s.ownTails = s.ownTails[:0]
}

// seal ends the adding. On one machine its ranks count as the nodes.
func (n *Night) seal() {
	hosts := map[string]bool{}
	for _, s := range n.sweeps {
		for i := 0; i < len(s.pairs) && len(hosts) < 2; i++ {
			for _, end := range s.pairs[i] {
				hosts[end[strings.LastIndex(end, rankMark)+1:]] = true
			}
		}
	}
	for _, s := range n.sweeps {
		s.end()
		s.index = nil
		for i := range s.pairs {
			for side, end := range s.pairs[i] {
				if rank, host, within := strings.Cut(end, rankMark); within {
					s.pairs[i][side] = map[bool]string{true: rank, false: host}[len(hosts) == 1]
				}
			}
		}
	}
	n.sweeps = slices.DeleteFunc(n.sweeps, func(s *sweep) bool { return len(s.bySize) == 0 })
	slices.SortStableFunc(n.sweeps, func(a, b *sweep) int { return cmp.Or(a.rank()-b.rank(), len(b.pairs)-len(a.pairs)) })
}

// Shrink drops what a night needs only if it is the one to be judged. Nothing can be added afterwards.
func (n *Night) Shrink() {
	n.seal()
	for _, s := range n.sweeps {
		bands := s.bands()
		for size := range s.bySize {
			if !slices.Contains(bands[latency], size) && !slices.Contains(bands[bandwidth], size) {
				delete(s.bySize, size)
			}
		}
	}
}

// hosts lists the night's nodes in natural order.
func (n *Night) hosts() []string {
	seen := map[string]bool{}
	var hosts []string
	for _, s := range n.sweeps {
		for _, pair := range s.pairs {
			for _, host := range pair {
				if !seen[host] {
					seen[host], hosts = true, append(hosts, host)
				}
			}
		}
	}
	slices.SortFunc(hosts, schema.CompareNames)
	return hosts
}

// aspect is a way of being slow.
type aspect int

const (
	latency aspect = iota
	bandwidth
	tail
	aspects
)

func (a aspect) String() string { return [...]string{"latency", "bandwidth", "tail"}[a] }

// sizes lists those that at least half as many pairs have as have the commonest.
func (s *sweep) sizes() []int64 {
	counts, most := map[int64]int{}, 0
	for size, column := range s.bySize {
		n := 0
		for _, v := range column {
			if known(v) {
				n++
			}
		}
		counts[size], most = n, max(most, n)
	}
	var sizes []int64
	for size, n := range counts {
		if 2*n >= most {
			sizes = append(sizes, size)
		}
	}
	slices.Sort(sizes)
	return sizes
}

// bands returns the neighbouring sizes that stand for latency and for bandwidth, the most telling first.
func (s *sweep) bands() (bands [aspects][]int64) {
	sizes := s.sizes()
	for _, size := range sizes {
		if n := len(bands[latency]); size < 32<<10 && s.op != "stream" && (n == 0 || n < 5 && size <= 4<<10) {
			bands[latency] = append(bands[latency], size)
		}
	}
	for _, size := range slices.Backward(sizes) {
		if n := len(bands[bandwidth]); size >= 32<<10 && n < 3 && size >= sizes[len(sizes)-1]/16 {
			bands[bandwidth] = append(bands[bandwidth], size)
		}
	}
	return bands
}
