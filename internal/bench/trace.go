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

// tracedLAMMPS traces LAMMPS once in shared memory, and holds its prediction on three links against real runs there.
func tracedLAMMPS(b *bench) {
	const steps = 250
	once, _ := b.trace(local(), melt(steps)...)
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
		network := b.collect(launch, "pingpong", "--sizes", "0,8,1K,4K,16K,32K,60K,128K", "--reps", "40")
		against := []string{"predict", once, "--from", network}
		for range 3 {
			there, _ := b.trace(launch, melt(steps)...)
			against = append(against, "--against", there)
		}
		row := last(b.rows(against...))
		errors = append(errors, math.Abs(100*row.Num("rel_err")))
		note("%s: %.3f s, and predicted %.3f s (%+.1f%%), of which %.0f%% is computing", link.name,
			row.Num("measured_s"), row.Num("time_s"), 100*row.Num("rel_err"), 100*row.Num("compute_s")/row.Num("time_s"))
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
