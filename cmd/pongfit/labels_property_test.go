package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pongfit/pongfit/emit"
	"github.com/pongfit/pongfit/internal/testkit"
)

// ownLabels sorts between the labels that are drawn for the other data.
const ownLabels = "rail=b"

var anyAnswer = []int{exitDone, exitPartial, exitDegraded}

// drawFabrics returns the data of ownLabels, and data of other labels that is made to disturb it: on the same hosts or
// others, on the same night or another, faster or slower, with a fault of its own.
func drawFabrics(random *rand.Rand) (own, other string) {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	cluster := pick("", "ash")
	mine := fabric{
		cluster: cluster, labels: ownLabels, hosts: hostNames(1, 5), latency: 2e-6, bandwidth: 5e9,
		ops: []string{"pingpong"}, reps: 3,
	}
	mine.night = "2026-03-01"
	own = mine.rows(random)
	mine.night, mine.slowHost, mine.ops = "2026-03-02", pick("", "n02"), []string{"pingpong", "plogp", "stream"}
	own += mine.rows(random)
	for _, labels := range [][]string{{"", "rail=a", "mpi=x"}, {"rail=c", "rail=b2"}} {
		other += fabric{
			cluster: pick(cluster, cluster, "elm"), night: pick("2026-03-01", "2026-03-02", "2026-03-02", "2026-03-03"),
			labels: pick(labels...), variant: pick("", "", "isend"), hosts: hostNames(1+random.IntN(3), 4+random.IntN(4)),
			latency: 1e-6 * float64(1+random.IntN(9)), bandwidth: 1e9 * float64(1+random.IntN(9)),
			slowHost: pick("", "n03"), ops: []string{"pingpong", pick("plogp", "stream")}, reps: 3,
		}.rows(random)
	}
	return own, other
}

// origin matches what an output says of its input's file and of the options, which differ by right.
var origin = regexp.MustCompile(`(Input|Options): [^<\n]*|(?m)^\S*data\.csv\n(  .*\n)*`)

// resultOf returns a command's exit code and all that it prints or writes. OUT stands for a path to write to.
func resultOf(t *testing.T, args ...string) string {
	t.Helper()
	dir := t.TempDir()
	args = slices.Clone(args)
	if i := slices.Index(args, "OUT"); i >= 0 {
		args[i] = filepath.Join(dir, "out")
	}
	r := pongfitExit(t, anyAnswer, args...)
	result := fmt.Sprintf("exit %d\n%s", r.Code, r.Stdout)
	for _, pattern := range []string{"*", "*/*"} {
		paths, _ := filepath.Glob(filepath.Join(dir, pattern))
		for _, path := range paths {
			content, _ := os.ReadFile(path) // a folder has none
			result += string(content)
		}
	}
	return origin.ReplaceAllString(result, "")
}

func firstDifference(a, b string) string {
	i := 0
	for i < min(len(a), len(b)) && a[i] == b[i] {
		i++
	}
	from := max(i-80, 0)
	return fmt.Sprintf("%q\nagainst\n%q", a[from:min(i+160, len(a))], b[from:min(i+160, len(b))])
}

// The commands, with IN for the input. Those of tableCommands print rows that have labels.
var tableCommands = []string{
	"clean IN", "histogram IN", "histogram IN --sum pairs,nights", "fit IN", "fit IN --model hockney",
	"fit IN --classes", "eval IN --sizes 8,1MiB", "eval IN --sizes 8 --classes", "check IN", "show IN",
}

func otherCommands() []string {
	commands := []string{
		"show IN --histogram", "show IN --pair n01,n02", "report IN -o OUT",
		"emit c IN --sampler", "emit gnuplot IN --distribution", "emit gnuplot IN --model plogp",
		"predict jacobi --from IN --procs 4 --trials 3 --csv", "predict jacobi --from IN --procs 4 --model plogp --csv",
	}
	for _, format := range emit.Formats() {
		if format.Name != "ompi-rules" && format.Name != "mpich-tuning" { // these need a library's own account of itself
			commands = append(commands, "emit "+format.Name+" IN -o OUT")
		}
	}
	return commands
}

func wordsOf(command, input string, more ...string) []string {
	words := strings.Fields(command)
	words[slices.Index(words, "IN")] = input
	return append(words, more...)
}

