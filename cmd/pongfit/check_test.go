package main

import (
	"encoding/csv"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/pongfit/pongfit/internal/testkit"
)

// week invents seven nights in which n012 halves its bandwidth on the fifth, and returns the data folder with their results.
func week(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	pongfit(t, "synth", "--nodes", "16", "--groups", "4", "--nights", "7", "--reps", "20", "--fault", "node:n012:2:bandwidth@5", "-o", filepath.Join(dir, "data", "samples"))
	pongfitExit(t, []int{exitDegraded}, "run", testkit.Write(t, dir, "pongfit.toml", ""), "--from", "2026-01-01")
	return filepath.Join(dir, "data")
}

func TestCheckNamesTheNodeFromAnyKindOfHistory(t *testing.T) {
	data := week(t)
	tonight := filepath.Join(data, "samples", "2026-01-31", "synth")
	for _, args := range [][]string{
		{data}, {filepath.Join(data, "samples")}, {filepath.Join(data, "latest"), "--history", data},
		{tonight, "--history", filepath.Join(data, "samples")}, {tonight, "--history", filepath.Join(data, "results")},
	} {
		rows, _ := testkit.Rows(pongfitExit(t, []int{exitDegraded}, append([]string{"check", "--json"}, args...)...).Stdout)
		if len(rows) != 1 || rows[0].Text("kind")+" "+rows[0].Text("hosts")+" "+rows[0].Text("metric")+" "+rows[0].Text("since_night") != "node n012 bandwidth 2026-01-29" {
			t.Fatalf("%v: %v", args, rows)
		}
		testkit.Near(t, "ratio", rows[0].Num("ratio"), 1.9, 0.06)
	}
	if r := pongfitExit(t, []int{exitDegraded}, "check", tonight, "--drain", "--expect", "n[001-017]"); r.Stdout != "n012\n" {
		t.Error(r.Stdout)
	}
	healthy, out := filepath.Join(data, "results", "2026-01-28"), filepath.Join(t.TempDir(), "f.parquet")
	if r := pongfit(t, "check", healthy, "--history", data, "-o", out); r.Stdout+r.Stderr != "" {
		t.Errorf("a healthy night printed %q", r.Stdout+r.Stderr)
	}
	pongfitExit(t, []int{exitDegraded}, "check", healthy, "--expect", "n[001-018]", "-o", out)
	if rows := testkit.Query(t, data, "from '"+out+"' union all from 'results/*/findings.parquet' order by night"); len(rows) != 4 || rows[0].Text("hosts") != "n017,n018" {
		t.Error(rows)
	}
}

func TestCheckNamesAShapedHost(t *testing.T) {
	testkit.Need(t, testkit.OpenMPI.Launcher())
	bed, run := testkit.NeedTestbed(t, 5), filepath.Join(t.TempDir(), "run")
	// The links are so slow that a rank's wait for a busy core adds little to a message.
	for a := 1; a <= 5; a++ {
		for b := 1; b <= 5; b++ {
			if err := bed.Do("rate", a, b, map[bool]int{true: 15, false: 30}[a == 4 || b == 4]); err != nil {
				t.Fatal(err)
			}
		}
	}
	testkit.Run(t, "", bed.Launch(testkit.OpenMPI, 1, self(t), "collect", "pingpong", "--sizes", "64KiB,128KiB,256KiB", "--reps", "3", "-o", run)...)
	rows, _ := testkit.Rows(pongfitExit(t, []int{exitDegraded}, "check", run, "--json").Stdout)
	if len(rows) != 1 || rows[0].Text("kind")+" "+rows[0].Text("hosts") != "node n4" {
		t.Fatal(rows)
	}
	testkit.Near(t, "ratio", rows[0].Num("ratio"), 2, 0.1)
	retests := where(rowsOf(t, "clean", run), "attempt", 1.0)
	if len(retests) != 4*3 || len(where(retests, "concurrency", 1.0)) != 4*3 || len(rowsOf(t, "eval", run, "--sizes", "128KiB")) != 10 {
		t.Errorf("n4's four pairs should be retested alone, and still have one model each: %v", retests)
	}
}

// oddHosts writes samples of six hosts with awkward names. The pair of hosts a and b takes 100 + 3a + b µs at 8 bytes; the first host is slow.
func oddHosts(t *testing.T, dir string) ([]string, string) {
	t.Helper()
	hosts := []string{"</script><img src=x>", "<script>", `a"\`, "b'{{.}}", "c", "d"}
	var b strings.Builder
	w := csv.NewWriter(&b)
	_ = w.Write([]string{"src_host", "dst_host", "size_bytes", "time_us"})
	for i := range hosts {
		for j := i + 1; j < len(hosts); j++ {
			for _, size := range []int{8, 64, 1 << 16, 1 << 20} {
				us := float64(100+3*i+j) + float64(size-8)/map[bool]float64{true: 100, false: 1000}[i == 0]
				_ = w.Write([]string{hosts[i], hosts[j], strconv.Itoa(size), fmt.Sprint(us)})
			}
		}
	}
	w.Flush()
	return hosts, testkit.Write(t, dir, "odd.csv", b.String())
}

func TestPrometheusTakesTheMetrics(t *testing.T) {
	testkit.Need(t, "promtool")
	dir := t.TempDir()
	_, odd := oddHosts(t, dir)
	for input, want := range map[string]string{odd: `host="a\"\\"`, week(t): `pongfit_node_degraded{cluster="synthetic",host="n012",kind="node"} 1`} {
		metrics := pongfit(t, "emit", "prometheus", input).Stdout
		testkit.Run(t, dir, "sh", "-c", `promtool check metrics <"$0"`, testkit.Write(t, dir, "m.prom", metrics))
		if !strings.Contains(metrics, want) {
			t.Errorf("no %s in:\n%s", want, metrics)
		}
	}
}

func TestCheckOnOtherSitesLogs(t *testing.T) {
	for name, want := range map[string]string{
		"efa_concat": "Nothing is slow",
		"ib_ucxwarn": "(no measured pair has cluster-256-hpc-42)",
		"cuda_hh":    "To drain: flux-sample-11\n",
	} {
		r := pongfitExit(t, []int{exitDone, exitDegraded}, "check", testkit.Corpus(t, "logs/osu/pairs_v58_"+name+".txt"), "--host-pattern", `(\S+-\d+) (\S+-\d+)$`)
		if !strings.Contains(r.Stdout, want) || !strings.Contains(r.Stdout, "28 pairs of 8 nodes") || (r.Code == exitDegraded) != (name == "cuda_hh") {
			t.Errorf("%s: exit %d\n%s", name, r.Code, r.Stdout)
		}
	}
}
