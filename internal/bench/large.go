package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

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
	must(os.Stat(filepath.Join(results, "report.html")))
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
