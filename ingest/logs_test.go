package ingest

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/pongfit/pongfit/table"
)

const (
	latencyHeader = "# Size          Latency (us)\n"
	latencyTitle  = "# OSU MPI Latency Test v5.8\n" + latencyHeader
	latency       = latencyTitle + "8   1.50\n16   2.50\n"
	bandwidth     = "# OSU MPI Bandwidth Test v5.8\n# Size  Bandwidth (MB/s)\n8   4.00\n"
	collective    = "# Size  Avg Latency(us)\n8   3.00\n"
	allreduce     = "# OSU MPI Allreduce Latency Test v5.8\n" + collective
	imbTable      = "#bytes #repetitions t[usec] Mbytes/sec\n8 1000 2.00 4.00\n"
	imbPingPong   = "# Benchmarking PingPong\n# #processes = 2\n" + imbTable
	ncclTable     = "#  size count type redop root time algbw busbw #wrong\n"
)

var nodeLines = Options{HostPattern: regexp.MustCompile(`nodes (\w+) (\w+)`)}

// reading is a file and how it must be read. For want, see the table expected.
type reading struct {
	content string
	options Options
	want    string
	skipped string // a part of the only message, if there must be one
	warning string // likewise
	missing string
}

func checkReadings(t *testing.T, readings map[string]reading) {
	t.Helper()
	isOnly := func(messages []string, part string) bool {
		return part == "" && len(messages) == 0 || part != "" && len(messages) == 1 && strings.Contains(messages[0], part)
	}
	for name, c := range readings {
		rows, result, err := readAll(c.content, c.options)
		if err != nil || !isOnly(result.Skipped, c.skipped) || !isOnly(result.Warnings, c.warning) ||
			missingPairs(result) != c.missing {
			t.Errorf("%s: %v; skipped %q; warnings %q; missing %s",
				name, err, result.Skipped, result.Warnings, missingPairs(result))
		}
		checkRows(t, name, rows, c.want)
	}
}

func TestATableInheritsNothing(t *testing.T) {
	const ranks = "[0] MPI startup(): 0 11 a {0}\n[0] MPI startup(): 1 12 b {0}\n"
	checkReadings(t, map[string]reading{
		"OSU's title": {
			content: allreduce + "\n" + collective,
			want:    "1 allreduce rank_mean:", skipped: "f:5: this is a benchmark's header without its title",
		},
		"IMB's title": {
			content: imbPingPong + "\n" + imbTable,
			want:    "1 pingpong half_rtt:", skipped: "f:6: this is a benchmark's header without its title",
		},
		"a title that is not known": {
			content: imbPingPong + "# Benchmarking some other thing\n" + imbTable,
			want:    "1 pingpong half_rtt:", skipped: "without its title",
		},
		"another launch's hosts": {
			content: ranks + latency + bandwidth,
			want:    "2 pingpong half_rtt a,b:\n1 stream gap:",
		},
		"another launch's ranks": {
			content: "$ mpirun -np 16 osu_allreduce\n" + allreduce + allreduce,
			want:    "1 allreduce rank_mean nprocs 16:\n1 allreduce rank_mean:",
		},
		"another launch's settings": {
			content: "#@nprocs=4\ntest nrep msize runtime_sec\nMPI_Bcast 0 8 0.000003\nelapsed 12\n" +
				"test nrep msize runtime_sec\nMPI_Bcast 0 8 0.000004\n",
			want: "1 bcast rank_max nprocs 4: 8=3\n1 bcast rank_max: 8=4",
		},
		"NCCL's header": {
			content: "mpirun all_reduce_perf\n" + ncclTable + "8 2 float sum -1 20.5 0 0 0\n" +
				"mpirun alltoall_perf\n8 2 float none -1 40.5 0 0 0\n",
			want: "1 nccl_allreduce rank_mean (float sum): 8=20.5", skipped: "f:5: ",
		},
		"another program's ranks": {content: "srun -n 16 osu_bcast\n" + allreduce, want: "1 allreduce rank_mean:"},
		"one of several commands": {
			content: "srun -n 4 osu_allreduce\nsrun -n 8 osu_allreduce\n" + allreduce + allreduce,
			want:    "1 allreduce rank_mean:\n1 allreduce rank_mean run id.2:",
		},
		"rates under an unknown header": {
			content: latency + "\nSize   Messages/s\n32   9.50\n64   9.75\n",
			want:    "2 pingpong half_rtt:", skipped: `f:7: "32   9.50" does not continue the table`,
		},
		"the datatype of another table": {
			content: "# OSU MPI Allreduce Latency Test v7.4\n" + strings.Repeat("# Datatype: MPI_INT.\n"+collective, 2),
			want:    "1 allreduce rank_mean:", skipped: "without its title",
		},
	})
}

