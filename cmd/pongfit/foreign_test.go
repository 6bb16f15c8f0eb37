package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pongfit/pongfit/internal/testkit"
)

// seriesIn spells each series that clean finds: what its key has beyond a plain ping-pong of a,b, and its time in µs.
func seriesIn(t *testing.T, stdout string) string {
	t.Helper()
	rows, _ := testkit.Rows(stdout) // a failure prints none
	usual := map[string]any{"op": "pingpong", "src_host": "a", "dst_host": "b", "size_bytes": 8.0}
	var all []string
	for _, row := range rows {
		var words []string
		for _, name := range strings.Fields("cluster night run_id op src_host dst_host size_bytes nprocs labels") {
			if row[name] != usual[name] && !strings.Contains(fmt.Sprint(row[name]), "@") {
				words = append(words, fmt.Sprint(row[name]))
			}
		}
		all = append(all, strings.Join(append(words, fmt.Sprintf("%.3g", row.Num("time_s")*1e6)), " "))
	}
	slices.Sort(all)
	return strings.Join(all, "; ")
}

func TestOtherProgramsTablesAreNeitherMisreadNorPooled(t *testing.T) {
	testkit.NotShort(t)
	if testkit.Exec("", testkit.Python(), "-c", "import duckdb, pandas, polars, pyarrow").Code != 0 {
		testkit.Missing(t, "duckdb, pandas, polars and pyarrow for Python")
	}
	dir := t.TempDir()
	testkit.Run(t, dir, testkit.Python(), "-c", testkit.Read(t, "testdata", "foreign.py"))
	t.Chdir(dir)
	const rails, nights, cables = "rail=0 1; rail=1 3", "2026-03-28 1; 2026-03-30 3", "cable=new 3; cable=old 1"
	for args, want := range map[string]struct {
		series, says string // what it says, it says once
		exit         int
	}{
		"rail.parquet":              {series: rails},
		"rail-float.parquet":        {series: rails},
		"category.parquet":          {series: cables},
		"text-and-null.parquet":     {series: "1; cable=new 3"},
		"boolean.parquet":           {series: "cuda=false 1; cuda=true 3"},
		"boolean-v2.parquet":        {series: "cuda=false 1; cuda=true 3"},
		"labels.parquet":            {series: "mpi=x,rail=0 1; mpi=x,rail=1 3"},
		"labels-bare.parquet":       {series: "label=after 3; label=before 1"},
		"labels-and-column.parquet": {series: "column_rail=1,rail=0 3; rail=0 1"},
		"big-ids.parquet":           {series: "1152921504606846976 1; 1152921504606846977 3"},
		"spelled.parquet":           {series: "r1 2 1; r2 2 3"},
		"concat.parquet":            {series: "index_level_0=after 3; index_level_0=before 1"},
		"enum.parquet":              {series: "mpi=mpich 3; mpi=ompi 1"},
		"duck-rail.parquet":         {series: "rail=0,version=1.5 1; rail=1,version=1.5 3"},
		"files":                     {series: cables},

		"rail.parquet --where rail=1":                 {series: "rail=1 3"},
		"rail.parquet --label mpi=x --cluster c":      {series: "c mpi=x,rail=0 1; c mpi=x,rail=1 3"},
		`files --label-pattern (?P<file>\d)\.parquet`: {series: "cable=new,file=1 3; cable=old,file=0 1"},
		"null-night.parquet --night 2026-03-30":       {series: nights},
		"by-null-night --night 2026-03-30":            {series: nights},
		"by-duckdb/rail=1/src_host=a/size_bytes=8":    {series: "rail=1 3"},
		"remarks.parquet shuffled.parquet":            {series: "2; site=x 2", says: `"note", "load" are passed over`},

		"remarks.parquet":   {series: "2", says: `"note", "load", "site" are passed over`},
		"nested.parquet":    {series: "2", says: `"config" is passed over`},
		"shuffled.parquet":  {series: "2"},
		"timedelta.parquet": {series: rails},
		"duration.parquet":  {series: rails},

		"by-pandas":     {series: rails},
		"by-polars":     {series: rails},
		"by-duckdb":     {series: rails},
		"by-csv":        {series: rails},
		"by-odd-values": {series: "3; cable=a/b c 1"},
		"by-op":         {series: "1; bcast 3"},
		"by-op-csv":     {series: "r 1; r bcast 3"},
		"by-status":     {series: "1"},
		"by-night":      {series: nights},
		"by-date-csv":   {series: nights},
		"by-day":        {series: nights},
		"by-null-night": {series: "2026-03-28 1", says: "its folder has no night", exit: exitPartial},

		"date.parquet":          {series: nights},
		"naive.parquet":         {series: nights},
		"Berlin.parquet":        {series: nights},
		"Kiritimati.parquet":    {series: nights},
		"Los_Angeles.parquet":   {series: nights},
		"UTC.parquet":           {series: nights},
		"offset.parquet":        {series: nights},
		"late.parquet":          {series: nights},
		"polars-zone.parquet":   {series: "x 2026-03-28 1; x 2026-03-30 3"},
		"duck-midnight.parquet": {series: nights, says: "is taken as the local midnight that starts 2026-03-28"},
		"duck-instant.parquet":  {series: nights, says: "their days are those in UTC"},
		"american.parquet":      {series: nights},
		"number.parquet":        {series: nights},
		"date-column.parquet":   {series: nights},
		"doubtful.parquet":      {says: "could have the day first or the month", exit: exitFailed},
		"no-date.parquet":       {says: `"first" is not a date`, exit: exitFailed},
		"weekday.parquet":       {series: "day=Mon 1; day=Tue 3", says: "it gives no night"},
		"null-night.parquet":    {series: "2026-03-28 1", says: "10 rows without a night", exit: exitPartial},
		"null-as-text.parquet":  {series: "2026-03-28 1", says: "10 rows without a night", exit: exitPartial},

		"doubtful.parquet american.parquet": {series: "2026-03-01 1; 2026-03-02 3; " + nights},
	} {
		r := pongfitExit(t, []int{exitDone, exitPartial, exitFailed}, strings.Fields("clean --json "+args)...)
		saysIt := strings.Count(r.Stderr, want.says) == 1 && (want.says != "" || r.Stderr == "")
		if got := seriesIn(t, r.Stdout); got != want.series || r.Code != want.exit || !saysIt {
			t.Errorf("%s: exit %d with %q, and %q on stderr; want %+v", args, r.Code, got, r.Stderr, want)
		}
	}
}

