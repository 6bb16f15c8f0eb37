package main

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pongfit/pongfit/ingest/collect"
)

// planning holds real runs on links of 1 Gbit/s against their forecasts.
func planning(b *bench) {
	bed := b.testbed(plannedHosts)
	for one := 1; one <= plannedHosts; one++ {
		for other := one + 1; other <= plannedHosts; other++ {
			shape(bed, one, other, 1000)
		}
	}
	launch := onTestbed(bed, 1)
	short := collect.Options{Sizes: []int64{8, 1 << 10, 64 << 10, 1 << 20}, Reps: 100}
	b.planRun(launch, "pingpong", short, "--sizes", "8,1K,64K,1M", "--reps", "100")
	b.planRun(launch, "pingpong", collect.Options{Refine: true})
	b.planRun(launch, "stream", collect.Options{})
	b.planRun(launch, "plogp", collect.Options{Refine: true})
	b.planRun(launch, "collective", collect.Options{})
	b.planRun(launch, "bisection", collect.Options{Pairings: 20}, "--pairings", "20")

	data := b.fresh()
	samples := filepath.Join(data, "data/samples/2026-01-31/synth")
	b.run(b.pongfit, "synth", "--nodes", "64", "--groups", "16", "-o", samples)
	b.run("touch", filepath.Join(data, "pongfit.toml"))
	b.run(b.pongfit, "run", data, "--from", "2026-01-31")
	const series = 64 * 63 / 2 * 24
	results := diskUse(filepath.Join(data, "data/results"))
	note("64 invented nodes: %.0f bytes of results for each pair and size", results/series)
}

// planRun times a collector, whose flags say the same as its options.
func (b *bench) planRun(launch launcher, collector string, o collect.Options, flags ...string) {
	start := time.Now()
	run := b.collect(launch, slices.Concat([]string{collector}, flags)...)
	took := time.Since(start).Seconds()
	cost := must(collect.Estimate(collector, o, plannedHosts, 1))
	note("%s %s: %.1f s and %.1f MB, against a forecast of up to %.1f s and %.1f MB",
		collector, strings.Join(flags, " "), took, diskUse(run)/1e6, cost.Slow.Seconds(), float64(cost.Bytes)/1e6)
}

// diskUse returns the bytes of all files below a folder.
func diskUse(dir string) float64 {
	total := 0.0
	check(filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			total += float64(must(entry.Info()).Size())
		}
		return err
	}))
	return total
}

// plannedHosts is the size of the cluster whose runs are forecast.
const plannedHosts = 4
