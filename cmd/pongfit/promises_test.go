package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pongfit/pongfit/ingest"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/testkit"
	"github.com/pongfit/pongfit/models"
	"github.com/pongfit/pongfit/table"
)

var update = flag.Bool("update", false, "add what is new to the listings in testdata")

var usable = []int{exitDone, exitPartial}

func commandNames(cmd *cobra.Command) []string {
	lines := []string{"command " + cmd.CommandPath()}
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		if !f.Hidden {
			lines = append(lines, strings.TrimSuffix(fmt.Sprintf("flag %s --%s -%s", cmd.CommandPath(), f.Name, f.Shorthand), " -"))
		}
	})
	for _, sub := range cmd.Commands() {
		lines = append(lines, commandNames(sub)...)
	}
	return lines
}

func columnNames[T any](name string, columns []schema.Column[T], row *T) (lines []string) {
	for _, c := range columns {
		lines = append(lines, fmt.Sprintf("column %s.%s %s", name, c.Name, strings.NewReplacer("*", "", "table.Int", "int64").Replace(fmt.Sprintf("%T", c.Field(row)))))
	}
	return lines
}

// TestPromisedNames holds the first promise: a line may be added to the listing, and never changed or taken out.
func TestPromisedNames(t *testing.T) {
	testkit.NotShort(t)
	lines := slices.Concat(commandNames((&app{console: &console{}}).root()),
		columnNames("summaries", schema.Summaries, new(table.Summary)), columnNames("histograms", schema.Histograms, new(schema.BinRow)),
		columnNames("models", schema.Models, &schema.ModelRow{Model: new(table.Model)}), columnNames("topology", schema.Topology, new(table.Membership)),
		columnNames("findings", schema.Findings, new(table.Finding)))
	for name, code := range map[string]int{"done": exitDone, "failed": exitFailed, "usage": exitUsage, "partial": exitPartial, "degraded": exitDegraded, "locked": exitLocked} {
		lines = append(lines, fmt.Sprint("exit ", code, " ", name))
	}
	run := filepath.Join(t.TempDir(), "run")
	pongfit(t, "synth", "--nodes", "2", "-o", run)
	for _, r := range testkit.Query(t, run, "select column_name, column_type from (describe from 'part-00000.parquet')") {
		lines = append(lines, "column samples."+r.Text("column_name")+" "+r.Text("column_type"))
	}
	for name, args := range map[string][]string{"eval": {"eval", run, "--sizes", "8"}, "predict": {"predict", "jacobi", "--from", run, "--procs", "2", "--trials", "2"}} {
		for column := range rowsOf(t, args...)[0] {
			lines = append(lines, "column "+name+"."+column)
		}
	}
	for _, name := range slices.Concat(models.Names(), ingest.Formats()) {
		lines = append(lines, "model or format "+name)
	}
	lines = append(lines, exportedNames(t, testkit.Root())...)
	promised := strings.FieldsFunc(testkit.Read(t, "testdata", "promised.txt"), func(c rune) bool { return c == '\n' })
	for _, line := range promised {
		if !slices.Contains(lines, line) {
			t.Errorf("this is promised, and gone: %s", line)
		}
	}
	for _, line := range lines {
		if !slices.Contains(promised, line) && !*update {
			t.Errorf("this is new; if it is to stay for good, run the test with -update: %s", line)
		}
	}
	if *update {
		testkit.Write(t, "testdata", "promised.txt", strings.Join(slices.Compact(slices.Sorted(slices.Values(append(promised, lines...)))), "\n")+"\n")
	}
}

// TestStoredFormats holds the second: each folder testdata/format* is a release's data, never to be changed, with a digest of every column.
func TestStoredFormats(t *testing.T) {
	for version := 1; version <= store.FormatVersion; version++ {
		dir := filepath.Join("testdata", fmt.Sprint("format", version))
		tables, _ := filepath.Glob(filepath.Join(dir, "data", "results", "*", "*.parquet"))
		runs, _ := filepath.Glob(filepath.Join(dir, "data", "samples", "2026-01-31", "*"))
		got := map[string]string{}
		for _, path := range slices.Concat(tables, runs) {
			rows, err := testkit.Rows(pongfitExit(t, usable, "show", path, "--json", "--rule", "none").Stdout)
			if err != nil {
				t.Fatal(path, err)
			}
			for _, row := range rows {
				for column, value := range row {
					name := strings.TrimPrefix(path, dir+"/data/") + " " + column
					if v, is := value.(float64); is { // a run's statistics are worked out anew, and processors round differently
						value = fmt.Sprintf("%.9g", v)
					}
					got[name] = fmt.Sprintf("%08x", crc32.ChecksumIEEE(fmt.Append(nil, got[name], value)))
				}
			}
		}
		if _, err := os.Stat(filepath.Join(dir, "columns.json")); err != nil && *update {
			data, _ := json.MarshalIndent(got, "", "")
			testkit.Write(t, dir, "columns.json", string(data)+"\n")
		}
		var want map[string]string
		if err := json.Unmarshal([]byte(testkit.Read(t, dir, "columns.json")), &want); err != nil || len(want) == 0 {
			t.Fatal(err)
		}
		for name, digest := range want {
			// A run stores no interval. Its samples, from which one is worked out, are held by the other columns.
			isWorkedOut := strings.HasPrefix(name, "samples/") && strings.Contains(name, " ci_")
			if got[name] != digest && !isWorkedOut {
				t.Errorf("%s: %s reads differently", dir, name)
			}
		}
		copied := t.TempDir()
		if err := os.CopyFS(copied, os.DirFS(dir)); err != nil {
			t.Fatal(err)
		}
		pongfitExit(t, append(usable, exitDegraded), "run", copied, "--from", "2026-01-01", "--results", t.TempDir())
	}
}

func TestAFlippedByteIsNeverAWrongNumber(t *testing.T) {
	testkit.Slow(t)
	paths, _ := filepath.Glob(filepath.Join("testdata", "format1", "data", "results", "*", "*.parquet"))
	paths = append(paths, filepath.Join("testdata", "format1", "data", "samples", "2026-01-31", "pingpong", "part-00000.parquet"))
	random, dir, refused := rand.New(rand.NewPCG(1, 1)), t.TempDir(), 0
	for i, path := range paths {
		whole := testkit.Read(t, path)
		want := pongfitExit(t, usable, "show", path, "--json").Stdout
		// Beside the random places, each byte of the footer's end, where the file says whose it is.
		for trial := range 1000/len(paths) + 1 + 200 {
			damaged, at := []byte(whole), random.IntN(len(whole))
			if trial < 200 {
				at = bytes.LastIndex(damaged, []byte("pongfit")) + 40 - trial
			}
			damaged[min(at, len(whole)-1)] ^= byte(1 + random.IntN(255))
			r := pongfitExit(t, append(usable, exitFailed), "show", testkit.Write(t, dir, "f.parquet", string(damaged)), "--json")
			if r.Code == exitFailed && r.Stdout == "" {
				refused++
			} else if r.Stdout != want {
				t.Errorf("%s with byte %d changed gives other values", paths[i], at)
			}
		}
	}
	if t.Logf("%d were refused", refused); len(paths) != 10 {
		t.Error(paths)
	}
}
