package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// scaledVerbs are command lines on one night. RUN and OTHER are two launches, RESULTS is the folder that run makes of
// the first, and OUT is a new path. A verb that streams must not need memory for every series.
var scaledVerbs = []struct {
	line    string
	streams bool
}{
	{"clean RUN -o OUT", true},
	{"histogram RUN -o OUT", true},
	{"show RUN", true},
	{"fit RESULTS/summaries.parquet -o OUT", true},
	{"eval RESULTS/models.parquet --sizes 8,1MiB --csv", true},
	{"emit c RESULTS/models.parquet -o OUT", false},
	{"emit simgrid RESULTS/models.parquet -o OUT", false},
	{"emit prometheus RESULTS/summaries.parquet -o OUT", false},
	{"check RESULTS/summaries.parquet -o OUT", false},
	{"compare RUN OTHER --csv", false},
	{"report RESULTS -o OUT", false},
	{"predict PROGRAM --from RESULTS --procs 64", false},
}

// scaledNight is an invented night, and what making its results cost.
type scaledNight struct {
	names *strings.Replacer
	cost  usage
}

func (b *bench) scaledNight(nodes string) scaledNight {
	home, other := b.fresh(), b.fresh()
	run := filepath.Join(home, "data", "samples", "2026-01-31", "synth")
	synth := []string{b.pongfit, "synth", "--nodes", nodes, "--groups", "16", "--reps", "10", "--night", "2026-01-31"}
	b.run(slices.Concat(synth, []string{"-o", run})...)
	b.run(slices.Concat(synth, []string{"--seed", "2", "-o", other})...)
	check(os.WriteFile(filepath.Join(home, "pongfit.toml"), nil, 0o644))
	return scaledNight{
		names: strings.NewReplacer("RUN", run, "OTHER", other, "RESULTS", filepath.Join(home, "data", "latest"),
			"PROGRAM", b.write(barrier)),
		cost: b.measure(b.pongfit, "run", home, "--night", "2026-01-31"),
	}
}

func (b *bench) measureLine(line string, night scaledNight) usage {
	out := b.fresh()
	defer os.RemoveAll(out)
	var args []string
	for _, word := range strings.Fields(line) {
		args = append(args, night.names.Replace(strings.ReplaceAll(word, "OUT", out)))
	}
	return b.measure(b.pongfit, args...)
}

// tenTimesThePairs runs each verb on 809 nodes, between runs on 256, which have a tenth of the pairs.
func tenTimesThePairs(b *bench) {
	small, large := b.scaledNight("256"), b.scaledNight("809")
	judge := func(name string, one, ten usage, mostMemory float64) {
		growth := ten.wall.Seconds() / one.wall.Seconds()
		b.target(growth <= 11 && ten.peak < mostMemory, "%s: from %v to %v; %.1f times as long; target 11, under %.0f MB",
			name, one, ten, growth, mostMemory/1e6)
	}
	judge("run", small.cost, large.cost, 10*small.cost.peak)
	for _, verb := range scaledVerbs {
		before := b.measureLine(verb.line, small)
		ten := b.measureLine(verb.line, large)
		one := middle([]usage{before, b.measureLine(verb.line, small), b.measureLine(verb.line, small)})
		mostMemory := 10 * one.peak
		if verb.streams {
			mostMemory = 512e6
		}
		judge(verb.line, one, ten, mostMemory)
	}
}
