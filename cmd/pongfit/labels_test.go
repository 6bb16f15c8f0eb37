package main

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pongfit/pongfit/internal/testkit"
)

func TestATopologyTableKeepsItsLabels(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	t.Chdir(t.TempDir())
	rail := fabric{labels: "rail=0", hosts: hostNames(1, 4), latency: 1e-6, bandwidth: 1e10, ops: []string{"pingpong"}}
	rows := rail.rows(random)
	rail.labels, rail.hosts = "rail=1", hostNames(1, 6)
	testkit.Write(t, ".", "rails.csv", fabricHeader+rows+rail.rows(random))
	pongfit(t, "fit", "rails.csv", "--save-topology", "tree.parquet", "-o", "models.parquet")
	members := where(rowsOf(t, "show", "tree.parquet"), "level", 1.0)
	if len(where(members, "labels", "rail=0")) != 4 || len(where(members, "labels", "rail=1")) != 6 {
		t.Errorf("members: %v", members)
	}
	if dot := pongfit(t, "emit", "dot", "tree.parquet").Stdout; strings.Count(dot, "subgraph") != 2 {
		t.Errorf("two trees are not drawn:\n%s", dot)
	}
	r := pongfitExit(t, []int{exitFailed}, "fit", "rails.csv", "--topology", "tree.parquet")
	if !strings.Contains(r.Stderr, "--where rail=0, or --where rail=1") {
		t.Error(r.Stderr)
	}
	pongfit(t, "eval", "rails.csv", "--topology", "tree.parquet", "--where", "rail=1", "--classes", "--sizes", "8")
}

func TestManyClustersAreAllNamed(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	rows, latencies := fabricHeader, map[[2]string]float64{}
	for i := range 24 {
		for k, variant := range []string{"", "buffers=DD"}[:1+i%2] {
			f := fabric{
				cluster: fmt.Sprintf("site%02d", i), variant: variant, hosts: hostNames(10*i, 2+i%3),
				latency: 1e-6 * float64((1+i)*(1+30*k)), bandwidth: 1e10, ops: []string{"pingpong"}, reps: 3,
			}
			rows += f.rows(random)
			latencies[[2]string{f.cluster, variant}] = f.latency
		}
	}
	dir := t.TempDir()
	input := testkit.Write(t, dir, "sites.csv", rows)
	classes := rowsOf(t, "eval", input, "--classes", "--sizes", "8")
	if len(classes) != len(latencies) {
		t.Errorf("%d classes for %d clusters and variants", len(classes), len(latencies))
	}
	for _, row := range classes {
		id := [2]string{row.Text("cluster"), row.Text("variant")}
		testkit.Near(t, fmt.Sprint(id), row.Num("time_s"), latencies[id], 0.06)
	}
	testkit.Need(t, "gnuplot")
	pongfit(t, "emit", "gnuplot", input, "-o", filepath.Join(dir, "sites.gp"))
	if r := testkit.Run(t, dir, "gnuplot", "-e", "out='sites.svg'", "sites.gp"); r.Stderr != "" {
		t.Error(r.Stderr)
	}
	for name, output := range map[string]string{
		"show":    pongfit(t, "show", input, "--sizes", "8").Stdout,
		"eval":    pongfit(t, "eval", input, "--classes", "--sizes", "8").Stdout,
		"gnuplot": testkit.Read(t, dir, "sites.svg"),
	} {
		for i := range 24 {
			if n := strings.Count(output, fmt.Sprintf("site%02d", i)); n != 1+i%2 {
				t.Errorf("%s names site%02d %d times", name, i, n)
			}
		}
	}
}

func TestRatesAreShownAsRates(t *testing.T) {
	f := fabric{hosts: hostNames(1, 4), latency: 1e-6, bandwidth: 1e9, ops: []string{"stream"}, reps: 9}
	input := testkit.Write(t, t.TempDir(), "stream.csv", fabricHeader+f.rows(rand.New(rand.NewPCG(5, 6))))
	for _, command := range []string{
		"show IN", "show IN --pair n01,n02", "clean IN", "histogram IN", "eval IN --sizes 1MiB",
		"show IN --histogram --sizes 1MiB",
	} {
		out := pongfit(t, wordsOf(command, input)...).Stdout
		if !strings.Contains(out, " GB/s") || strings.Contains(out, "µs") {
			t.Errorf("%s:\n%s", command, out)
		}
	}
	script := pongfit(t, "emit", "gnuplot", input).Stdout
	if !strings.Contains(script, "'1 GB/s' 1e+09") || strings.Contains(script, "µs") {
		t.Errorf("the plot's axis is no rate:\n%s", script)
	}
}

// oddLabels writes two sets of labels that need escaping everywhere. Only the second has a slow node.
func oddLabels(t *testing.T, dir string) string {
	random := rand.New(rand.NewPCG(7, 8))
	f := fabric{hosts: hostNames(1, 6), latency: 1e-6, bandwidth: 1e10, ops: []string{"pingpong"}, reps: 3}
	f.labels = `1st=x,host=h,mpi-lib=a"b\%2C*/ it's <script>` + "`date`."
	rows := f.rows(random)
	f.labels, f.slowHost, f.latency = "job=7,mpi-lib=µ%0A", "n03", 3e-6
	return testkit.Write(t, dir, "odd.csv", fabricHeader+rows+f.rows(random))
}

func TestOddLabelsStayText(t *testing.T) {
	testkit.Need(t, "promtool", "gnuplot", "dot", "gcc")
	dir := t.TempDir()
	input := oddLabels(t, dir)
	metrics := pongfit(t, "emit", "prometheus", input).Stdout
	testkit.Run(t, dir, "sh", "-c", `promtool check metrics <"$0"`, testkit.Write(t, dir, "m.prom", metrics))
	for _, want := range []string{
		`label_1st="x",label_host="h",mpi_lib="a\"b\\,*/ it's`, `label_job="7",mpi_lib="µ",host="n03",kind="node"} 1`,
	} {
		if !strings.Contains(metrics, want) {
			t.Errorf("no %s in:\n%s", want, metrics)
		}
	}
	pongfit(t, "emit", "gnuplot", input, "-o", filepath.Join(dir, "odd.gp"))
	testkit.Run(t, dir, "gnuplot", "-e", "out='odd.svg'", "odd.gp")
	if !strings.Contains(testkit.Read(t, dir, "odd.svg"), "`date`") {
		t.Error("the plot has lost the label's text")
	}
	pongfit(t, "emit", "dot", input, "-o", filepath.Join(dir, "odd.dot"))
	testkit.Run(t, dir, "dot", "-Tsvg", "odd.dot")
	pongfit(t, "emit", "c", input, "--where", "host=h", "-o", filepath.Join(dir, "odd.c"))
	testkit.Run(t, dir, "gcc", "-Wall", "-Werror", "-c", "odd.c")
}
