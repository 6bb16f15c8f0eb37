package main

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/pongfit/pongfit/internal/mpi"
	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/internal/testkit"
	"github.com/pongfit/pongfit/internal/tuning"
	"github.com/pongfit/pongfit/internal/units"
)

// tunedCollectives tunes Open MPI on four hosts with slow cards. It then times a plain C program under the default,
// under the file, and under each algorithm.
func tunedCollectives(b *bench) {
	const hosts, mbit = 4, 100
	need(testkit.OpenMPI.Compiler())
	bed := b.testbed(hosts)
	for host := 1; host <= hosts; host++ {
		check(bed.Do("card", host, mbit, mbit))
	}
	program, rules := filepath.Join(b.dir, "collective"), filepath.Join(b.dir, "rules")
	b.run(testkit.OpenMPI.Compiler(), "-O2", filepath.Join(testkit.Root(), "examples", "collective.c"), "-o", program)
	start := time.Now()
	run := b.collect(onTestbed(bed, 1), "collective", "--algorithms", "all", "--procs", "4", "--sizes", "32K,128K")
	b.run(b.pongfit, "emit", "ompi-rules", run, "-o", rules)
	library, peerLaunches := tuning.UsualOpenMPI(), 0
	for _, algorithms := range library.Algorithms {
		peerLaunches += len(algorithms) + 1
	}
	note("tuning eight collectives took one launch of %.0f s; a launch for each algorithm would be %d, for each repeat",
		time.Since(start).Seconds(), peerLaunches)

	sizes := []int64{32 << 10, 128 << 10}
	timeUnder := func(op string, flags ...string) (seconds []float64) {
		flags = append([]string{"--mca", "coll_tuned_use_dynamic_rules", "1"}, flags...)
		command := []string{program, op, "15", fmt.Sprint(sizes[0]), fmt.Sprint(sizes[1])}
		for _, row := range numbersOf(b.run(onTestbed(bed, 1, flags...)(command...)...)) {
			seconds = append(seconds, row[1])
		}
		return seconds
	}
	worstLoss := math.Inf(-1)
	for _, op := range slices.DeleteFunc(slices.Clone(mpi.Collectives), func(op string) bool { return op == "barrier" }) {
		// Over TCP a launch can settle into a slow mode, so these two are the middle of five launches in turns.
		var launches [2][2][]float64
		for range 5 {
			for side, flags := range [][]string{nil, {"--mca", "coll_tuned_dynamic_rules_filename", rules}} {
				for i, seconds := range timeUnder(op, flags...) {
					launches[side][i] = append(launches[side][i], seconds)
				}
			}
		}
		usual := []float64{stats.Median(launches[0][0]), stats.Median(launches[0][1])}
		tuned := []float64{stats.Median(launches[1][0]), stats.Median(launches[1][1])}
		best, bestSafe, winners := slices.Clone(usual), slices.Clone(usual), make([]string, len(sizes))
		for _, a := range library.Algorithms[op] {
			if library.Misfit(op, a, hosts, sizes[0]) != "" {
				continue
			}
			for i, seconds := range timeUnder(op, "--mca", "coll_tuned_"+op+"_algorithm", strconv.Itoa(a.Number)) {
				if seconds < best[i] {
					best[i], winners[i] = seconds, a.Name
				}
				if library.Hazard(op, a.Name) == "" {
					bestSafe[i] = min(bestSafe[i], seconds)
				}
			}
		}
		for i, size := range sizes {
			worstLoss = max(worstLoss, off(tuned[i], usual[i]))
			said := fmt.Sprintf("%s at %s: the default takes %.2f times the best (%s); the file is %+.1f%% off that, "+
				"and %+.1f%% off the best safe one", op, units.Size(size), usual[i]/best[i], winners[i],
				off(tuned[i], best[i]), off(tuned[i], bestSafe[i]))
			if usual[i] >= 1.5*best[i] {
				b.target(off(tuned[i], best[i]) <= 10, "%s; target 10%%", said)
			} else {
				note("%s", said)
			}
		}
	}
	b.target(worstLoss <= 5, "at worst the file is %+.1f%% off the default; target 5%%", worstLoss)
}
