package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pongfit/pongfit/internal/testkit"
)

func TestDuckDBReadsEveryTableAndAgrees(t *testing.T) {
	dir := t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	pongfit(t, "synth", "--nodes", "4", "--reps", "57", "--spikes", "0.05", "-o", in("run"))
	pongfit(t, "clean", in("run"), "-o", in("summaries.parquet"), "--samples", in("marked.parquet"))
	pongfit(t, "fit", in("run"), "--model", "piecewise,hockney", "-o", in("models.parquet"))

	theirs := testkit.Query(t, dir, `
		select count(*) n, count(*) filter (outlier) n_outliers, min(time_s) min_s, max(time_s) max_s, avg(time_s) mean_s, stddev(time_s) stddev_s,
			quantile_cont(time_s, 0.05) p05_s, quantile_cont(time_s, 0.25) p25_s, median(time_s) median_s,
			quantile_cont(time_s, 0.75) p75_s, quantile_cont(time_s, 0.95) p95_s, quantile_cont(time_s, 0.99) p99_s,
			median(time_s) - 3.5 * 1.4826 * mad(time_s) fence_lo_s, median(time_s) + 3.5 * 1.4826 * mad(time_s) fence_hi_s,
			median(time_s) filter (not outlier) time_s, avg(time_s) filter (not outlier) kept_mean_s,
			min(time_s) filter (not outlier) kept_min_s, stddev(time_s) filter (not outlier) kept_stddev_s
		from 'marked.parquet' group by src_host, dst_host, size_bytes order by src_host, dst_host, size_bytes`)
	ours := testkit.Query(t, dir, `from 'summaries.parquet'`)
	if len(ours) != 6*24 || len(theirs) != len(ours) {
		t.Fatalf("%d summaries, and DuckDB finds %d series", len(ours), len(theirs))
	}
	for i, want := range theirs {
		for name := range want {
			testkit.Near(t, fmt.Sprint("row ", i, " ", name), ours[i].Num(name), want.Num(name), 1e-9)
		}
	}
	if lost := testkit.Query(t, dir, `from 'run/part-*.parquet' except all select * exclude (outlier) from 'marked.parquet'`); len(lost) > 0 {
		t.Errorf("--samples lost or changed %d rows", len(lost))
	}
	stored, printed := testkit.Query(t, dir, `from 'models.parquet'`), rowsOf(t, "fit", in("run"), "--model", "piecewise,hockney")
	if fmt.Sprint(stored) != fmt.Sprint(printed) || fmt.Sprint(rowsOf(t, "show", in("models.parquet"))) != fmt.Sprint(printed) {
		t.Errorf("the models table differs from what fit prints:\n%v\n%v", stored[0], printed[0])
	}
	for _, file := range []string{"run/part-00000", "marked", "summaries", "models"} {
		if keys := testkit.Query(t, dir, `from parquet_kv_metadata('`+file+`.parquet')`); len(keys) != 4 {
			t.Errorf("%s has the footer keys %v", file, keys)
		}
	}
}

// userTables makes a run, and returns the figures that any copy of its four required columns must give.
func userTables(t *testing.T) (dir string, figures func(input string) string) {
	t.Helper()
	dir = t.TempDir()
	pongfit(t, "synth", "--nodes", "5", "--reps", "300", "-o", filepath.Join(dir, "run"))
	return dir, func(input string) string {
		var s strings.Builder
		for _, r := range rowsOf(t, "clean", filepath.Join(dir, input)) {
			fmt.Fprintln(&s, r["op"], r["metric"], r["src_host"], r["dst_host"], r["size_bytes"], r["n"], r["n_outliers"], r["time_s"], r["mean_s"], r["stddev_s"])
		}
		return s.String()
	}
}

