package ingest

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/pongfit/pongfit/internal/testkit"
	"github.com/pongfit/pongfit/table"
)

// samples are small outputs in each program's layout, with the rows that they must give: op, then bytes:µs.
var samples = []struct{ format, content, want string }{
	{"osu", osuTable, "pingpong 0:1.5 8:1.75 64:112.25"},
	{"osu", "# OSU MPI Bandwidth Test v7.1\n# Size      Bandwidth (MB/s)\n# Datatype: MPI_CHAR.\n1000   500.00\n2000   800.00\n", "stream 1000:2 2000:2.5"},
	{"osu", "# OSU MPI Bi-Directional Bandwidth Test v5.8\n# Size  Bandwidth (MB/s)\n1000   500.00\n", "bidirectional_stream 1000:4"},
	{"osu", "# OSU MPI_Put Latency Test v5.7\n# Window creation: MPI_Win_allocate\n# Synchronization: MPI_Win_flush\n# Size  Latency (us)\n8  3.00\n", "put 8:3"},
	{"osu", "# OSU MPI Allreduce Latency Test v7.4\n# Datatype: MPI_INT.\n# Size  Avg Latency(us)  Min Latency(us)  Max Latency(us)  Iterations\n4  2.00  1.00  3.00  1000\n", "allreduce 4:2 4:3"},
	{"osu", "# OSU MPI Latency Test v7.4\n# Size  Avg Latency(us)  P50 Tail Lat(us)  P90 Tail Lat(us)  Validation\n1  0.25  0.21  0.33  Pass\n", "pingpong 1:0.25"},
	{"imb", "# Benchmarking PingPong \n# #processes = 2 \n#----\n  #bytes #repetitions  t[usec]  Mbytes/sec\n  0  1000  1.50  0.00\n  8  1000  2.00  4.00\n\n# All processes entering MPI_Finalize\n", "pingpong 0:1.5 8:2"},
	{"imb", "# Benchmarking PingPing \n# #processes = 2 \n  #bytes #repetitions  t[usec]  Mbytes/sec\n  8  1000  2.00  4.00\n", "pingping 8:2"},
	{"netpipe", "    1024 781.250000   0.00001000\n    2048 781.250000   0.00002000\n", "pingpong 1024:10 2048:20"},
	{"netpipe", "  1000   0.800   0.700   0.900   10.00\n  2000   0.800   0.700   0.900   20.00\n", "pingpong 1000:10 2000:20"},
	{"netpipe", "Now starting the main loop\n  0:    1 bytes  500 times -->  3.81 Mbps in  2.00 usec\n  1:    2 bytes  500 times -->  6.10 Mbps in  2.50 usec\n", "pingpong 1:2 2:2.5"},
	{"netpipe", "  1: \x1b[32m  1  B\x1b[0m  200 times -->  30.866 Mbps  in  259.186 nsecs\n  2:  2.048 KB  200 times -->  9.364 Gbps  in  1.750 usecs\n", "pingpong 1:0.259186 2048:1.75"},
	{"skampi", "# begin result \"Pingpong_Send_Recv\"\ncount= 2  8  10.0  0.1  16  10.0  9.0\ncount= 4  16  12.0  0.1  16  12.0  9.0\n# end result\n", "pingpong 8:5 16:6"},
	{"reprompi", "#@datatype_size_bytes=4\n#@nprocs=4\n test nrep count runtime_sec\n MPI_Bcast 0 2 0.000003\n MPI_Bcast 1 2 0.000004\n", "bcast 8:3 8:4"},
	{"netgauge", "# size n PRTT(1,0,s) PRTT(n,0,s) PRTT(n,d,s) L o_s o_r g G lsqu\n1 11 4.0 14.0 49.0 2 0.5 0.25 1 0 0\n", "pingpong 1:2 1:1 1:0.25 1:0.5"},
	{"perftest", "RDMA_Write Latency Test\n #bytes #iterations  t_min[usec]  t_max[usec]  t_typical[usec]\n 2  1000  1.00  9.00  1.50\n", "pingpong 2:1.5"},
	{"perftest", "RDMA_Read Latency Test\n #bytes #iterations  t_min[usec]  t_max[usec]  t_typical[usec]\n 2  1000  1.00  9.00  3.00\n", "rdma_read 2:1.5"},
	{"nccl", "+ sendrecv_perf -b 8\n# nThread 1 nGpus 1 minBytes 8\n#  Rank  0 Pid 1 on a device 0\n#  Rank  1 Pid 2 on b device 0\n#  size count type redop root time algbw\n 8 2 float sum -1 20.50 0.00\n# Avg bus bandwidth : 0\n", "nccl_sendrecv 8:20.5"},
	{"platform-calibration", "MPI_Send,8,0.1,1e-06\nMPI_Recv,8,0.1,3e-06\nMPI_Send,4,0.2,1e-06\nMPI_Recv,4,0.2,2e-06\n", "pingpong 8:2 4:1.5"},
}

// resavings are what editors, mailers, launchers and wikis do to a file.
var resavings = map[string]func(string) string{
	"as it is": func(s string) string { return s },
	"CRLF":     func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
	"CR":       func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
	"indented": func(s string) string { return "    " + strings.ReplaceAll(s, "\n", "  \n    ") },
	"spaced":   func(s string) string { return strings.ReplaceAll(s, "\n", "\n\n") },
	"tabs":     func(s string) string { return strings.ReplaceAll(s, "  ", "\t") },
	"unended":  func(s string) string { return strings.TrimRight(s, "\n") },
	"in a job": func(s string) string { return "srun: job 81 queued\n" + s + "real 0m3.2s\n" },
	"fenced":   func(s string) string { return "## Results\n\n```text\n" + s + "```\n\n2 nodes were used.\n" },
	"quoted":   func(s string) string { return "> " + strings.ReplaceAll(s, "\n", "\n> ") },
	"typeset":  func(s string) string { return strings.ReplaceAll(s, "  ", "\u00a0 ") },
	"UTF-16": func(s string) string {
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
		return wide
	},
}

