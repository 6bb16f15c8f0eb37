package ingest

import "testing"

const (
	gpcnetRows = `|  Name |  Avg |  99% |  Units |
+-------+------+------+--------+
|  RR Two-sided Lat (8 B) |  2.5 |  4.0 |  usec |
| RR Two-sided BW+Sync (131072 B) |  1250.0 |  900.0 | MiB/s/rank |
`
	gpcnetIsolated = "|  Isolated Network Tests  |\n" + gpcnetRows
)

var gpcnetCases = []toolCase{
	{
		name: "a load test",
		content: "NetworkLoad Tests v1.3\n  Test with 40 MPI ranks (10 nodes)\n" + gpcnetIsolated +
			"|  Network Tests running with Congestion Tests  |\n|  Name |  Avg |  99% |  Units |\n" +
			"|  RR Two-sided Lat (8 B) |  25.0 |  90.0 |  usec |\n" +
			"|  Network Tests running with Congestion Tests - Key Results  |\n|  RR Two-sided Lat (8 B) |  10.0X |  22.5X |\n",
		want: "gpcnet_rr_two_sided_lat rank_mean [load_test isolated] np40: 8:2.5; " +
			"gpcnet_rr_two_sided_bw_sync gap [load_test isolated] np40: 131072:100; " +
			"gpcnet_rr_two_sided_lat rank_mean [load_test congested] np40: 8:25",
	},
	{
		name: "a verbose build",
		content: "|  Network Tests running with Congestion Tests (  Multiple Allreduce Network Test) |\n" +
			"|  Name | Min | Max | Avg | Avg(Worst) | 99% | 99.9% | Units |\n" +
			"|  Multiple Allreduce (8 B) | 1.0 | 9.0 | 3.0 | 4.0 | 7.0 | 8.0 | usec |\n" +
			"|  Put Incast (4096 B) | 1.0 | 9000.0 | 390.625 | 4.0 | 7.0 | 8.0 | MiB/s/rank |\n",
		want: "gpcnet_multiple_allreduce rank_mean [congested]: 8:3; " +
			"gpcnet_put_incast gap [congested multiple_allreduce]: 4096:10",
	},
	{
		name:    "a second launch without its banner",
		content: "Network Tests v1.3\n  Test with 4 MPI ranks (2 nodes)\n" + gpcnetIsolated + gpcnetIsolated,
		want: "gpcnet_rr_two_sided_lat rank_mean [isolated] np4: 8:2.5; " +
			"gpcnet_rr_two_sided_bw_sync gap [isolated] np4: 131072:100; " +
			"gpcnet_rr_two_sided_lat rank_mean [isolated]: 8:2.5; gpcnet_rr_two_sided_bw_sync gap [isolated]: 131072:100",
	},
	{name: "no results", content: "Network Tests v1.3\n", says: "stopped before its first result"},
}

func TestGPCNeTTables(t *testing.T) {
	checkToolCases(t, gpcnetCases)
	checkCutsInventNothing(t, gpcnetCases)
}

func FuzzGPCNeT(f *testing.F) { fuzzToolCases(f, Options{}, gpcnetCases) }
