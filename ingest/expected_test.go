package ingest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pongfit/pongfit/internal/testkit"
	"github.com/pongfit/pongfit/table"
)

var pairLines = Options{HostPattern: regexp.MustCompile(`^(ash\d+),(ash\d+)$`)}

// expected has the right answer for each file of testdata. A line of want is a group of rows that differ only in size:
// how many they are, their key as describeKey gives it, and after the colon some of them as bytes=µs.
var expected = []struct {
	file    string
	options Options
	want    string
	missing string // the pairs without a table
}{
	{file: "bandwidth-after-latency.txt", want: `
		5 pingpong half_rtt: 1048576=96.93
		5 stream gap: 1048576=95.5751`},
	{file: "host0-host1-columns.csv", want: `
		4 pingpong half_rtt ash01,ash02: 8=1.6
		4 pingpong half_rtt ash01,ash03: 8=1.7
		4 pingpong half_rtt ash02,ash03: 8=4.8`},
	{
		file: "node-never-has-a-table.log", options: pairLines,
		missing: "ash01,ash05 ash02,ash05 ash03,ash05 ash04,ash05", want: `
		1 pingpong half_rtt ash01,ash02: 8=1.6
		1 pingpong half_rtt ash01,ash03: 8=1.63
		1 pingpong half_rtt ash01,ash04: 8=1.62
		1 pingpong half_rtt ash02,ash03: 8=1.6
		1 pingpong half_rtt ash02,ash04: 8=1.63
		1 pingpong half_rtt ash03,ash04: 8=1.61`,
	},
	{
		file: "most-pairs-missing.log", options: pairLines,
		missing: "ash01,ash04 ash01,ash05 ash01,ash06 ash02,ash03 ash02,ash05 ash02,ash06 ash03,ash04 ash03,ash06 " +
			"ash04,ash05", want: `
		1 pingpong half_rtt ash01,ash02: 8=1.6
		1 pingpong half_rtt ash01,ash03: 8=1.63
		1 pingpong half_rtt ash02,ash04: 8=1.62
		1 pingpong half_rtt ash03,ash05: 8=1.62
		1 pingpong half_rtt ash04,ash06: 8=1.63
		1 pingpong half_rtt ash05,ash06: 8=1.62`,
	},
	{file: "three-pairs.log", options: pairLines, want: `
		5 pingpong half_rtt ash01,ash02: 8=1.6
		5 pingpong half_rtt ash01,ash03: 8=4.8
		5 pingpong half_rtt ash02,ash03: 8=4.9`},
	{file: "nccl-second-table-inherits.txt", want: `
		3 nccl_allreduce rank_mean (float sum) elm01,elm02 nprocs 2: 1048576=96.4
		3 nccl_alltoall rank_mean (float) nprocs 8: 1048576=183.2`},
	{file: "nccl-second-table-dropped.txt", want: `
		3 nccl_allreduce rank_mean (float sum) elm01,elm02 nprocs 2: 1048576=96.4
		3 nccl_alltoall rank_mean (float) nprocs 8: 1048576=183.2`},
	{file: "before-after-one-pair.txt", options: Options{Hosts: []string{"ash01", "ash02"}}, want: `
		5 pingpong half_rtt ash01,ash02: 8=4.8
		5 pingpong half_rtt ash01,ash02 run id.2: 8=1.6`},
	{file: "imb-p2p-rank-count.txt", want: `
		4 multi_pingpong half_rtt nprocs 16 concurrency 8: 8=1.9
		4 multi_pingping rank_mean nprocs 16 concurrency 8: 8=2.4`},
	{file: "osu-cuda-no-buffer-line.txt", want: `2 pingpong half_rtt (cuda): 1=9.5`},
	{file: "osu-nccl-pair.txt", want: `2 pingpong half_rtt (nccl buffers=DD): 1=9.5`},
	{file: "nccl-no-banner.txt", want: `3 nccl_allreduce rank_mean (float sum) nprocs 2: 1048576=96.4`},
	{file: "nccl-blank-redop.txt", want: `3 nccl_alltoall rank_mean (float) elm01,elm02 nprocs 2: 1048576=96.4`},
	{file: "nccl-timestamps.txt", want: `3 nccl_allreduce rank_mean (float sum) elm01,elm02 nprocs 2: 1048576=96.4`},
	{file: "nccl-cputime.txt", want: `3 nccl_allreduce cpu_time (float sum) elm01,elm02 nprocs 2: 1048576=5.2`},
	{file: "nccl-info-inside-rows.txt", want: `
		3 nccl_allreduce rank_mean (float sum) elm01,elm02 nprocs 2: 1024=21.5 1048576=96.4`},
	{file: "imb-stencil2d.txt", want: `4 stencil2d rank_mean nprocs 8: 1024=2.4`},
	{file: "imb-stencil2d-after-another.txt", want: `
		4 birandom rank_mean nprocs 8: 1024=1.6
		4 stencil2d rank_mean nprocs 8: 1024=2.4`},
	{file: "transfer-size-rows.txt", want: `10 pingpong half_rtt: 131072=15.507`},
	{file: "netgauge-console.txt", want: `
		1 pingpong half_rtt: 1=1.65
		6 prtt os: 1025=0.24
		6 prtt or: 1025=0.3`},
	{file: "osu-mbw-mr-matrix.txt", want: `
		4 multi_stream gap (window=1) concurrency 2: 65536=15.2156
		4 multi_stream gap (window=2) concurrency 2:
		4 multi_stream gap (window=4) concurrency 2:
		4 multi_stream gap (window=8) concurrency 2:
		4 multi_stream gap (window=16) concurrency 2:
		4 multi_stream gap (window=32) concurrency 2:
		4 multi_stream gap (window=64) concurrency 2: 65536=12.2625
		4 multi_stream gap (window=128) concurrency 2:`},
	{file: "osu-mbw-mr-stray-header.txt", want: `7 multi_stream gap concurrency 2: 65536=12.2625`},
	{file: "script-numbers-after-table.log", options: pairLines, want: `5 pingpong half_rtt ash01,ash02: 8=1.6`},
	{file: "slurm-epilogue-after-table.log", want: `5 pingpong half_rtt: 8=1.6`},
	{file: "skampi-loop-not-size.sko", want: `
		1 pingpong half_rtt (iterations=1): 1024=4.7
		1 pingpong half_rtt (iterations=2): 1024=3.6
		1 pingpong half_rtt (iterations=4):
		1 pingpong half_rtt (iterations=8):
		1 pingpong half_rtt (iterations=16):
		1 pingpong half_rtt (iterations=32):
		1 pingpong half_rtt (iterations=64):
		1 pingpong half_rtt (iterations=128): 1024=2.6`},
	{file: "flux-hostlist-after-table.out", want: `5 pingpong half_rtt fir-3,fir-7: 8=14.2`},
	{file: "ib-write-lat.csv", options: Options{Format: "perftest"}, want: `9 pingpong half_rtt (rdma): 65536=6.56`},
	{file: "ib-write-bw.txt", want: `6 stream gap (rdma_write): 65536=5.46133`},
	{file: "ib-write-bw-gbits.txt", want: `1 stream gap (rdma_write): 65536=5.46133`},
	{file: "fi-pingpong.txt", want: `8 pingpong half_rtt (libfabric verbs msg): 64=2.5 65536=11.4`},
	{file: "ucx-perftest.txt", want: `
		1 pingpong half_rtt (ucx_tag_lat): 8=1.24
		1 stream gap (ucx_tag_bw): 1048576=88`},
	{file: "iperf3.txt", want: `1 stream gap (tcp) 192.0.2.1,192.0.2.2: 131072=113.115`},
	{file: "iperf3.json", want: `1 stream gap (tcp) ash01,ash02: 131072=112.027`},
	{file: "gpcnet.txt", want: `
		1 gpcnet_rr_two_sided_lat rank_mean (isolated) nprocs 64: 8=1.7
		1 gpcnet_rr_get_lat rank_mean (isolated) nprocs 64: 8=3.1
		1 gpcnet_rr_two_sided_bw gap (isolated) nprocs 64: 131072=83.3333
		1 gpcnet_rr_put_bw gap (isolated) nprocs 64:
		1 gpcnet_rr_two_sided_bw_sync gap (isolated) nprocs 64:
		1 gpcnet_nat_two_sided_bw gap (isolated) nprocs 64:
		1 gpcnet_multiple_allreduce rank_mean (isolated) nprocs 64: 8=6.4
		1 gpcnet_multiple_alltoall gap (isolated) nprocs 64:`},
	{file: "hpcc-latency-bandwidth.txt", want: `
		2 all_pairs_pingpong half_rtt nprocs 8: 8=1.8 2000000=200
		2 hpcc_natural_ring rank_max nprocs 8: 8=2.3
		2 hpcc_random_ring rank_max nprocs 8: 8=2.6 2000000=833.333`},
	{file: "mpigraph-matrix.txt", want: `
		1 stream gap (mpigraph window=10) ash01,ash02 nprocs 5 concurrency 5: 1048576=99.99
		1 stream gap (mpigraph window=10) ash01,ash03 nprocs 5 concurrency 5:
		1 stream gap (mpigraph window=10) ash01,ash04 nprocs 5 concurrency 5: 1048576=399.521
		1 stream gap (mpigraph window=10) ash01,ash05 nprocs 5 concurrency 5:
		1 stream gap (mpigraph window=10) ash02,ash01 nprocs 5 concurrency 5:
		1 stream gap (mpigraph window=10) ash02,ash03 nprocs 5 concurrency 5:
		1 stream gap (mpigraph window=10) ash02,ash04 nprocs 5 concurrency 5:
		1 stream gap (mpigraph window=10) ash02,ash05 nprocs 5 concurrency 5:
		1 stream gap (mpigraph window=10) ash03,ash01 nprocs 5 concurrency 5:
		1 stream gap (mpigraph window=10) ash03,ash02 nprocs 5 concurrency 5:
		1 stream gap (mpigraph window=10) ash03,ash04 nprocs 5 concurrency 5:
		1 stream gap (mpigraph window=10) ash03,ash05 nprocs 5 concurrency 5:
		1 stream gap (mpigraph window=10) ash04,ash01 nprocs 5 concurrency 5: 1048576=395.257
		1 stream gap (mpigraph window=10) ash04,ash02 nprocs 5 concurrency 5:
		1 stream gap (mpigraph window=10) ash04,ash03 nprocs 5 concurrency 5:
		1 stream gap (mpigraph window=10) ash04,ash05 nprocs 5 concurrency 5:
		1 stream gap (mpigraph window=10) ash05,ash01 nprocs 5 concurrency 5:
		1 stream gap (mpigraph window=10) ash05,ash02 nprocs 5 concurrency 5:
		1 stream gap (mpigraph window=10) ash05,ash03 nprocs 5 concurrency 5:
		1 stream gap (mpigraph window=10) ash05,ash04 nprocs 5 concurrency 5:`},
	{file: "host-host-latency.txt", options: Options{Columns: []string{"src", "dst", "time"}, TimeUnit: "us"}, want: `
		1 pingpong half_rtt ash01,ash02: ?=1.6
		1 pingpong half_rtt ash01,ash03: ?=1.63
		1 pingpong half_rtt ash01,ash04: ?=3.24
		1 pingpong half_rtt ash01,ash05: ?=1.61
		1 pingpong half_rtt ash01,ash06: ?=1.6
		1 pingpong half_rtt ash02,ash03: ?=1.63
		1 pingpong half_rtt ash02,ash04: ?=3.24
		1 pingpong half_rtt ash02,ash05: ?=1.61
		1 pingpong half_rtt ash02,ash06: ?=1.6
		1 pingpong half_rtt ash03,ash04: ?=3.26
		1 pingpong half_rtt ash03,ash05: ?=1.62
		1 pingpong half_rtt ash03,ash06: ?=1.61
		1 pingpong half_rtt ash04,ash05: ?=3.2
		1 pingpong half_rtt ash04,ash06: ?=3.26
		1 pingpong half_rtt ash05,ash06: ?=1.62`},
}