func TestEachFormatHoweverItIsSaved(t *testing.T) {
	for _, sample := range samples {
		for name, resave := range resavings {
			rows, result, err := readAll(resave(sample.content), Options{})
			if err != nil || result.Format != sample.format || result.NSkipped > 0 || len(result.Rules) == 0 || rows[0].Op+" "+brief(rows) != sample.want {
				t.Errorf("%s, %s: %v, %+v, %v", sample.want, name, rows, result, err)
			}
		}
	}
}

func TestALaunchersPrefixIsNoCell(t *testing.T) {
	for _, prefix := range []string{"0: ", "[1,0]<stdout>:", "2026-03-01T02:00:07Z "} {
		rows, result, err := readAll(prefix+strings.ReplaceAll(osuTable, "\n", "\n"+prefix), Options{})
		if err != nil || brief(rows) != "0:1.5 8:1.75 64:112.25" || result.NSkipped > 0 {
			t.Errorf("%q: %s, %v, %v", prefix, brief(rows), result.Skipped, err)
		}
	}
}

func TestOtherSitesLogs(t *testing.T) {
	for _, line := range strings.Split(strings.TrimSpace(testkit.Read(t, testkit.Corpus(t, "logs/MANIFEST.tsv"))), "\n")[1:] {
		cells := strings.Split(line, "\t")
		name, want, o := cells[0], cells[7:], Options{}
		if cells[1] == tableFormat {
			continue // models, not samples
		}
		if strings.Contains(name, "converted") {
			o = Options{Columns: []string{"size", "time"}, TimeUnit: "us"}
		}
		content := testkit.Read(t, testkit.Corpus(t, "logs/"+name))
		rows, _, err := readAll(content, o)
		for how, resave := range resavings {
			if again, _, _ := readAll(resave(content), o); !slices.Equal(again, rows) {
				t.Errorf("%s, %s: %d rows for %d", name, how, len(again), len(rows))
			}
		}
		pingPongs := slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.Op != table.OpPingPong })
		if want[0] == "-" {
			if len(pingPongs) > 0 || err != nil && !strings.Contains(name, "no_rows") && !strings.Contains(name, "samples") && !strings.Contains(name, "read_lat") {
				t.Errorf("%s: %d ping-pongs, %v", name, len(pingPongs), err)
			}
			continue
		}
		at := slices.IndexFunc(pingPongs, func(r row) bool { return fmt.Sprint(r.SizeBytes.N) == want[1] })
		if err != nil || fmt.Sprint(len(pingPongs)) != want[0] || at < 0 {
			t.Errorf("%s: %d ping-pongs, want %s; %v", name, len(pingPongs), want[0], err)
			continue
		}
		us, _ := strconv.ParseFloat(want[2], 64)
		testkit.Near(t, name, pingPongs[at].us, us, 1e-6)
	}
}

func fuzzSamples(f *testing.F, format string) {
	var seeds []string
	for _, s := range samples {
		if s.format == format || format == "" {
			seeds = append(seeds, s.content)
		}
	}
	for _, c := range expected {
		content := testkit.Read(f, "testdata", c.file)
		if _, result, _ := readAll(content, c.options); result.Format == format || format == "" {
			seeds = append(seeds, content)
		}
	}
	fuzzFormat(f, Options{
		Format:      format,
		HostPattern: regexp.MustCompile(`nodes (\S+) (\S+)`), LabelPattern: regexp.MustCompile(`rail (?P<rail>\S+)`),
	}, seeds...)
}

func FuzzAnyLog(f *testing.F)   { fuzzSamples(f, "") }
func FuzzOSU(f *testing.F)      { fuzzSamples(f, "osu") }
func FuzzIMB(f *testing.F)      { fuzzSamples(f, "imb") }
func FuzzNetPIPE(f *testing.F)  { fuzzSamples(f, "netpipe") }
func FuzzSKaMPI(f *testing.F)   { fuzzSamples(f, "skampi") }
func FuzzReproMPI(f *testing.F) { fuzzSamples(f, "reprompi") }
func FuzzNetgauge(f *testing.F) { fuzzSamples(f, "netgauge") }
func FuzzPerftest(f *testing.F) { fuzzSamples(f, "perftest") }
func FuzzNCCL(f *testing.F)     { fuzzSamples(f, "nccl") }
func FuzzOLCF(f *testing.F)     { fuzzSamples(f, "olcf-pingpong") }
func FuzzEvents(f *testing.F)   { fuzzSamples(f, "platform-calibration") }

func TestReproMPIsGlobalTimesAreSpansUnderBothNames(t *testing.T) {
	const calls = "#@datatype_size_bytes=4\n#@nprocs=4\n test nrep count runtime_sec\n MPI_Bcast 0 2 3e-6\n"
	for setting, want := range map[string]string{
		"clocktype=global": table.MetricSpan, "runtime_type=global": table.MetricSpan,
		"runtime_type=local": table.MetricRankMax,
	} {
		rows, _, err := readAll("#@"+setting+"\n"+calls, Options{})
		if err != nil || len(rows) != 1 || rows[0].Metric != want {
			t.Errorf("%s: %v, %v", setting, rows, err)
		}
	}
}
