package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pongfit/pongfit/internal/testkit"
)

func newSpy(t *testing.T, family testkit.Family) testkit.Spy {
	t.Helper()
	testkit.Need(t, family.Compiler())
	spy := testkit.Spy{Dir: t.TempDir(), Family: family}
	if err := spy.Build(); err != nil {
		t.Fatal(err)
	}
	return spy
}

// wantHRelations requires that, as the spy saw it, every rank sent and received the same bytes in each superstep, and that those are the run's.
func wantHRelations(t *testing.T, spy testkit.Spy, procs int, run string) {
	t.Helper()
	const slots = 8
	moved := make([][]int64, procs)
	for rank := range moved {
		var err error
		if moved[rank], err = spy.Notes(rank, "f"); err != nil || len(moved[rank]) != len(moved[0]) {
			t.Fatalf("rank %d made %d fences and rank 0 %d: %v", rank, len(moved[rank])/slots, len(moved[0])/slots, err)
		}
	}
	seen := map[float64]bool{}
	for at := 0; at < len(moved[0]); at += slots {
		totals := make([]int64, 2*procs)
		for from := range procs {
			for to, bytes := range moved[from][at : at+procs] {
				totals[from], totals[procs+to] = totals[from]+bytes, totals[procs+to]+bytes
			}
		}
		if seen[float64(totals[0])] = true; slices.Min(totals) != slices.Max(totals) {
			t.Fatalf("in one superstep the ranks sent, and received, %v bytes", totals)
		}
	}
	recorded := map[float64]bool{}
	for _, r := range where(rowsOf(t, "clean", run), "op", "superstep") {
		recorded[r.Num("size_bytes")*r.Num("msgs")] = true
	}
	if fmt.Sprint(seen) != fmt.Sprint(recorded) || len(seen) < 5 {
		t.Errorf("supersteps moved %v bytes a rank, and the run says %v", seen, recorded)
	}
}

var quickBSP = []string{"pongfit", "collect", "bsp", "--reps", "1", "--sizes", "64,40KiB", "--chunk", "4KiB", "--max-words", "9", "--problem-sizes", "64"}

func TestEveryRankSendsAndReceivesH(t *testing.T) {
	testkit.Slow(t)
	forEachFamily(t, func(t *testing.T, family testkit.Family) {
		spy := newSpy(t, family)
		for i, flags := range [][]string{{"2"}, {"3"}, {"4"}, {"2", "--get"}, {"3", "--get", "--window", "create"}, {"2", "--window", "create"}} {
			run, procs := filepath.Join(spy.Dir, fmt.Sprint("run", i)), int(flags[0][0]-'0')
			testkit.Run(t, "", family.Local(procs, spy.Wrap(slices.Concat(quickBSP, []string{"-o", run, "--procs"}, flags)...)...)...)
			wantHRelations(t, spy, procs, run)
		}
		for name, args := range map[string][]string{
			"put": slices.Concat([]string{"SPY_SPOIL=put"}, quickBSP), "get": slices.Concat([]string{"SPY_SPOIL=get"}, quickBSP, []string{"--get"}),
			"fft": {"SPY_SPOIL=put", "pongfit", "collect", "fft", "--problem-sizes", "64"},
		} {
			if r := testkit.Exec(spy.Dir, family.Local(2, spy.Wrap(append(args, "-o", name)...)...)...); r.Code != exitFailed || !strings.Contains(r.Stderr, "faulty") {
				t.Errorf("a damaged %s: exit %d, %s", name, r.Code, r.Stderr)
			}
		}
	})
}

func TestFFTMatchesTheSerialTransform(t *testing.T) {
	testkit.Slow(t)
	forEachFamily(t, func(t *testing.T, family testkit.Family) {
		dir := t.TempDir()
		for _, procs := range []int{1, 2, 4} {
			run := fmt.Sprint("run", procs)
			testkit.Run(t, dir, family.Local(procs, "pongfit", "collect", "fft", "--procs", fmt.Sprint(procs), "--problem-sizes", "16,32,32K", "--reps", "2", "-o", run)...)
			e := testkit.Query(t, dir, "select provenance.result_error e from '"+run+"/run.json'")[0].Num("e")
			if rows := where(rowsOf(t, "clean", filepath.Join(dir, run)), "metric", "exchange"); !(e > 0 && e < 1e-10) || len(rows) != 3 {
				t.Errorf("%d ranks: an error of %v in %d transforms", procs, e, len(rows))
			}
		}
		if r := testkit.Exec(dir, family.Local(3, "pongfit", "collect", "fft", "-o", "three")...); r.Code != exitUsage || !strings.Contains(r.Stderr, "--procs 1,2\n") {
			t.Errorf("three ranks: exit %d, %s", r.Code, r.Stderr)
		}
	})
}