func TestASlowNodeIsNamedWithItsRail(t *testing.T) {
	t.Chdir(t.TempDir())
	synth := strings.Fields("synth --nodes 8 --reps 20 --sizes 8,1KiB,64KiB,1MiB -o")
	for _, rail := range []string{"0", "1"} {
		if err := os.MkdirAll(filepath.Join("tables", "rail="+rail), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	pongfit(t, append(synth, "runs/rail=0/run")...)
	pongfit(t, append(synth, "runs/rail=1/run", "--fault", "node:n003:2")...)
	pongfit(t, "clean", "runs/rail=0/run", "-o", "tables/rail=0/s.parquet")
	pongfit(t, "clean", "runs/rail=1/run", "-o", "tables/rail=1/s.parquet")
	const samples = "(select src_host, dst_host, size_bytes, time_s, rail from 'runs/*/run/*.parquet')"
	testkit.Query(t, "", "copy "+samples+" to 'one.parquet'")
	testkit.Query(t, "", "copy "+samples+" to 'parts' (format parquet, partition_by rail)")
	testkit.Query(t, "", "copy (from 'tables/*/s.parquet') to 'summaries.parquet'")
	for _, input := range []string{"one.parquet", "parts", "runs", "tables", "summaries.parquet"} {
		findings, err := testkit.Rows(pongfitExit(t, []int{exitDegraded}, "check", input, "--json").Stdout)
		if err != nil || len(findings) != 1 || findings[0]["hosts"] != "n003" || findings[0]["labels"] != "rail=1" {
			t.Errorf("%s: %v, %v", input, findings, err)
		}
		times := where(rowsOf(t, "eval", input, "--pair", "n001,n003", "--sizes", "8"), "labels", "rail=1")
		usual := where(rowsOf(t, "eval", input, "--pair", "n001,n003", "--sizes", "8"), "labels", "rail=0")
		testkit.Near(t, input+": rail 1 over rail 0", times[0].Num("time_s")/usual[0].Num("time_s"), 2, 0.05)
	}
}

func TestWhereTheUserWorksIsNoLabel(t *testing.T) {
	home := filepath.Join(t.TempDir(), "job=17")
	run := filepath.Join(home, "data", "samples", "2026-01-31", "synth")
	pongfit(t, "synth", "--nodes", "3", "--reps", "5", "-o", run)
	pongfit(t, "synth", "--nodes", "3", "--reps", "5", "-o", filepath.Join(home, "run"))
	testkit.Write(t, home, "pongfit.toml", "")
	elsewhere := t.TempDir()
	pongfit(t, "run", home, "--from", "2026-01-01", "--results", elsewhere)
	log := testkit.Write(t, filepath.Join(home, "data"), "times.csv", "size,time_us\n8,1\n")
	fitted := filepath.Join(elsewhere, "2026-01-31", "models.parquet")
	for _, input := range []string{filepath.Join(home, "run"), log, fitted} {
		if row := rowsOf(t, "show", input)[0]; row["labels"] != nil {
			t.Errorf("%s has the labels %v", input, row["labels"])
		}
	}
}
