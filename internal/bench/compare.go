package main

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/pongfit/pongfit/internal/testkit"
)

const launchesASide = 8

// experiment launches two sides in shuffled turns, and returns the rows of their comparison.
func (b *bench) experiment(launch func(side int) launcher, flags ...string) []testkit.Row {
	sides := []string{b.fresh(), b.fresh()}
	for turn := range launchesASide {
		for _, side := range rand.Perm(len(sides)) {
			check(os.MkdirAll(sides[side], 0o755))
			run := b.collect(launch(side), append([]string{"pingpong", "--refine=false"}, flags...)...)
			check(os.Rename(run, filepath.Join(sides[side], strconv.Itoa(turn))))
		}
	}
	return b.rows("compare", sides[0], sides[1])
}

// likeAgainstLike counts the real experiments in which a setting is called faster or slower than itself.
func likeAgainstLike(b *bench) {
	const experiments = 20
	isDecided := func(r testkit.Row) bool { return r.Text("verdict") == "faster" || r.Text("verdict") == "slower" }
	falseVerdicts := 0
	for range experiments {
		rows := b.experiment(func(int) launcher { return local() }, "--sizes", "8:256KiB", "--reps", "100")
		if slices.ContainsFunc(rows, isDecided) {
			falseVerdicts++
		}
	}
	b.target(falseVerdicts <= 2, "shared memory, 16 sizes, %d launches a side: a verdict in %d of %d experiments; "+
		"target at most 2", launchesASide, falseVerdicts, experiments)
}

// slowerLink compares a link with one on which large messages take 10% longer.
func slowerLink(b *bench) {
	bed, rates := b.testbed(2), []int{110, 100}
	rows := b.experiment(func(side int) launcher {
		shape(bed, 1, 2, rates[side])
		return onTestbed(bed, 1)
	}, "--sizes", "256KiB,1MiB", "--reps", "5")
	truth := float64(rates[0]) / float64(rates[1])
	for _, row := range rows {
		b.target(row.Text("verdict") == "slower" && within(row.Num("ratio"), truth, 2),
			"100 against 110 Mbit/s at %.0f B: %s, by %.4f (%.4f to %.4f); target slower, within 2%% of %.2f",
			row.Num("size_bytes"), row.Text("verdict"), row.Num("ratio"), row.Num("ci_lo"), row.Num("ci_hi"), truth)
	}
}