func TestAMissingWindowNamesItsCure(t *testing.T) {
	testkit.Need(t, testkit.OpenMPI.Launcher())
	bed, run := testkit.NeedTestbed(t, 3), filepath.Join(t.TempDir(), "run")
	args := slices.Concat([]string{self(t)}, quickBSP[1:], []string{"-o", run})
	r := testkit.Exec("", bed.Launch(testkit.OpenMPI, 1, args...)...)
	if _, err := os.Stat(run); r.Code != exitFailed || strings.Count(r.Stderr, "--mca osc pt2pt") != 1 || err == nil {
		t.Fatalf("exit %d, %s", r.Code, r.Stderr)
	}
	testkit.Run(t, "", bed.Launch(testkit.OpenMPI, 1, append([]string{"--mca", "osc", "pt2pt"}, args...)...)...)
	if rows := where(rowsOf(t, "fit", run), "param", "r"); len(rows) != 2 || rows[1].Num("nprocs") != 3 || !(rows[0].Num("value") > 0) {
		t.Errorf("the sweep gave %v", rows)
	}
}

// bspSamples are those of a machine with L = p µs, o = 100 ns, g = 1 ns a byte, r = 1 Gflop/s, and an FFT kernel at 2 Gflop/s.
func bspSamples(t *testing.T) (dir, samples string) {
	t.Helper()
	dir = t.TempDir()
	testkit.Query(t, dir, `copy (select *, null::text src_host, null::text dst_host, 'rank_max' metric from (
		select 'superstep' op, null::text variant, nprocs, size_bytes, msgs, null::bigint flops, nprocs * 1e-6 + msgs * 1e-7 + size_bytes * msgs * 1e-9 time_s
		from (values (2), (4)) p(nprocs), (values (0, 0), (8, 8), (8, 64), (8, 256), (64, 3), (4096, 3), (32768, 3), (32768, 300)) s(size_bytes, msgs)
		union all values ('kernel', 'vector', 2, null, null, 1000, 1e-6), ('kernel', 'fft_begin', 2, null, null, 1000000, 5e-4),
			('kernel', 'fft_finish', 2, null, null, 100000, 5e-5))) to 'samples.parquet'`)
	return dir, filepath.Join(dir, "samples.parquet")
}

func TestBSPCostOfPrograms(t *testing.T) {
	dir, samples := bspSamples(t)
	cost := func(program string, flags ...string) testkit.Row {
		return rowsOf(t, append([]string{"predict", program, "--mode", "bsp", "--from", samples}, flags...)...)[0]
	}
	const m = 1 << 14
	fft := cost("fft", "--procs", "4", "--set", "n=2^16")
	testkit.Near(t, "the FFT's computing", fft.Num("compute_s"), (5*m*14+6*m+5*m*2)/2e9, 1e-9)
	testkit.Near(t, "its communication", fft.Num("transfer_s"), 3*2*1e-7+12*m*1e-9, 1e-6)
	testkit.Near(t, "its synchronisation", fft.Num("wait_s"), 4e-6, 1e-6)
	testkit.Near(t, "the textbook's", cost("../../examples/fft-textbook.pf", "--procs", "4", "--set", "n=2^16").Num("time_s"), 5*m*16e-9+2*m*108e-9+3*4e-6, 1e-6)
	testkit.Near(t, "between measured counts", cost("../../examples/matvec.pf", "--procs", "3", "--set", "n=300").Num("time_s"), 2*3e-6+2e-7+1600e-9+60000e-9, 1e-6)
	gather := testkit.Write(t, dir, "gather.pf", "compute rank * 1ms\nput 1000 to 0\nsync\n")
	testkit.Near(t, "the busiest receiver", cost(gather, "--procs", "4").Num("time_s"), 3e-3+4e-6+3*1100e-9, 1e-6)
	if r := pongfit(t, "predict", gather, "--mode", "bsp", "--from", samples, "--procs", "64"); !strings.Contains(r.Stderr, "extrapolated") {
		t.Errorf("64 ranks from 4: %q", r.Stderr)
	}

	pongfit(t, "emit", "c", samples, "-o", filepath.Join(dir, "model.c"))
	for _, program := range compileModel(t, dir, "bsp.c") {
		emitted := func(args string) float64 {
			return numbersIn(t, testkit.Run(t, dir, append([]string{program}, strings.Fields(args)...)...).Stdout)[0]
		}
		testkit.Near(t, "C against eval", emitted("4 0 3 1048576"), rowsOf(t, "eval", samples, "--sizes", "1MiB")[1].Num("time_s"), 1e-9)
		testkit.Near(t, "C with work", emitted("2 5000 10 80"), 5e-6+2e-6+1e-6+80e-9, 1e-6)
		if !math.IsNaN(emitted("5 0 1 8")) {
			t.Error("an unmeasured process count has a cost")
		}
	}
	pongfit(t, "emit", "gnuplot", samples, "-o", filepath.Join(dir, "bsp.gp"))
	draw(t, dir, "bsp")
}
