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

func shape(t *testing.T, bed *testkit.Testbed, words ...any) {
	t.Helper()
	if err := bed.Do(words...); err != nil {
		t.Fatal(err)
	}
}

// underSwitches makes hosts with cards of 100 Mbit/s, two under each uplink, and makes a folder with their
// topology.conf the current one. The function that it returns runs a collector on them.
func underSwitches(t *testing.T, uplinks ...int) (collect func(args ...string)) {
	t.Helper()
	testkit.Need(t, testkit.OpenMPI.Launcher())
	bed, dir := testkit.NeedTestbed(t, 2*len(uplinks)), t.TempDir()
	conf, err := bed.Switches(2, 100, uplinks...)
	if err != nil {
		t.Fatal(err)
	}
	testkit.Write(t, dir, "topology.conf", conf)
	launch := bed.Launch(testkit.OpenMPI, 1, self(t), "collect")
	t.Chdir(dir)
	return func(args ...string) {
		t.Helper()
		testkit.Run(t, dir, slices.Concat(launch, args)...)
	}
}

func TestStreamsNameTheHostTheDirectionAndTheRail(t *testing.T) {
	testkit.Need(t, testkit.OpenMPI.Launcher())
	bed, dir := testkit.NeedTestbed(t, 4), t.TempDir()
	shape(t, bed, "rail")
	for host := 1; host <= 4; host++ {
		shape(t, bed, "card", host, 100, 100, 0)
		shape(t, bed, "card", host, 100, 100, 1)
	}
	shape(t, bed, "card", 3, 50, 100, 1)
	mpirun, _ := json.Marshal(bed.Mpirun())
	testkit.Write(t, dir, "pongfit.toml", fmt.Sprintf("[launch]\nmpirun = %s\nhosts = 'n[1-4]'\n"+
		"[[collect]]\ncollector = 'stream'\nrails = ['eth0', 'eth1']\nflags = ['--sizes', '32KiB', '--reps', '3']\n"+
		"[check]\nmin_slowdown = '30%%'\n", mpirun))
	if night := testkit.Exec(dir, bed.On("n1", self(t), "run")...); night.Code != exitDegraded {
		t.Fatalf("exit %d: %s", night.Code, night.Stderr)
	}
	findings := rowsOf(t, "show", filepath.Join(dir, "data", "latest", "findings.parquet"))
	if len(findings) != 1 || findings[0]["hosts"] != "n3" || findings[0]["labels"] != "rail=eth1" {
		t.Fatal(findings)
	}
	wantInOrder(t, findings[0].Text("evidence"), "3 of the 3 pairs in which it sends", "collect stream", "--rail eth1")
	testkit.Near(t, "the slowdown", findings[0].Num("ratio"), 2, 0.1)

	launch := func(args ...string) testkit.Result {
		collect := []string{self(t), "collect", "stream", "--sizes", "8", "--reps", "3", "-o", t.TempDir() + "/run"}
		return testkit.Exec(dir, bed.Launch(testkit.OpenMPI, 1, slices.Concat(collect, args)...)...)
	}
	if r := launch("--rail", "eth7"); r.Code != exitUsage || !strings.Contains(r.Stderr, `no network device "eth7"`) {
		t.Error(r)
	}
	// With this route, the first card carries what is sent from the second one's address, whatever MPI was told.
	for host := 1; host <= 4; host++ {
		route := []string{"ip", "route", "replace", "10.78.0.0/24", "dev", "eth0"}
		testkit.Run(t, "", bed.On(fmt.Sprint("n", host), route...)...)
	}
	if r := launch("--rail", "eth1"); r.Code != exitUsage || !strings.Contains(r.Stderr, "went through eth0") {
		t.Error(r)
	}
}

