package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pongfit/pongfit/internal/testkit"
)

const logGOPSimDefaults = "L=2500,o=1500,g=1000,G=6,O=0,S=65535"

func TestSchedulesFinishWhenLogGOPSimSays(t *testing.T) {
	cases := strings.Split(testkit.Read(t, testkit.Corpus(t, "goal/expected_loggopsim.txt")), "## ")[1:]
	for _, c := range cases {
		name, _, _ := strings.Cut(c, "\n")
		want := 0.0
		for _, m := range regexp.MustCompile(`[Hh]ost \d+: (\d+)`).FindAllStringSubmatch(c, -1) {
			want = max(want, numbersIn(t, m[1])[0])
		}
		testkit.Near(t, name, 1e9*rowsOf(t, "predict", testkit.Corpus(t, "goal/"+name), "--loggp", logGOPSimDefaults)[0].Num("time_s"), want, 1e-9)
	}
	if len(cases) < 9 {
		t.Errorf("only %d schedules", len(cases))
	}
	for _, name := range []string{"allops.txt", "jacobi.txt"} {
		if r := rowsOf(t, "predict", testkit.Corpus(t, "simgrid-trace/"+name), "--from", "../../examples/pingpong.csv")[0]; r.Num("procs") != 4 || !(r.Num("transfer_s") > 0) {
			t.Errorf("%s: %v", name, r)
		}
	}
}

func TestATraceThatSimGridRecordedReplays(t *testing.T) {
	testkit.Need(t, "smpicc", "smpirun")
	dir := t.TempDir()
	pongfit(t, "emit", "simgrid", "../../examples/pingpong.csv", "-o", dir)
	testkit.Run(t, "", "smpicc", "testdata/pingpong.c", "-o", filepath.Join(dir, "pingpong"))
	testkit.Run(t, dir, "smpirun", "-np", "2", "-platform", "platform.xml", "-hostfile", "hostfile", "-trace-ti", "-trace-file", "trace.txt",
		"--cfg=smpi/simulate-computation:no", "./pingpong", "0", "1", "1000000")
	got := rowsOf(t, "predict", filepath.Join(dir, "trace.txt"), "--from", "../../examples/pingpong.csv", "--model", "piecewise")[0]
	testkit.Near(t, "11 round trips", got.Num("time_s"), 22*rowsOf(t, "eval", "../../examples/pingpong.csv", "--sizes", "1000000")[0].Num("time_s"), 1e-6)
}

func TestPredictFromModels(t *testing.T) {
	dir, samples := plogpSamples(t)
	program := testkit.Write(t, dir, "main.c", "int main(void) {\n  // pongfit: if rank == 0\n  /* pongfit: send 5000 to 1 */\n  // pongfit: else; recv from 0; end\n}\n")
	for _, model := range []string{"plogp", "loggp"} {
		want := rowsOf(t, "eval", samples, "--classes", "--model", model, "--sizes", "5000")[0].Num("time_s")
		testkit.Near(t, model, rowsOf(t, "predict", program, "--from", samples, "--model", model, "--procs", "2")[0].Num("time_s"), want, 1e-9)
	}
}

func TestPredictAgainstTheRealPrograms(t *testing.T) {
	testkit.Slow(t)
	forEachFamily(t, func(t *testing.T, family testkit.Family) {
		dir := t.TempDir()
		in := func(name string) string { return filepath.Join(dir, name) }
		testkit.Run(t, dir, family.Local(2, "pongfit", "collect", "oneway", "--sizes", "0,1KiB,64KiB", "--reps", "50", "-o", "oneway")...)
		for program, c := range map[string]struct {
			ranks int
			sizes string
		}{"jacobi": {3, "7,16"}, "fft": {2, "64,1K"}, "farm": {3, "16,1K"}} {
			testkit.Run(t, dir, family.Local(c.ranks, "pongfit", "collect", program, "--problem-sizes", c.sizes, "--reps", "1", "-o", program)...)
			args := []string{"predict", program, "--from", in("oneway"), "--against", in(program), "--trials", "5"}
			rows := rowsOf(t, append(args, "--plot", in("scaling.gp"), "--timeline", in("timeline.json"))...)
			for _, r := range rows {
				testkit.Near(t, "rel_err", r.Num("rel_err")+1, r.Num("time_s")/r.Num("measured_s"), 1e-12)
			}
			if said := pongfit(t, args...).Stderr; len(rows) != 2*(c.ranks-1) || strings.Contains(said, "Gflop") {
				t.Errorf("%s: %d cases; %s", program, len(rows), said)
			}
			draw(t, dir, "scaling")
			var timeline struct {
				TraceEvents []struct {
					Ph, Name string
					Ts, Dur  float64
				}
			}
			if err := json.Unmarshal([]byte(testkit.Read(t, in("timeline.json"))), &timeline); err != nil {
				t.Fatal(err)
			}
			computing := 0.0
			for _, e := range timeline.TraceEvents {
				if e.Name == "compute" {
					computing += e.Dur / 1e6 / float64(c.ranks)
				}
			}
			testkit.Near(t, program+"'s computing in the timeline", computing, rows[len(rows)-1].Num("compute_s"), 1e-3)
		}
	})
}

func TestExamplesArePrograms(t *testing.T) {
	paths, _ := filepath.Glob("../../examples/*.pf")
	for _, path := range append(paths, "../../examples/ring.c") {
		args := []string{"predict", path, "--from", "../../examples/pingpong.csv", "--procs", "2,16", "--trials", "8", "--problem-sizes", "256", "--csv"}
		if one := pongfit(t, append(args, "-j", "1")...).Stdout; one != pongfit(t, append(args, "-j", "5")...).Stdout || strings.Count(one, "sample") != 2 {
			t.Errorf("%s: %s", path, one)
		}
	}
	if _, err := os.Stat("../../examples/jacobi.pf"); err != nil || !slices.Contains(paths, "../../examples/farm.pf") {
		t.Errorf("the reference programs are not among %v", paths)
	}
}

func TestRanksThatCannotFitInMemoryAreRefused(t *testing.T) {
	const script = `ulimit -d 2097152 && exec pongfit predict "$1" --loggp "$2" --procs "$3"`
	program := testkit.Write(t, t.TempDir(), "barrier.txt", "barrier\n")
	many := testkit.Exec("", "sh", "-c", script, "sh", program, logGOPSimDefaults, "16777216")
	if many.Code != 1 || !strings.Contains(many.Stderr, "16777216 ranks need at least 2.5 GB of memory") {
		t.Errorf("exit %d: %.300s", many.Code, many.Stderr)
	}
	testkit.Run(t, "", "sh", "-c", script, "sh", program, logGOPSimDefaults, "1024")
}
