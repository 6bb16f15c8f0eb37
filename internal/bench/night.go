package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/pongfit/pongfit/internal/testkit"
)

func (u usage) String() string {
	return fmt.Sprintf("%.2f s, %.1f s of CPU, %.0f MB", u.wall.Seconds(), u.cpu.Seconds(), u.peak/1e6)
}

// inTurns runs each of some things three times, in turns so that a slow spell falls on all, and returns each one's middle run.
func inTurns(things ...func() usage) []usage {
	all := make([][]usage, len(things))
	for range 3 {
		for i, run := range things {
			all[i] = append(all[i], run())
		}
	}
	middles := make([]usage, len(things))
	for i, runs := range all {
		middles[i] = middle(runs)
	}
	return middles
}

// middle returns the second quickest of three runs, with the most memory that any took.
func middle(runs []usage) usage {
	slices.SortFunc(runs, func(a, b usage) int { return cmp.Compare(a.wall, b.wall) })
	u := runs[1]
	u.peak = max(runs[0].peak, runs[1].peak, runs[2].peak)
	return u
}

func (b *bench) timed(args ...string) func() usage {
	return func() usage { return b.measure(args[0], args[1:]...) }
}

// duckSummaries has DuckDB compute count, extremes, mean, deviation, six quantiles and the MAD of each series. That is less than
// clean does, and it is given only the three columns that tell these series apart.
func (b *bench) duckSummaries(files string) func() usage {
	return b.timed("duckdb", "-c", fmt.Sprintf(`copy (select src_host, dst_host, size_bytes, count(*), min(time_s), max(time_s), avg(time_s), stddev_samp(time_s),
		quantile_cont(time_s, [0.05, 0.25, 0.5, 0.75, 0.95, 0.99]), mad(time_s) from '%s' group by all) to '%s' (format parquet, compression zstd)`, files, b.fresh()))
}

func typicalNight(b *bench) {
	need("duckdb")
	home, theirs := b.fresh(), b.fresh()+".parquet"
	run := filepath.Join(home, "data", "samples", "2026-01-31", "synth")
	b.run(b.pongfit, "synth", "--nodes", "256", "--groups", "16", "--night", "2026-01-31", "-o", run)
	check(os.WriteFile(filepath.Join(home, "pongfit.toml"), nil, 0o644))
	parts := filepath.Join(run, "part-*.parquet")
	b.run("duckdb", "-c", fmt.Sprintf("copy (from '%s') to '%s'", parts, theirs))
	results := filepath.Join(home, "data", "results", "2026-01-31")
	summaries := filepath.Join(results, "summaries.parquet")
	u := inTurns(b.duckSummaries(parts), b.timed(b.pongfit, "clean", run, "-o", b.fresh()), b.duckSummaries(theirs), b.timed(b.pongfit, "clean", theirs, "-o", b.fresh()),
		func() usage {
			check(os.RemoveAll(results))
			return b.measure(b.pongfit, "run", home, "--night", "2026-01-31")
		},
		b.timed("duckdb", "-c", fmt.Sprintf("select max(src_host), max(dst_host), sum(size_bytes), sum(time_s) from '%s'", parts)))
	note("256 nodes, 78 million samples; each figure is the middle of three runs")
	note("DuckDB's bare scan: %v", u[5])
	for i, files := range []string{"our files", "DuckDB's file"} {
		duck, clean := u[2*i], u[2*i+1]
		note("DuckDB's summaries of %s: %v", files, duck)
		speed, leastSpeed, mostMemory := duck.wall.Seconds()/clean.wall.Seconds(), 5.0, 256e6
		if i > 0 {
			leastSpeed, mostMemory = 3, 512e6
		}
		b.target(speed >= leastSpeed && clean.peak < mostMemory,
			"clean of %s: %v; %.1f times as fast; target %.0f times, in under %.0f MB",
			files, clean, speed, leastSpeed, mostMemory/1e6)
	}
	share := u[4].wall.Seconds() / u[0].wall.Seconds()
	b.target(share <= 0.5 && u[4].peak < 1e9,
		"the whole night by run: %v; %.2f of DuckDB's summaries; target 0.5, in under 1 GB", u[4], share)
	for _, stage := range [][2]string{{"histogram", run}, {"fit", summaries}, {"check", summaries}, {"report", results}} {
		note("%s alone: %v", stage[0], b.measure(b.pongfit, stage[0], stage[1], "-o", b.fresh()))
	}
}

