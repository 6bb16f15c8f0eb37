package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/pongfit/pongfit/internal/testkit"
)

func TestAJobLogGivesAModelForEachPair(t *testing.T) {
	log := testkit.Corpus(t, "logs/osu/pairs_v58_efa_concat.txt")
	pairs := map[string]bool{}
	for _, row := range where(where(rowsOf(t, "fit", log, "--host-pattern", `nodes (\S+) (\S+)`), "op", "pingpong"), "class", nil) {
		pairs[row.Text("src_host")+" "+row.Text("dst_host")] = row.Text("status") == "ok"
	}
	if len(pairs) != 28 || slices.Contains(slices.Collect(maps.Values(pairs)), false) {
		t.Error(pairs)
	}
}

func TestRealNetPIPEOutput(t *testing.T) {
	testkit.Need(t, "NPopenmpi", testkit.OpenMPI.Launcher())
	dir := t.TempDir()
	r := testkit.Run(t, dir, testkit.OpenMPI.Local(2, "NPopenmpi", "-u", "4096", "-n", "20", "-p", "0", "-o", "np.out")...)
	file, console := rowsOf(t, "clean", filepath.Join(dir, "np.out")), rowsOf(t, "clean", testkit.Write(t, dir, "console", r.Stderr+r.Stdout))
	lines := strings.Split(strings.TrimSpace(testkit.Read(t, dir, "np.out")), "\n")
	if len(file) != len(lines) || len(console) != len(lines) {
		t.Fatalf("%d and %d rows of %d", len(file), len(console), len(lines))
	}
	for i, line := range lines {
		var size, rate, seconds float64
		if _, err := fmt.Sscan(line, &size, &rate, &seconds); err != nil || file[i].Num("size_bytes") != size ||
			math.Abs(file[i].Num("time_s")-seconds) > 0.6e-8 || math.Abs(console[i].Num("time_s")-seconds) > 1.1e-8 {
			t.Errorf("%s: read as %v and %v", line, file[i], console[i])
		}
	}
}

func gzipped(text string, times int) string {
	var b bytes.Buffer
	w, _ := gzip.NewWriterLevel(&b, gzip.BestSpeed)
	for range times {
		_, _ = w.Write([]byte(text))
	}
	_ = w.Close()
	return b.String()
}

func TestPackedPipedAndNestedLogs(t *testing.T) {
	const log = "# OSU MPI Latency Test v5.8\n# Size  Latency (us)\n8  1.50\n64  2.50\n"
	dir, run := t.TempDir(), filepath.Join(t.TempDir(), "run")
	packer, _ := zstd.NewWriter(nil)
	testkit.Write(t, dir, "a-b.gz", gzipped(log, 1))
	testkit.Write(t, dir, "a-c.zst", string(packer.EncodeAll([]byte(log), nil)))
	testkit.Write(t, dir, "a-d.gz", gzipped(log, 1)[:30])
	args := []string{"import", dir, "--host-pattern", `^(\w)-(\w)`, "-o", run}
	if r := pongfitExit(t, []int{exitFailed}, args...); !strings.Contains(r.Stderr, "a-d.gz: it is cut short") || !strings.Contains(r.Stderr, "--keep-going") {
		t.Error(r.Stderr)
	}
	for range 2 {
		pongfitExit(t, []int{exitPartial}, append(args, "--keep-going")...)
	}
	testkit.Run(t, dir, "sh", "-c", `cat a-b.gz | pongfit import - --hosts a,e -o "$0"`, run)
	if rows := where(rowsOf(t, "clean", run), "time_s", 2.5e-6); len(rows) != 3 || rows[2].Text("dst_host") != "e" || rows[0].Num("n") != 1 {
		t.Error(rows)
	}
	if testkit.Read(t, run, "source", "a-b.gz") != gzipped(log, 1) {
		t.Error("the original was not kept")
	}
	bomb := testkit.Write(t, dir, "bomb.gz", gzipped(strings.Repeat("\n", 1<<20), 200))
	if r := pongfitExit(t, []int{exitFailed}, "fit", bomb); !strings.Contains(r.Stderr, "250 times its size") {
		t.Error(r.Stderr)
	}
}
