package ingest

import (
	"regexp"
	"strings"

	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// HPC Challenge's latency and bandwidth section times ping-pongs of all pairs, one after another, and two rings of
// all ranks at once. Its times are per message, halved already; its MB is 10⁶ B and its GB 10⁹. It prints its results
// up to three times over, and adds each launch to the end of hpccoutf.txt.

// hpccFigure is a time in seconds or a rate in bytes a second; or what describes them.
type hpccFigure int

const (
	pingPongTime hpccFigure = iota
	pingPongRate
	naturalRingTime
	naturalRingRate
	randomRingTime
	randomRingRate
	latencySize
	bandwidthSize
	hpccRanks
	hpccFigures
)

// hpccLines says where each figure is printed, and in which unit. Of a figure's lines, the first one read counts.
var hpccLines = []struct {
	figure  hpccFigure
	pattern *regexp.Regexp
	unit    float64
}{
	{pingPongTime, regexp.MustCompile(`Latency min / avg / max: \S+ / (\S+) / \S+ msec`), 1e-3},
	{pingPongRate, regexp.MustCompile(`Bandwidth min / avg / max: \S+ / (\S+) / \S+ MB`), megabyte},
	{naturalRingTime, regexp.MustCompile(`naturally ordered ring: latency= ?(\S+) msec`), 1e-3},
	{naturalRingRate, regexp.MustCompile(`naturally ordered ring: .*bandwidth= ?(\S+) MB`), megabyte},
	{randomRingTime, regexp.MustCompile(`randomly ordered ring: latency= ?(\S+) msec`), 1e-3},
	{randomRingRate, regexp.MustCompile(`randomly ordered ring: .*bandwidth= ?(\S+) MB`), megabyte},
	{naturalRingRate, regexp.MustCompile(`Naturally Ordered Ring Bandwidth: (\S+) MB`), megabyte},
	{randomRingTime, regexp.MustCompile(`Randomly Ordered Ring Latency: (\S+) msec`), 1e-3},
	{randomRingRate, regexp.MustCompile(`Randomly Ordered Ring Bandwidth: (\S+) MB`), megabyte},
	{latencySize, regexp.MustCompile(`latency measurements were done with (\d+) bytes`), 1},
	{bandwidthSize, regexp.MustCompile(`bandwidth measurements were done with (\d+) bytes`), 1},
	{hpccRanks, regexp.MustCompile(`in both directions on (\d+) processes`), 1},
	{hpccRanks, regexp.MustCompile(`CommWorldProcs=(\d+)`), 1},
	{pingPongTime, regexp.MustCompile(`AvgPingPongLatency_usec=(\S+)`), 1e-6},
	{pingPongRate, regexp.MustCompile(`AvgPingPongBandwidth_GBytes=(\S+)`), 1e9},
	{naturalRingTime, regexp.MustCompile(`NaturallyOrderedRingLatency_usec=(\S+)`), 1e-6},
	{naturalRingRate, regexp.MustCompile(`NaturallyOrderedRingBandwidth_GBytes=(\S+)`), 1e9},
	{randomRingTime, regexp.MustCompile(`RandomlyOrderedRingLatency_usec=(\S+)`), 1e-6},
	{randomRingRate, regexp.MustCompile(`RandomlyOrderedRingBandwidth_GBytes=(\S+)`), 1e9},
}

var hpccStarts = []string{
	"Begin of LatencyBandwidth", "Major Benchmark results", "Detailed benchmark results", "Max Ping Pong Latency",
	"CommWorldProcs=", "MaxPingPongLatency_usec=", "MinPingPongLatency_usec=", "AvgPingPong", "RandomlyOrderedRing",
	"NaturallyOrderedRing",
}

func startsHPCC(line string) bool {
	if line[0] < 'A' || line[0] > 'R' {
		return false
	}
	for _, start := range hpccStarts {
		if line[0] == start[0] && strings.HasPrefix(joinWords(line), start) {
			return true
		}
	}
	return false
}

// hpccRun is what has been read of one launch.
type hpccRun struct {
	figures [hpccFigures]float64
	seen    map[int]bool // of hpccLines
	inTrial bool         // among the lines that choose how many pairs to time, which look like results
}

func readHPCC(r *reader) error {
	run, start := hpccRun{seen: map[int]bool{}}, r.Line()
	for line, ok := r.line(), true; ok; line, ok = r.next() {
		line = joinWords(line)
		isNextRun := strings.HasPrefix(line, "Begin of LatencyBandwidth") || r.namesNextTable(line)
		if r.Line() > start && isNextRun || !run.take(r, line) {
			r.Unscan()
			break
		}
		if strings.HasPrefix(line, "End of Summary") {
			break
		}
	}
	run.add(r, start)
	return nil
}

// take notes a line's figures. It reports false for a line that the launch has had already, and so is the next one's.
func (h *hpccRun) take(r *reader, line string) bool {
	switch {
	case strings.HasPrefix(line, "Details - level"), strings.HasPrefix(line, "Message Length:"):
		h.inTrial = true
	case startsHPCC(line):
		h.inTrial = false
	}
	if h.inTrial {
		return true
	}
	for i, known := range hpccLines {
		m := known.pattern.FindStringSubmatch(line)
		if m == nil {
			continue
		}
		if h.seen[i] {
			return false
		}
		h.seen[i] = true
		value, ok := units.ParseFloat(m[1])
		switch {
		case h.figures[known.figure] != 0:
		case !ok:
			r.skip("%q is not a number", text.Excerpt(m[1]))
		case !r.Ended() && strings.HasSuffix(line, m[1]):
			r.skip("the file may end in the middle of this number; if it is whole, add a line end after it")
		default:
			h.figures[known.figure] = value * known.unit
		}
	}
	return true
}

func (h *hpccRun) add(r *reader, start int) {
	// The sizes are constants of the program, which its summary leaves out.
	small, large := int64(8), int64(2_000_000)
	if size := h.figures[latencySize]; size >= 1 && size < 1e15 {
		small = int64(size)
	}
	if size := h.figures[bandwidthSize]; size >= 1 && size < 1e15 {
		large = int64(size)
	}
	found := false
	for _, test := range []struct {
		op, metric string
		time, rate hpccFigure
	}{
		{"all_pairs_pingpong", table.MetricHalfRTT, pingPongTime, pingPongRate},
		{"hpcc_natural_ring", table.MetricRankMax, naturalRingTime, naturalRingRate},
		{"hpcc_random_ring", table.MetricRankMax, randomRingTime, randomRingRate},
	} {
		seconds, rate := h.figures[test.time], h.figures[test.rate]
		if seconds <= 0 && rate <= 0 { // one process gives -1
			continue
		}
		found = true
		key := table.Key{Op: test.op, Metric: test.metric}
		if ranks := h.figures[hpccRanks]; ranks >= 1 && ranks < 1e15 {
			key.NProcs = table.Some(int64(ranks))
		}
		key = r.beginOf(key, false)
		r.rule("HPCC: the time per message, the mean over all pairs or that of a ring; MB is 10⁶ B")
		if seconds > 0 {
			r.add(&key, table.Some(small), seconds, table.Mean, 0)
		}
		if rate > 0 {
			r.addRate(&key, large, rate, 0)
		}
	}
	if !found {
		r.skipAt(start, "this launch of HPCC has no latency or bandwidth; it stopped early, or ran on one process")
	}
}
