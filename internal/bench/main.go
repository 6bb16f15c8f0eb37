// Command bench measures pongfit's speed and accuracy against peers and known
// truths, in one run on one machine. It is started by make bench, and takes the
// names of the benchmarks to run. Peers that are not on PATH are left out.
package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pongfit/pongfit/internal/testkit"
)

var benchmarks = []struct {
	name string
	run  func(*bench)
}{
	{"latency", latency}, {"bandwidth", bandwidth}, {"breakpoint", breakpoint}, {"heldout", heldOut},
	{"plogp-truth", plogpTruth}, {"plogp-pingpong", plogpPingPong}, {"plogp-peer", plogpPeer},
	{"bsp", bspTable}, {"fft", fftPrediction},
	{"planning", planning},
	{"streams", shapedStreams}, {"osu-bw", streamsBesideOSU}, {"uplinks", uplinkCapacities}, {"alltoall", sharedUplink},
	{"clock", clockError}, {"asymmetry", asymmetry}, {"contention", contention},
	{"programs", programPredictions}, {"averages", averages}, {"schedules", schedules}, {"simulator", simulator},
	{"import", importSpeed}, {"night", typicalNight}, {"scale", tenNights}, {"shuffled", shuffled},
	{"verbs", tenTimesThePairs},
	{"report", reportSpeed}, {"idle", idleRun}, {"large", tenThousandNodes}, {"writers", sixtyFourRanks},
	{"check", realLogs}, {"verdict", verdictRates}, {"history", verdictSpeed},
	{"tuning", tunedCollectives}, {"lammps", tracedLAMMPS}, {"tracing", tracingCost},
	{"like", likeAgainstLike}, {"slower", slowerLink},
}

func main() {
	var names []string
	for _, b := range benchmarks {
		names = append(names, b.name)
	}
	wanted := strings.FieldsFunc(strings.Join(os.Args[1:], ","), func(r rune) bool { return r == ',' })
	for _, name := range wanted {
		if !slices.Contains(names, name) {
			fmt.Fprintf(os.Stderr, "bench: there is no benchmark %q; choose from %s\n", name, strings.Join(names, ", "))
			os.Exit(2)
		}
	}
	testkit.Limit = 10 * time.Minute
	var all bench
	for _, one := range benchmarks {
		if len(wanted) == 0 || slices.Contains(wanted, one.name) {
			fmt.Printf("\n== %s\n", one.name)
			all.try(one.run)
		}
	}
	fmt.Printf("\n%d targets met, %d missed, %d benchmarks skipped, %d failed\n", all.met, all.missed, all.skipped, all.failed)
	if all.missed+all.failed > 0 {
		os.Exit(1)
	}
}

// bench is a benchmark's scratch folder, and the score so far.
type bench struct {
	dir, pongfit                 string
	names                        int
	cleanups                     []func()
	met, missed, skipped, failed int
}

// A benchmark ends early by panicking with one of these.
type (
	skip    string
	failure struct{ error }
)

func (b *bench) try(run func(*bench)) {
	defer func() {
		for _, cleanup := range slices.Backward(b.cleanups) {
			cleanup()
		}
		b.cleanups = nil
		switch r := recover().(type) {
		case nil:
		case skip:
			fmt.Println("skipped: needs", r)
			b.skipped++
		case failure:
			fmt.Println("FAILED:", r.error)
			b.failed++
		default:
			panic(r)
		}
	}()
	b.dir, b.pongfit = must(os.MkdirTemp("", "pongfit-bench-")), filepath.Join(testkit.Root(), "bin", "pongfit")
	b.cleanups = append(b.cleanups, func() { _ = os.RemoveAll(b.dir) })
	run(b)
}

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

// note prints a figure that has no target.
func note(format string, args ...any) { fmt.Printf("       "+format+"\n", args...) }

// target prints a figure, and whether it meets its target.
func (b *bench) target(met bool, format string, args ...any) {
	verdict := "MISSED "
	if met {
		verdict = "ok     "
		b.met++
	} else {
		b.missed++
	}
	fmt.Printf(verdict+format+"\n", args...)
}
