package ingest

import (
	"strings"
	"testing"
)

const (
	hpccSection = `Begin of LatencyBandwidth section.
Message Length: 2000000
Latency   min / avg / max:   0.300000 /   0.400000 /   0.500000 msecs
Bandwidth min / avg / max:   4000.000 /   5000.000 /   6666.667 MByte/s
Detailed benchmark results:
Ping Pong:
Latency   min / avg / max:   0.001000 /   0.002000 /   0.003000 msecs
Bandwidth min / avg / max:   1000.000 /   2000.000 /   3000.000 MByte/s
 The ring communication was done in both directions on 4 processes
End of LatencyBandwidth section.
`
	hpccSummary = "CommWorldProcs=4\nMaxPingPongLatency_usec=3\n" +
		"AvgPingPongLatency_usec=2\nAvgPingPongBandwidth_GBytes=2\nFFTEnblk=16\n"
	hpccPairs = "all_pairs_pingpong half_rtt [] np4: 8:2 2000000:1000"
)

var hpccCases = []toolCase{
	{name: "trials, results and summary", content: hpccSection + hpccSummary, want: hpccPairs},
	{
		name: "only the summary",
		content: hpccSummary + "RandomlyOrderedRingLatency_usec=5.25\n" +
			"NaturallyOrderedRingBandwidth_GBytes=0.5\nEnd of Summary section.\n",
		want: hpccPairs + "; hpcc_natural_ring rank_max [] np4: 2000000:4000; hpcc_random_ring rank_max [] np4: 8:5.25",
	},
	{
		name:    "three launches",
		content: hpccSection + hpccSection + hpccSummary + strings.ReplaceAll(hpccSummary, "=4", "=8"),
		want: hpccPairs + "; " + strings.Replace(hpccPairs, "np4", "np4 .2", 1) + "; " +
			strings.Replace(hpccPairs, "np4", "np8", 1),
	},
	{name: "one process", content: "CommWorldProcs=1\nAvgPingPongLatency_usec=-1\n", says: "ran on one process"},
}

func TestHPCCSections(t *testing.T) {
	checkToolCases(t, hpccCases)
	checkCutsInventNothing(t, hpccCases)
}

func FuzzHPCC(f *testing.F) { fuzzToolCases(f, Options{}, hpccCases) }