func TestDuckDBsFilesAreInput(t *testing.T) {
	dir, figures := userTables(t)
	const four = "select src_host, dst_host, size_bytes, time_s from 'run/*.parquet'"
	for name, statement := range map[string]string{
		"default":  "(" + four + ") to 'default.parquet'",
		"shuffled": "(" + four + " order by hash(time_s, rep)) to 'shuffled.parquet' (row_group_size 5000)",
		"halves":   "(" + four + " order by rep < 150, all) to 'halves.parquet' (compression gzip)",
		"narrow":   "(select src_host, dst_host, size_bytes::int size_bytes, time_s, date '2026-01-02' night, null run_id from 'run/*.parquet') to 'narrow.parquet'",
		"whole":    "(from 'run/*.parquet') to 'whole.parquet' (compression zstd)",
	} {
		testkit.Query(t, dir, "copy "+strings.Replace(statement, ", all)", ", 1, 2, 3)", 1))
		if figures(name+".parquet") != figures("run") {
			t.Errorf("%s.parquet gives other figures than the run", name)
		}
	}
	testkit.Query(t, dir, "copy (from (values ('a', 'b', 8, 0.000002), ('a', 'b', 1008, 0.000003)) t(src_host, dst_host, size_bytes, time_s)) to 'typed.parquet'")
	testkit.Near(t, "time from decimal literals", rowsOf(t, "eval", filepath.Join(dir, "typed.parquet"), "--sizes", "508")[0].Num("time_s"), 2.5e-6, 1e-9)

	for statement, says := range map[string]string{
		"(" + four + ") to 'bad.parquet' (compression lz4)":                                 "LZ4",
		"(select src_host, dst_host, size_bytes from 'run/*.parquet') to 'bad.parquet'":     "no column time_s",
		"(select 'a' src_host, 'b' dst_host, 8 size_bytes, 'fast' time_s) to 'bad.parquet'": "column time_s: it has type",
		"(select 'a' src_host, 'b' dst_host, -8 size_bytes, 1e-6 time_s) to 'bad.parquet'":  "row 1: size_bytes is -8",
		"(select 'a' src_host, 'b' dst_host, 8 size_bytes, -1e-6 time_s) to 'bad.parquet'":  "no valid sample",
		"(" + four + " limit 0) to 'bad.parquet'":                                           "has no rows",
		"(" + four + ") to 'bad.parquet' (kv_metadata {'pongfit.format_version': '3'})":     "use a newer pongfit",
	} {
		testkit.Query(t, dir, "copy "+statement)
		if r := pongfitExit(t, []int{exitFailed}, "fit", filepath.Join(dir, "bad.parquet")); !strings.Contains(r.Stderr, says) {
			t.Errorf("%s: want %q in %s", statement, says, r.Stderr)
		}
	}

	testkit.Query(t, dir, `copy (select 'a' src_host, 'b' dst_host, 8 size_bytes, unnest([0, -1, 'nan'::double, null, 'inf'::double, 2e-6]) time_s) to 'some.parquet'`)
	r := pongfitExit(t, []int{exitPartial}, "clean", filepath.Join(dir, "some.parquet"), "--json")
	if rows, _ := testkit.Rows(r.Stdout); rows[0].Num("n_invalid") != 5 || rows[0].Num("time_s") != 2e-6 || !strings.Contains(r.Stderr, "a,b at 8 B: 5 of 6") {
		t.Errorf("impossible times: %v\n%s", rows, r.Stderr)
	}
}

func TestPandasReadsAndWritesOurTables(t *testing.T) {
	testkit.NotShort(t)
	if testkit.Exec("", testkit.Python(), "-c", "import pandas, pyarrow").Code != 0 {
		testkit.Missing(t, "pandas and pyarrow")
	}
	dir, figures := userTables(t)
	pongfit(t, "fit", filepath.Join(dir, "run"), "-o", filepath.Join(dir, "models.parquet"))
	testkit.Run(t, dir, testkit.Python(), "-c", `
import pandas as pd
whole = pd.read_parquet("run/part-00000.parquet")
four = whole[["src_host", "dst_host", "size_bytes", "time_s"]]
four.to_parquet("default.parquet")
four.sample(frac=1, random_state=1).to_parquet("shuffled.parquet")
four.astype({"src_host": "category", "size_bytes": "float64"}).to_parquet("typed.parquet", data_page_version="2.0")
four.to_parquet("plain.parquet", use_dictionary=False, data_page_size=1000, compression=None)
whole.to_parquet("whole.parquet")
pd.read_parquet("models.parquet").sample(frac=1, random_state=1).to_parquet("mixed.parquet")
`)
	for _, name := range []string{"default", "shuffled", "typed", "plain", "whole"} {
		if figures(name+".parquet") != figures("run") {
			t.Errorf("%s.parquet gives other figures than the run", name)
		}
	}
	eval := func(name string) string {
		return pongfit(t, "eval", filepath.Join(dir, name), "--sizes", "0:4MiB", "--csv").Stdout
	}
	if eval("mixed.parquet") != eval("models.parquet") {
		t.Error("models with shuffled rows give other times")
	}
}

func TestSameBytesForAnyNumberOfWorkers(t *testing.T) {
	dir := t.TempDir()
	pongfit(t, "synth", "--nodes", "14", "--reps", "40", "-o", filepath.Join(dir, "run"))
	for _, verb := range []string{"clean", "fit"} {
		for _, j := range []string{"1", "7"} {
			pongfit(t, verb, filepath.Join(dir, "run"), "-j", j, "-o", filepath.Join(dir, j))
		}
		if testkit.Read(t, dir, "1") != testkit.Read(t, dir, "7") {
			t.Errorf("%s writes other bytes with -j 7 than with -j 1", verb)
		}
	}
}
