package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/testkit"
	"github.com/pongfit/pongfit/internal/tuning"
	"github.com/pongfit/pongfit/table"
)

// tuningSite is a folder with the programs that watch and try one family's collectives.
type tuningSite struct {
	*testing.T
	family testkit.Family
	dir    string
}

func newTuningSite(t *testing.T, family testkit.Family) *tuningSite {
	t.Helper()
	testkit.Need(t, family.Compiler(), "duckdb")
	s := &tuningSite{t, family, t.TempDir()}
	for output, words := range map[string]string{
		"messages.so": "internal/testkit/testdata/messages.c -shared -fPIC -ldl",
		"yield.so":    "internal/testkit/testdata/yield.c -shared -fPIC -ldl",
		"awkward":     "internal/testkit/testdata/awkward.c",
		"collective":  "examples/collective.c",
	} {
		compile := []string{family.Compiler(), "-O1", "-Wall", "-Wextra", "-Werror", "-o", filepath.Join(s.dir, output)}
		testkit.Run(t, testkit.Root(), append(compile, strings.Fields(words)...)...)
	}
	return s
}

// launch runs a command with NAME=value words before it, and returns what rank 0 sent in each collective.
func (s *tuningSite) launch(ranks int, command ...string) (sent map[string][]string) {
	s.Helper()
	log := filepath.Join(s.dir, "messages")
	words := []string{"env", "MESSAGES_LOG=" + log, "LD_PRELOAD=" + s.dir + "/messages.so " + s.dir + "/yield.so"}
	if s.family == testkit.OpenMPI {
		words = slices.Concat(testkit.OverTCP, []string{"--mca", "mpi_yield_when_idle", "1"}, words)
	}
	testkit.Run(s.T, s.dir, s.family.Local(ranks, append(words, command...)...)...)
	sent = map[string][]string{}
	for line := range strings.Lines(testkit.Read(s.T, log)) {
		call, lengths, _ := strings.Cut(line, ":")
		var kibs []string
		for length := range strings.FieldsSeq(lengths) {
			n, _ := strconv.Atoi(length)
			if n >= 1024 || strings.HasPrefix(call, "barrier") {
				kibs = append(kibs, strconv.Itoa(n/1024))
			}
		}
		sent[call] = append(sent[call], strings.Join(kibs, " "))
	}
	return sent
}

func (s *tuningSite) collect(ranks int, flags ...string) map[string][]string {
	s.Helper()
	command := []string{"PONGFIT_MPI_LIBRARY=" + s.dir + "/messages.so", "pongfit", "collect", "collective", "-o", "run"}
	return s.launch(ranks, slices.Concat(command, []string{"--algorithms", "all"}, flags)...)
}

// What rank 0 of 4 sends, in KiB, for 16 KiB from or to each rank. The patterns follow from the algorithms.
var patterns = map[testkit.Family]map[string]string{
	testkit.OpenMPI: {
		"allreduce basic_linear": "16 16 16", "allreduce recursive_doubling": "16 16", "allreduce ring": "4 4 4 4 4 4",
		"allreduce rabenseifner": "8 4 4 8", "allgather ring": "16 16 16", "allgather recursive_doubling": "16 32",
		"alltoall pairwise": "16 16 16", "alltoall modified_bruck": "32 32",
		"barrier linear": "0 0 0", "barrier recursive_doubling": "0 0",
	},
	testkit.MPICH: {
		"allreduce recursive_doubling": "16 16", "allreduce reduce_scatter_allgather": "8 4 4 8",
		"allgather ring": "16 16 16", "allgather recursive_doubling": "16 32",
		"alltoall pairwise": "16 16 16", "alltoall brucks": "32 32", "barrier dissemination": "0 0",
	},
}

