package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pongfit/pongfit/internal/testkit"
	"github.com/pongfit/pongfit/internal/topology"
)

// tenThousandNodes takes an invented night of sampled partners from its samples to the verdict and the report.
func tenThousandNodes(b *bench) {
	home := b.fresh()
	b.run(b.pongfit, "synth", "--nodes", "10000", "--groups", "20,25", "--partners", "20", "--night", "2026-01-31",
		"--fault", "node:n04242:2", "--fault", "uplink:n07001:2",
		"-o", filepath.Join(home, "data", "samples", "2026-01-31", "synth"))
	var tree []byte
	for leaf := range 500 {
		tree = fmt.Appendf(tree, "SwitchName=s%d Nodes=n[%05d-%05d]\n", leaf, 20*leaf+1, 20*leaf+20)
	}
	for spine := range 20 {
		tree = fmt.Appendf(tree, "SwitchName=p%d Switches=s[%d-%d]\n", spine, 25*spine, 25*spine+24)
	}
	check(os.WriteFile(filepath.Join(home, "topology.conf"), tree, 0o644))
	check(os.WriteFile(filepath.Join(home, "pongfit.toml"), []byte("[fit]\ntopology = 'topology.conf'\n"), 0o644))

	const mustBeDegraded = `"$@"; [ $? = 4 ]`
	u := b.measure("sh", "-c", mustBeDegraded, "sh", b.pongfit, "run", home, "--night", "2026-01-31")
	results := filepath.Join(home, "data", "latest")
	b.openReport("10,000 sampled nodes", filepath.Join(results, "report.html"), 15e6, 3)
	var named []string
	for _, finding := range b.rows("show", filepath.Join(results, "findings.parquet")) {
		named = append(named, topology.Compress(strings.Split(finding.Text("hosts"), ",")))
	}
	all := strings.Join(named, " ")
	b.target(u.wall < 2*time.Minute && u.peak < 2e9,
		"10,000 nodes with 20 partners, to the report: %v; target under 2 minutes and 2 GB", u)
	b.target(all == "n[07001-07020] n04242" || all == "n04242 n[07001-07020]",
		"it names %s; planted are n04242 and the uplink of n[07001-07020]", all)
}

// sixtyFourRanks counts, with a spy library, the bytes that each rank of a real launch passes outside the timed loops.
func sixtyFourRanks(b *bench) {
	const hosts = 64
	need(testkit.OpenMPI.Compiler())
	spy := testkit.Spy{Dir: b.dir, Family: testkit.OpenMPI}
	check(spy.Build())
	launch := onTestbed(b.testbed(hosts), 1, spy.Wrap()...)
	run := b.collect(launch, "pingpong", "--sizes", "8,1KiB", "--reps", "500", "--partners", "8", "--retests", "0")
	var handled []float64
	var mean float64
	for rank := range hosts {
		handled = append(handled, float64(must(spy.Notes(rank, "b"))[0]))
		mean += handled[rank] / hosts
	}
	summaries, parts := b.rows("clean", run), must(filepath.Glob(filepath.Join(run, "part-*")))
	note("%d hosts, %d pairs, in %d files; the mean rank handles %.0f kB, and the busiest writer %.1f times that",
		hosts, len(summaries)/2, len(parts), mean/1e3, slices.Max(handled)/mean)
	b.target(handled[0] <= 4*mean, "rank 0 handles %.2f times the mean rank's bytes; target at most 4", handled[0]/mean)
}
