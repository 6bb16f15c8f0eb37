package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pongfit/pongfit/internal/mpi"
	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/internal/testkit"
)

func TestAShiftedDriftingClockIsCorrected(t *testing.T) {
	testkit.Slow(t)
	if testkit.Need(t, "unshare", "duckdb"); os.Geteuid() != 0 {
		testkit.Missing(t, "root, for a time namespace")
	}
	forEachFamily(t, func(t *testing.T, family testkit.Family) {
		spy := newSpy(t, family)
		run := filepath.Join(spy.Dir, "run")
		var flags []string
		if family == testkit.MPICH {
			flags = []string{"-bind-to", "hwthread"} // its ranks never yield, so two on one core take a time slice a message
		}
		testkit.Run(t, "", spy.SkewedOneWay(flags, self(t), run, "--reps", "100000", "--size-budget", "10s")...)
		errs, err := spy.ClockErrors(run)
		if err != nil {
			t.Fatal(err)
		}
		about := testkit.Query(t, run, "select (max(start_ns) - min(start_ns)) * 50e-15 drifted, (select provenance.clock.error_bound_s from 'run.json') bound from '*.parquet'")[0]
		if worst := max(slices.Max(errs), -slices.Min(errs)); worst > about.Num("bound") || about.Num("bound") > about.Num("drifted") {
			t.Errorf("times are up to %v off; the stated bound is %v, and the clock drifted by %v", worst, about["bound"], about["drifted"])
		}
		pongfit(t, "histogram", run, "-o", filepath.Join(spy.Dir, "h.parquet"))
		if out := pongfit(t, "show", filepath.Join(spy.Dir, "h.parquet")).Stdout; !strings.Contains(out, "of the truth") || !strings.Contains(out, "█") {
			t.Errorf("show lacks the bound or the picture:\n%s", out)
		}
	})
}

func TestEveryCollectiveIsChecked(t *testing.T) {
	testkit.Slow(t)
	forEachFamily(t, func(t *testing.T, family testkit.Family) {
		spy := newSpy(t, family)
		testkit.Run(t, spy.Dir, family.Local(4, "pongfit", "collect", "collective", "--procs", "2,3,4", "--sizes", "1,70001", "--reps", "2", "--rank-times", "-o", "run")...)
		rows := testkit.Query(t, spy.Dir, `select op, nprocs, count(distinct (metric, src_rank)) series, count(*) filter (span < time_s - 1e-4) longer
			from (select *, max(time_s) filter (metric = 'span') over (partition by op, nprocs, size_bytes, rep) span from 'run/*.parquet') group by all`)
		for _, r := range rows {
			if r.Num("series") != 2+r.Num("nprocs") || r.Num("longer") != 0 {
				t.Errorf("%v", r)
			}
		}
		if len(rows) != 3*len(mpi.Collectives) {
			t.Errorf("%d operations and process counts", len(rows))
		}
		for _, op := range mpi.Collectives[1:] {
			r := testkit.Exec(spy.Dir, family.Local(2, spy.Wrap("SPY_SPOIL="+op, "pongfit", "collect", "collective", "--ops", op, "--sizes", "100", "-o", op)...)...)
			if r.Code != exitFailed || !strings.Contains(r.Stderr, "wrong result from "+op) {
				t.Errorf("a damaged %s: exit %d, %s", op, r.Code, r.Stderr)
			}
		}
	})
}

func TestOneWaySweepsContention(t *testing.T) {
	testkit.Need(t, testkit.OpenMPI.Launcher())
	bed, dir := testkit.NeedTestbed(t, 4), t.TempDir()
	testkit.Run(t, "", bed.Launch(testkit.OpenMPI, 2, self(t), "collect", "oneway", "--sizes", "8,128KiB", "--reps", "3", "-o", filepath.Join(dir, "run"))...)
	var got []string
	for _, r := range testkit.Query(t, dir, `select src_host = dst_host inside, variant, nprocs, ppn, concurrency, count(distinct (src_rank, dst_rank)) flows,
		count(*) filter (status != 'warmup' and start_ns > 0) n from 'run/*.parquet' where metric = 'one_way' and variant != 'isend' group by all order by all`) {
		got = append(got, fmt.Sprintf("%v %v %v %v", r["nprocs"], r["ppn"], r["concurrency"], r["flows"]))
		if r.Num("n") != 6*r.Num("flows") {
			t.Errorf("%v", r)
		}
	}
	want := []string{"3 1 2 2", "4 1 3 3", "2 1 1 2", "4 1 2 4", "4 2 2 4", "8 2 4 8", "2 1 2 2", "4 1 4 4", "4 2 4 4", "8 2 8 8", "2 2 1 2", "2 2 2 2"}
	if !slices.Equal(got, want) {
		t.Errorf("ranks, ranks a node, transfers at once and flows: %q, want %q", got, want)
	}
}