func TestEachLabelledSeriesRanItsOwnAlgorithm(t *testing.T) {
	forEachFamily(t, func(t *testing.T, family testkit.Family) {
		s := newTuningSite(t, family)
		sent := s.collect(4, "--ops", "allreduce,allgather,alltoall", "--sizes", "16KiB", "--procs", "4", "--reps", "6")
		checked := map[string]bool{}
		for _, op := range []string{"allreduce", "allgather", "alltoall"} {
			rows := testkit.Query(t, s.dir, "select labels from 'run/*.parquet' where op = '"+op+"' order by start_ns")
			calls := sent[op+" 16384"]
			if op == "alltoall" && family == testkit.MPICH { // the one that is only for MPI_IN_PLACE sends nothing
				calls = slices.DeleteFunc(calls, func(pattern string) bool { return pattern == "" })
			}
			if len(rows) != len(calls) {
				t.Fatalf("%s has %d samples of %d calls", op, len(rows), len(calls))
			}
			for i, row := range rows {
				name := op + " " + strings.TrimPrefix(row.Text("labels"), "algorithm=")
				want, isKnown := patterns[family][name]
				if isKnown && calls[i] != want {
					t.Errorf("sample %d is labelled %s, which sends %q, and it sent %q", i, name, want, calls[i])
				}
				checked[name] = true
			}
		}
		for name := range patterns[family] {
			if !checked[name] && !strings.HasPrefix(name, "barrier") {
				t.Errorf("%s was not timed", name)
			}
		}
		skipped := map[testkit.Family]string{testkit.OpenMPI: "two_proc", testkit.MPICH: "pairwise_sendrecv_replace"}[family]
		warnings := strings.Join(manifestOf(t, filepath.Join(s.dir, "run")).Warnings, "\n")
		if checked["alltoall "+skipped] || !strings.Contains(warnings, "alltoall on 4 ranks: "+skipped+" is skipped") {
			t.Errorf("%s should be skipped and named:\n%s", skipped, warnings)
		}
	})
}

// invent writes a run with the library's real record, in which the times are those of a function.
func (s *tuningSite) invent(name string, procs []int, seconds func(op, algorithm string, size int64) float64) string {
	s.Helper()
	measured, err := store.ReadManifest(filepath.Join(s.dir, "run"))
	if err != nil {
		s.Fatal(err)
	}
	path := filepath.Join(s.dir, name)
	run, err := store.CreateRun(path, store.Manifest{Kind: store.Collected, Provenance: measured.Provenance})
	if err != nil {
		s.Fatal(err)
	}
	defer run.Close()
	for op, algorithms := range s.library().Algorithms {
		for _, a := range append(algorithms, tuning.Algorithm{Name: tuning.Default}) {
			for _, series := range inventedTrials(op, a.Name, procs, seconds) {
				if err := run.Write(&series); err != nil {
					s.Fatal(err)
				}
			}
		}
	}
	run.Status = store.Complete
	if err := run.Publish(); err != nil {
		s.Fatal(err)
	}
	return path
}

func inventedTrials(op, algorithm string, procs []int,
	seconds func(string, string, int64) float64) (all []table.Series) {
	sizes := []table.Int{table.Some(8), table.Some(1024), table.Some(4096), table.Some(16384), table.Some(32768)}
	if op == "barrier" {
		sizes = []table.Int{{}}
	}
	for _, ranks := range procs {
		for attempt := range 2 {
			for _, size := range sizes {
				series := table.Series{Key: table.Key{
					Op: op, Metric: table.MetricSpan, Labels: "algorithm=" + algorithm, SizeBytes: size,
					NProcs: table.Some(ranks), PPN: table.Some(ranks), Attempt: table.Some(attempt),
				}}
				for i := range 60 {
					series.Times = append(series.Times, seconds(op, algorithm, size.N)*(1+0.002*float64(i*7%11)))
				}
				all = append(all, series)
			}
		}
	}
	return all
}

func (s *tuningSite) library() *tuning.Library {
	var m struct {
		Provenance struct {
			Library tuning.Library `json:"collective_algorithms"`
		}
	}
	if err := json.Unmarshal([]byte(testkit.Read(s.T, s.dir, "run", "run.json")), &m); err != nil {
		s.Fatal(err)
	}
	return &m.Provenance.Library
}

// emit writes the family's file, and returns the settings that put it to use.
func (s *tuningSite) emit(run string) []string {
	s.Helper()
	file := run + ".rules"
	if s.family == testkit.OpenMPI {
		pongfit(s.T, "emit", "ompi-rules", run, "-o", file)
		return []string{"OMPI_MCA_coll_tuned_use_dynamic_rules=1", "OMPI_MCA_coll_tuned_dynamic_rules_filename=" + file}
	}
	pongfit(s.T, "emit", "mpich-tuning", run, "-o", file)
	settings := []string{"MPIR_CVAR_COLL_SELECTION_TUNING_JSON_FILE=" + file}
	if _, err := os.Stat(file + ".ch4"); err == nil {
		settings = append(settings, "MPIR_CVAR_CH4_COLL_SELECTION_TUNING_JSON_FILE="+file+".ch4")
	}
	return settings
}

// scaled returns the pattern for another size.
func scaled(pattern string, size int) string {
	var kibs []string
	for word := range strings.FieldsSeq(pattern) {
		n, _ := strconv.Atoi(word)
		kibs = append(kibs, strconv.Itoa(n*size/16384))
	}
	return strings.Join(kibs, " ")
}

