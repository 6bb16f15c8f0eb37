package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/pongfit/pongfit/internal/testkit"
)

// TestMain puts this test binary on PATH as pongfit, for scripts and launchers.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"pongfit": main}) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// exit CODE COMMAND... runs a command that must end with that code.
			"exit": func(ts *testscript.TestScript, _ bool, args []string) {
				code := 0
				if exit, ok := ts.Exec(args[1], args[2:]...).(*exec.ExitError); ok { //nolint:errorlint // Exec does not wrap it
					code = exit.ExitCode()
				}
				if strconv.Itoa(code) != args[0] {
					ts.Fatalf("exit %d, want %s", code, args[0])
				}
			},
			// cut FILE N keeps a file's first N bytes.
			"cut": func(ts *testscript.TestScript, _ bool, args []string) {
				n, err := strconv.ParseInt(args[1], 10, 64)
				ts.Check(err)
				ts.Check(os.Truncate(ts.MkAbs(args[0]), n))
			},
		},
	})
}

// pongfitExit runs a command in this process; it must end with one of the codes.
func pongfitExit(t *testing.T, codes []int, args ...string) testkit.Result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	code := run(args, &stdout, &stderr)
	if !slices.Contains(codes, code) {
		t.Fatalf("pongfit %v: exit %d, want %v\n%s", args, code, codes, &stderr)
	}
	return testkit.Result{Args: args, Stdout: stdout.String(), Stderr: stderr.String(), Code: code}
}

func pongfit(t *testing.T, args ...string) testkit.Result {
	t.Helper()
	return pongfitExit(t, []int{exitDone}, args...)
}

// rowsOf returns the table that a command prints.
func rowsOf(t *testing.T, args ...string) []testkit.Row {
	t.Helper()
	rows, err := testkit.Rows(pongfitExit(t, []int{exitDone, exitPartial}, append(args, "--json")...).Stdout)
	if err != nil || len(rows) == 0 {
		t.Fatalf("pongfit %v: %d rows, %v", args, len(rows), err)
	}
	return rows
}

func where(rows []testkit.Row, column string, value any) []testkit.Row {
	return slices.DeleteFunc(slices.Clone(rows), func(r testkit.Row) bool { return r[column] != value })
}

type manifest struct {
	Status, Reason string
	Coverage       struct{ Planned, Measured int }
	Warnings       []string
	Provenance     struct {
		MPI       struct{ ABI, Library, Version string }
		Placement []struct{ Host, CPUs string }
		Transport map[string]string  `json:"transport_settings"`
		Switches  map[string][]int64 `json:"protocol_switches_bytes"`
		Writers   []int              `json:"writer_ranks"`
	}
	Parts []struct{ File, SHA256 string }
}

func manifestOf(t *testing.T, run string) (m manifest) {
	t.Helper()
	if err := json.Unmarshal([]byte(testkit.Read(t, run, "run.json")), &m); err != nil {
		t.Fatal(err)
	}
	return m
}

func forEachFamily(t *testing.T, test func(*testing.T, testkit.Family)) {
	t.Helper()
	for _, family := range testkit.Families {
		t.Run(string(family), func(t *testing.T) {
			testkit.Need(t, family.Launcher())
			test(t, family)
		})
	}
}

// self is this binary's path as pongfit, which other hosts of a testbed need.
func self(t *testing.T) string {
	t.Helper()
	path, err := exec.LookPath("pongfit")
	if err != nil {
		t.Fatal(err)
	}
	return path
}