func TestOtherLabelsChangeNoResult(t *testing.T) {
	testkit.Slow(t)
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			own, other := drawFabrics(rand.New(rand.NewPCG(seed, 14)))
			alone := testkit.Write(t, t.TempDir(), "data.csv", fabricHeader+own)
			mixed := testkit.Write(t, t.TempDir(), "data.csv", fabricHeader+other+own)
			for _, command := range slices.Concat(tableCommands, otherCommands()) {
				want := resultOf(t, wordsOf(command, alone, "--where", ownLabels)...)
				if got := resultOf(t, wordsOf(command, mixed, "--where", ownLabels)...); got != want {
					t.Errorf("%s --where: %s", command, firstDifference(got, want))
				}
			}
			for _, command := range tableCommands {
				sameOwnRows(t, wordsOf(command, mixed), wordsOf(command, alone))
			}
			sameOwnParts(t, mixed, alone)
			sameThroughTables(t, mixed, alone, testkit.Write(t, t.TempDir(), "other.csv", fabricHeader+other))
		})
	}
}

// sameOwnRows checks that two commands print the same rows of ownLabels.
func sameOwnRows(t *testing.T, got, want []string) {
	t.Helper()
	var rows [2][]testkit.Row
	for i, args := range [][]string{got, want} {
		all, err := testkit.Rows(pongfitExit(t, anyAnswer, append(args, "--json")...).Stdout)
		if err != nil {
			t.Fatal(err)
		}
		rows[i] = where(all, "labels", ownLabels)
	}
	if len(rows[1]) == 0 && want[0] != "check" {
		t.Errorf("%v gives no row of %s", want, ownLabels)
	}
	if a, b := fmt.Sprint(rows[0]), fmt.Sprint(rows[1]); a != b {
		t.Errorf("%v: %s", got, firstDifference(a, b))
	}
}

// sameOwnParts checks the outputs that show all labels side by side, and that the others refuse to choose.
func sameOwnParts(t *testing.T, mixed, alone string) {
	t.Helper()
	ownSeries := regexp.MustCompile(`(?m)^.*rail="b".*$`)
	want := ownSeries.FindAllString(resultOf(t, "emit", "prometheus", alone), -1)
	got := ownSeries.FindAllString(resultOf(t, "emit", "prometheus", mixed), -1)
	if want == nil || !slices.Equal(got, want) {
		t.Errorf("prometheus: %s", firstDifference(fmt.Sprint(got), fmt.Sprint(want)))
	}
	ownPart := partsOfReport(t, alone)[0]
	if !slices.ContainsFunc(partsOfReport(t, mixed), func(part any) bool { return reflect.DeepEqual(part, ownPart) }) {
		t.Error("the report's data of the label has changed")
	}
	for _, command := range []string{
		"emit c IN", "emit c IN --sampler", "emit simgrid IN -o " + t.TempDir(), "predict jacobi --from IN --procs 4",
	} {
		r := pongfitExit(t, []int{exitFailed}, wordsOf(command, mixed)...)
		if !strings.Contains(r.Stderr, "choose with --where") {
			t.Errorf("%s: %s", command, r.Stderr)
		}
	}
}

func partsOfReport(t *testing.T, input string) []any {
	t.Helper()
	_, data, _ := strings.Cut(resultOf(t, "report", input, "-o", "OUT"), `id="data">`)
	var page struct{ Parts []any }
	if err := json.NewDecoder(strings.NewReader(data)).Decode(&page); err != nil {
		t.Fatal(err)
	}
	return page.Parts
}

// sameThroughTables checks that the labels stay apart in stored tables, and beside another label's stored models.
func sameThroughTables(t *testing.T, mixed, alone, other string) {
	t.Helper()
	dir := t.TempDir()
	stored := func(verb, input string) string {
		path := filepath.Join(dir, verb+filepath.Base(input)+".parquet")
		pongfitExit(t, anyAnswer, verb, input, "-o", path)
		return path
	}
	const eval, classes = "eval IN --sizes 8,1MiB", "eval IN --sizes 8 --classes"
	summaries, models := stored("clean", mixed), stored("fit", mixed)
	sameOwnRows(t, wordsOf("fit IN", summaries), wordsOf("fit IN", alone))
	sameOwnRows(t, wordsOf("check IN", summaries), wordsOf("check IN", alone))
	sameOwnRows(t, wordsOf(classes, models), wordsOf(classes, alone))
	sameOwnRows(t, wordsOf(eval, alone, stored("fit", other)), wordsOf(eval, alone))
	sameOwnRows(t, wordsOf("histogram IN", stored("histogram", mixed)), wordsOf("histogram IN", alone))
}
