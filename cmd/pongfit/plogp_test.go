package main

import (
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pongfit/pongfit/internal/testkit"
)

func TestCollectPLogP(t *testing.T) {
	forEachFamily(t, func(t *testing.T, family testkit.Family) {
		for variant, flags := range map[string][]string{"send": {}, "isend": {"--nonblocking", "--gaps", "derived"}} {
			run := filepath.Join(t.TempDir(), "run")
			args := []string{"pongfit", "collect", "plogp", "--sizes", "0:4KiB", "--max-sizes", "18", "--max-reps", "8", "--confidence", "0.9", "-o", run}
			testkit.Run(t, "", family.Local(2, append(args, flags...)...)...)
			series := where(where(rowsOf(t, "clean", run), "op", "plogp"), "variant", variant)
			sizes, gaps := len(where(series, "metric", "rtt")), len(where(series, "metric", "gap"))
			if sizes < 14 || sizes > 18 || len(series) != 3*sizes+gaps || gaps != map[string]int{"send": sizes, "isend": 1}[variant] {
				t.Errorf("%s: %d series of %d sizes, %d of them gaps", variant, len(series), sizes, gaps)
			}
			for _, s := range series {
				if most := map[bool]float64{true: 32, false: 16}[s.Num("size_bytes") <= 1024]; s.Num("n") < 5 || s.Num("n") > most {
					t.Errorf("%v at %v bytes has %v samples", s["metric"], s["size_bytes"], s["n"])
				}
			}
			// The collector's level is the fit's, unless the fit names another.
			width := func(flags ...string) float64 {
				return where(rowsOf(t, append([]string{"fit", run}, flags...)...), "param", "or_cnfint")[1].Num("value")
			}
			if own := width(); own != width("--confidence", "0.9") || own > width("--confidence", "0.99") {
				t.Errorf("the half-width at the collector's level is %v", own)
			}
		}
	})
}

func TestEagerLimitIsFoundToTheByte(t *testing.T) {
	testkit.Need(t, testkit.OpenMPI.Launcher())
	collect := func(args ...string) string {
		run := filepath.Join(t.TempDir(), "run")
		flags := slices.Concat(testkit.OverTCP, []string{"--mca", "btl_tcp_eager_limit", "20000", "pongfit", "collect"}, args, []string{"--reps", "5", "-o", run})
		testkit.Run(t, "", testkit.OpenMPI.Local(2, flags...)...)
		return run
	}
	// The limit counts a header, which grew in Open MPI 5.
	want := 20000.0 - 80
	if strings.Contains(testkit.Run(t, "", testkit.OpenMPI.Launcher(), "--version").Stdout, ") 4.") {
		want = 20000 - 56
	}
	if s := where(rowsOf(t, "fit", collect("plogp", "--sizes", "1,64KiB"), "--model", "loggp"), "param", "S")[0]; s.Num("value") != want {
		t.Errorf("S = %v, want %v", s["value"], want)
	}
	if rows := rowsOf(t, "fit", collect("pingpong", "--sizes", "8KiB:64KiB")); len(where(rows, "size_lo_bytes", want+1)) == 0 {
		t.Errorf("no segment starts at %v: %v", want+1, rows)
	}
}

// plogpSamples writes samples of four hosts, of which b and d were not measured together, with a time of measuring.
func plogpSamples(t *testing.T) (dir, samples string) {
	t.Helper()
	dir = t.TempDir()
	testkit.Query(t, dir, `copy (
		select 'plogp' op, metric, src_host, dst_host, size_bytes, 1700000000000000000 + size_bytes * 1000000000 start_ns,
			(base + size_bytes * 1e-9) * k * (1 + (rep * rep % 7) / 100) time_s
		from (values ('a', 'b', 1), ('a', 'c', 2), ('d', 'a', 3), ('b', 'c', 4), ('c', 'd', 5)) p(src_host, dst_host, k),
			(values ('os', 1e-6), ('or', 2e-6), ('gap', 3e-6), ('rtt', 2e-5)) m(metric, base),
			(values (0::bigint), (1), (4096), (65536)) s(size_bytes), range(9) r(rep)) to 'samples.parquet'`)
	return dir, filepath.Join(dir, "samples.parquet")
}