func TestAPlainProgramFollowsTheFileOnBothSidesOfASwitch(t *testing.T) {
	testkit.Slow(t)
	forEachFamily(t, func(t *testing.T, family testkit.Family) {
		s := newTuningSite(t, family)
		s.collect(2, "--sizes", "8", "--reps", "1")
		// The lines of the two cross at 10,000 bytes.
		winners := map[string][2]string{
			"allreduce": {"rabenseifner", "basic_linear"}, "allgather": {"ring", "recursive_doubling"},
			"alltoall": {"modified_bruck", "pairwise"}, "barrier": {"linear", "linear"},
		}
		if family == testkit.MPICH {
			winners = map[string][2]string{
				"allreduce": {"reduce_scatter_allgather", "recursive_doubling"}, "alltoall": {"brucks", "pairwise"},
				"allgather": {"ring", "recursive_doubling"},
			}
		}
		settings := s.emit(s.invent("crossing", []int{4}, func(op, algorithm string, size int64) float64 {
			switch algorithm {
			case winners[op][0]:
				return 10e-6 + 2e-9*float64(size)
			case winners[op][1]:
				return 20e-6 + 1e-9*float64(size)
			}
			return 1e-3
		}))
		for op, both := range winners {
			sizes := []int{9920, 10112, 40960}
			arguments := []string{"./collective", op, "1", "9920", "10112", "40960"}
			tuned, untouched := s.launch(4, slices.Concat(settings, arguments)...), s.launch(4, arguments...)
			for i, size := range sizes {
				call := fmt.Sprint(op, " ", size)
				if op == "barrier" {
					call = "barrier 0"
				}
				want := untouched[call][0] // beyond the sizes that were measured
				if i < 2 || op == "barrier" {
					want = scaled(patterns[family][op+" "+both[min(i, 1)]], size)
				}
				if got := tuned[call][len(tuned[call])-1]; got != want {
					t.Errorf("%s sent %q, want %q", call, got, want)
				}
			}
		}
		arguments := []string{"./collective", "allreduce", "1", "4096"}
		for _, ranks := range []int{3, 5} {
			tuned, untouched := s.launch(ranks, slices.Concat(settings, arguments)...), s.launch(ranks, arguments...)
			if !slices.Equal(tuned["allreduce 4096"], untouched["allreduce 4096"]) {
				t.Errorf("on %d ranks it sent %v, and without the file %v", ranks, tuned, untouched)
			}
		}
	})
}

// Each algorithm in turn is made the winner, above and below a switch.
func TestAnyProgramGetsRightResultsUnderTheFile(t *testing.T) {
	testkit.Slow(t)
	forEachFamily(t, func(t *testing.T, family testkit.Family) {
		s := newTuningSite(t, family)
		s.collect(2, "--sizes", "8", "--reps", "1")
		library, most := s.library(), 0
		for _, algorithms := range library.Algorithms {
			most = max(most, len(algorithms))
		}
		for turn := range most {
			run := s.invent(fmt.Sprint("turn", turn), []int{2, 3, 4}, func(op, algorithm string, size int64) float64 {
				all := library.Algorithms[op]
				if all[(turn+int(min(size/4096, 1)))%len(all)].Name == algorithm {
					return 1e-5
				}
				return 1e-4
			})
			s.launch(5, append(s.emit(run), "./awkward")...)
		}
		careless := family.Local(3, "env", "OMPI_MCA_coll_tuned_use_dynamic_rules=1",
			"OMPI_MCA_coll_tuned_allreduce_algorithm=ring", "./awkward")
		if family == testkit.OpenMPI && !strings.Contains(testkit.Exec(s.dir, careless...).Stderr, "allreduce is wrong") {
			t.Error("the program does not notice an algorithm that reduces out of order")
		}
	})
}

func TestEqualAlgorithmsGiveNoRule(t *testing.T) {
	forEachFamily(t, func(t *testing.T, family testkit.Family) {
		s := newTuningSite(t, family)
		s.collect(2, "--sizes", "8", "--reps", "1")
		run := s.invent("equal", []int{4}, func(_, _ string, size int64) float64 { return 1e-5 + 1e-9*float64(size) })
		s.launch(3, append(s.emit(run), "./awkward")...)
		file := testkit.Read(t, run+".rules")
		own, _ := tuning.ParseTree(s.library().Tree)
		if !strings.HasSuffix(file, "\n0 # collectives\n") && file != own.String() {
			t.Errorf("the file has rules:\n%.2000s", file)
		}
		other := map[testkit.Family]string{testkit.OpenMPI: "mpich-tuning", testkit.MPICH: "ompi-rules"}[family]
		if r := pongfitExit(t, []int{exitFailed}, "emit", other, run); !strings.Contains(r.Stderr, "; use emit ") {
			t.Error(r.Stderr)
		}
	})
}