func TestWhatTheLinesAroundATableSay(t *testing.T) {
	dated := func(date string) string { return "# Date   : " + date + "\n" + imbPingPong }
	checkReadings(t, map[string]reading{
		"a process count": {content: "== Processes = 64\n" + allreduce, want: "1 allreduce rank_mean nprocs 64:"},
		"a command of two lines": {
			content: "+ mpirun -np 2 \\\n -H a:1,b:1 ./osu_latency\n" + latency, want: "2 pingpong half_rtt a,b:",
		},
		"Slurm's hosts":         {content: "srun -w n[3,7] osu_latency\n" + latency, want: "2 pingpong half_rtt n3,n7:"},
		"two ranks on one host": {content: "mpirun -np 2 -H a:8,b:8 osu_latency\n" + latency, want: "2 pingpong half_rtt:"},
		"Hydra's hosts":         {content: "mpiexec -n 2 -hosts a,b osu_latency\n" + latency, want: "2 pingpong half_rtt:"},
		"IMB's date":            {content: dated("Tue Feb  3 23:50:00 2026"), want: "1 pingpong half_rtt on 2026-02-03:"},
		"a night of the user's": {
			content: dated("Tue Feb  3 23:50:00 2026"), options: Options{Night: "2026-02-05"},
			want: "1 pingpong half_rtt on 2026-02-05:",
		},
		"past midnight, and the next night": {
			options: nodeLines,
			content: "nodes a b\n" + dated("Tue Feb  3 23:50:00 2026") + "nodes a c\n" + dated("Wed Feb  4 00:10:00 2026") +
				"nodes a b\n" + dated("Wed Feb  4 23:50:00 2026"),
			want: `1 pingpong half_rtt a,b on 2026-02-03:
				1 pingpong half_rtt a,c on 2026-02-03:
				1 pingpong half_rtt a,b on 2026-02-04:`,
		},
		"labels": {
			options: Options{
				HostPattern: nodeLines.HostPattern, Labels: "mpi=x", LabelPattern: regexp.MustCompile(`rail (?P<rail>\d)`),
			},
			content: "rail 0\nnodes a b\n" + latency + "nodes a c\nrail 1\nnodes a b\n" + latency + "nodes a c\n" + latency,
			want: `2 pingpong half_rtt a,b {mpi=x,rail=0}:
				2 pingpong half_rtt a,b {mpi=x,rail=1}:
				2 pingpong half_rtt a,c {mpi=x,rail=1}:`,
			missing: "a,c", warning: "1 pair without a table",
		},
		"a label pattern that finds nothing": {
			options: Options{LabelPattern: regexp.MustCompile(`rail (?P<rail>\d)`)},
			content: latency, want: "2 pingpong half_rtt:", warning: "--label-pattern matches neither",
		},
	})
}

func TestLabelsInAPath(t *testing.T) {
	o := Options{LabelPattern: regexp.MustCompile(`(?P<mpi>\w+)/rail|^rail(?P<rail>\d)`)}
	var got string
	_, err := Read("logs/ompi/rail1.txt", "id", strings.NewReader(latency), o, func(s *table.Series) error {
		got = s.Labels
		return nil
	})
	if err != nil || got != "mpi=ompi,rail=1" {
		t.Error(got, err)
	}
}

func TestHostsAfterTheirTables(t *testing.T) {
	const jobspec = `{"constraints": {"hostlist": ["n[%s]"]}}` + "\n"
	checkReadings(t, map[string]reading{
		"by a pattern": {
			content: latency + bandwidth + "nodes a b\nnodes a c\n" + latency + "nodes b c\nnodes c d\n", options: nodeLines,
			want:    "2 pingpong half_rtt a,b:\n1 stream gap a,b:\n2 pingpong half_rtt b,c:",
			missing: "a,c c,d", warning: "2 pairs without a table: a-c, c-d",
		},
		"of plain tables": {
			content: "size,time_us\n8,1.5\nnodes a b\nsize,time_us\n8,2.5\nnodes a c\n", options: nodeLines,
			want: "1 pingpong half_rtt a,b: 8=1.5\n1 pingpong half_rtt a,c: 8=2.5",
		},
		"by Flux, but for one job": {
			content: latency + fmt.Sprintf(jobspec, "1-2") + latency + latency + fmt.Sprintf(jobspec, "3,4"),
			want:    "2 pingpong half_rtt n1,n2:\n2 pingpong half_rtt:\n2 pingpong half_rtt n3,n4:",
		},
		"not by a list of many": {content: latency + fmt.Sprintf(jobspec, "1-8"), want: "2 pingpong half_rtt:"},
	})
}