// valuesOf returns each parameter and some one-way times, by pair, name and size.
func valuesOf(t *testing.T, args ...string) map[string]float64 {
	t.Helper()
	values := map[string]float64{}
	add := func(r testkit.Row, name string, size, value float64) {
		if math.IsNaN(size) {
			size = -1
		}
		hosts := []string{r.Text("src_host"), r.Text("dst_host")}
		slices.Sort(hosts)
		values[fmt.Sprintf("%s,%s,%s,%.0f", hosts[0], hosts[1], name, size)] = value
	}
	for _, r := range where(rowsOf(t, append([]string{"fit", "--model", "plogp"}, args...)...), "class", nil) {
		add(r, r.Text("param"), r.Num("size_lo_bytes"), r.Num("value"))
	}
	for _, r := range rowsOf(t, append([]string{"eval", "--model", "plogp", "--sizes", "3,5000,1000000"}, args...)...) {
		add(r, "one_way", r.Num("size_bytes"), r.Num("time_s"))
	}
	return values
}

func TestBoostLoadsOurArchives(t *testing.T) {
	testkit.Need(t, "g++")
	if _, err := os.Stat("/usr/include/boost/archive"); err != nil {
		testkit.Missing(t, "Boost.Serialization")
	}
	dir, samples := plogpSamples(t)
	program, models := filepath.Join(dir, "archive"), filepath.Join(dir, "models.parquet")
	testkit.Run(t, "", "g++", "-std=c++11", "-Wall", "-Wextra", "-Werror", "testdata/archive.cpp", "-lboost_serialization", "-o", program)
	pongfit(t, "fit", samples, "-o", models)
	for name, flags := range map[string][]string{"text": {}, "binary": {"--binary"}, "lone": {"--pair", "c,d"}, "lone.bin": {"--pair", "c,d", "--binary"}} {
		path, args, prefix := filepath.Join(dir, name), []string{program, name}, ""
		r := pongfit(t, append([]string{"emit", "boost", models, "-o", path}, flags...)...)
		want := valuesOf(t, models)
		if strings.HasPrefix(name, "lone") {
			args, prefix, want = append(args, "lone"), "c,d,", valuesOf(t, models, "--pair", "c,d")
		} else if !strings.Contains(r.Stderr, "1 of 6 pairs") {
			t.Errorf("the missing pair went unmentioned: %q", r.Stderr)
		}
		lines := strings.Fields(testkit.Run(t, dir, args...).Stdout)
		for _, line := range lines {
			at := strings.LastIndexByte(line, ',')
			key, got := prefix+strings.TrimLeft(line[:at], ","), numbersIn(t, line[at+1:])[0]
			if tolerance := map[bool]float64{true: 1e-12}[strings.Contains(key, "one_way")]; want[key] == 0 {
				t.Errorf("%s: Boost found %s", name, line)
			} else {
				testkit.Near(t, name+" "+key, got, want[key], tolerance)
			}
		}
		if len(lines) != len(want) {
			t.Errorf("%s: Boost found %d values of %d", name, len(lines), len(want))
		}
		if back := valuesOf(t, path); !maps.Equal(back, want) {
			t.Errorf("%s does not read back", name)
		}
	}
}

