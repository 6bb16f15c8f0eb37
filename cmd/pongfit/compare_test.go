package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/pongfit/pongfit/internal/testkit"
)

// launches invents five launches of eight nodes in a folder.
func launches(t *testing.T, folder string, firstSeed int, flags ...string) {
	t.Helper()
	for seed := firstSeed; seed < firstSeed+5; seed++ {
		args := []string{"synth", "--sizes", "8:1MiB", "--reps", "20", "--nodes", "8", "--seed", strconv.Itoa(seed)}
		pongfit(t, append(append(args, flags...), "-o", filepath.Join(folder, strconv.Itoa(seed)))...)
	}
}

func osuTable(title, heading string, rows ...string) string {
	return "# OSU MPI " + title + " Test v7.3\n# Size  " + heading + "\n" + strings.Join(rows, "\n") + "\n"
}

func TestOneTableASideGivesRatiosAndNoVerdict(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, c := range []struct {
		title, heading string
		ratio          float64
	}{
		{"Latency", "Latency (us)", 2},
		{"Allreduce Latency", "Avg Latency(us)", 2},
		{"Bandwidth", "Bandwidth (MB/s)", 0.5},
	} {
		testkit.Write(t, ".", "a.txt", osuTable(c.title, c.heading, "8 1.50", "1024 2.00", "4096 3.00"))
		testkit.Write(t, ".", "b.txt", osuTable(c.title, c.heading, "8 1.50", "1024 4.00"))
		rows := rowsOf(t, "compare", "a.txt", "b.txt")
		if len(rows) != 2 || len(where(where(rows, "verdict", "unsure"), "ci_lo", nil)) != 2 {
			t.Fatalf("%s: %v", c.title, rows)
		}
		testkit.Near(t, c.title, rows[1].Num("ratio"), c.ratio, 1e-9)
		wantInOrder(t, pongfit(t, "compare", "a.txt", "b.txt").Stdout,
			"Unsure", "at 1 KiB", "launch each side at least 5 times", "Left out, since b.txt lacks it: 4 KiB")
		pongfitExit(t, []int{exitPartial}, "compare", "a.txt", "b.txt", "--fail-slower", "10%")
	}
}

func TestCompareFindsASlowBandAndGatesOnIt(t *testing.T) {
	t.Chdir(t.TempDir())
	launches(t, "a", 0)
	launches(t, "b", 10, "--fault", "cluster:1.3:1KiB-64KiB")
	launches(t, "like", 20)
	for _, row := range rowsOf(t, "compare", "a", "b") {
		want, ratio := "same", 1.0
		if size := row.Num("size_bytes"); size >= 1<<10 && size <= 64<<10 {
			want, ratio = "slower", 1.3
		}
		if row.Text("verdict") != want || row.Num("ci_lo") > ratio || row.Num("ci_hi") < ratio {
			t.Errorf("want %s and %g: %v", want, ratio, row)
		}
	}
	said := pongfitExit(t, []int{exitDegraded}, "compare", "a", "b", "--fail-slower", "0.1", "--plot", "p.gp").Stdout
	wantInOrder(t, said, "% slower from 1 KiB to 64 KiB; no difference elsewhere", "all 28 pairs")
	draw(t, ".", "p")
	pongfit(t, "compare", "a", "b", "--fail-slower", "50%")
	pongfit(t, "compare", "a", "like", "--fail-slower", "0.1")
	pongfit(t, "compare", "b", "a", "--fail-slower", "0.1")
}

func TestCompareByALabelNamesTheNodeThatChanged(t *testing.T) {
	t.Chdir(t.TempDir())
	const odd = "it's `x` \"new\" @_{1}"
	launches(t, "all", 0, "--label", "cable=old")
	launches(t, "all", 10, "--label", "cable="+odd, "--fault", "node:n003:2")
	said := pongfit(t, "compare", "all", "--by", "cable", "--plot", "p.gp").Stdout
	wantInOrder(t, said, "Against cable=old, cable="+odd, "The change lies in n003,")
	draw(t, ".", "p")
}

func TestCompareSaysWhyItHasNoSides(t *testing.T) {
	t.Chdir(t.TempDir())
	testkit.Write(t, ".", "a.txt", osuTable("Latency", "Latency (us)", "8 1.50"))
	testkit.Write(t, ".", "rate.txt", osuTable("Bandwidth", "Bandwidth (MB/s)", "8 1.50"))
	for args, want := range map[string]string{
		"a.txt":                          "name a second input",
		"a.txt --by mpi":                 "no series has a value for mpi",
		"a.txt a.txt --base c":           "--base c is none of",
		"a.txt a.txt --fail-slower 10":   "as a fraction that is 1000%",
		"a.txt rate.txt":                 "the sides share no measurement",
		"a.txt rate.txt --plot rate.txt": "rate.txt",
	} {
		result := pongfitExit(t, []int{exitFailed, exitUsage}, append([]string{"compare"}, strings.Fields(args)...)...)
		if !strings.Contains(result.Stderr, want) {
			t.Errorf("%s: %s", args, result.Stderr)
		}
	}
	if !strings.Contains(testkit.Read(t, "rate.txt"), "Bandwidth") {
		t.Error("the plot has replaced an input")
	}
}

// Open MPI's limits count a header of 56 bytes, so 4 KiB and 32 KiB themselves are beyond them.
func TestTheExampleFindsAMovedEagerLimit(t *testing.T) {
	testkit.Slow(t)
	testkit.Need(t, testkit.OpenMPI.Launcher())
	dir := t.TempDir()
	recipe := testkit.Read(t, testkit.Root(), "examples", "eager-limit.toml")
	mpirun := fmt.Sprintf(`[%q, "--allow-run-as-root",`, testkit.OpenMPI.Launcher())
	recipe = strings.Replace(recipe, `["mpirun",`, mpirun, 1)
	testkit.Run(t, dir, "pongfit", "run", testkit.Write(t, dir, "r.toml", recipe))
	t.Chdir(filepath.Join(dir, "eager-limit"))
	if runs, _ := os.ReadDir(filepath.Join("samples", today())); len(runs) != 20 {
		t.Errorf("there are %d runs", len(runs))
	}
	said := pongfit(t, "compare", "latest", "--by", "eager").Stdout
	// The setting counts the library's headers, which leave 56 bytes less in Open MPI 4 and 80 in Open MPI 5.
	isMoved := func(header int) bool {
		const moved = "The eager limit moved from %d B in eager=4KiB to %d B in eager=32KiB"
		return strings.Contains(said, fmt.Sprintf(moved, 4096-header, 32768-header))
	}
	if !isMoved(56) && !isMoved(80) {
		t.Errorf("the limits are not those that were set:\n%s", said)
	}
	between := 0
	for _, row := range rowsOf(t, "compare", "latest", "--by", "eager") {
		if size, verdict := row.Num("size_bytes"), row.Text("verdict"); size > 4040 && size <= 32712 &&
			(verdict == "faster" || verdict == "slower") {
			between++
		}
	}
	if between == 0 {
		t.Errorf("no difference lies between the limits:\n%s", said)
	}
}
