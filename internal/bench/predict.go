package main

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/internal/testkit"
	"github.com/pongfit/pongfit/internal/units"
)

// programPredictions predicts the reference programs from one-way times, collectives, supersteps and kernels, all from launches of their own.
// A machine's speed changes from one minute to the next, so each launch is predicted from those just before it, and a case's error is the median over launches.
func programPredictions(b *bench) {
	programs := []string{"jacobi", "fft", "farm"}
	one := func(name string, launches int, launch launcher, procs string, sizes []string, budget ...string) {
		modes := []string{"sample", "mean", "min"}
		type place struct {
			mode, program string
			size          int
		}
		errs, measured := map[place][]float64{}, map[place][]float64{}
		for range launches {
			var from []string
			for _, collector := range [][]string{
				{"oneway", "--sizes", "0,4KiB,16KiB:1MiB", "--calls", "send,sendrecv,fanout"}, {"collective", "--procs", procs, "--ops", "allreduce", "--sizes", "8"},
				{"bsp", "--procs", procs, "--sizes", "4KiB:4MiB", "--problem-sizes", "1K"},
			} {
				from = append(from, "--from", b.collect(launch, append(collector, budget...)...))
			}
			for i, program := range programs {
				args := slices.Concat([]string{program, "--procs", procs, "--problem-sizes", sizes[i]}, budget)
				kernels, against := b.collect(launch, append(args, "--kernels-only")...), b.collect(launch, args...)
				for _, mode := range modes {
					for size, r := range b.rows(append([]string{"predict", program, "--mode", mode, "--from", kernels, "--against", against}, from...)...) {
						at := place{mode, program, size}
						errs[at], measured[at] = append(errs[at], r.Num("rel_err")), append(measured[at], r.Num("measured_s"))
					}
				}
			}
		}
		var single, apart []float64
		for at, times := range measured {
			for i := 1; at.mode == "sample" && i < launches; i++ {
				single, apart = append(single, 100*math.Abs(errs[at][i])), append(apart, math.Abs(off(times[i], times[i-1])))
			}
		}
		note("%s: a single launch is predicted within %.1f%% at the median, and differs from the launch before by %.1f%%", name, stats.Median(single), stats.Median(apart))
		for _, mode := range modes {
			var all []testkit.Row
			var each []string
			for _, program := range programs {
				var rows []testkit.Row
				for at := (place{mode, program, 0}); errs[at] != nil; at.size++ {
					rows = append(rows, testkit.Row{"rel_err": stats.Median(errs[at])})
				}
				_, _, signed := errorsOf(rows)
				all, each = append(all, rows...), append(each, program+signed)
			}
			median, worst, _ := errorsOf(all)
			line := fmt.Sprintf("%s, %s of each, %s: median error %.1f%%, worst %.1f%% (%s)", name, units.Count(launches, "launch"), mode, median, worst, strings.Join(each, "; "))
			if mode == "sample" {
				b.target(median <= 5 && worst <= 15, "%s; target 5%% and 15%%", line)
			} else {
				note("%s", line)
			}
		}
	}
	one("two ranks in shared memory", 21, local(), "2", []string{"96,128,160", "64K:256K", "8K,32K,64K"}, "--size-budget", "100ms")
	one("four hosts at 100 Mbit/s", 3, onTestbed(b.shapedHosts(4), 1, overTCP...), "4", []string{"96,128,160", "128K:512K", "8K,32K,64K"})
}

// averages shows how far means and minima fall short as the ranks grow, on distributions measured over TCP.
func averages(b *bench) {
	launch := local(testkit.OverTCP...)
	run := b.collect(launch, "oneway", "--calls", "send", "--sizes", "8,4KiB", "--reps", "50000")
	program := b.write("repeat 20\n compute 100us\n allreduce 8\nend\n")
	predict := func(mode string) []testkit.Row {
		return b.rows("predict", program, "--from", run, "--ppn", "1", "--procs", "2,16,128,1024,8192", "--mode", mode, "--trials", "9")
	}
	mean, least := predict("mean"), predict("min")
	for i, r := range predict("sample") {
		note("%5.0f ranks: sampled %9s; means give %+.0f%%, minima %+.0f%%", r.Num("procs"), units.Seconds(r.Num("time_s")),
			off(mean[i].Num("time_s"), r.Num("time_s")), off(least[i].Num("time_s"), r.Num("time_s")))
	}
}
