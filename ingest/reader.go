package ingest

import (
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/table"
)

// maxNamed is how many skipped rows, and how many warnings, a file names one by one.
const maxNamed = 20

// reader is what every format reads through.
type reader struct {
	*text.Scanner
	Options
	name, runID string
	file        io.ReadSeeker
	formats     []format
	each        func(*table.Series) error

	source   string   // the format being read
	hosts    []string // as the host pattern last matched, until a table of their own kind takes them
	taken    []string // the kinds of table that have taken hosts
	nameless int      // ping-pong tables without hosts
	tables   map[string]int
	row      table.Series
	result   Result
	err      error // of each
}

func (r *reader) formatAt(line string) *format {
	for i := range r.formats {
		if r.formats[i].starts(line) {
			return &r.formats[i]
		}
	}
	return nil
}

// next moves to the following line that is not blank, and returns it trimmed.
// It reports false at the end of the file and ahead of another program's or run's output.
func (r *reader) next() (string, bool) {
	for r.err == nil && r.Scan() {
		line := strings.TrimSpace(r.Text())
		if r.formatAt(line) != nil {
			r.Unscan()
			break
		}
		if line != "" {
			return line, true
		}
	}
	return "", false
}

// aside takes a line that is no part of a table.
func (r *reader) aside(line string) {
	if r.HostPattern != nil {
		if m := r.HostPattern.FindStringSubmatch(line); m != nil && m[1] != "" && m[2] != "" {
			r.hosts, r.taken = m[1:], nil
		}
	}
}

func (r *reader) keyOf(op, metric, variant string) table.Key {
	return table.Key{Cluster: r.Cluster, Night: r.Night, RunID: r.runID, Source: r.source, Op: op, Metric: metric, Variant: variant}
}

// begin returns the key of a table that starts here. The tables of one kind in
// a file are told apart by their hosts, and without those by their run_id.
func (r *reader) begin(op, metric, variant string) table.Key {
	key := r.keyOf(op, metric, variant)
	kind := strings.Join([]string{r.source, op, metric, variant}, " ")
	hosts := r.Hosts
	// A second table of a kind after one naming of hosts may be another pair, whose line the pattern missed.
	if r.hosts != nil && !slices.Contains(r.taken, kind) {
		hosts, r.taken = r.hosts, append(r.taken, kind)
	} else if hosts == nil && r.hosts == nil && r.HostPattern != nil {
		if m := r.HostPattern.FindStringSubmatch(filepath.Base(r.name)); m != nil {
			hosts = m[1:]
		}
	}
	if hosts != nil {
		key.SrcHost, key.DstHost = hosts[0], hosts[1]
		return key
	}
	if r.tables == nil {
		r.tables = map[string]int{}
	}
	if r.tables[kind]++; r.tables[kind] > 1 {
		key.RunID += "." + strconv.Itoa(r.tables[kind])
	}
	if op == table.OpPingPong {
		if r.nameless++; r.HostPattern != nil {
			r.warn("%s:%d: --host-pattern matches no line just before this table, nor the file's name", r.name, r.Line())
		}
	}
	return key
}

// add hands on one row, whose time stands for n repetitions (0 if unknown), unless that time is impossible.
func (r *reader) add(key *table.Key, size int64, seconds float64, stat table.Stat, n int64) {
	if !(seconds > 0) || math.IsInf(seconds, 0) {
		r.skip("the time is %v; it must be a positive number", seconds)
		return
	}
	s := &r.row
	s.Key, s.SizeBytes = *key, table.Some(size)
	s.Times, s.Stats, s.Counts = append(s.Times[:0], seconds), append(s.Stats[:0], stat), append(s.Counts[:0], n)
	r.result.Rows++
	r.err = r.each(s)
}

// skip counts the current line as left out.
func (r *reader) skip(format string, args ...any) { r.skipAt(r.Line(), format, args...) }

func (r *reader) skipAt(line int, format string, args ...any) {
	if r.result.NSkipped++; len(r.result.Skipped) < maxNamed {
		r.result.Skipped = append(r.result.Skipped, fmt.Sprintf("%s:%d: %s", r.name, line, fmt.Sprintf(format, args...)))
	}
}

func (r *reader) warn(format string, args ...any) {
	if len(r.result.Warnings) < maxNamed {
		r.result.Warnings = append(r.result.Warnings, fmt.Sprintf(format, args...))
	}
}

// rule records, once, how numbers were taken.
func (r *reader) rule(format string, args ...any) {
	if s := fmt.Sprintf(format, args...); len(r.result.Rules) < maxNamed && !slices.Contains(r.result.Rules, s) {
		r.result.Rules = append(r.result.Rules, s)
	}
}

// cutWatch notices a file that ends in the middle of a number, which would
// otherwise read as a smaller one: its last line has no end, and fewer decimals than every line before.
type cutWatch struct {
	rows, decimals int
	uneven         bool
}

func (w *cutWatch) isCut(r *reader, lastCell string) bool {
	decimals := 0
	if i := strings.LastIndexAny(lastCell, ".,"); i >= 0 {
		decimals = len(lastCell) - i - 1
	}
	if !r.Ended() && w.rows >= 2 && !w.uneven && decimals < w.decimals {
		r.skip("the file ends in the middle of this row; if the row is whole, add a line end after it")
		return true
	}
	w.uneven = w.uneven || w.rows > 0 && decimals != w.decimals
	w.rows, w.decimals = w.rows+1, decimals
	return false
}
