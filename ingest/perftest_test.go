package ingest

import (
	"regexp"
	"strings"
	"testing"

	"github.com/pongfit/pongfit/table"
)

const (
	perftestMB = " #bytes  #iterations  BW peak[MB/sec]  BW average[MB/sec]  MsgRate[Mpps]\n"
	perftestGb = " #bytes  #iterations  BW peak[Gb/sec]  BW average[Gb/sec]  MsgRate[Mpps]\n"
	perftestUs = " #bytes #iterations  t_min[usec]  t_max[usec]  t_typical[usec]  99% percentile[usec]\n"

	writeBanner = "  RDMA_Write BW Test\n Dual-port : OFF\tDevice : mlx5_0\n Number of qps : 1\n Connection type : RC\n"
	mebibyteRow = " 1048576  5000  1001.00  1000.00  0.001000\n" // 1000 µs a message, if MB is 2²⁰ B
	gigabitRow  = " 1000  5000  8.10  8.00  1.000000\n"          // 1 µs

	perftestJSON = `{
"test_info": {
"test": "Send_Bidirectional_BW_Test",
"Number_of_qps": 2,
"Connection_type": "RC"
},
"results": {
"MsgSize": 1000,
"n_iterations": 5000,
"BW_average": 8.00,
"MsgRate": 1.000400
}
}
`
)

var secondDevice = strings.ReplaceAll(writeBanner, "mlx5_0", "mlx5_1")

