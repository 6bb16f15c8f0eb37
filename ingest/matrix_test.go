package ingest

import (
	"strings"
	"testing"

	"github.com/pongfit/pongfit/table"
)

// pairRows describes a row for each of pairs, which are such as "a>b=1.5".
func pairRows(kind, size, pairs string) string {
	var rows []string
	for _, pair := range strings.Fields(pairs) {
		hosts, us, _ := strings.Cut(pair, "=")
		rows = append(rows, kind+" [] "+strings.ReplaceAll(hosts, ".2", " .2")+": "+size+":"+us)
	}
	return strings.Join(rows, "; ")
}

func latencies(size, pairs string) string { return pairRows("pingpong half_rtt", size, pairs) }

const (
	twoHosts = ",a,b\na,0,1.50\nb,2.50,0\n"
	bothWays = "a>b=1.5 b>a=2.5"
)

var (
	inMicroseconds = Options{TimeUnit: "us"}
	ofAKilobyte    = Options{Size: table.Some(1000)}
)

var matrixCases = []toolCase{
	{name: "the unit in the corner", content: "latency_us" + twoHosts, want: latencies("?", bothWays)},
	{name: "the unit in a flag", content: twoHosts, options: inMicroseconds, want: latencies("?", bothWays)},
	{name: "no unit", content: twoHosts, says: "f:2: nothing says what unit"},
	{
		name: "a title, spaces and no corner", content: "Latency (ns), 8 bytes\n\n  a  b\na  -  1500\nb  2500  -\n",
		want: latencies("8", bothWays),
	},
	{
		name:    "Markdown, with units in the cells",
		content: "| from \\ to | a | b |\n|---|---|---|\n| a | | 1.5 µs |\n| b | 2.5 µs | |\n",
		want:    latencies("?", bothWays),
	},
	{
		name:    "a spreadsheet's, with means",
		content: "RTT [us];a;b;Mean\na;;3,0;3,0\nb;5,0;;5,0\nMean;5,0;3,0;4,0\n", want: latencies("?", bothWays),
	},
	{name: "ping's are round trips", content: "ping (us)" + twoHosts, want: latencies("?", "a>b=0.75 b>a=1.25")},
	{
		name: "a triangle, and zeros", content: "us,a,b,c\na,0,0,0\nb,1.5,0,0\nc,2.5,3.5,0\n",
		want: latencies("?", "b>a=1.5 c>a=2.5 c>b=3.5"),
	},
	{
		name: "a lower triangle between spaces", content: "us a b c\na 0\nb 1.5 0\nc 2.5 3.5 0\n",
		want: latencies("?", "b>a=1.5 c>a=2.5 c>b=3.5"),
	},
	{
		name: "gaps between spaces are not guessed", content: "us a b c\na 1.5 2.5\nb 1.5 3.5\nc 2.5 3.5\n",
		says: "write - where a pair was not measured",
	},
	{name: "nor a corner", content: "us a b c\nb 1.5\nc 2.5 3.5\n", says: "write - where a pair was not measured"},
	{
		name: "a zero among figures", content: "us,a,b,c\na,0,1.5,0\nb,1.5,0,-\nc,-,-,0\n",
		want: latencies("?", "a>b=1.5 b>a=1.5"), says: `f:2: a to c is "0"`,
	},
	{
		name: "rows are lost", content: "us,a,b,c\na,0,1.5,-\n",
		want: latencies("?", "a>b=1.5"), says: "the matrix has 1 row for its 3 hosts",
	},
	{
		name: "times, then rates, then times again", options: ofAKilobyte,
		content: "Latency (us)\n" + twoHosts + "Bandwidth (Gb/s)\n,a,b\na,0,8\nb,4,0\nLatency (us)\n" + twoHosts,
		want: latencies("1000", bothWays) + "; " + pairRows("stream gap", "1000", "a>b=1 b>a=2") + "; " +
			latencies("1000", "a>b.2=1.5 b>a.2=2.5"),
	},
	{
		name: "the second does not inherit the unit", content: "Latency (us)\n" + twoHosts + twoHosts,
		want: latencies("?", bothWays), says: "f:6: nothing says what unit",
	},
	{
		name: "the size in the title", content: "Bandwidth in MiB/s for 1 MiB messages\n,a,b\na,0,1000\nb,500,0\n",
		want: pairRows("stream gap", "1048576", "a>b=1000 b>a=2000"),
	},
	{
		name: "the rate's unit in a flag", content: ",a,b\na,0,1000\nb,500,0\n",
		options: Options{RateUnit: "MB/s", Size: table.Some(1000)}, want: pairRows("stream gap", "1000", "a>b=1 b>a=2"),
	},
	{name: "a rate without a size", content: "MB/s" + twoHosts, says: "say it with --size"},
	{name: "a rate is no time", content: "bandwidth" + twoHosts, options: inMicroseconds, says: "speaks of a rate"},
	{name: "a spread is no time", content: "stddev (us)" + twoHosts, says: "no typical times"},
	{name: "thousands or decimals", content: "ns\ta\tb\na\t0\t1,500\nb\t980\t0\n", says: "--decimal"},
	{name: "or with points", content: "ns\ta\tb\na\t0\t1.500\nb\t980\t0\n", says: "--decimal"},
	{
		name: "a spreadsheet's error", content: "us,a,b\na,0,#REF!\nb,2.5,0\n",
		want: latencies("?", "b>a=2.5"), says: `f:2: a to b is "#REF!"`,
	},
	{name: "numbers are not taken for hosts", content: "us,0,1\n0,0,1.5\n1,2.5,0\n", says: " "},
	{
		name: "unless asked", content: "us,0,1\n0,0,1.5\n1,2.5,0\n", options: Options{Format: "matrix"},
		want: latencies("?", "0>1=1.5 1>0=2.5"),
	},
}

func TestMatrices(t *testing.T) {
	checkToolCases(t, matrixCases)
	checkCutsInventNothing(t, matrixCases)
}

func TestAHostWithoutFiguresIsMissing(t *testing.T) {
	_, result, err := readAll("us,a,b,c\na,0,1.5,NaN\nb,1.5,0,\nc,,,0\n", Options{})
	if said := complaint(result, err); missingPairs(result) != "a,c b,c" || !strings.Contains(said, "for 2 pairs") {
		t.Errorf("missing %s; %s", missingPairs(result), said)
	}
}

func FuzzMatrix(f *testing.F) { fuzzToolCases(f, Options{Format: "matrix"}, matrixCases) }