func TestHistogramsFromSamplesToSampler(t *testing.T) {
	dir := t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	// Two modes, and a retransmission in one sample of a thousand.
	testkit.Query(t, dir, `create table s as select 'send' op, 'one_way' metric, night, 'a' src_host, dst_host, concurrency, size_bytes,
			if(i % 1000 = 7, 0.2, 0) + concurrency * (1 + size_bytes / 1000) * if(i % 10 < 3, 30e-6, 10e-6) * (1 + (hash(i, night) % 1000 + hash(i, dst_host) % 1000) / 1e4) time_s
		from range(5000) r(i), (values ('2026-01-01'), ('2026-01-02')) n(night), (values ('b'), ('c')) d(dst_host), (values (1), (3)) c(concurrency), (values (0), (1000)) z(size_bytes);
		copy (from s where night = '2026-01-01') to 'one.parquet'; copy (from s where night = '2026-01-02') to 'two.parquet';
		copy (select * exclude (night) replace (null::text as src_host, null::text as dst_host) from s) to 'both.parquet'`)
	for _, name := range []string{"one", "two"} {
		pongfit(t, "histogram", in(name+".parquet"), "-o", in(name+".h.parquet"))
	}
	pongfit(t, "histogram", in("one.h.parquet"), in("two.h.parquet"), "--sum", "pairs,nights", "-o", in("sum.parquet"))
	if sum, both := pongfit(t, "show", in("sum.parquet"), "--csv").Stdout, pongfit(t, "histogram", in("both.parquet"), "--csv").Stdout; sum != both {
		t.Errorf("the sum of the histograms is not the histogram of both:\n%.400s\n%.400s", sum, both)
	}
	if r := testkit.Query(t, dir, `select count(*) filter (n != (select count(*) from 'both.parquet' s where s.concurrency = h.concurrency and s.size_bytes = h.size_bytes
		and time_s >= bin_lo_s and time_s < bin_hi_s)) wrong, sum(n) filter (bin_hi_s > 0.2)::int tail from 'sum.parquet' h`)[0]; r.Num("wrong") != 0 || r.Num("tail") != 80 {
		t.Errorf("DuckDB counts otherwise: %v", r)
	}
	modes := where(where(rowsOf(t, "histogram", in("sum.parquet"), "--shapes", "--sizes", "0"), "kind", "mode"), "concurrency", 1.0)
	if len(modes) != 2 {
		t.Fatal(modes)
	}
	testkit.Near(t, "the second mode", modes[1].Num("mode_s"), 33e-6, 0.04)
	testkit.Near(t, "its share", modes[1].Num("share"), 0.3, 0.01)
	pongfitExit(t, []int{exitFailed}, "histogram", in("one.parquet"), in("one.h.parquet"))

	pongfit(t, "emit", "c", in("both.parquet"), "--sampler", "-o", in("model.c"))
	exact := testkit.Query(t, dir, "select quantile_cont(time_s, [0.05, 0.5, 0.65, 0.75, 0.99]) q from 'both.parquet' where concurrency = 1 and size_bytes = 0")[0]["q"].([]any)
	for _, program := range compileModel(t, dir, "sampler.c") {
		for args, factor := range map[string]float64{"0 1": 1, "1000 3": 6, "500 2": 3, "2000 9": 12} {
			draws := stats.Sorted(numbersIn(t, testkit.Run(t, dir, append([]string{program}, strings.Fields(args)...)...).Stdout))
			for i, q := range []float64{0.05, 0.5, 0.65, 0.75, 0.99} {
				testkit.Near(t, fmt.Sprint("quantile ", q, " of ", args), stats.Quantile(draws, q), factor*exact[i].(float64), 0.022)
			}
			if tail := len(draws) - slices.IndexFunc(draws, func(v float64) bool { return v > 0.19 }); math.Abs(float64(tail)-20) > 14 {
				t.Errorf("%d of 20,000 draws are in a tail of 0.1%%", tail)
			}
		}
	}
	pongfit(t, "emit", "gnuplot", in("sum.parquet"), "-o", in("tails.gp"))
	draw(t, dir, "tails")
}

func TestMeansHaveNoDistribution(t *testing.T) {
	osu := testkit.Write(t, t.TempDir(), "osu.txt", "# OSU MPI Latency Test v5.8\n# Size  Latency (us)\n0  1.50\n8  1.75\n")
	for _, args := range [][]string{{"histogram"}, {"show", "--histogram"}, {"emit", "gnuplot", "--distribution"}, {"emit", "c", "--sampler"}} {
		if r := pongfitExit(t, []int{exitFailed}, append(args, osu)...); !strings.Contains(r.Stderr, "holds means") {
			t.Errorf("%v: %s", args, r.Stderr)
		}
	}
}
