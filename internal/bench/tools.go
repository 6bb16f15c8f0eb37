package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/pongfit/pongfit/internal/testkit"
)

func has(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

func need(programs ...string) {
	for _, p := range programs {
		if !has(p) {
			panic(skip(p))
		}
	}
}

// fresh returns a path in the scratch folder that has not been used.
func (b *bench) fresh() string {
	b.names++
	return filepath.Join(b.dir, strconv.Itoa(b.names))
}

// run returns the output of a command that must succeed.
func (b *bench) run(args ...string) string {
	r := testkit.Exec(b.dir, args...)
	check(r.Err())
	return r.Stdout
}

// rows returns the table that one of pongfit's verbs prints.
func (b *bench) rows(args ...string) []testkit.Row {
	return must(testkit.Rows(b.run(slices.Concat([]string{b.pongfit}, args, []string{"--json"})...)))
}

// launcher turns a program and its arguments into the command that starts it.
type launcher func(args ...string) []string

// local runs on two ranks of this machine under Open MPI, with the launcher's flags given.
func local(flags ...string) launcher {
	need(testkit.OpenMPI.Launcher())
	return func(args ...string) []string { return testkit.OpenMPI.Local(2, slices.Concat(flags, args)...) }
}

func onTestbed(bed *testkit.Testbed, ppn int, flags ...string) launcher {
	need(testkit.OpenMPI.Launcher())
	return func(args ...string) []string { return bed.Launch(testkit.OpenMPI, ppn, slices.Concat(flags, args)...) }
}

// collect runs a collector, and returns its run folder.
func (b *bench) collect(launch launcher, args ...string) string {
	run := b.fresh()
	b.run(launch(slices.Concat([]string{b.pongfit, "collect"}, args, []string{"-o", run})...)...)
	return run
}

// testbed returns hosts that last as long as the benchmark.
func (b *bench) testbed(hosts int) *testkit.Testbed {
	if need("ip", "tc"); os.Geteuid() != 0 {
		panic(skip("root, for network namespaces"))
	}
	bed := must(testkit.Up(hosts))
	b.cleanups = append(b.cleanups, bed.Down)
	return bed
}

// shape limits both directions between two hosts.
func shape(bed *testkit.Testbed, a, b, mbit int) {
	check(bed.Do("rate", a, b, mbit))
	check(bed.Do("rate", b, a, mbit))
}

// usage is what a command cost.
type usage struct {
	wall, cpu time.Duration
	peak      float64 // bytes
	stdout    string
}

func (b *bench) measure(program string, args ...string) usage {
	// A child's peak starts from its parent's, so that is first brought down.
	debug.FreeOSMemory()
	check(os.WriteFile("/proc/self/clear_refs", []byte("5"), 0))
	cmd := exec.Command(program, args...)
	cmd.Dir = b.dir
	start := time.Now()
	out, err := cmd.Output()
	if err != nil {
		check(fmt.Errorf("%s %s: %w", program, strings.Join(args, " "), err))
	}
	state := cmd.ProcessState
	return usage{time.Since(start), state.UserTime() + state.SystemTime(), float64(state.SysUsage().(*syscall.Rusage).Maxrss) * 1024, string(out)}
}

func where(rows []testkit.Row, columnsAndValues ...any) []testkit.Row {
	return slices.DeleteFunc(slices.Clone(rows), func(r testkit.Row) bool {
		for pair := range slices.Chunk(columnsAndValues, 2) {
			if fmt.Sprint(r[pair[0].(string)]) != fmt.Sprint(pair[1]) {
				return true
			}
		}
		return false
	})
}

// last returns the last of some rows, of which there must be one.
func last(rows []testkit.Row) testkit.Row {
	if len(rows) == 0 {
		check(errors.New("an expected row is missing"))
	}
	return rows[len(rows)-1]
}

// numbersOf returns the lines of a text that hold only numbers.
func numbersOf(text string) [][]float64 {
	var rows [][]float64
lines:
	for line := range strings.Lines(text) {
		var row []float64
		for _, word := range strings.Fields(strings.ReplaceAll(line, ",", " ")) {
			v, err := strconv.ParseFloat(word, 64)
			if err != nil {
				continue lines
			}
			row = append(row, v)
		}
		if row != nil {
			rows = append(rows, row)
		}
	}
	if rows == nil {
		check(fmt.Errorf("no numbers in %q", text))
	}
	return rows
}

// off returns by how many percent got misses want.
func off(got, want float64) float64 { return 100 * (got/want - 1) }

func within(got, want, percent float64) bool { return math.Abs(off(got, want)) <= percent }
