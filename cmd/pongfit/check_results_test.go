package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/pongfit/pongfit/internal/testkit"
)

// runLine runs a command line without quotes, which must end with the code.
func runLine(t *testing.T, code int, line string) testkit.Result {
	t.Helper()
	return pongfitExit(t, []int{code}, strings.Fields(line)...)
}

// runThreeNights moves to a new folder with a recipe, whose last night has findings.
func runThreeNights(t *testing.T, recipe, faults string) {
	t.Helper()
	t.Chdir(t.TempDir())
	runLine(t, exitDone, "synth --nodes 8 --nights 3 --sizes 8,1K,1M --reps 30 -o data/samples "+faults)
	testkit.Write(t, ".", "pongfit.toml", recipe)
	runLine(t, exitDegraded, "run --from 2026-01-01")
}

func TestAResultsFolderIsComparedWithTheNightsBesideIt(t *testing.T) {
	runThreeNights(t, "", "--fault cluster:2")
	for _, input := range []string{
		"data/latest", "data/latest/", "data/results/2026-01-31", "data", "data --where night=2026-01-31",
	} {
		wantInOrder(t, runLine(t, exitDegraded, "check "+input).Stdout, "against 2 earlier nights")
	}
	wantInOrder(t, runLine(t, exitDone, "check data/results/2026-01-30").Stdout, "Healthy", "against 1 earlier night")
	wantInOrder(t, runLine(t, exitDone, "emit prometheus data/latest").Stdout, `answer="degraded"} 1`)
	runLine(t, exitDone, "report data/latest -o r.html")
	wantInOrder(t, testkit.Read(t, ".", "r.html"), "Degraded. 1 finding")
	wantInOrder(t, runLine(t, exitDone, "show data/latest --sizes 8").Stdout, "slowest pair", "8 B")
	wantInOrder(t, runLine(t, exitFailed, "show data/latest/models.parquet --sizes 8").Stderr, "pongfit eval")
}

func TestStoredFindingsForbidAnAllClear(t *testing.T) {
	runThreeNights(t, "[check]\nmin_bandwidth = '180Gbit/s'\n", "")
	wantInOrder(t, runLine(t, exitDone, "check data/latest").Stdout,
		"Cannot tell", "run had 1 finding", "pongfit show "+filepath.Join("data", "latest", "findings.parquet"))
	runLine(t, exitPartial, "check data --strict")
	wantInOrder(t, runLine(t, exitDone, "emit prometheus data/latest").Stdout, `answer="cannot_tell"} 1`)
	wantInOrder(t, runLine(t, exitDone, "show data/latest/findings.parquet").Stdout, "of its required bandwidth")
}

func TestOnlyAppliedLimitsAreCovered(t *testing.T) {
	t.Chdir(t.TempDir())
	runLine(t, exitDone, "synth --nodes 8 --sizes 8,64 --reps 20 -o small")
	runLine(t, exitDone, "synth --nodes 8 --sizes 64K,1M --reps 20 -o large")
	for run, c := range map[string]struct{ applied, other string }{
		"small": {"a latency over", "a bandwidth under"}, "large": {"a bandwidth under", "a latency over"},
	} {
		said := runLine(t, exitDone, "check --max-latency 2us --min-bandwidth 1Gbit/s "+run).Stdout
		wantInOrder(t, said, "was not applied", "Covered: ping-pongs at", c.applied)
		if strings.Contains(said, c.other) {
			t.Error(said)
		}
	}
	wantInOrder(t, runLine(t, exitDegraded, "check small --max-latency 1us").Stdout, "above the required 1 µs")
}

func TestCannotTellIsNeverSilent(t *testing.T) {
	t.Chdir(t.TempDir())
	testkit.Write(t, ".", "two.csv", "src_host,dst_host,src_rank,dst_rank,size_bytes,time_s\npc,pc,0,1,8,1e-6\n")
	for _, flag := range []string{"--json", "--csv", "-o f.parquet", "--drain"} {
		wantInOrder(t, runLine(t, exitDone, "check two.csv "+flag).Stderr,
			"warning: Cannot tell from 1 pair of 2 ranks on one machine")
	}
}

func TestEveryConfirmingCommandParsesAndHasItsOwnFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	const synth = "synth --nodes 12 --sizes 8,1M --reps 20 --fault node:n002:2 "
	runLine(t, exitDone, synth+"--fault link:n004,n007:4 --fault link:n004,n009:4 -o pairs")
	runLine(t, exitDone, synth+"--label rail=1 -o rail")
	runLine(t, exitDone, "synth --nodes 8 --sizes 8,1M --reps 20 --both-ways --fault node:n003:2:send -o directed")
	var streams strings.Builder
	streams.WriteString("src_host,dst_host,op,metric,size_bytes,time_s\n")
	for _, pair := range []string{"a,b", "b,a", "a,c", "c,a", "b,c", "c,b"} {
		streams.WriteString(pair + ",stream,gap,1048576,1e-3\n")
	}
	testkit.Write(t, ".", "streams.csv", streams.String())
	var uplinks strings.Builder
	uplinks.WriteString("op,metric,variant,concurrency,size_bytes,time_s\n")
	for name, loaded := range map[string]string{"s1": "1e-3", "s2": "1e-3", "s3": "1e-3", "s4": "3e-3"} {
		uplinks.WriteString("uplink,gap,into " + name + ",1,1048576,1e-3\n")
		uplinks.WriteString("uplink,gap,into " + name + ",4,1048576," + loaded + "\n")
	}
	testkit.Write(t, ".", "uplinks.csv", uplinks.String())
	collectors, folders := map[string]bool{}, map[string]bool{}
	for _, input := range []string{"pairs rail", "directed", "streams.csv --min-bandwidth 9GB/s", "uplinks.csv"} {
		for line := range strings.Lines(runLine(t, exitDegraded, "check "+input).Stdout) {
			_, commands, _ := strings.Cut(line, "to confirm: ")
			for command := range strings.SplitSeq(commands, "&&") {
				_, args, found := strings.Cut(command, "pongfit ")
				if !found {
					continue
				}
				verb, rest, err := (&app{console: &console{}}).root().Find(strings.Fields(args))
				if err != nil || verb.ParseFlags(rest) != nil {
					t.Fatalf("%s does not parse", command)
				}
				if folder := verb.Flag("output").Value.String(); folder != "" {
					if folders[folder] {
						t.Errorf("%s is written twice", folder)
					}
					collectors[verb.Name()], folders[folder] = true, true
				}
			}
		}
	}
	if len(collectors) != 4 || !folders["confirm-n002"] {
		t.Error(collectors, folders)
	}
}
