package ingest

import (
	"regexp"
	"strings"
	"testing"
)

const (
	iperfClient = "Connecting to host n2, port 5201\n"
	iperfSocket = "[  5] local 192.0.2.1 port 40100 connected to 192.0.2.2 port 5201\n"
	iperfServer = "Accepted connection from 192.0.2.1, port 40099\n" +
		"[  5] local 192.0.2.2 port 5201 connected to 192.0.2.1 port 40100\n"
	iperfIntervals = "[ ID] Interval  Transfer  Bitrate  Retr  Cwnd\n" +
		"[  5]   0.00-1.00   sec   900 MBytes   900 MBytes/sec  0  1.52 MBytes\n" +
		"[  5]   1.00-2.00   sec  1.07 GBytes  1100 MBytes/sec  0  1.52 MBytes\n"
	iperfSent     = "[  5]   0.00-2.00   sec  2.44 GBytes  1250 MBytes/sec  0  sender\n" // 100 µs a block
	iperfReceived = "[  5]   0.00-2.04   sec  1.22 GBytes   625 MBytes/sec  receiver\n"  // 200 µs
	iperfWhole    = iperfClient + iperfSocket + iperfIntervals + iperfSent + iperfReceived + "\niperf Done.\n"

	iperfStartJSON = `{
  "connected": [{"local_host": "192.0.2.1", "remote_host": "192.0.2.2"}],
  "system_info": "Linux n1 6.1.0",
  "connecting_to": {"host": "n2"},
  "test_start": {"protocol": "TCP", "num_streams": 1, "blksize": 1000, "reverse": 0}
}`
	iperfEndJSON = `{"sum_sent": {"bits_per_second": 8e9}, "sum_received": {"bits_per_second": 4e9}}`
	iperfJSON    = "{\n\"start\": " + iperfStartJSON + ",\n\"intervals\": [],\n\"end\": " + iperfEndJSON + "\n}\n"
)

func oneLine(s string) string { return strings.ReplaceAll(s, "\n", "") }

