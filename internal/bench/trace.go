package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/internal/testkit"
)

func melt(steps int) []string {
	need("lmp")
	check(os.Setenv("OMP_NUM_THREADS", "1"))
	input := filepath.Join(testkit.Root(), "examples", "melt.lammps")
	return []string{"lmp", "-in", input, "-log", "none", "-var", "steps", strconv.Itoa(steps)}
}

// trace returns the folder of a program's trace, and what the program printed.
func (b *bench) trace(launch launcher, command ...string) (dir, output string) {
	dir = b.fresh()
	return dir, b.run(launch(slices.Concat([]string{b.pongfit, "trace", "-o", dir, "--"}, command)...)...)
}

// tracedLAMMPS predicts real runs of LAMMPS on three links, each from one trace in shared memory. The machine's speed
// wanders, and a trace carries that into its prediction, so each run is paired with a trace made just before it.
func tracedLAMMPS(b *bench) {
	const steps, launches = 150, 5
	var errors []float64
	for _, link := range []struct {
		name        string
		mbit, delay int
	}{{"100 Mbit/s", 100, 0}, {"40 Mbit/s", 40, 0}, {"a delay of 2 ms", 0, 2}} {
		bed := b.testbed(2)
		if link.mbit > 0 {
			shape(bed, 1, 2, link.mbit)
		} else {
			check(bed.Do("delay", 2, link.delay))
		}
		launch := onTestbed(bed, 1)
		network := b.collect(launch, "oneway", "--sizes", "0,4K,16K,28K,40K,128K", "--calls", "send,sendrecv",
			"--reps", "30")
		var own []float64
		for range launches {
			once, _ := b.trace(local(), melt(steps)...)
			there, _ := b.trace(launch, melt(steps)...)
			own = append(own, 100*last(b.rows("predict", once, "--from", network, "--against", there)).Num("rel_err"))
		}
		errors = append(errors, math.Abs(stats.Median(own)))
		note("%s: %+.1f%% at the median of %d launches, from %+.1f%% to %+.1f%%", link.name, stats.Median(own), launches,
			slices.Min(own), slices.Max(own))
	}
	b.target(stats.Median(errors) <= 5, "LAMMPS is predicted within %.1f%% at the median; target 5%%",
		stats.Median(errors))
}

var loopTime = regexp.MustCompile(`Loop time of (\S+)`)

// tracingCost measures what tracing adds to LAMMPS, and what ten times the steps add to the memory.
func tracingCost(b *bench) {
	seconds := func(output string) float64 {
		found := loopTime.FindStringSubmatch(output)
		if found == nil {
			check(fmt.Errorf("LAMMPS printed no loop time:\n%s", output))
		}
		return must(strconv.ParseFloat(found[1], 64))
	}
	var ratios []float64
	for range 31 {
		plain := seconds(b.run(local()(melt(60)...)...))
		_, output := b.trace(local(), melt(60)...)
		ratios = append(ratios, seconds(output)/plain)
	}
	sorted := stats.Sorted(ratios)
	b.target(stats.Median(ratios) < 1.02, "traced, LAMMPS takes %.3f times as long, at the median of 31 paired launches "+
		"(95%% interval %.3f to %.3f); target under 1.02", stats.Median(ratios), sorted[9], sorted[21])

	// This makes far more calls than LAMMPS, so that the buffers are full in the short run too.
	need(testkit.OpenMPI.Compiler())
	program := filepath.Join(b.dir, "collective")
	b.run(testkit.OpenMPI.Compiler(), "-O2", filepath.Join(testkit.Root(), "examples", "collective.c"), "-o", program)
	var peaks [2][2]float64
	for i, steps := range []int{200_000, 2_000_000} {
		dir := b.fresh()
		command := local()(b.pongfit, "trace", "-o", dir, "--", program, "barrier", strconv.Itoa(steps), "0")
		peaks[i][0] = b.measure(command[0], command[1:]...).peak
		peaks[i][1] = b.measure(b.pongfit, "predict", dir, "--loggp", "L=1us,o=1us,g=1us,G=1ns").peak
	}
	for k, what := range []string{"trace", "replay"} {
		b.target(peaks[1][k] < 1.2*peaks[0][k],
			"to %s 1.2 million calls takes %.0f MB, and 12 million %.0f MB; target no more",
			what, peaks[0][k]/1e6, peaks[1][k]/1e6)
	}
}
