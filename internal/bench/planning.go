package main

import (
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/pongfit/pongfit/internal/testkit"
)

// planning holds real runs against the formulas of docs/planning.md, and measures what they store.
func planning(b *bench) {
	need("duckdb")
	const hosts = 4
	bed := b.testbed(hosts)
	for one := 1; one <= hosts; one++ {
		for other := one + 1; other <= hosts; other++ {
			shape(bed, one, other, 1000)
		}
	}
	short := []string{"--sizes", "0,8,64,1K,8K,64K,256K,1M", "--reps", "100"}
	b.planRun("4 hosts at 1 Gbit/s, short", onTestbed(bed, 1), hosts-1, short)
	b.planRun("4 hosts at 1 Gbit/s, 24 sizes", onTestbed(bed, 1), hosts-1, []string{"--refine=false"})
	b.planRun("shared memory, default", local(), 1, nil)

	data := b.fresh()
	samples := filepath.Join(data, "data/samples/2026-01-31/synth")
	b.run(b.pongfit, "synth", "--nodes", "64", "--groups", "16", "-o", samples)
	b.run("touch", filepath.Join(data, "pongfit.toml"))
	b.run(b.pongfit, "run", data, "--from", "2026-01-31")
	const series = 64 * 63 / 2 * 24
	results := diskUse(filepath.Join(data, "data/results"))
	note("64 invented nodes: %.0f bytes of results for each pair and size", results/series)
}

// planRun times a ping-pong with the flags given, which fix 100 repetitions or leave them to the stopping rule.
func (b *bench) planRun(name string, launch launcher, rounds int, flags []string) {
	start := time.Now()
	run := b.collect(launch, slices.Concat([]string{"pingpong"}, flags)...)
	took := time.Since(start).Seconds()

	sizes := must(testkit.Rows(b.run("duckdb", "-json", "-c", `select median(time_s) as time_s from '`+run+
		`/part-*.parquet' where op = 'pingpong' and attempt = 0 group by size_bytes`)))
	round := 0.0
	for _, size := range sizes {
		oneWay := size.Num("time_s")
		if slices.Contains(flags, "--reps") {
			round += 2 * oneWay * 100
		} else {
			round += max(min(2*oneWay*1000, 0.25), 2*oneWay*3)
		}
	}
	counts := last(must(testkit.Rows(b.run("duckdb", "-json", "-c", `select count(*)::double as samples,
		count(*) filter (op = 'pingpong') / count(distinct (src_rank, dst_rank)) as per_pair
		from '`+run+`/part-*.parquet'`))))
	note("%s: %.1f s, and by the formula %.1f s; %d sizes, %.0f samples a pair, %.1f bytes a sample",
		name, took, float64(rounds)*round, len(sizes), counts.Num("per_pair"), diskUse(run)/counts.Num("samples"))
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
