package main

import (
	"encoding/csv"
	"encoding/xml"
	"fmt"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pongfit/pongfit/internal/testkit"
)

// awkwardHosts would end a comment or a string, or run a command, in one output or another.
var awkwardHosts = []string{`a"b*/c/*??/`, "it's `touch ran` @x $(touch ran)", `<n&3>--\`}

// awkwardRun imports three pairs of such hosts, each with its own times and two jumps.
func awkwardRun(t *testing.T) (dir, run string) {
	t.Helper()
	var table strings.Builder
	w := csv.NewWriter(&table)
	_ = w.Write([]string{"src_host", "dst_host", "size_bytes", "time_us"})
	for i, pair := range [][2]int{{0, 1}, {0, 2}, {2, 1}} {
		for size := 0; size <= 1<<21; size = max(1, size*3/2+1) {
			us := 2 + float64(size)/1e3
			if size >= 3000 {
				us = 11 + float64(size)/4e3
			}
			if size >= 400_000 {
				us = 300 + float64(size)/9e3
			}
			for _, noise := range []float64{1, 1.001, 0.999, 1.002, 0.998, 30} {
				_ = w.Write([]string{awkwardHosts[pair[0]], awkwardHosts[pair[1]], strconv.Itoa(size), fmt.Sprint(us * noise * float64(i+1))})
			}
		}
	}
	w.Flush()
	dir = t.TempDir()
	run = filepath.Join(dir, "run")
	pongfit(t, "import", testkit.Write(t, dir, "*-- \\.csv", table.String()), "-o", run)
	return dir, run
}

// edgeSizes returns sizes at, and a byte either side of, each breakpoint of a pair's model.
func edgeSizes(t *testing.T, args ...string) []string {
	t.Helper()
	sizes := []int{0, 1, 100, 65535, 65536, 3 << 20}
	for _, r := range rowsOf(t, append([]string{"fit"}, args...)...) {
		if lo := int(r.Num("size_lo_bytes")); lo > 0 {
			sizes = append(sizes, lo-1, lo, lo+1)
		}
	}
	slices.Sort(sizes)
	return strings.Fields(strings.Trim(fmt.Sprint(slices.Compact(sizes)), "[]"))
}

func numbersIn(t *testing.T, text string) []float64 {
	t.Helper()
	var numbers []float64
	for _, word := range strings.Fields(text) {
		v, err := strconv.ParseFloat(word, 64)
		if err != nil {
			t.Fatal(err)
		}
		numbers = append(numbers, v)
	}
	return numbers
}

// compileModel builds an emitted file as C and as C++, each with a caller in C.
func compileModel(t *testing.T, dir, caller string) (programs []string) {
	t.Helper()
	testkit.Need(t, "gcc", "g++")
	caller, _ = filepath.Abs(filepath.Join("testdata", caller))
	strict := []string{"-Wall", "-Wextra", "-Werror", "-pedantic", "-O1"}
	for language, compile := range map[string][]string{"c": {"gcc", "-std=c99"}, "cxx": {"g++", "-std=c++11", "-x", "c++"}} {
		testkit.Run(t, dir, slices.Concat(compile, strict, []string{"-c", "model.c", "-o", language + ".o"})...)
		testkit.Run(t, dir, slices.Concat([]string{"gcc"}, strict, []string{caller, language + ".o", "-lm", "-o", language})...)
		programs = append(programs, filepath.Join(dir, language))
	}
	return programs
}

func TestEmittedCAgreesWithEval(t *testing.T) {
	dir, run := awkwardRun(t)
	chosen := awkwardHosts[0] + "," + awkwardHosts[1]
	pongfit(t, "emit", "c", run, "--pair", chosen, "--links", "2", "--link-latency", "1us", "--link-bandwidth", "1e9", "-o", filepath.Join(dir, "model.c"))
	for _, program := range compileModel(t, dir, "caller.c") {
		for _, ends := range [][2]int{{0, 1}, {2, 0}, {1, 2}} {
			a, b := awkwardHosts[ends[0]], awkwardHosts[ends[1]]
			sizes := edgeSizes(t, run, "--pair", a+","+b)
			got := numbersIn(t, testkit.Run(t, dir, append([]string{"--", program, a, b}, sizes...)...).Stdout)
			for i, r := range rowsOf(t, "eval", run, "--pair", a+","+b, "--sizes", strings.Join(sizes, ",")) {
				testkit.Near(t, "time at "+sizes[i], got[3*i], r.Num("time_s"), 1e-12)
				if a+","+b == chosen {
					testkit.Near(t, "time from factors at "+sizes[i], got[3*i+1]*2e-6+r.Num("size_bytes")/(got[3*i+2]*1e9), r.Num("time_s"), 1e-9)
				}
			}
		}
		if got := numbersIn(t, testkit.Run(t, dir, program, "no", "such", "8").Stdout); !math.IsNaN(got[0]) {
			t.Errorf("an unknown pair takes %v", got[0])
		}
	}
}

// draw runs a script, which must make a picture with ink on it and say nothing.
func draw(t *testing.T, dir, name string) {
	t.Helper()
	testkit.Need(t, "gnuplot")
	if r := testkit.Run(t, dir, "gnuplot", name+".gp"); r.Stderr != "" {
		t.Errorf("gnuplot %s.gp: %s", name, r.Stderr)
	}
	picture, err := png.Decode(strings.NewReader(testkit.Read(t, dir, name+".png")))
	if err != nil {
		t.Fatal(err)
	}
	ink := 0
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			if r, _, _, _ := picture.At(x, y).RGBA(); r < 0x8000 {
				ink++
			}
		}
	}
	if ink < 2000 {
		t.Errorf("%s.png has only %d dark pixels", name, ink)
	}
}

func TestGnuplotDrawsTheScript(t *testing.T) {
	dir, run := awkwardRun(t)
	models, summaries := filepath.Join(dir, "models.parquet"), filepath.Join(dir, "summaries.parquet")
	pongfit(t, "clean", run, "-o", summaries)
	pongfit(t, "fit", run, "-o", models)
	two := testkit.Write(t, dir, "two.csv", "size_bytes,time_us\n100,1.5\n101,1.5\n")
	for name, args := range map[string][]string{
		"run": {run}, "pair": {run, "--pair", awkwardHosts[2] + "," + awkwardHosts[1]}, "it's": {run, "--pair", awkwardHosts[0] + "," + awkwardHosts[1]},
		"hockney": {summaries, "--model", "hockney"}, "both": {models, summaries}, "models": {models}, "two": {two},
	} {
		pongfit(t, append([]string{"emit", "gnuplot", "-o", filepath.Join(dir, name+".gp")}, args...)...)
		draw(t, dir, name)
	}
	if _, err := os.Stat(filepath.Join(dir, "ran")); err == nil {
		t.Error("gnuplot ran a host's name")
	}

	testkit.Run(t, dir, "gnuplot", "-e", "out='pair.svg'", "pair.gp")
	var svg struct{ XMLName xml.Name }
	if text := testkit.Read(t, dir, "pair.svg"); xml.Unmarshal([]byte(text), &svg) != nil || !strings.Contains(text, "touch ran") {
		t.Error("the SVG is broken or lacks the hosts' names")
	}
	r := testkit.Run(t, dir, "gnuplot", "pair.gp", "-e", `print sprintf("%.17g", f(5000)), |$outliers|, |$measured|`)
	got := numbersIn(t, r.Stderr)
	testkit.Near(t, "f(5000)", got[0], rowsOf(t, "eval", run, "--pair", awkwardHosts[1]+","+awkwardHosts[2], "--sizes", "5000")[0].Num("time_s"), 1e-12)
	if got[1] != got[2] || got[1] == 0 {
		t.Errorf("%v outliers drawn for %v sizes with one each", got[1], got[2])
	}
}

// simulate returns the one-way times of a ping-pong between two ranks under smpirun.
func simulate(t *testing.T, platform string, a, b int, sizes []string) []float64 {
	t.Helper()
	testkit.Need(t, "smpicc", "smpirun")
	program := filepath.Join(t.TempDir(), "pingpong")
	testkit.Run(t, "", "smpicc", "-Wall", "-Wextra", "-Werror", "testdata/pingpong.c", "-o", program)
	args := []string{
		"smpirun", "-np", strconv.Itoa(max(a, b) + 1), "-platform", "platform.xml", "-hostfile", "hostfile",
		"--cfg=smpi/simulate-computation:no", program, strconv.Itoa(a), strconv.Itoa(b),
	}
	times := numbersIn(t, testkit.Run(t, platform, append(args, sizes...)...).Stdout)
	if len(times) != len(sizes) {
		t.Fatalf("%d times for %d sizes", len(times), len(sizes))
	}
	return times
}

func wantSimulated(t *testing.T, pair string, input ...string) (platform string) {
	t.Helper()
	platform = filepath.Join(t.TempDir(), "platform")
	if pair != "" {
		input = append(slices.Clone(input), "--pair", pair)
	}
	pongfit(t, append([]string{"emit", "simgrid", "-o", platform}, input...)...)
	sizes := edgeSizes(t, input...)
	got := simulate(t, platform, 0, 1, sizes)
	for i, r := range rowsOf(t, append([]string{"eval", "--sizes", strings.Join(sizes, ",")}, input...)...) {
		testkit.Near(t, "simulated time at "+sizes[i], got[i], r.Num("time_s"), 1e-3)
	}
	return platform
}

func TestSimGridAgreesWithEval(t *testing.T) {
	t.Run("awkward hosts", func(t *testing.T) {
		dir, run := awkwardRun(t)
		platform := wantSimulated(t, awkwardHosts[0]+","+awkwardHosts[1], run)
		// The third pair's times are three times the first's, which its link alone can express.
		want := rowsOf(t, "eval", run, "--pair", awkwardHosts[1]+","+awkwardHosts[2], "--sizes", "8,1MiB")
		chosenFirst := strings.Fields(testkit.Read(t, platform, "hostfile"))
		second := slices.IndexFunc(chosenFirst, func(id string) bool { return strings.HasPrefix(id, "it_s") })
		for i, got := range simulate(t, platform, second, 2, []string{"8", "1048576"}) {
			testkit.Near(t, "another pair's time", got, want[i].Num("time_s"), 0.01)
		}
		for _, folder := range []string{dir, platform} {
			if _, err := os.Stat(filepath.Join(folder, "ran")); err == nil {
				t.Error("smpirun ran a host's name")
			}
		}
	})
	t.Run("shared memory", func(t *testing.T) { wantSimulated(t, "", "../../examples/pingpong.csv") })
	t.Run("within a node", func(t *testing.T) {
		table := "src,dst,bytes,time_ns\nn1,n2,0,2000\nn1,n2,100000,9000\n" +
			"n1,n1,0,90\nn1,n1,8,90\nn1,n1,16,90\nn1,n1,32,90\nn1,n1,64,150\nn1,n1,128,151\nn1,n1,256,153\nn1,n1,512,157\nn1,n1,1024,165\n"
		wantSimulated(t, "n1,n1", testkit.Write(t, t.TempDir(), "t.csv", table))
	})
	t.Run("classic", func(t *testing.T) {
		wantSimulated(t, "", testkit.Corpus(t, "fit/pingpong-in.dat"), "--model", "classic", "--columns", "size,time", "--time-unit", "us")
	})
}

func TestClassicGivesSimGridsFactors(t *testing.T) {
	dir := t.TempDir()
	input := []string{testkit.Corpus(t, "fit/pingpong-in.dat"), "--model", "classic", "--columns", "size,time", "--time-unit", "us"}
	want := [][]float64{ // from size, points, µs per byte, µs, bandwidth factor, latency factor
		{0, 50, 0, 98.0633, 1e9, 2.04299}, {64, 57, 0.037963, 93.0877, 0.210731, 1.93933},
		{127, 123, 0.0246645, 94.0447, 0.324353, 1.95926}, {257, 474, 0.0236608, 93.7637, 0.338112, 1.95341},
		{732, 469, 0.0233927, 93.6146, 0.341987, 1.9503}, {1426, 668, 0.0131384, 77.3159, 0.608902, 1.61075},
		{3484, 356, 0.0103235, 90.2886, 0.77493, 1.88101}, {5776, 374, 0.00735707, 105.022, 1.08739, 2.18796},
		{9376, 377, 0.0136219, 124.464, 0.58729, 2.59299}, {15424, 1081, 0.0114635, 167.446, 0.697866, 3.48845},
		{65472, 3586, 0.00850436, 558.894, 0.940694, 11.6436},
	}
	rows := rowsOf(t, append([]string{"fit"}, input...)...)
	if len(rows) != 2*len(want) || rows[0].Num("n_outliers") != 66 {
		t.Fatalf("%d segments and %v outliers, want 11 and 66", len(rows)/2, rows[0]["n_outliers"])
	}
	pongfit(t, append([]string{"emit", "c", "--links", "2", "--link-latency", "2.4e-5", "--link-bandwidth", "1.25e8", "-o", filepath.Join(dir, "model.c")}, input...)...)
	program := compileModel(t, dir, "caller.c")[0]
	for i, w := range want {
		intercept, slope := rows[2*i], rows[2*i+1]
		factors := numbersIn(t, testkit.Run(t, dir, program, "host0", "host1", fmt.Sprint(w[0])).Stdout)
		got := []float64{slope.Num("size_lo_bytes"), slope.Num("n_points"), slope.Num("value") * 1e6, intercept.Num("value") * 1e6, factors[2], factors[1]}
		if fmt.Sprintf("%.6g", got) != fmt.Sprintf("%.6g", w) {
			t.Errorf("segment %d is %.6g, want %.6g", i, got, w)
		}
	}
	if !strings.Contains(testkit.Read(t, dir, "model.c"), "Outliers: 66") {
		t.Error("the file's head lacks the outlier count")
	}
}
