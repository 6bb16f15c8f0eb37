package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pongfit/pongfit/internal/testkit"
)

const smallLogGP = "--loggp=L=1us,o=0.5us,g=0.5us,G=0.1ns"

func compileMPI(t *testing.T, compiler string, words ...string) string {
	t.Helper()
	testkit.Need(t, compiler, "duckdb")
	program := filepath.Join(t.TempDir(), "program")
	testkit.Run(t, "", slices.Concat([]string{compiler, "-o", program}, words)...)
	return program
}

func traced(family testkit.Family, ranks int, trace string, command ...string) []string {
	return append([]string{"OMP_NUM_THREADS=1"},
		family.Local(ranks, append([]string{"pongfit", "trace", "-o", trace, "--"}, command...)...)...)
}

// eventsOf spells one rank's events as: action, peer, #tag, bytes, and "sub" for another communicator than the world.
func eventsOf(t *testing.T, trace string, rank int) string {
	t.Helper()
	var events []string
	for _, row := range testkit.Query(t, trace, fmt.Sprintf(`
		select concat_ws(' ', if(action = 'other', call, action), peer, '#' || tag, size_bytes || 'B',
			if(comm != 0, 'sub', null)) as event
		from 'rank-%05d.parquet' where action not in ('begin', 'member', 'none', 'polls')`, rank)) {
		events = append(events, row.Text("event"))
	}
	return strings.Join(events, ", ")
}

func TestATraceHoldsExactlyTheProgramsTraffic(t *testing.T) {
	const regular = "bcast 1 8B, allreduce 12B, gather 0 16B, scan 20B, "
	const later = "parts 0B, allgather 8B, alltoall 24B, wait, barrier 0B, "
	const last = "Win_create, Win_free, end"
	want := []string{
		"send 1 #1 48B, ssend 1 #2 4B, bsend 1 #3 12B, send 1 #5 16B, ssend 1 #6 20B, wait, wait, " +
			"send 1 #7 24B, wait, send 1 #7 24B, wait, barrier 0B, recv 2 #8 28B, send 1 #8 28B, wait, " + regular +
			"part_recv 2 12B, part_recv 1 8B, parts 0B, part_recv 2 4B, part_recv 1 4B, part_send 1 8B, part_send 2 12B, " +
			later + "reduce 2 28B sub, send 2 #9 32B sub, " + last,
		"recv 0 #1 48B, recv 0 #2 4B, wait, recv 0 #3 12B, recv 0 #5 16B, wait, recv 0 #6 20B, wait, wait, " +
			"recv 0 #7 24B, wait, recv 0 #7 24B, wait, barrier 0B, recv 0 #8 28B, send 2 #8 28B, wait, " + regular +
			"part_send 0 8B, parts 0B, part_recv 0 8B, part_recv 2 8B, part_send 2 12B, part_send 0 4B, " +
			later + "reduce 1 28B sub, " + last,
		"barrier 0B, recv 1 #8 28B, send 0 #8 28B, wait, " + regular +
			"part_send 0 12B, parts 0B, part_recv 1 12B, part_recv 0 12B, part_send 0 4B, part_send 1 8B, " +
			later + "reduce 2 28B sub, recv 0 #9 32B sub, " + last,
	}
	forEachFamily(t, func(t *testing.T, family testkit.Family) {
		program, trace := compileMPI(t, family.Compiler(), "testdata/traffic.c"), filepath.Join(t.TempDir(), awkward)
		r := testkit.Run(t, "", traced(family, 3, trace, program)...)
		if r.Stdout != "the program's own words\n" || r.Stderr != "" {
			t.Errorf("it printed %q and %q", r.Stdout, r.Stderr)
		}
		for rank := range want {
			if got := eventsOf(t, trace, rank); got != want[rank] {
				t.Errorf("rank %d has\n%s, want\n%s", rank, got, want[rank])
			}
		}
		pair := where(where(rowsOf(t, "show", trace), "src_rank", 0.0), "dst_rank", 1.0)
		if len(pair) != 1 || pair[0].Num("total_bytes") != 48+4+12+16+20+2*24+28+8 {
			t.Errorf("from 0 to 1: %v", pair)
		}
		for _, network := range [][]string{{smallLogGP}, {"--from", "../../examples/pingpong.csv"}} {
			said := pongfit(t, append([]string{"predict", trace}, network...)...).Stderr
			if !strings.Contains(said, "not modelled: 6 calls (MPI_Win_") {
				t.Error(said)
			}
		}
		if r := testkit.Exec("", traced(family, 3, trace, program)...); !strings.Contains(r.Stderr, "never overwritten") {
			t.Errorf("into the same folder: exit %d, %s", r.Code, r.Stderr)
		}
		if r := testkit.Exec("", traced(family, 3, t.TempDir(), program, "7")...); r.Code != 7 {
			t.Errorf("the program's exit code 7 became %d: %s", r.Code, r.Stderr)
		}
	})
}

func TestFortranIsTracedThroughBothModules(t *testing.T) {
	forEachFamily(t, func(t *testing.T, family testkit.Family) {
		testkit.Need(t, "gfortran")
		for _, flags := range [][]string{{"-DMODULE=mpi"}, {"-DMODULE=mpi_f08", "-DHAS_TYPES"}} {
			program, trace := compileMPI(t, "mpif90."+string(family), append(flags, "testdata/traffic.F90")...), t.TempDir()
			testkit.Run(t, "", traced(family, 2, trace, program)...)
			got := eventsOf(t, trace, 0) + "; " + eventsOf(t, trace, 1)
			if want := "send 1 #3 40B, allreduce 80B, end; recv 0 #3 40B, wait, allreduce 80B, end"; got != want {
				t.Errorf("%v: %s, want %s", flags, got, want)
			}
		}
	})
}