// tenNights cleans ten times the samples, as ten times the pairs.
func tenNights(b *bench) {
	one, ten := b.fresh(), b.fresh()
	b.run(b.pongfit, "synth", "--nodes", "256", "-o", one)
	b.run(b.pongfit, "synth", "--nodes", "809", "-o", ten)
	out := b.fresh()
	u := inTurns(func() (mean usage) { // ten in a row, to meet as many slow spells as the large one does
		for range 10 {
			u := b.measure(b.pongfit, "clean", one, "-o", out)
			mean.wall, mean.cpu, mean.peak = mean.wall+u.wall/10, mean.cpu+u.cpu/10, max(mean.peak, u.peak)
		}
		return mean
	}, b.timed(b.pongfit, "clean", ten, "-o", b.fresh()))
	note("256 nodes, 78 million samples: %v", u[0])
	b.target(u[1].wall <= 11*u[0].wall && u[1].peak < 512e6, "809 nodes, 784 million: %v; %.1f times as long; target 11 times, in under 512 MB", u[1], u[1].wall.Seconds()/u[0].wall.Seconds())
}

func shuffled(b *bench) {
	need("duckdb")
	run, mixed, want, got := b.fresh(), b.fresh()+".parquet", b.fresh()+".parquet", b.fresh()+".parquet"
	b.run(b.pongfit, "synth", "--nodes", "256", "-o", run)
	// Only the columns that vary are sorted, which takes DuckDB a fifth of the memory.
	const varying, constant = "src_host, dst_host, src_rank, dst_rank, size_bytes",
		"cluster, night, run_id, source, op, metric, variant, nprocs, ppn, concurrency, attempt, problem_size, flops, msgs"
	b.run("duckdb", "-c", fmt.Sprintf(`create table mixed as select %s, time_s from '%s' order by random();
		create table same as select %s from '%[2]s' limit 1; copy (from mixed, same) to '%[4]s'`,
		varying, run+"/part-*.parquet", constant, mixed))
	b.run(b.pongfit, "clean", run, "-o", want)
	u := inTurns(b.duckSummaries(mixed), b.timed(b.pongfit, "clean", mixed, "-o", got))
	duck, clean := u[0], u[1]
	note("DuckDB's summaries of 78 million samples in random order: %v", duck)
	b.target(clean.wall <= duck.wall && clean.peak < 768e6, "clean: %v; %.2f of DuckDB's time; target 1, in under 768 MB",
		clean, clean.wall.Seconds()/duck.wall.Seconds())

	differing := func(columns string) float64 {
		query := fmt.Sprintf(`with a as (select %s from '%s'), b as (select %[1]s from '%[3]s')
			select greatest((select count(*) from (from a except all from b)),
				(select count(*) from (from b except all from a)))`,
			columns, want, got)
		return numbersOf(b.run("duckdb", "-csv", "-noheader", "-c", query))[0][0]
	}
	// By chance about one order in a million looks as if its samples depended on each other, and gets a wider interval.
	rows, intervals := differing("* exclude (ci_lo_s, ci_hi_s)"), differing("*")
	b.target(rows == 0 && intervals <= 10,
		"%.0f summaries differ from those of the ordered night, and %.0f intervals; target none, and at most 10",
		rows, intervals)
}

func idleRun(b *bench) {
	home, today := b.fresh(), time.Now().Format(time.DateOnly)
	b.run(b.pongfit, "synth", "--nights", "365", "--night", today, "--drift", "0", "--reps", "10", "-o", filepath.Join(home, "data", "samples"))
	check(os.WriteFile(filepath.Join(home, "pongfit.toml"), []byte("[keep]\nsamples_days = 90"), 0o644))
	b.run(b.pongfit, "run", home, "--from", "2000-01-01")
	b.run(b.pongfit, "run", home)
	u := inTurns(b.timed(b.pongfit, "run", home), b.timed(b.pongfit, "run", home, "--from", "2000-01-01"))
	b.target(u[0].wall < time.Second, "with 365 nights stored, a run with nothing to do: %v; target under 1 s", u[0])
	note("finding that all 365 are up to date: %v", u[1])
}

// realLogs prints check's verdicts on other sites' logs, for a person to judge.
func realLogs(b *bench) {
	corpus, has := testkit.CorpusFolder()
	if !has {
		panic(skip("PONGFIT_CORPUS"))
	}
	for _, log := range must(filepath.Glob(filepath.Join(corpus, "logs", "osu", "pairs_*"))) {
		r := testkit.Exec("", b.pongfit, "check", log, "--host-pattern", `(\S+-\d+) (\S+-\d+)$`)
		note("%s: exit %d\n%s", filepath.Base(log), r.Code, r.Stdout)
	}
}