var perftestCases = []toolCase{
	{name: "MB", content: writeBanner + perftestMB + mebibyteRow, want: "stream gap [rdma_write]: 1048576:1000"},
	{
		name: "MiB, read", content: "RDMA_Read BW Test\n" + strings.ReplaceAll(perftestMB, "MB", "MiB") + mebibyteRow,
		want: "stream gap [rdma_read]: 1048576:1000",
	},
	{
		name:    "Gb, and a rate too small for two decimals",
		content: writeBanner + perftestGb + " 2  5000  0.08  0.08  5.250000\n" + gigabitRow,
		want:    "stream gap [rdma_write]: 2:0.19048 1000:1",
	},
	{
		name: "both ways, repeated by halves",
		content: "RDMA_Write Bidirectional BW Test\n" + perftestGb + gigabitRow +
			" Local results:\n" + perftestGb + " 1000  5000  4.10  4.00  0.500000\n" +
			" Remote results:\n" + perftestGb + " 1000  5000  4.10  4.00  0.500000\n",
		want: "bidirectional_stream gap [rdma_write]: 1000:2",
	},
	{
		name: "settings, which the next table does not inherit",
		content: "allocated GPU buffer address at 0x7f\nSend Post List BW Test\n Number of qps : 4\n Connection type : UD\n" +
			" Post List : 32\n" + perftestGb + gigabitRow + "$ ib_write_bw n2\n" + perftestGb + gigabitRow,
		want: "stream gap [rdma_send ud qps=4 post_list=32 gpu]: 1000:1; stream gap [rdma_write]: 1000:1",
	},
	{
		name: "only the command", content: "$ ib_send_bw -F -b n2\n" + perftestGb + gigabitRow,
		want: "bidirectional_stream gap [rdma_send]: 1000:2",
	},
	{name: "no banner", content: perftestGb + gigabitRow, want: "stream gap [rdma]: 1000:1", says: "one direction's"},
	{
		name:    "a bandwidth banner says nothing of a latency table",
		content: writeBanner + perftestGb + gigabitRow + perftestUs + " 2  1000  1.00  9.00  3.00  4.00\n",
		want:    "stream gap [rdma_write]: 1000:1", says: "no banner says",
	},
	{
		name:    "the columns of 2010",
		content: "RDMA_Write BW Test\n #bytes #iterations  BW peak[MB/sec]  BW average[MB/sec]\n1048576 50 1001.00 1000.00\n",
		want:    "stream gap [rdma_write]: 1048576:1000",
	},
	{
		name: "service levels and the processor's load",
		content: writeBanner + " #bytes #sl #iterations BW peak[Gb/sec] BW average[Gb/sec] MsgRate[Mpps] CPU_Util[%]\n" +
			" 1000 3 5000 8.10 8.00 1.000000 12.50\n",
		want: "stream gap [rdma_write]: 1000:1",
	},
	{
		name: "--run_infinitely",
		content: writeBanner + perftestGb + " 1000  5000  0.00  8.00  1.000000\n" +
			" 1000  2500  0.00  4.00  0.500000\n",
		want: "stream gap [rdma_write]: 1000:1 1000:2",
	},
	{
		name:    "two pairs' rows under one header",
		content: writeBanner + perftestGb + gigabitRow + gigabitRow,
		want:    "stream gap [rdma_write]: 1000:1; stream gap [rdma_write] .2: 1000:1",
	},
	{
		name:    "server and client in one terminal",
		content: writeBanner + perftestGb + "-----\n" + perftestGb + gigabitRow,
		want:    "stream gap [rdma_write]: 1000:1",
	},
	{
		name:    "a run that failed",
		content: writeBanner + perftestGb + " Completion with error at client\n" + writeBanner + perftestGb + gigabitRow,
		want:    "stream gap [rdma_write]: 1000:1", says: "f:5: the table has no rows",
	},
	{
		name:    "two devices",
		content: writeBanner + perftestGb + gigabitRow + secondDevice + perftestGb + gigabitRow,
		want:    "stream gap [rdma_write]: 1000:1; stream gap [rdma_write] .2: 1000:1", says: "--label-pattern 'Device +: ",
	},
	{
		name:    "two devices as labels",
		content: writeBanner + perftestGb + gigabitRow + secondDevice + perftestGb + gigabitRow,
		options: Options{LabelPattern: regexp.MustCompile(`Device +: (?P<device>\w+)`)},
		want:    "stream gap [rdma_write] device=mlx5_0: 1000:1; stream gap [rdma_write] device=mlx5_1: 1000:1",
	},
	{
		name: "a spreadsheet's",
		content: "RDMA_Write BW Test;;;;\n\"#bytes\";#iterations;BW peak[Gb/sec];BW average[Gb/sec];MsgRate[Mpps]\n" +
			"1000;5000;;8,00;1,000000\n",
		want: "stream gap [rdma_write]: 1000:1",
	},
	{
		name: "single times listed by -U",
		content: "Send Latency Test\n" + perftestUs + "#, usec\n1, 1.4\n2, 1.6\n" +
			perftestUs + " 2  3  1.00  9.00  1.50  4.00\n",
		want: "pingpong half_rtt [rdma_send]: 2:1.5",
	},
	{
		name: "a timed latency run",
		content: "Atomic FETCH_AND_ADD Latency Test\n #bytes  #iterations  t_avg[usec]  tps average\n" +
			" 8  900  3.00  333333.33\n",
		want: "rdma_atomic half_rtt []: 8:1.5",
	},
	{
		name:    "a spreadsheet's, with the hosts added",
		content: "#bytes,#iterations,BW average[MB/sec],src,dst\n1048576,5000,1000.00,a,b\n",
		want:    "stream gap [] a>b: 1048576:1000", says: "#iterations",
	},
	{name: "JSON", content: perftestJSON, want: "bidirectional_stream gap [rdma_send qps=2]: 1000:2"},
	{
		name: "JSON on one line", content: strings.ReplaceAll(perftestJSON, "\n", "") + "\n",
		want: "bidirectional_stream gap [rdma_send qps=2]: 1000:2",
	},
	{
		name:    "JSON without quotes",
		content: "{\ntest_info: {\ntest: RDMA_Read_Latency_Test,\n},\nresults: {\nMsgSize: 2,\nt_typical: 3.00,\n}\n}\n",
		want:    "rdma_read half_rtt []: 2:1.5",
	},
}

func TestPerftestTables(t *testing.T) {
	checkToolCases(t, perftestCases)
	checkCutsInventNothing(t, perftestCases)
}

func FuzzPerftestTables(f *testing.F) { fuzzToolCases(f, Options{Format: "perftest"}, perftestCases) }

func TestAFilesNameCanSayWhichProgramItWas(t *testing.T) {
	for name, want := range map[string]string{
		"logs/ib-write-lat.csv": "pingpong half_rtt [rdma_write]: 2:3", "n1_ib_read_lat": "rdma_read half_rtt []: 2:1.5",
		"ib_write_lat/n1.txt": "", "ib_write_bw.txt": "",
	} {
		var rows []row
		content := strings.NewReader(perftestUs + " 2  1000  1.00  9.00  3.00  4.00\n")
		_, err := Read(name, "id", content, Options{}, func(s *table.Series) error {
			rows = append(rows, row{s.Key, s.Times[0] * 1e6})
			return nil
		})
		if got := described(rows); got != want || (err != nil) != (want == "") {
			t.Errorf("%s: %s, %v; want %s", name, got, err, want)
		}
	}
}
