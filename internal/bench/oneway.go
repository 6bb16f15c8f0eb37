package main

import (
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/internal/testkit"
	"github.com/pongfit/pongfit/internal/units"
)

// clockError holds every one-way time of a 30-second run against the true one, with one clock shifted and drifting.
func clockError(b *bench) {
	if need("duckdb", "unshare", testkit.OpenMPI.Compiler()); os.Geteuid() != 0 {
		panic(skip("root, for a time namespace"))
	}
	spy := testkit.Spy{Dir: b.dir, Family: testkit.OpenMPI}
	check(spy.Build())
	for _, c := range []struct {
		name  string
		flags []string
		limit float64
	}{{"shared memory", nil, 250e-9}, {"TCP", testkit.OverTCP, 1e-6}} {
		run := b.fresh()
		b.run(spy.SkewedOneWay(c.flags, b.pongfit, run, "--max-reps", "2000000", "--size-budget", "15s")...)
		errs := must(spy.ClockErrors(run))
		for i, e := range errs {
			errs[i] = math.Abs(e)
		}
		slices.Sort(errs)
		about := last(b.query(fmt.Sprintf("select (max(start_ns) - min(start_ns)) / 1e9 lasted, (select provenance.clock.error_bound_s from '%s/run.json') bound from '%[1]s/*.parquet'", run)))
		b.target(slices.Max(errs) < c.limit, "%s, %d messages in %.0f s: the error is %s at the median, %s at p99 and %s at worst, under a stated bound of %s; target under %s",
			c.name, len(errs), about.Num("lasted"), units.Seconds(stats.Median(errs)), units.Seconds(stats.Quantile(errs, 0.99)),
			units.Seconds(slices.Max(errs)), units.Seconds(about.Num("bound")), units.Seconds(c.limit))
	}
}

func (b *bench) query(sql string) []testkit.Row {
	return must(testkit.Rows(b.run("duckdb", "-json", "-c", sql)))
}

// asymmetry measures a link that is five times as fast one way as the other.
func asymmetry(b *bench) {
	bed := b.testbed(2)
	check(bed.Do("rate", 1, 2, 100))
	check(bed.Do("rate", 2, 1, 20))
	rows := where(b.rows("fit", b.collect(onTestbed(bed, 1), "oneway", "--calls", "send", "--sizes", "128KiB:1MiB")), "metric", "one_way", "param", "slope", "class", nil)
	for i, mbit := range []int{100, 20} {
		rate := 1 / last(where(rows, "src_rank", i)).Num("value")
		b.target(within(rate, testkit.PayloadRate(mbit), 5),
			"the direction of %d Mbit/s: %+.2f%% off its payload rate; target within 5%%",
			mbit, off(rate, testkit.PayloadRate(mbit)))
	}
}

// contention sends two transfers through one shaped link.
func contention(b *bench) {
	need("duckdb")
	run := b.collect(onTestbed(b.shapedHosts(2), 2), "oneway", "--calls", "send", "--sizes", "256KiB", "--reps", "40")
	rows := b.query(fmt.Sprintf(`select concurrency, median(slower) t from (select concurrency, max(time_s) slower from '%s/*.parquet'
		where metric = 'one_way' and status = 'ok' and src_host != dst_host group by concurrency, src_host, rep) group by all order by all`, run))
	ratio := last(rows).Num("t") / rows[0].Num("t")
	b.target(within(ratio, 2, 15), "the slower of two transfers takes %.2f times as long as one alone; target 2 within 15%%", ratio)
	var modes [2]float64
	for i := range modes {
		modes[i] = last(where(b.rows("histogram", run, "--sum", "pairs", "--shapes"), "kind", "mode", "metric", "one_way", "src_host", nil, "concurrency", i+1)).Num("mode_s")
	}
	b.target(within(modes[1]/modes[0], 2, 15), "the histograms' last mode moves from %s to %s", units.Seconds(modes[0]), units.Seconds(modes[1]))
}