// describeKey spells what is known of a key, but for the size, the source and a run_id without a number.
func describeKey(k *table.Key) string {
	words := []string{k.Op, k.Metric}
	add := func(known bool, format string, args ...any) {
		if known {
			words = append(words, fmt.Sprintf(format, args...))
		}
	}
	add(k.Variant != "", "(%s)", k.Variant)
	add(k.SrcHost+k.DstHost != "", "%s,%s", k.SrcHost, k.DstHost)
	add(k.NProcs.Known, "nprocs %d", k.NProcs.N)
	add(k.Concurrency.Known, "concurrency %d", k.Concurrency.N)
	add(k.Labels != "", "{%s}", k.Labels)
	add(k.Night != "", "on %s", k.Night)
	add(k.RunID != "id", "run %s", k.RunID)
	return strings.Join(words, " ")
}

// checkRows compares rows with a want of the table expected. An unknown size is written as ?.
func checkRows(t *testing.T, name string, rows []row, want string) {
	t.Helper()
	var keys []string
	points := map[string][]string{}
	for _, r := range rows {
		key, size := describeKey(&r.Key), "?"
		if r.SizeBytes.Known {
			size = fmt.Sprint(r.SizeBytes.N)
		}
		if points[key] == nil {
			keys = append(keys, key)
		}
		points[key] = append(points[key], fmt.Sprintf("%s=%.6g", size, r.us))
	}
	wanted := strings.Split(strings.TrimSpace(want), "\n")
	matches := len(wanted) == len(keys)
	var got []string
	for i, key := range keys {
		head := fmt.Sprintf("%d %s:", len(points[key]), key)
		got = append(got, head+" "+strings.Join(points[key], " "))
		if matches {
			some, found := strings.CutPrefix(strings.TrimSpace(wanted[i]), head)
			isAbsent := func(point string) bool { return !slices.Contains(points[key], point) }
			matches = found && !slices.ContainsFunc(strings.Fields(some), isAbsent)
		}
	}
	if !matches {
		t.Errorf("%s: got\n\t\t%s\nwant\n\t\t%s", name, strings.Join(got, "\n\t\t"), strings.TrimSpace(want))
	}
}

func missingPairs(result Result) string {
	var pairs []string
	for _, key := range result.Missing {
		pairs = append(pairs, key.Label())
	}
	return strings.Join(pairs, " ")
}

func TestEachFileGivesItsRightAnswer(t *testing.T) {
	for _, c := range expected {
		for how, resave := range resavings {
			name := c.file + ", " + how
			rows, result, err := readAll(resave(testkit.Read(t, "testdata", c.file)), c.options)
			if err != nil || result.NSkipped > 0 || missingPairs(result) != c.missing {
				t.Errorf("%s: %v; skipped %q; missing %s", name, err, result.Skipped, missingPairs(result))
			}
			checkRows(t, name, rows, c.want)
		}
	}
}
