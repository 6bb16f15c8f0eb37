package main

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/internal/testkit"
	"github.com/pongfit/pongfit/internal/units"
)

// overTCP lets Debian's Open MPI make windows between hosts.
var overTCP = []string{"--mca", "osc", "pt2pt"}

// shapedHosts returns a testbed on which every direction between two hosts carries 100 Mbit/s.
func (b *bench) shapedHosts(hosts int) *testkit.Testbed {
	bed := b.testbed(hosts)
	for i := 1; i <= hosts; i++ {
		for j := i + 1; j <= hosts; j++ {
			shape(bed, i, j, 100)
		}
	}
	return bed
}

// bspTable prints g and L by process count, and holds the block g against a known rate.
func bspTable(b *bench) {
	shaped := b.shapedHosts(4)
	short := []string{"bsp", "--sizes", "16:1MiB", "--problem-sizes", "1K"}
	for _, setUp := range []struct {
		name string
		run  string
	}{
		{"Open MPI, shared memory", b.collect(local(), short...)},
		{"Open MPI, shared memory, MPI_Win_create", b.collect(local(), append(short, "--window", "create")...)},
		{"MPICH, shared memory", b.collect(func(args ...string) []string { return testkit.MPICH.Local(2, args...) }, short...)},
		{"Open MPI, TCP at 100 Mbit/s", b.collect(onTestbed(shaped, 1, overTCP...), append(short, "--procs", "2,3,4")...)},
	} {
		rows := b.rows("fit", setUp.run)
		for _, r := range where(rows, "param", "o") {
			value := func(name string) float64 { return last(where(rows, "nprocs", r["nprocs"], "param", name)).Num("value") }
			note("%-40s p=%v: empty %s; classic g %s = %.0f flops, L %s = %.0f flops; o %s; block g %.3g ns/B; r %.1f Gflop/s; held-out error %s",
				setUp.name, r["nprocs"], units.Seconds(value("L_empty")), units.Seconds(value("g_classic")), value("g_classic_flops"),
				units.Seconds(value("L_classic")), value("L_classic_flops"), units.Seconds(value("o")), value("g")*1e9, value("r")/1e9, units.Percent(r.Num("rel_err")))
			if truth := 1 / testkit.PayloadRate(100); len(where(rows, "param", "o")) > 1 && r.Num("nprocs") == 2 {
				b.target(within(value("g"), truth, 10), "two hosts at 100 Mbit/s: block g is %+.1f%% off the true seconds a byte; target within 10%%", off(value("g"), truth))
			}
		}
	}
}

// launchesInTurns runs collectors in turns, and returns each one's runs as repeated flags.
func (b *bench) launchesInTurns(launches int, launch launcher, flags []string, collectors ...[]string) (args [][]string) {
	args = make([][]string, len(collectors))
	for range launches {
		for i, collector := range collectors {
			args[i] = append(args[i], flags[i], b.collect(launch, collector...))
		}
	}
	return args
}

// errorsOf returns the median and the worst of the rows' errors in percent, and each with its sign.
func errorsOf(rows []testkit.Row) (median, worst float64, each string) {
	var errs []float64
	for _, r := range rows {
		errs, each = append(errs, 100*math.Abs(r.Num("rel_err"))), each+fmt.Sprintf(" %+.1f", 100*r.Num("rel_err"))
	}
	return stats.Median(errs), slices.Max(errs), each
}

// fftPrediction predicts the FFT from BSP runs. Launches of one program differ by more than the target, so several of each are pooled.
func fftPrediction(b *bench) {
	one := func(name string, launches int, launch launcher, lengths string, flags ...string) {
		sizes := append([]string{"--problem-sizes", lengths}, flags...)
		runs := b.launchesInTurns(launches, launch, []string{"--from", "--against"}, append([]string{"bsp"}, sizes...), append([]string{"fft"}, sizes...))
		predict := func(program string) []testkit.Row {
			return b.rows(slices.Concat([]string{"predict", program, "--mode", "bsp"}, runs[0], runs[1])...)
		}
		rows := predict("fft")
		median, worst, each := errorsOf(rows)
		b.target(median <= 10 && worst <= 25, "%s, %s of each: median error %.1f%%, worst %.1f%% (by n:%s); target 10%% and 25%%",
			name, units.Count(launches, "launch"), median, worst, each)
		exchanges := where(b.rows(append([]string{"clean"}, slices.DeleteFunc(slices.Clone(runs[1]), func(s string) bool { return s == "--against" })...)...), "metric", "exchange")
		var shares []float64
		for _, r := range rows {
			var times []float64
			for _, e := range where(exchanges, "problem_size", r["problem_size"]) {
				times = append(times, e.Num("time_s"))
			}
			r["rel_err"], shares = (r.Num("transfer_s")+r.Num("wait_s"))/stats.Median(times)-1, append(shares, stats.Median(times)/r.Num("measured_s"))
		}
		median, worst, _ = errorsOf(rows)
		note("  the communication term alone, %.0f%% of the time: median %.1f%%, worst %.1f%%", 100*stats.Median(shares), median, worst)
		median, worst, _ = errorsOf(predict(filepath.Join(testkit.Root(), "examples", "fft-textbook.pf")))
		note("  the textbook formula: median %.0f%%, worst %.0f%%", median, worst)
	}
	one("two ranks in shared memory", 7, local(), "4K:1M", "--size-budget", "200ms")
	for _, hosts := range []int{2, 4} {
		one(fmt.Sprint(hosts, " hosts at 100 Mbit/s"), 1, onTestbed(b.shapedHosts(hosts), 1, overTCP...), "64K:1M", "--procs", fmt.Sprint(hosts))
	}
}
