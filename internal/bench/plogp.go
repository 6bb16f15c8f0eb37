package main

import (
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/internal/testkit"
)

// plogpTruth measures links of known rate, and one of known delay.
func plogpTruth(b *bench) {
	need("vde_switch", "wirefilter")
	for _, mbit := range []int{20, 100} {
		bed := b.testbed(2)
		shape(bed, 1, 2, mbit)
		rows := b.rows("fit", b.collect(onTestbed(bed, 1), "plogp", "--sizes", "64KiB,256KiB,1MiB"), "--model", "plogp")
		for _, r := range where(rows, "param", "g")[1:] {
			truth := r.Num("size_lo_bytes") / testkit.PayloadRate(mbit)
			b.target(within(r.Num("value"), truth, 3), "%3d Mbit/s: g(%4.0f KiB) is %+.2f%% off size over the payload rate; target within 3%%",
				mbit, r.Num("size_lo_bytes")/1024, off(r.Num("value"), truth))
		}
	}
	bed := b.testbed(2)
	check(bed.Do("delay", 2, 5))
	latency := last(where(b.rows("fit", b.collect(onTestbed(bed, 1), "plogp", "--sizes", "1KiB"), "--model", "plogp"), "param", "L")).Num("value")
	b.target(within(latency, 5e-3, 10), "a delay of 5 ms: L is %.2f ms; target within 10%%", latency*1e3)
}

// plogpPingPong holds L + g against a ping-pong from another launch.
func plogpPingPong(b *bench) {
	const launches, sizes = 5, "1:256KiB"
	launch := local(testkit.OverTCP...)
	var times [2]map[float64][]float64
	times[0], times[1] = map[float64][]float64{}, map[float64][]float64{}
	for range launches {
		for i, rows := range [][]testkit.Row{
			b.rows("eval", b.collect(launch, "plogp"), "--model", "plogp", "--sizes", sizes),
			b.rows("clean", b.collect(launch, "pingpong", "--sizes", sizes, "--refine=false")),
		} {
			for _, r := range rows {
				times[i][r.Num("size_bytes")] = append(times[i][r.Num("size_bytes")], r.Num("time_s"))
			}
		}
	}
	var errs, single []float64
	for size, model := range times[0] {
		errs = append(errs, math.Abs(off(stats.Median(model), stats.Median(times[1][size]))))
		for i := range model {
			single = append(single, math.Abs(off(model[i], times[1][size][i])))
		}
	}
	b.target(stats.Median(errs) <= 10, "medians of %d launches: L + g(m) is %.1f%% off the ping-pong at the median size, and %.0f%% at the worst; target within 10%%",
		launches, stats.Median(errs), slices.Max(errs))
	note("launch against neighbouring launch: %.1f%%", stats.Median(single))
}

// plogpPeer runs logp_mpi in its direct mode and pongfit in turns, each with its defaults, and compares them at the powers of two.
func plogpPeer(b *bench) {
	const launches = 10
	need("logp_test")
	launch := local(testkit.OverTCP...)
	type cell struct {
		program int
		param   string
		size    float64
	}
	values := map[cell][]float64{}
	for range launches {
		table := b.fresh()
		b.run(launch("logp_test", "-flood", "-silent", "-o", table)...)
		for program, input := range []string{b.collect(launch, "plogp"), table} {
			for _, r := range b.rows("fit", input, "--model", "plogp") {
				c := cell{program, r.Text("param"), r.Num("size_lo_bytes")}
				values[c] = append(values[c], r.Num("value"))
			}
		}
	}
	for _, param := range []string{"g", "os", "or"} {
		var ratios []float64
		var spreads [2][]float64
		for size := 1.0; size <= 256<<10; size *= 2 {
			ratios = append(ratios, stats.Median(values[cell{0, param, size}])/stats.Median(values[cell{1, param, size}]))
			for program := range spreads {
				mean, stddev := stats.MeanStddev(values[cell{program, param, size}])
				spreads[program] = append(spreads[program], 100*stddev/mean)
			}
		}
		note("%-2s: pongfit's median over logp_mpi's is %.2f at the median size, and from %.2f to %.2f", param, stats.Median(ratios), slices.Min(ratios), slices.Max(ratios))
		if param != "g" {
			for i := range ratios {
				size := math.Exp2(float64(i))
				ratios[i] = slices.Min(values[cell{0, param + "_min", size}]) / slices.Min(values[cell{1, param + "_min", size}])
			}
			note("%-2s: for the quickest sample of all launches, that ratio is %.2f", param, stats.Median(ratios))
		}
		ours, theirs := stats.Median(spreads[0]), stats.Median(spreads[1])
		b.target(ours < theirs, "%-2s: between launches pongfit varies by %.1f%% at the median size and %.0f%% at the worst, logp_mpi by %.1f%% and %.0f%%; target less",
			param, ours, slices.Max(spreads[0]), theirs, slices.Max(spreads[1]))
		var own [2]float64
		for program := range own {
			var bySize [][]float64
			for size := 1.0; size <= 256<<10; size *= 2 {
				bySize = append(bySize, values[cell{program, param, size}])
			}
			own[program] = scatterAboutLevel(bySize)
		}
		note("%-2s: with each launch's overall speed divided out, pongfit varies by %.1f%% and logp_mpi by %.1f%%", param, own[0], own[1])
	}
}

// scatterAboutLevel takes times by size and launch. It divides each by its size's median and by its launch's
// median ratio, which is the machine's speed at that moment, and returns the deviation of what is left, in percent.
func scatterAboutLevel(bySize [][]float64) float64 {
	var left []float64
	for launch := range bySize[0] {
		var ratios []float64
		for _, times := range bySize {
			ratios = append(ratios, times[launch]/stats.Median(times))
		}
		for _, ratio := range ratios {
			left = append(left, ratio/stats.Median(ratios))
		}
	}
	_, stddev := stats.MeanStddev(left)
	return 100 * stddev
}
