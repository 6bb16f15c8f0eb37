package main

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/pongfit/pongfit/internal/testkit"
)

// verdictRates runs the trials of models/health with many seeds.
// Each prints its rows as SCORE, name, right, all, target.
func verdictRates(b *bench) {
	result := testkit.Exec(testkit.Root(), "go", "test", "./models/health", "-count=1", "-v",
		"-run", "TestUntidyClusters|TestSlowNodesPlanted|TestRealClusters", "-seeds", "25")
	rows := 0
	for line := range strings.Lines(result.Stdout) {
		_, score, isScore := strings.Cut(line, "SCORE\t")
		if !isScore {
			continue
		}
		rows++
		cells := strings.Split(strings.TrimSpace(score), "\t")
		right, all := must(strconv.Atoi(cells[1])), must(strconv.Atoi(cells[2]))
		share, least := float64(right)/float64(all), must(strconv.ParseFloat(cells[3], 64))
		figure := fmt.Sprintf("%s: %d of %d, %.1f%%", cells[0], right, all, 100*share)
		if least == 0 {
			note("%s", figure)
		} else {
			b.target(share >= least, "%s; target %.1f%%", figure, 100*least)
		}
	}
	if rows == 0 {
		check(fmt.Errorf("the trials printed no score: %s%s", result.Stdout, result.Stderr))
	}
}

// verdictSpeed checks the typical night against 14 earlier ones. Summaries are as large whatever the repetitions.
func verdictSpeed(b *bench) {
	samples, history := b.fresh(), b.fresh()
	b.run(b.pongfit, "synth", "--nodes", "256", "--groups", "16", "--nights", "15", "--reps", "20", "-o", samples)
	var tonight string
	for _, night := range must(filepath.Glob(filepath.Join(samples, "*"))) {
		folder := filepath.Join(history, "results", filepath.Base(night))
		tonight = filepath.Join(folder, "summaries.parquet")
		b.run("mkdir", "-p", folder)
		b.run(b.pongfit, "clean", night, "-o", tonight)
	}
	u := inTurns(b.timed(b.pongfit, "check", tonight, "--history", history))[0]
	usedAll := strings.Contains(u.stdout, "against 14 earlier nights")
	b.target(usedAll && u.wall < 5*time.Second && u.peak < 512e6,
		"256 nodes against 14 nights: %v; target under 5 s and 512 MB", u)
}
