package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/testkit"
	"github.com/pongfit/pongfit/internal/units"
)

// programPredictions predicts the reference programs from one-way times, collectives, supersteps and kernels, all from launches of their own.
func programPredictions(b *bench) {
	programs := []string{"jacobi", "fft", "farm"}
	one := func(name string, launches int, launch launcher, procs string, sizes []string, budget ...string) {
		var from []string
		against := make([][]string, len(programs))
		for range launches {
			for _, collector := range [][]string{
				{"oneway", "--sizes", "0,4KiB,16KiB:1MiB", "--calls", "send,sendrecv,fanout"}, {"collective", "--procs", procs, "--ops", "allreduce", "--sizes", "8"},
				{"bsp", "--procs", procs, "--sizes", "4KiB:4MiB", "--problem-sizes", "1K"},
			} {
				from = append(from, "--from", b.collect(launch, append(collector, budget...)...))
			}
			for i, program := range programs {
				args := slices.Concat([]string{program, "--procs", procs, "--problem-sizes", sizes[i]}, budget)
				from = append(from, "--from", b.collect(launch, append(args, "--kernels-only")...))
				against[i] = append(against[i], "--against", b.collect(launch, args...))
			}
		}
		for _, mode := range []string{"sample", "mean", "min"} {
			var all []testkit.Row
			var each []string
			for i, program := range programs {
				rows := b.rows(slices.Concat([]string{"predict", program, "--mode", mode}, from, against[i])...)
				_, _, errs := errorsOf(rows)
				all, each = append(all, rows...), append(each, program+errs)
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
	one("two ranks in shared memory", 9, local(), "2", []string{"96,128,160", "64K:256K", "8K,32K,64K"}, "--size-budget", "100ms")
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
