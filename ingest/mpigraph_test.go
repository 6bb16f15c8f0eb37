package ingest

import (
	"strings"
	"testing"

	"github.com/pongfit/pongfit/table"
)

const (
	mpiGraphStart = "START mpiGraph v1.5\nMsgSize\t1048576\nTimes\t10\nWindow\t5\nProcs\t2\n\nSend max\t1000.000000\n"
	mpiGraphSend  = "Send\ta:0\tb:1\t\na:0 to\t0.000\t1000.000\t\nb:1 to\t500.000\t0.000\t\n"
	mpiGraphRecv  = "Recv\ta:0\tb:1\t\na:0 from\t0.000\t400.000\t\nb:1 from\t800.000\t0.000\t\n"
	mpiGraphRows  = "stream gap [mpigraph window=5] a>b np2: 1048576:1000; " +
		"stream gap [mpigraph window=5] b>a np2: 1048576:2000"
)

var mpiGraphCases = []toolCase{
	{name: "both matrices", content: mpiGraphStart + mpiGraphSend + mpiGraphRecv, want: mpiGraphRows},
	{name: "with commas", content: strings.ReplaceAll(mpiGraphStart+mpiGraphSend, "\t", ","), want: mpiGraphRows},
	{
		name: "two launches", content: strings.Repeat(mpiGraphStart+mpiGraphSend+mpiGraphRecv, 2),
		want: mpiGraphRows + "; " + strings.ReplaceAll(mpiGraphRows, "np2", "np2 .2"),
	},
	{
		name: "only the receivers'", content: mpiGraphRecv, options: Options{Size: table.Some(1 << 20)},
		want: "stream gap [mpigraph received] b>a np2: 1048576:2500; stream gap [mpigraph received] a>b np2: 1048576:1250",
	},
	{name: "no size", content: mpiGraphSend, says: "say it with --size"},
	{
		name: "a row is lost", content: mpiGraphStart + cutAt(mpiGraphSend, "b:1 to"),
		want: "stream gap [mpigraph window=5] a>b np2: 1048576:1000", says: "f:8: the matrix has 1 row for its 2 ranks",
	},
}

func TestMPIGraphMatrices(t *testing.T) {
	checkToolCases(t, mpiGraphCases)
	checkCutsInventNothing(t, mpiGraphCases)
}

func FuzzMPIGraph(f *testing.F) { fuzzToolCases(f, Options{}, mpiGraphCases) }