func TestArchivesAndTablesAreInputs(t *testing.T) {
	dir, samples := plogpSamples(t)
	in := func(name string) string { return filepath.Join(dir, name) }
	if r := pongfit(t, "emit", "plogp-table", samples, "-o", in("short")); !strings.Contains(r.Stderr, "--digits 8") {
		t.Errorf("no word of lost digits: %q", r.Stderr)
	}
	pongfit(t, "emit", "plogp-table", samples, "--digits", "15", "-o", in("table"))
	want := valuesOf(t, samples)
	for range 2 {
		pongfit(t, "import", in("table"), "-o", in("run"))
	}
	pongfit(t, "emit", "boost", in("run"), "-o", in("archive"))
	got := valuesOf(t, in("archive"))
	for key, v := range want {
		if !strings.Contains(key, "rtt") { // a table has none
			testkit.Near(t, key, got[key], v, 1e-7)
		}
	}
	if len(got) != len(want) {
		t.Errorf("%d values of %d came through", len(got), len(want))
	}
	pongfitExit(t, []int{exitFailed}, "fit", in("run"), "-o", in("run/models.parquet"))
	pongfit(t, "import", in("archive"), "../../examples/pingpong.csv", "-o", in("run"))
	if rows := where(rowsOf(t, "fit", in("run")), "class", nil); len(where(rows, "param", "L")) != 10 || len(where(rows, "model", "piecewise")) == 0 {
		t.Errorf("a run of two sets of models and one of samples gave %d rows", len(rows))
	}
	for _, model := range []string{"plogp", "loggp"} {
		pongfit(t, "emit", "gnuplot", in("archive"), "--model", model, "-o", in(model+".gp"))
		draw(t, dir, model)
	}
	wantSimulated(t, "a,c", in("archive"))

	pongfit(t, "emit", "loggopsim", in("archive"), "--pair", "a,b", "-o", in("flags"))
	flags := testkit.Read(t, in("flags"))
	var unit, l, o, g, perByte float64
	_, err1 := fmt.Sscanf(flags[strings.Index(flags, " Time unit")+1:], "Time unit: %g ns", &unit)
	_, err2 := fmt.Sscanf(flags[strings.Index(flags, "\n-L")+1:], "-L %g -o %g -g %g -G %g", &l, &o, &g, &perByte)
	if err1 != nil || err2 != nil || perByte != math.Trunc(perByte) {
		t.Fatal(flags, err1, err2)
	}
	testkit.Near(t, "LogGOPSim's time", (2*o+l+99999*perByte)*unit*1e-9,
		rowsOf(t, "eval", in("archive"), "--pair", "a,b", "--model", "loggp", "--sizes", "100000")[0].Num("time_s"), 0.005)
}

func TestOtherProgramsArchives(t *testing.T) {
	for _, name := range []string{"one.txt", "one.bin", "vector.txt", "vector.bin"} {
		var want []float64
		for line := range strings.Lines(testkit.Read(t, testkit.Corpus(t, "boost/"+name[:len(name)-3]+"expected"))) {
			if words := strings.Fields(line); words[0] == "link" {
				want = append(want, numbersIn(t, words[3])...)
			} else {
				want = append(want, numbersIn(t, line)...)
			}
		}
		var got []float64
		for _, r := range rowsOf(t, "show", testkit.Corpus(t, "boost/"+name)) {
			if r["param"] == "time" {
				got = append(got, r.Num("size_lo_bytes"))
			}
			got = append(got, r.Num("value"))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: %v, want %v", name, got, want)
		}
	}
	for from, to := range map[string]string{"cpm.txt": "cpm.table", "cpm.bin": "cpm.table", "cpm.table": "cpm.table", "one.bin": "one.table"} {
		if got := pongfit(t, "emit", "plogp-table", testkit.Corpus(t, "boost/"+from)).Stdout; got != testkit.Read(t, testkit.Corpus(t, "boost/"+to)) {
			t.Errorf("%s does not give %s:\n%s", from, to, got)
		}
	}
	pair := rowsOf(t, "eval", testkit.Corpus(t, "boost/vector.txt"), "--pair", "2,1", "--sizes", "0")
	if got := strconv.FormatFloat(pair[0].Num("time_s"), 'g', 6, 64); len(pair) != 1 || got != "2.465e-05" {
		t.Errorf("the pair 1-2 takes %s", got)
	}
}
