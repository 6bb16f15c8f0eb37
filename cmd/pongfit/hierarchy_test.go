package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pongfit/pongfit/internal/testkit"
)

func TestHierarchyFromSamplesToSimulator(t *testing.T) {
	dir := t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	pongfit(t, "synth", "--nodes", "64", "--groups", "8,4", "--shuffle", "--spread", "0.05", "--noise", "0.05", "--reps", "7", "-o", in("run"))
	pongfit(t, "fit", in("run"), "-o", in("models.parquet"), "--save-topology", in("topology.parquet"))
	var truth struct {
		Provenance struct{ Places map[string][]int }
	}
	if err := json.Unmarshal([]byte(testkit.Read(t, in("run"), "run.json")), &truth); err != nil {
		t.Fatal(err)
	}
	places := truth.Provenance.Places
	matches := map[string]bool{}
	rows := testkit.Query(t, dir, "from 'topology.parquet'")
	for _, r := range rows {
		matches[fmt.Sprint(r["level"], r["group_name"], append(places[r.Text("host")], 0)[int(r.Num("level"))-1])] = true
	}
	if groups := testkit.Query(t, dir, "select distinct level, group_name from 'topology.parquet'"); len(rows) != 3*64 || len(groups) != 11 || len(matches) != 11 {
		t.Fatalf("%d rows in %d groups, which meet the true ones in %d ways", len(rows), len(groups), len(matches))
	}
	classTimes := rowsOf(t, "eval", in("models.parquet"), "--classes", "--sizes", "8")
	for i, r := range classTimes {
		testkit.Near(t, r.Text("class"), r.Num("time_s"), 1.2e-6*(1+0.4*float64(i)), 0.02)
	}

	pongfit(t, "emit", "c", in("models.parquet"), "--pair", "n001,n002", "-o", in("model.c"))
	platform := wantSimulated(t, "n001,n002", in("models.parquet"))
	if c, xml := testkit.Read(t, in("model.c")), testkit.Read(t, platform, "platform.xml"); len(c) > 10<<10 || len(xml) > 40<<10 {
		t.Errorf("the C file has %d bytes and the platform %d", len(c), len(xml))
	}
	program, hosts := compileModel(t, dir, "caller.c")[0], strings.Fields(testkit.Read(t, platform, "hostfile"))
	for level, class := range classTimes {
		other := 3 + slices.IndexFunc(hosts[3:], func(h string) bool {
			a, b := places[hosts[2]], places[h]
			return []bool{a[0] == b[0], a[0] != b[0] && a[1] == b[1], a[1] != b[1]}[level]
		})
		testkit.Near(t, "C's time in "+class.Text("class"), numbersIn(t, testkit.Run(t, dir, program, hosts[2], hosts[other], "8").Stdout)[0], class.Num("time_s"), 1e-12)
		testkit.Near(t, "SimGrid's time in "+class.Text("class"), simulate(t, platform, 2, other, []string{"8"})[0], class.Num("time_s"), 0.04)
	}
}

func TestGraphvizDrawsTheTree(t *testing.T) {
	testkit.Need(t, "dot")
	dir, run := awkwardRun(t)
	pongfit(t, "emit", "dot", run, "-o", filepath.Join(dir, "tree.dot"))
	r := testkit.Run(t, dir, "dot", "-Tjson", "tree.dot")
	var drawn struct {
		Objects []struct {
			Label []struct{ Text string } `json:"_ldraw_"`
		}
	}
	if err := json.Unmarshal([]byte(r.Stdout), &drawn); err != nil || r.Stderr != "" {
		t.Fatal(err, r.Stderr)
	}
	for _, host := range awkwardHosts {
		if !strings.Contains(fmt.Sprint(drawn), host) {
			t.Errorf("%q is not in %v", host, drawn)
		}
	}
}

func TestASuppliedTreeStandsForUnmeasuredPairs(t *testing.T) {
	testkit.Need(t, testkit.OpenMPI.Launcher())
	bed, dir := testkit.NeedTestbed(t, 4), t.TempDir()
	conf := testkit.Write(t, dir, "topology.conf", "SwitchName=a Nodes=n[1,3],far[001-100]\nSwitchName=b Nodes=n[2,4]\nSwitchName=top Switches=a,b\n")
	run, models := filepath.Join(dir, "run"), filepath.Join(dir, "models.parquet")
	args := []string{self(t), "collect", "pingpong", "--sizes", "8,64,4KiB", "--reps", "5", "--topology", conf, "--pairs-per-class", "1", "-o", run}
	testkit.Run(t, "", bed.Launch(testkit.OpenMPI, 2, args...)...)
	if pairs := pairsOf(t, run); len(pairs) != 3 {
		t.Errorf("one pair of each of three classes gave %v", pairs)
	}
	pongfit(t, "fit", run, "-o", models)
	classes := rowsOf(t, "eval", models, "--classes", "--sizes", "64")
	if len(classes) != 3 || classes[0]["class"] != "node" {
		t.Fatal(classes)
	}
	if got := rowsOf(t, "eval", models, "--pair", "far007,n2", "--sizes", "64"); got[0]["class"] != "level2" || got[0]["time_s"] != classes[2]["time_s"] {
		t.Errorf("an unmeasured pair: %v", got)
	}
	// Two ranks on one host of a tree use SimGrid's loopback.
	within := where(rowsOf(t, "fit", models), "class", nil)
	within = slices.DeleteFunc(within, func(r testkit.Row) bool { return r["src_host"] != r["dst_host"] })
	wantSimulated(t, within[0].Text("src_host")+","+within[0].Text("src_host"), models)
}