func TestLAMMPSAndHPCCAreTracedAndReplayed(t *testing.T) {
	testkit.Need(t, testkit.OpenMPI.Launcher(), "lmp", "hpcc")
	dir := t.TempDir()
	melt := []string{"lmp", "-in", filepath.Join(testkit.Root(), "examples", "melt.lammps"), "-log", "none", "-var",
		"steps", "50"}
	energies := regexp.MustCompile(`(?m)^ +50 .*$`)
	plain := energies.FindString(testkit.Run(t, dir, testkit.OpenMPI.Local(2, melt...)...).Stdout)
	own := energies.FindString(testkit.Run(t, dir, traced(testkit.OpenMPI, 2, "melt", melt...)...).Stdout)
	if own != plain || own == "" {
		t.Errorf("LAMMPS ends with %q, and untraced with %q", own, plain)
	}
	// HPCC's input has a value a line: a matrix of 400 in blocks of 80, on a grid of 1 by 2, and the simplest of all else.
	testkit.Write(t, dir, "hpccinf.txt", strings.ReplaceAll(
		"title title out 8 1 400 1 80 0 1 1 2 16.0 1 2 1 4 1 2 1 1 1 1 1 1 2 64 0 0 1 8 - 0 1 0 1 ", " ", "\n"))
	testkit.Run(t, dir, traced(testkit.OpenMPI, 2, "hpcc", "hpcc")...)
	if results := testkit.Read(t, dir, "hpccoutf.txt"); !strings.Contains(results, "\nSuccess=1\n") {
		t.Error("HPCC's own checks have failed")
	}
	for _, name := range []string{"melt", "hpcc"} {
		trace := filepath.Join(dir, name)
		for _, network := range [][]string{{smallLogGP}, {"--from", "../../examples/pingpong.csv", "--trials", "2"}} {
			row := rowsOf(t, append([]string{"predict", trace, "--against", trace}, network...)...)[0]
			if !(row.Num("time_s") > row.Num("compute_s") && row.Num("compute_s") > 0 &&
				row.Num("measured_s") > row.Num("compute_s")) {
				t.Errorf("%s: %v", name, row)
			}
		}
	}
}

func TestATraceThatIsCutOffOrEmptySaysSo(t *testing.T) {
	family, trace := testkit.OpenMPI, filepath.Join(t.TempDir(), "trace")
	program := compileMPI(t, family.Compiler(), "../../examples/collective.c")
	doomed := testkit.Start(t, "", traced(family, 2, trace, program, "barrier", "100000000", "8")...)
	testkit.Await(t, filepath.Join(trace, "rank-00001.journal"))
	time.Sleep(50 * time.Millisecond)
	doomed.KillAll()
	for _, command := range [][]string{{"show", trace}, {"predict", trace, smallLogGP}} {
		said := pongfitExit(t, []int{exitFailed}, command...).Stderr
		if !strings.Contains(said, "was cut off, since 2 of its 2 ranks did not come to MPI_Finalize") {
			t.Error(said)
		}
	}

	source := testkit.Write(t, t.TempDir(), "empty.c", "int main(void) { return 0; }")
	for says, program := range map[string]string{
		"never called MPI_Init": compileMPI(t, "cc", source), "is linked statically": compileMPI(t, "cc", "-static", source),
		"executable file not found": "no-such-program",
	} {
		trace := filepath.Join(t.TempDir(), "trace")
		r := testkit.Exec("", "pongfit", "trace", "-o", trace, program)
		if files, _ := os.ReadDir(trace); r.Code != exitFailed || !strings.Contains(r.Stderr, says) || len(files) > 0 {
			t.Errorf("exit %d, want %q in: %s", r.Code, says, r.Stderr)
		}
	}
}

func TestWhatIfRecoversAKnownTolerance(t *testing.T) {
	testkit.Need(t, "gnuplot")
	dir := t.TempDir()
	// Each of 100 steps computes for 1 ms and then waits for one message, so 1% is a hundredth of a step.
	program := testkit.Write(t, dir, "p.pf", "repeat 100\ncompute 1ms\nallreduce 1000\nend\n")
	table := testkit.Write(t, dir, "t.csv", "size_bytes,time_us\n0,100\n1000,200\n2000,300\n4000,500\n")
	for _, network := range []string{"--from=" + table, "--loggp=L=100us,o=0,g=0,G=100ns"} {
		rows := rowsOf(t, "predict", program, network, "--procs", "2", "--what-if", "--plot", filepath.Join(dir, "w.gp"))
		testkit.Near(t, "the tolerance", rows[0].Num("latency_tolerance_s"), 12e-6, 0.02)
		for changed, want := range map[string]float64{"latency": 0.115, "bandwidth": 0.115, "processors": 0.07} {
			testkit.Near(t, changed, where(where(rows, "changed", changed), "times_as_good", 2.0)[0].Num("time_s"), want, 0.002)
		}
		scaled := rowsOf(t, "predict", program, network, "--procs", "2", "--scale", "bandwidth=0.5,added-latency=1ms")
		testkit.Near(t, "the scaled time", scaled[0].Num("time_s"), 0.23, 0.002)
	}
	testkit.Run(t, dir, "gnuplot", "w.gp")
}
