package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/internal/testkit"
	"github.com/pongfit/pongfit/internal/units"
)

// latency compares the 8-byte median with a plain C loop's. Launches on one machine
// differ by more than programs do, so each launch is paired with one beside it, in random order.
func latency(b *bench) {
	const launches, reps = 61, "20000"
	need(testkit.OpenMPI.Compiler())
	launch, loop := local(), b.fresh()
	b.run(testkit.OpenMPI.Compiler(), "-O2", "-Wall", "-Wextra", "-Werror", filepath.Join(testkit.Root(), "internal/bench/testdata/pingpong.c"), "-o", loop)
	type program struct {
		name    string
		seconds func() float64
	}
	programs := []program{
		{"plain C", func() float64 { return numbersOf(b.run(launch(loop, reps)...))[0][0] }},
		{"pongfit", func() float64 {
			return last(b.rows("clean", b.collect(launch, "pingpong", "--sizes", "8", "--reps", reps))).Num("median_s")
		}},
	}
	if has("NPopenmpi") {
		programs = append(programs, program{"NetPIPE (least of 3 means)", func() float64 {
			out := b.fresh()
			b.run(launch("NPopenmpi", "-l", "8", "-u", "8", "-p", "0", "-n", reps, "-o", out)...)
			return numbersOf(string(must(os.ReadFile(out))))[0][2]
		}})
	}
	if has("osu_latency") {
		programs = append(programs, program{"osu_latency (a mean)", func() float64 {
			return numbersOf(b.run(launch("osu_latency", "-m", "8:8", "-i", reps)...))[0][1] / 1e6
		}})
	}
	times := make([][]float64, len(programs))
	for range launches {
		order := rand.Perm(2)
		for i := 2; i < len(programs); i++ {
			order = append(order, i)
		}
		for _, i := range order {
			times[i] = append(times[i], programs[i].seconds())
		}
	}
	for i, p := range programs {
		ratios := make([]float64, launches)
		for k := range ratios {
			ratios[k] = times[i][k] / times[0][k]
		}
		slices.Sort(ratios)
		lo, hi := stats.MedianInterval(ratios)
		line := fmt.Sprintf("%-27s %9s, %.3f of plain C (95%% interval %.3f to %.3f, %d launches)",
			p.name, units.Seconds(stats.Median(times[i])), stats.Median(ratios), lo, hi, launches)
		if p.name == "pongfit" {
			b.target(within(stats.Median(ratios), 1, 5), "%s; target within 5%%", line)
		} else {
			note("%s", line)
		}
	}
}

// bandwidth fits three pairs whose links have known rates.
func bandwidth(b *bench) {
	bed := b.testbed(3)
	links := [][3]int{{1, 2, 20}, {1, 3, 50}, {2, 3, 100}}
	for _, l := range links {
		shape(bed, l[0], l[1], l[2])
	}
	run := b.collect(onTestbed(bed, 1), "pingpong", "--sizes", "0:1MiB")
	for _, l := range links {
		pair, truth := fmt.Sprintf("n%d,n%d", l[0], l[1]), testkit.PayloadRate(l[2])
		slope := 1 / last(where(b.rows("fit", run, "--pair", pair), "param", "slope")).Num("value")
		whole := 1 << 20 / last(b.rows("eval", run, "--pair", pair, "--sizes", "1MiB")).Num("time_s")
		b.target(within(slope, truth, 2) && within(whole, truth, 2),
			"%3d Mbit/s: the last segment's bandwidth is %+.2f%% off the payload rate, and size/time at 1 MiB %+.2f%%; target within 2%%",
			l[2], off(slope, truth), off(whole, truth))
	}
}

// breakpoint sets Open MPI's eager limit at random. The limit counts a header, so the switch comes 55 bytes earlier.
func breakpoint(b *bench) {
	for _, transport := range []string{"tcp", "tcp", "tcp", "vader", "vader"} {
		limit := 3000 + rand.IntN(27000)
		launch := local("--mca", "pml", "ob1", "--mca", "btl", "self,"+transport, "--mca", "btl_"+transport+"_eager_limit", strconv.Itoa(limit))
		var found []int
		for _, r := range where(b.rows("fit", b.collect(launch, "pingpong", "--sizes", "0:256KiB")), "param", "slope") {
			found = append(found, int(r.Num("size_lo_bytes")))
		}
		b.target(slices.Contains(found, limit-55), "%s, limit %d: the switch is at %d, and segments start at %v", transport, limit, limit-55, found)
	}
}