func TestOnlyLoadShowsAnUplinkThatHasLostACable(t *testing.T) {
	collect := underSwitches(t, 200, 200, 100)
	collect("pingpong", "--serial", "--sizes", "32KiB,128KiB", "--reps", "5", "--retests", "0", "-o", "pairs")
	collect("bisection", "--topology", "topology.conf", "--sizes", "32KiB", "--pairings", "10", "-o", "load")

	wantInOrder(t, pongfit(t, "check", "pairs", "--topology", "topology.conf").Stdout, "Nothing is slow")
	for _, inputs := range [][]string{{"load"}, {"pairs", "load"}} {
		said := pongfitExit(t, []int{exitDegraded}, append([]string{"check"}, inputs...)...).Stdout
		wantInOrder(t, said, "1 finding", "the uplink of s3 (n[5-6]) is at ", "3 uplinks under load")
		pongfit(t, slices.Concat([]string{"report", "-o", "r.html"}, inputs)...)
		wantInOrder(t, testkit.Read(t, "r.html"), "the uplink of s3", "Effective bisection bandwidth", "out of s3")
		pongfit(t, slices.Concat([]string{"emit", "prometheus", "-o", "p.prom"}, inputs)...)
		wantInOrder(t, testkit.Read(t, "p.prom"), `kind="group"} 1`)
	}
	fitted := rowsOf(t, "fit", "load")
	for _, row := range where(fitted, "param", "capacity") {
		mbit := 200
		if strings.HasSuffix(row.Text("variant"), "s3") {
			mbit = 100
		}
		testkit.Near(t, row.Text("variant"), row.Num("value"), testkit.PayloadRate(mbit), 0.15)
	}
	// In four pairings of five, four of the six nodes get half their cards' rate.
	effective := where(fitted, "param", "rate")[0]
	if rate := effective.Num("value") / testkit.PayloadRate(100); rate < 0.55 || rate > 0.9 ||
		!(effective.Num("ci_lo") < effective.Num("ci_hi")) {
		t.Error(effective)
	}
	wantInOrder(t, pongfit(t, "fit", "load").Stdout, "MB/s a stream", "into s1", "or more", "into s3")
	pongfit(t, "emit", "gnuplot", "load", "-o", "load.gp")
	draw(t, ".", "load")
	wantInOrder(t, pongfitExit(t, []int{exitFailed}, "eval", "load", "--sizes", "8").Stderr, "gives no time by size")
}

func TestLoudNeighboursSlowWhatSharesTheirUplink(t *testing.T) {
	collect := underSwitches(t, 50, 50)
	collect("congestion", "--reps", "5", "--size-budget", "100ms", "-o", "run")
	rows := where(rowsOf(t, "fit", "run"), "param", "slowdown")
	for _, row := range rows {
		// The incast comes from the second switch, and the victims' stream goes to it.
		isCrossed := row["op"] != "congested_stream" || row["variant"] == "alltoall"
		if isCrossed && !(row.Num("ci_lo") > 1) {
			t.Error(row)
		}
	}
	if len(rows) != 6 {
		t.Error(rows)
	}
	// A queue on the uplink holds a message for about a millisecond, which no wait for a core does.
	loud := where(where(rowsOf(t, "fit", "run"), "param", "loud"), "op", "congested_pingpong")
	if row := where(loud, "variant", "alltoall")[0]; row.Num("value") < 400e-6 {
		t.Error(row)
	}
	pongfit(t, "emit", "gnuplot", "run", "-o", "c.gp")
	draw(t, ".", "c")
}

