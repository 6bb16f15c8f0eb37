package ingest

import "testing"

const (
	pingpongHeader = "bytes   #sent   #ack     total       time     MB/sec    usec/xfer   Mxfers/sec\n"
	fabtestsHeader = "bytes   iters   total       time     MB/sec    usec/xfer   Mxfers/sec\n"
)

var libfabricCases = []toolCase{
	{
		name: "sizes that were cut to k",
		content: "$ srun -p debug fi_pingpong -p cxi -e rdm n2\n" + pingpongHeader +
			"0  1k  =1k  0  0.00s  0.00  1.50  0.67\n" +
			"1.5k  1k  =1k  2.9m  0.00s  768.00  2.00  0.50\n" +
			"97k  1k  =1k  190m  0.04s  5000.00  20.00  0.05\n" +
			"1m  1k  =1k  1.9g  0.20s  10485.76  100.00  0.01\n",
		want: "pingpong half_rtt [libfabric cxi rdm]: 0:1.5 1536:2 100000:20 1048576:100",
	},
	{
		name: "lost messages",
		content: pingpongHeader + "64  10  =10  1.2k  0.00s  32.00  2.00  0.50\n" +
			"256  10  +2  5k  2.00s  0.00  100000.00  0.00\n",
		want: "pingpong half_rtt [libfabric]: 64:2", says: "f:3: not every message was answered",
	},
	{
		name: "the total tells a fabtest's ping-pong from its stream",
		content: fabtestsHeader + "64  1k  125k  0.00s  32.00  2.00  0.50\n" +
			fabtestsHeader + "64  1k  62k  0.00s  250.00  0.26  3.91\n",
		want: "pingpong half_rtt [libfabric]: 64:2; stream gap [libfabric]: 64:0.256",
	},
	{
		name: "named rows",
		content: "name  " + fabtestsHeader + "64_lat  64  1k  125k  0.00s  32.00  2.00  0.50\n" +
			"1k_lat  1k  1k  1.9m  0.01s  256.00  4.00  0.25\n",
		want: "pingpong half_rtt [libfabric lat]: 64:2 1024:4",
	},
	{name: "a cut row", content: pingpongHeader + "64  10  =10  1.2k  0.00s  32.00  2", says: "does not continue"},
}

func TestLibfabricTables(t *testing.T) {
	checkToolCases(t, libfabricCases)
	checkCutsInventNothing(t, libfabricCases)
}

func FuzzLibfabric(f *testing.F) { fuzzToolCases(f, Options{}, libfabricCases) }