func TestHostsFlagWarnsWhereItMakesOnePairOfSeveral(t *testing.T) {
	const want = "2 pingpong half_rtt x,y: 8=1.5\n2 pingpong half_rtt x,y run id.2: 8=1.5"
	given := Options{Hosts: []string{"x", "y"}}
	command := func(hosts string) string { return "$ mpirun -H " + hosts + " osu_latency\n" + latency }
	ranks := func(second string) string {
		return "[0] MPI startup(): 0 11 a {0}\n[0] MPI startup(): 1 12 " + second + " {0}\n" + latency
	}
	checkReadings(t, map[string]reading{
		"commands":   {content: command("a,b") + command("a,c"), options: given, want: want, warning: "different pairs"},
		"placements": {content: ranks("b") + ranks("c"), options: given, want: want, warning: "different pairs"},
		"one pair":   {content: command("a,b") + command("b,a"), options: given, want: want},
	})
}

func TestMissingPairs(t *testing.T) {
	checkReadings(t, map[string]reading{
		"a title alone": {
			content: "nodes a b\n" + latency + "nodes a c\n" + latencyTitle, options: nodeLines,
			want: "2 pingpong half_rtt a,b:", missing: "a,c", warning: "without a table", skipped: "has no rows",
		},
		"the last, before the collectives": {
			content: "nodes a b\n" + latency + "nodes a c\n" + allreduce, options: nodeLines,
			want: "2 pingpong half_rtt a,b:\n1 allreduce rank_mean:", missing: "a,c", warning: "without a table",
		},
		"not if a second try worked": {
			content: "nodes a b\nnodes b a\n" + latency, options: nodeLines, want: "2 pingpong half_rtt b,a:",
		},
		"not if no table is a pair's": {
			content: "nodes a b\n" + allreduce, options: nodeLines, want: "1 allreduce rank_mean:",
		},
	})
}

func TestTextAfterATableAndDamageInIt(t *testing.T) {
	const two = "2 pingpong half_rtt: 8=1.5 16=2.5"
	checkReadings(t, map[string]reading{
		"counts":        {content: latency + "done\n5000 2\n12 seconds\n", want: two},
		"a time":        {content: latency + "1200 seconds\n", want: two},
		"the next size": {content: latency + "32\n", want: two, skipped: `"32" is not a whole row`},
		"a cut second row": {
			content: latencyTitle + "8 1.50\n16 2", want: "1 pingpong half_rtt:", skipped: "ends in the middle",
		},
		"a broken row":    {content: latencyTitle + "8 1.50\n12 1.7 1.8\n16 2.50\n", want: two, skipped: "f:4: "},
		"a message in it": {content: latencyTitle + "8 1.50\n2 ranks are slow\n16 2.50\n", want: two},
		"a plain table":   {content: "size,time_us\n8,1.5\n16,2.5\nMean,2\n15\nDone, in 3 s\n", want: two},
		"a plain one's row": {
			content: "size,time_us\n8,1.5\nSegmentation fault\n16,2.5\n", want: two, skipped: "f:3: ",
		},
		"NCCL's last size": {
			content: "all_reduce_perf\n# nThread 1 nGpus 1 minBytes 8 maxBytes 8 step: 2(factor)\n" + ncclTable +
				"8 2 float sum -1 20.5 0 0 0\n",
			want: "1 nccl_allreduce rank_mean (float sum):",
		},
		"short of NCCL's last size": {
			content: "all_reduce_perf\n# nThread 1 nGpus 1 minBytes 8 maxBytes 16 step: 2(factor)\n" + ncclTable +
				"8 2 float sum -1 20.5 0 0 0\n",
			want: "1 nccl_allreduce rank_mean (float sum):", skipped: "stops before",
		},
	})
}

