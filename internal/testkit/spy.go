package testkit

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Spy is an MPI library in a folder that notes what a collector really does; see testdata/spy.c.
type Spy struct {
	Dir    string
	Family Family
}

// Build compiles the library.
func (s Spy) Build() error {
	return Exec(s.Dir, s.Family.Compiler(), "-O2", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC",
		filepath.Join(Root(), "internal/testkit/testdata/spy.c"), "-ldl", "-o", s.library()).Err()
}

func (s Spy) library() string { return filepath.Join(s.Dir, "libspy.so") }

// Wrap returns a rank's command, with the spy for its MPI and with NAME=value settings.
func (s Spy) Wrap(settingsAndCommand ...string) []string {
	return append([]string{"env", "PONGFIT_MPI_LIBRARY=" + s.library(), "SPY_LOG=" + filepath.Join(s.Dir, "spy")}, settingsAndCommand...)
}

// Preload returns the setting with which the spy also sees calls of libc.
func (s Spy) Preload() string { return "LD_PRELOAD=" + s.library() }

// Notes returns a rank's notes of one kind, in order.
func (s Spy) Notes(rank int, kind string) (values []int64, err error) {
	data, err := os.ReadFile(filepath.Join(s.Dir, "spy."+strconv.Itoa(rank)))
	for line := range strings.Lines(string(data)) {
		if value, ok := strings.CutPrefix(line, kind+" "); ok {
			v, _ := strconv.ParseInt(strings.TrimSpace(value), 10, 64) // the spy prints only numbers
			values = append(values, v)
		}
	}
	return values, err
}

// SkewedOneWay returns the command that measures one-way times of 1000 bytes into run, between a rank with a true
// clock and one whose clock is 1,000 s ahead and 50 ppm fast. It needs root.
func (s Spy) SkewedOneWay(launcherFlags []string, pongfit, run string, flags ...string) []string {
	collect := slices.Concat([]string{"LD_PRELOAD=" + s.library(), "SPY_SIZE=1000", pongfit, "collect", "oneway", "--calls", "send", "--sizes", "1000", "-o", run}, flags)
	return s.Family.Local(1, slices.Concat(launcherFlags, s.Wrap(collect...), []string{":", "-np", "1", "unshare", "--time", "--fork", "--monotonic", "1000"},
		s.Wrap(append([]string{"SPY_SHIFT=1000", "SPY_PPM=50"}, collect...)...))...)
}

// ClockErrors returns by how many seconds each one-way time in such a run lies off the truth.
func (s Spy) ClockErrors(run string) (errs []float64, err error) {
	for from := range 2 {
		r := Exec("", "duckdb", "-json", "-c", fmt.Sprintf("select time_s from '%s/*.parquet' where metric = 'one_way' and src_rank = %d order by rep", run, from))
		rows, err := Rows(r.Stdout)
		sent, _ := s.Notes(from, "s")
		received, _ := s.Notes(1-from, "r")
		if err != nil || len(rows) == 0 || len(rows) != len(sent) || len(rows) != len(received) {
			return nil, fmt.Errorf("%d samples, and the spy saw %d sends and %d receives: %s", len(rows), len(sent), len(received), r.Stderr)
		}
		for i, row := range rows {
			errs = append(errs, row.Num("time_s")-float64(received[i]-sent[i])/1e9)
		}
	}
	return errs, nil
}
