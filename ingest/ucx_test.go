package ingest

import (
	"strings"
	"testing"
)

const (
	ucxLatency = `+-------+--------------+------------------------------+-------------------+----------------------+
|       |              |        latency (usec)        | bandwidth (MB/s)  | message rate (msg/s) |
| Stage | # iterations | 50.0%ile | average | overall | average | overall |  average |  overall  |
+-------+--------------+----------+---------+---------+---------+---------+----------+-----------+
`
	ucxProgress = "[thread 0]  400  1.900  2.500  2.500  381.47  381.47  400000  400000\n"
	ucxFinal    = "Final:  1000  1.900  1.800  2.000  529.82  476.84  555556  500000\n" // 1000 B in 2 µs
)

var (
	ucxOverhead = strings.Replace(ucxLatency, "latency", "overhead", 1)
	ucxOld      = strings.NewReplacer("Stage |", "", "50.0%ile", "typical").Replace(ucxLatency)
)

var ucxCases = []toolCase{
	{
		name: "a ping-pong", content: "$ ucx_perftest n2 -t ucp_am_lat -s 1000\n" + ucxLatency + ucxProgress + ucxFinal,
		want: "pingpong half_rtt [ucx_ucp_am_lat]: 1000:2",
	},
	{
		name: "a stated size that the figures refute", content: "$ ucx_perftest n2 -t tag_lat -s 8\n" + ucxLatency + ucxFinal,
		want: "pingpong half_rtt [ucx_tag_lat]: 1000:2",
	},
	{
		name: "a get is no ping-pong", content: "$ ucx_perftest n2 -t ucp_get\n" + ucxLatency + ucxFinal,
		want: "ucx_operation rank_time [ucx_ucp_get]: 1000:2",
	},
	{
		name: "no name", content: ucxLatency + ucxFinal,
		want: "ucx_operation rank_time [ucx]: 1000:2", says: "give --format ucx",
	},
	{
		name: "no name, and the flag", content: ucxLatency + ucxFinal, options: Options{Format: "ucx"},
		want: "pingpong half_rtt [ucx]: 1000:2",
	},
	{
		name:    "the next table does not inherit the name",
		content: "$ ucx_perftest n2 -t tag_lat -m cuda\n" + ucxLatency + ucxFinal + ucxOverhead + ucxFinal,
		want:    "pingpong half_rtt [ucx_tag_lat buffers=cuda,cuda]: 1000:2; stream gap [ucx]: 1000:2",
	},
	{
		name: "an old version heads a stream latency, with the server's banner after the header",
		content: ucxOld + "| Test: tag match bandwidth |\n| Send memory: host |\n| Message size: 1000 |\n" +
			strings.TrimPrefix(ucxFinal, "Final:"),
		want: "stream gap [ucx_tag_bw]: 1000:2",
	},
	{
		name: "a batch",
		content: ucxOverhead + "+small_lat-----+-----+\n" + ucxProgress + ucxFinal + "+big_bw-----+-----+\n" + ucxFinal +
			"+third-----+-----+\n" + ucxFinal,
		want: "pingpong half_rtt [ucx_small_lat]: 1000:2; stream gap [ucx_big_bw]: 1000:2; " +
			"ucx_operation rank_time [ucx_third]: 1000:2",
	},
	{
		name:    "threads",
		content: ucxOverhead + ucxProgress + "Final:  1000  4.000  476.84  500,000\n",
		want:    "stream gap [ucx threads]: 1000:2",
	},
	{
		name: "CSV",
		content: "batch,iterations,50.0_percentile_lat,avg_lat,overall_lat,avg_bw,overall_bw,avg_mr,overall_mr\n" +
			"tag_lat,1000,1.900,1.800,2.000,529.82,476.84,555556,500000\n",
		want: "pingpong half_rtt [ucx_tag_lat]: 1000:2",
	},
	{
		name: "a damaged line in a CSV",
		content: "iterations,50.0_percentile_lat,avg_lat,overall_lat,avg_bw,overall_bw,avg_mr,overall_mr\n" +
			"1000,1.900,1.800,#REF!,529.82,476.84,555556,500000\n",
		says: "is not a whole line of figures",
	},
	{
		name: "stopped early", content: ucxOverhead + ucxProgress,
		want: "stream gap [ucx]: 1000:2.5", says: "f:5: the test stops here",
	},
	{name: "no rows", content: ucxLatency, says: "f:2: the table has no rows"},
}

func TestUCXTables(t *testing.T) {
	checkToolCases(t, ucxCases)
	checkCutsInventNothing(t, ucxCases)
}

func FuzzUCX(f *testing.F) { fuzzToolCases(f, Options{}, ucxCases) }