func TestTablesPastedIntoReports(t *testing.T) {
	checkReadings(t, map[string]reading{
		"under headings": {
			content: "# OSU Micro-Benchmarks\n## OSU Latency Test\n```\n" + latency + "```\n# Benchmarking MPI\nDone.\n",
			want:    "2 pingpong half_rtt:",
		},
		"named by a caption": {
			content: "### osu_bibw\n# Size  Bandwidth (MB/s)\n8  4.00\n\nAnd `osu_bcast`:\n\n" + collective +
				"\nIMB-MPI1 PingPing\n" + imbTable,
			want: "1 bidirectional_stream gap: 8=4\n1 bcast rank_mean: 8=3\n1 pingping rank_mean: 8=2",
		},
		"under captions, with remarks": {
			content: "Sendrecv:\n" + imbTable + "16 1000 9.00 1.00 <-- slow here\n\n### MPI_Allreduce\n```\n" + collective +
				"```\n## alltoall\n" + ncclTable + "8 2 float none -1 20.5 0 0 0\n",
			want: "2 sendrecv rank_mean: 16=9\n1 allreduce rank_mean: 8=3\n1 nccl_alltoall rank_mean (float):",
		},
		"beside its source": {
			content: "Transfer size (B): 8, Transfer Time (s): 0.000002, Bandwidth (GB/s): 0.1\n" +
				`printf("Transfer size (B): %10li, Transfer Time (s): %15.9f", size, time);`,
			want: "1 pingpong half_rtt: 8=2",
		},
		"retyped": {
			content: latencyHeader + "1 KiB 2.5\n8 1.5\n8 1.75\n", want: "3 pingpong half_rtt: 1024=2.5 8=1.5 8=1.75",
		},
		"through a spreadsheet": {
			content: "# OSU MPI Allreduce Latency Test v5.8;\n# Size;Avg Latency(us)\n8;3,5\n16;4\n",
			want:    "2 allreduce rank_mean: 8=3.5 16=4",
		},
		"without its header": {content: "# OSU MPI Bandwidth Test v5.8\n8  4.00\n", want: "1 stream gap: 8=2"},
		"a collective in Markdown": {
			content: "## All_reduce\n| Size | Latency (us) |\n|--|--|\n| 8 | 30.5 |\n", want: "1 allreduce rank_mean: 8=30.5",
		},
		"with device buffers": {
			content: "# Send Buffer on DEVICE (D) and Receive Buffer on HOST (H)\n" + latencyHeader + "8  9.50\n",
			want:    "1 pingpong half_rtt (buffers=DH):",
		},
		"rendered as Markdown": {
			content: "OSU MPI Allreduce Latency Test v5.8\nSize Avg Latency(us)\n8 3.00\n", want: "1 allreduce rank_mean: 8=3",
		},
		"with bars": {
			content: "# Benchmarking PingPong\n\n| #bytes | #repetitions | t[usec] |\n|--:|--:|--:|\n| 8 | 1000 | 2.00 |\n",
			want:    "1 pingpong half_rtt: 8=2",
		},
		"as Markdown tables": {
			content: "> | Size | Latency (µs) |\n> |---|---|\n> | **8** | 1.5 |\n\nAnd:\n\n" +
				"| Size | Bandwidth (Gb/s) |\n|---|---|\n| 1000 | 2 |\n",
			want: "1 pingpong half_rtt: 8=1.5\n1 stream gap: 1000=4",
		},
		"beside a table of the author's": {
			content: latency + "\n| Size | Latency (us) |\n|---|---|\n| 1 KiB | 7 |\n",
			want:    "2 pingpong half_rtt:", warning: "f:6: this table is passed over",
		},
	})
}

func TestOneTransportWarningIsGivenOnce(t *testing.T) {
	log := latency
	for i := range 41 {
		log += fmt.Sprintf("[17.%d] [n%d:%d:0] ucp_context.c:10 UCX  WARN  device 'mlx5_%d:1' is missing\n", i, i%30, i, i%2)
	}
	_, result, err := readAll(log, Options{})
	if err != nil || len(result.Warnings) != 1 || len(result.TransportWarnings) != 30 ||
		!strings.Contains(result.Warnings[0], "from n0, n1, n2, n3, n4 and 25 more, 41 times") {
		t.Error(result.Warnings, len(result.TransportWarnings), err)
	}
}
