package ingest

import (
	"fmt"
	"io"
	"math"
	"path/filepath"
	"regexp"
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

	source string // the format being read
	prefix string // that a launcher or a logger put before its title, and so before its other lines
	row    table.Series
	raw    int64 // single times so far
	result Result
	err    error // of each

	hosts    []string    // as last named in the file
	taken    []table.Key // the kinds of table that have taken those
	ranks    [2]string   // the hosts of ranks 0 and 1, until both are known
	nameless int         // ping-pong tables without hosts
	tables   map[table.Key]int

	hints   map[string]string // what lines before a table said of it
	notices []notice
	endings map[string][]ending
	kinds   []string // of those, in order

	osuTests   map[string]osuTest
	osuHeaders map[string]osuColumns
}

// remember returns what work gives for a key, and does not work it out again: a log repeats a few titles thousands of times.
func remember[T any](memory *map[string]T, key string, work func() T) T {
	v, known := (*memory)[key]
	if !known {
		if v = work(); len(*memory) > 1000 || *memory == nil {
			*memory = map[string]T{}
		}
		(*memory)[key] = v
	}
	return v
}

var colours = regexp.MustCompile("\x1b\\[[0-9;]*[A-Za-z]")

// line returns the current line without colours, the launcher's prefix, and spaces at its ends.
func (r *reader) line() string {
	line := r.Text()
	if strings.IndexByte(line, 0x1b) >= 0 {
		line = colours.ReplaceAllString(line, "")
	}
	if line = strings.TrimSpace(line); r.prefix != "" && isLike(line, r.prefix) {
		return strings.TrimSpace(line[len(r.prefix):])
	}
	return line
}

// isLike reports whether a line starts with prefix, but for the digits, which a time stamp changes.
func isLike(line, prefix string) bool {
	for i := range len(prefix) {
		if i == len(line) || line[i] != prefix[i] && (line[i]-'0' > 9 || prefix[i]-'0' > 9) {
			return false
		}
	}
	return true
}

// formatAt returns the format whose output a line starts, if any. With inTable set it passes over those that have no title.
func (r *reader) formatAt(line string, inTable bool) (found *format, prefix string) {
	if line == "" {
		return nil, ""
	}
	hash := strings.IndexByte(line, '#')
	if inTable && hash < 0 && line[0]-'1' < 9 {
		return nil, "" // a row, as most lines are
	}
	for _, at := range []int{0, hash} {
		for i := range r.formats {
			if f := &r.formats[i]; (!f.bare || !inTable && at == 0) && f.starts(line[at:]) {
				return f, strings.TrimSpace(line[:at])
			}
		}
		if hash <= 0 || hash > 120 {
			break
		}
	}
	return nil, ""
}

// next moves to the following line that is not blank, and returns it as line does.
// It reports false at the end of the file and ahead of another program's or run's output.
func (r *reader) next() (string, bool) {
	for r.err == nil && r.Scan() {
		line := r.line()
		if f, _ := r.formatAt(line, true); f != nil {
			r.Unscan()
			break
		}
		if line != "" {
			return line, true
		}
	}
	return "", false
}

func (r *reader) keyOf(op, metric, variant string) table.Key {
	return table.Key{Cluster: r.Cluster, Night: r.Night, RunID: r.runID, Source: r.source, Op: op, Metric: metric, Variant: variant}
}

func (r *reader) begin(op, metric, variant string, paired bool) table.Key {
	return r.beginOf(table.Key{Op: op, Metric: metric, Variant: variant}, paired)
}

// beginOf completes the key of a table that starts here. The tables of one kind in
// a file are told apart by their hosts, if they are of a pair, and otherwise by their run_id.
func (r *reader) beginOf(key table.Key, paired bool) table.Key {
	key.Cluster, key.Night, key.RunID, key.Source = r.Cluster, r.Night, r.runID, r.source
	if hosts := r.hostsFor(key); paired && hosts != nil {
		key.SrcHost, key.DstHost = hosts[0], hosts[1]
		return key
	}
	if r.tables[key]++; r.tables[key] > 1 {
		key.RunID += "." + strconv.Itoa(r.tables[key])
	}
	if key.Op == table.OpPingPong {
		if r.nameless++; r.HostPattern != nil {
			r.warn("%s:%d: --host-pattern matches no line just before this table, nor the file's name", r.name, r.Line())
		}
	}
	return key
}

func (r *reader) hostsFor(kind table.Key) []string {
	// A second table of a kind after one naming of hosts may be another pair, whose line the pattern missed.
	if r.hosts != nil && !slices.Contains(r.taken, kind) && len(r.taken) < 100 {
		r.taken = append(r.taken, kind)
		return r.hosts
	}
	if r.Hosts == nil && r.hosts == nil {
		return r.HostsInName(r.name)
	}
	return r.Hosts
}

// HostsInName returns the two hosts that HostPattern finds in a file's name or else in its path; or nil.
func (o *Options) HostsInName(path string) []string {
	for _, name := range []string{filepath.Base(path), path} {
		if o.HostPattern == nil {
			break
		}
		if m := o.HostPattern.FindStringSubmatch(name); m != nil && m[1] != "" && m[2] != "" {
			return m[1:]
		}
	}
	return nil
}

// add hands on one row, whose time stands for n repetitions (0 if unknown), and reports whether that time is possible.
func (r *reader) add(key *table.Key, size table.Int, seconds float64, stat table.Stat, n int64) bool {
	if !(seconds > 0) || math.IsInf(seconds, 0) {
		r.skip("the time is %v; it must be a positive number", seconds)
		return false
	}
	r.result.Rows++
	r.emit(key, size, seconds, stat, n, table.OK)
	return true
}

// addBeside hands on a further time of the current row, if it is one.
func (r *reader) addBeside(key *table.Key, g *grid, at int, perSecond float64, n int64) {
	if v, ok := parseFloat(g.cells[at]); ok && v > 0 && !math.IsInf(v, 0) {
		r.emit(key, g.size, v/perSecond, table.Mean, n, table.OK)
	}
}

// addStatus hands on a row that its source marks as no ordinary time.
func (r *reader) addStatus(key *table.Key, size table.Int, seconds float64, status table.Status) {
	stat := table.Mean
	if status == table.Timeout || math.IsInf(seconds, 0) {
		seconds = math.NaN()
	} else if status == table.Late {
		stat = table.Raw
	}
	r.emit(key, size, seconds, stat, 0, status)
}

func (r *reader) emit(key *table.Key, size table.Int, seconds float64, stat table.Stat, n int64, status table.Status) {
	s, rep := &r.row, int64(0)
	if stat == table.Raw {
		rep, r.raw = r.raw, r.raw+1
	}
	s.Key, s.SizeBytes = *key, size
	s.Times, s.Stats, s.Counts = append(s.Times[:0], seconds), append(s.Stats[:0], stat), append(s.Counts[:0], n)
	if s.Status, s.Reps = append(s.Status[:0], status), append(s.Reps[:0], rep); r.err == nil {
		r.err = r.each(s)
	}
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
func (r *reader) rule(s string) {
	if len(r.result.Rules) < maxNamed && !slices.Contains(r.result.Rules, s) {
		r.result.Rules = append(r.result.Rules, s)
	}
}
