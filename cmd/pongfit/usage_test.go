package main

import (
	"strings"
	"testing"

	"github.com/pongfit/pongfit/internal/testkit"
)

func TestMistakesAreExplained(t *testing.T) {
	t.Chdir(t.TempDir())
	runLine(t, exitDone, "synth --nodes 4 --nights 2 --reps 20 -o week")
	runLine(t, exitDone, "init nightly")
	testkit.Write(t, ".", "times.csv", "size_bytes,time_s\n8,1e-6\n")
	for _, c := range []struct {
		line string
		code int
		want string // on standard error, which is otherwise empty
	}{
		{"check week --night 2026-01-30", exitDone, "write --where night=2026-01-30"},
		{"show week --hosts a,b", exitDone, "--hosts was not used"},
		{"fit week --time-unit us", exitDone, "--time-unit was not used"},
		{"clean week times.csv --hosts a,b --night 2026-01-30", exitDone, ""},
		{"check week --label rail=1", exitDone, ""},
		{"check week/2026-01-30 --history week", exitDone, "--history week has no night before 2026-01-30"},
		{"check week/2026-01-31 --history week", exitDone, ""},
		{"check nightly", exitFailed, "is a recipe's folder; name the data folder that pongfit run fills"},
		{"show nightly/pongfit.toml", exitFailed, "nightly/data"},
		{"fit week -o m.csv", exitDone, "m.csv holds Parquet"},
		{"clean week -o s.parquet --samples marked", exitDone, ""},
		{"emit gnuplot week -o fit.png", exitDone, "fit.png holds a gnuplot script"},
		{"report week -o r.pdf", exitDone, "r.pdf holds HTML"},
		{"fit week --csv -o m", exitUsage, "--csv prints, and -o writes Parquet"},
		{"check week --drain --json", exitUsage, "--drain and --json cannot be used together"},
		{"eval week", exitUsage, "eval needs --sizes LIST"},
		{"pingpong", exitUsage, "write pongfit collect pingpong"},
	} {
		said := runLine(t, c.code, c.line).Stderr
		if !strings.Contains(said, c.want) || c.want == "" && said != "" {
			t.Errorf("%s: %q, want %q", c.line, said, c.want)
		}
	}
	if help := runLine(t, exitDone, "synth --help").Stdout; strings.Contains(help, "4194304") {
		t.Error(help)
	}
}