func TestTheLoadCollectorsRefuseDamageStopInTimeAndResume(t *testing.T) {
	testkit.Slow(t)
	forEachFamily(t, func(t *testing.T, family testkit.Family) {
		spy := newSpy(t, family)
		for _, name := range []string{"stream", "bisection", "congestion"} {
			launch := func(settings []string, flags ...string) testkit.Result {
				command := slices.Concat(settings, briefly(name), flags)
				return testkit.Exec(spy.Dir, family.Local(4, spy.Wrap(command...)...)...)
			}
			r := launch([]string{"SPY_SPOIL=isend"}, "-o", name+"-damaged")
			if r.Code != exitFailed || !strings.Contains(r.Stderr, "arrived damaged") {
				t.Errorf("%s, damaged: exit %d, %s", name, r.Code, r.Stderr)
			}
			r = launch(nil, "-o", name+"-cut", "--reps", "100000", "--time-limit", "1500ms")
			if m := manifestOf(t, filepath.Join(spy.Dir, name+"-cut")); !strings.Contains(m.Reason, "time limit") {
				t.Errorf("%s, cut short: %s, %s", name, m.Reason, r.Stderr)
			}
			var counts []string
			for range 2 {
				if err := launch(nil, "--resume").Err(); err != nil {
					t.Fatal(err)
				}
				counts = append(counts, pongfit(t, "clean", filepath.Join(spy.Dir, name), "--csv").Stdout)
			}
			if counts[0] != counts[1] {
				t.Errorf("%s was measured twice:\n%s", name, counts)
			}
		}
		r := testkit.Exec(spy.Dir, family.Local(3, append(briefly("congestion"), "-o", "few")...)...)
		if r.Code != exitUsage || !strings.Contains(r.Stderr, "needs 4 nodes") {
			t.Error(r)
		}
	})
}

// Each uplink carries no more than one card, so an all-to-all takes as long as the bytes that cross it.
func TestPredictionsShareAFullUplink(t *testing.T) {
	testkit.Slow(t)
	testkit.Need(t, "smpicc", "smpirun", "duckdb")
	program := filepath.Join(t.TempDir(), "alltoall")
	testkit.Run(t, "", "smpicc", filepath.Join(testkit.Root(), "internal/testkit/testdata/alltoall.c"), "-o", program)
	t.Chdir(t.TempDir())
	const size, card, uplink = 1 << 20, 1e9, 1e9
	testkit.Write(t, ".", "a.pf", "alltoall 1048576\n")
	for _, each := range []int{3, 20} { // a platform with a link for each pair, and one that is a tree
		table := "op,metric,variant,src_host,dst_host,concurrency,size_bytes,time_s\n"
		for a := 1; a <= 2*each; a++ {
			for b := a + 1; b <= 2*each; b++ {
				for _, bytes := range []float64{8, 1024, 65536, size} {
					table += fmt.Sprintf("pingpong,half_rtt,,n%d,n%d,,%.0f,%g\n", a, b, bytes, 1e-6+bytes/card)
				}
			}
		}
		for _, variant := range []string{"out of s1", "into s1", "out of s2", "into s2"} {
			table += fmt.Sprintf("uplink,gap,%s,,,1,%d,%g\n", variant, size, size/card)
			table += fmt.Sprintf("uplink,gap,%s,,,%d,%d,%g\n", variant, each, size, float64(each)*size/uplink)
		}
		testkit.Write(t, ".", "in.csv", table)
		testkit.Run(t, ".", "duckdb", "-c", "copy (from 'in.csv') to 'in.parquet'")
		testkit.Write(t, ".", "t.conf", fmt.Sprintf("SwitchName=s1 Nodes=n[1-%d]\nSwitchName=s2 Nodes=n[%d-%d]\n"+
			"SwitchName=top Switches=s[1-2]\n", each, each+1, 2*each))
		procs, want := fmt.Sprint(2*each), float64(each*each)*size/uplink

		rows := rowsOf(t, "predict", "a.pf", "--from", "in.parquet", "--topology", "t.conf", "--procs", procs)
		testkit.Near(t, "predict on "+procs, rows[0].Num("time_s"), want, 0.05)
		pongfit(t, "emit", "simgrid", "in.parquet", "--topology", "t.conf", "-o", procs)
		simulated := testkit.Run(t, procs, "smpirun", "-np", procs, "-platform", "platform.xml", "-hostfile", "hostfile",
			"--cfg=smpi/simulate-computation:no", program, fmt.Sprint(size), "1").Stdout
		testkit.Near(t, "SimGrid on "+procs, numbersIn(t, simulated)[0], want, 0.05)
	}
}