var iperfCases = []toolCase{
	{name: "a client", content: iperfWhole, want: "stream gap [tcp] 192.0.2.1>192.0.2.2: 131072:200"},
	{
		name: "twice, with a title", content: "t:  " + strings.ReplaceAll(iperfWhole+iperfWhole, "\n", "\nt:  "),
		want: "stream gap [tcp] 192.0.2.1>192.0.2.2: 131072:200; stream gap [tcp] 192.0.2.1>192.0.2.2 .2: 131072:200",
	},
	{
		name:    "reversed, with the user's names",
		content: iperfClient + "Reverse mode, remote host n2 is sending\n" + iperfSocket + iperfSent + iperfReceived,
		options: Options{Hosts: []string{"a", "b"}}, want: "stream gap [tcp] b>a: 131072:200",
	},
	{
		name:    "a server that receives, and then sends",
		content: iperfServer + iperfIntervals + iperfReceived + iperfServer + iperfIntervals + iperfSent,
		want:    "stream gap [tcp] 192.0.2.1>192.0.2.2: 131072:200; stream gap [tcp] 192.0.2.2>192.0.2.1: 131072:100",
	},
	{
		name:    "the server's output again",
		content: iperfClient + iperfSocket + iperfSent + iperfReceived + "Server output:\n" + iperfServer + iperfReceived,
		want:    "stream gap [tcp] 192.0.2.1>192.0.2.2: 131072:200",
	},
	{
		name: "two streams, in bits, of a given size",
		content: "$ iperf3 -c n2 -P 2 -l 1000\n" + iperfSocket + "[  5] 0.00-2.00 sec 1 GBytes 1.00 Gbits/sec receiver\n" +
			"[  7] 0.00-2.00 sec 1 GBytes 3.00 Gbits/sec receiver\n[SUM] 0.00-2.00 sec 2 GBytes 4.00 Gbits/sec receiver\n",
		want: "stream gap [tcp streams=2] 192.0.2.1>192.0.2.2: 1000:2",
	},
	{
		name: "both ways",
		content: iperfSocket + strings.Replace(iperfReceived, "5]", "5][TX-C]", 1) +
			"[  7][RX-C] 0.00-2.00 sec 1 GBytes 1250 MBytes/sec receiver\n",
		want: "bidirectional_stream gap [tcp] 192.0.2.1>192.0.2.2: 131072:200; " +
			"bidirectional_stream gap [tcp] 192.0.2.2>192.0.2.1: 131072:100",
	},
	{
		name:    "UDP is sent at a chosen rate",
		content: iperfSocket + "[  5] 0.00-2.00 sec 256 KBytes 1.00 Mbits/sec 0.010 ms 0/180 (0%) receiver\n",
		want:    "udp_stream gap [udp] 192.0.2.1>192.0.2.2: 1460:11680",
	},
	{
		name: "so is TCP with -b", content: "$ iperf3 -c n2 -b 5G\n" + iperfWhole,
		want: "paced_stream gap [tcp] 192.0.2.1>192.0.2.2: 131072:200",
	},
	{
		name:    "only the totals, after lines that name the pairs",
		content: "pair a b\n" + iperfSent + iperfReceived + "pair a c\n" + iperfReceived,
		options: Options{HostPattern: regexp.MustCompile(`pair (\w+) (\w+)`)},
		want:    "stream gap [tcp] a>b: 131072:200; stream gap [tcp] a>c: 131072:200",
	},
	{
		name: "no totals", content: iperfClient + iperfSocket + iperfIntervals,
		want: "stream gap [tcp] 192.0.2.1>192.0.2.2: 131072:125", says: "f:2: the test lacks its totals",
	},
	{
		name: "iperf 2", content: strings.Replace(iperfSocket, " to ", " with ", 1) + iperfIntervals,
		says: "this is iperf 2",
	},

	{name: "JSON", content: iperfJSON, want: "stream gap [tcp] n1>n2: 1000:2"},
	{
		name:    "JSON, reversed, to an address",
		content: strings.NewReplacer(`"reverse": 0`, `"reverse": 1`, `"n2"`, `"192.0.2.2"`).Replace(iperfJSON),
		want:    "stream gap [tcp] 192.0.2.2>192.0.2.1: 1000:2",
	},
	{
		name:    "JSON, a list on one line",
		content: oneLine("["+iperfJSON+","+strings.ReplaceAll(iperfJSON, "n2", "n3")+"]") + "\n",
		want:    "stream gap [tcp] n1>n2: 1000:2; stream gap [tcp] n1>n3: 1000:2",
	},
	{
		name: "JSON, both ways",
		content: strings.Replace(iperfJSON, `{"sum_sent"`, `{"sum_sent_bidir_reverse": {"bits_per_second": 2e9}, `+
			`"sum_received_bidir_reverse": {"bits_per_second": 1e9}, "sum_sent"`, 1),
		want: "bidirectional_stream gap [tcp] n1>n2: 1000:2; bidirectional_stream gap [tcp] n2>n1: 1000:8",
	},
	{
		name: "JSON, as events",
		content: `{"event":"start","data":` + oneLine(iperfStartJSON) + "}\n" + `{"event":"interval","data":{}}` + "\n" +
			`{"event":"end","data":` + iperfEndJSON + "}\n",
		want: "stream gap [tcp] n1>n2: 1000:2",
	},
	{
		name: "JSON, cut and then whole", content: cutAt(iperfJSON, `"system`) + "\n" + iperfJSON,
		want: "stream gap [tcp] n1>n2: 1000:2", says: "f:2: iperf3's JSON is cut off",
	},
	{
		name:    "JSON of a failure",
		content: `{"start": {"system_info": "Linux n1"}, "end": {}, "error": "unable to connect"}`, says: "unable to connect",
	},
}

func TestIperfTests(t *testing.T) { checkToolCases(t, iperfCases) }

func FuzzIperf(f *testing.F) { fuzzToolCases(f, Options{}, iperfCases) }
