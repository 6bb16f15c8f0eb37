package ingest

import (
	"fmt"
	"hash/maphash"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/units"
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

	pathLabels string        // that LabelPattern finds in the file's path
	fileLabels string        // those and Labels
	later      []laterNaming // where the file names hosts after their tables
	surroundings

	source string // the format being read
	row    table.Series
	raw    int64 // single times so far
	result Result
	err    error // of each

	seed     maphash.Seed
	tables   map[uint64]int32 // how many have had each key, by its hash
	nameless int              // ping-pong tables without hosts

	hints   map[string]string // what lines before a table said of it
	endings map[string][]ending
	kinds   []string // of those, in order

	osuTests   map[string]osuTest
	osuHeaders map[string]osuColumns
}

func newReader(name, runID string, file io.ReadSeeker, o Options) *reader {
	r := &reader{
		Options: o, name: name, runID: runID, file: file,
		seed: maphash.MakeSeed(), tables: map[uint64]int32{}, hints: map[string]string{}, endings: map[string][]ending{},
	}
	r.formats = slices.DeleteFunc(formats(), func(f format) bool {
		return o.Format != "" && o.Format != f.name || (f.bare || f.untitled) && o.Columns != nil
	})
	given, _ := labels.Normalize(o.Labels) // checked already
	r.pathLabels = o.LabelsInName(name)
	r.fileLabels = labels.Merge(given, r.pathLabels)
	r.labels = r.fileLabels
	return r
}

// remember returns what work gives for a key, and does not work it out again: a log repeats a few titles thousands
// of times.
func remember[T any](memory *map[string]T, key string, work func() T) T {
	if v, known := (*memory)[key]; known {
		return v
	}
	if *memory == nil || len(*memory) > 1000 {
		*memory = map[string]T{}
	}
	v := work()
	(*memory)[key] = v
	return v
}

var (
	colours = regexp.MustCompile("\x1b\\[[0-9;]*[A-Za-z]")
	// typeset undoes what web pages and word processors do to pasted text, and cat to files with a byte-order mark.
	typeset = strings.NewReplacer("\u00a0", " ", "\u202f", " ", "\u2009", " ", "\u200b", "", "\ufeff", "")
)

// unquotedLine returns the current line without colours, typeset spaces, and the marks of a quotation.
func (r *reader) unquotedLine() string {
	line := r.Text()
	for i := range len(line) {
		if line[i] == 0x1b || line[i] >= 0x80 {
			line = typeset.Replace(colours.ReplaceAllString(line, ""))
			break
		}
	}
	if indented := strings.TrimLeft(line, " "); strings.HasPrefix(indented, ">") {
		return strings.TrimLeft(indented, "> ")
	}
	return line
}

// line returns the current line as the program printed it, and trimmed: unquoted, without the launcher's prefix,
// and with spaces for the bars of a Markdown table.
func (r *reader) line() string {
	line := strings.TrimSpace(r.unquotedLine())
	if r.prefix != "" && isLike(line, r.prefix) {
		line = strings.TrimSpace(line[len(r.prefix):])
	}
	if strings.HasPrefix(line, "|") && strings.HasSuffix(line, "|") {
		line = strings.TrimSpace(strings.ReplaceAll(line, "|", " "))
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

// formatAt returns the format whose output a line starts, if any, and what stands before the title on that line.
// With inTable set it passes over those that have no title.
func (r *reader) formatAt(line string, inTable bool) (found *format, prefix string) {
	const longestPrefix = 120
	if line == "" {
		return nil, ""
	}
	hash := strings.IndexByte(line, '#')
	if inTable && hash < 0 && line[0] >= '1' && line[0] <= '9' {
		return nil, "" // a row, as most lines are
	}
	for _, at := range []int{0, hash} {
		for i := range r.formats {
			f := &r.formats[i]
			passedOver := f.bare && (inTable || at > 0) || f.untitled && inTable && f.name == r.source
			if !passedOver && f.starts(line[at:]) {
				return f, strings.TrimSpace(line[:at])
			}
		}
		if hash <= 0 || hash > longestPrefix {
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

// keyOf returns a key without hosts, for rows that name their own.
func (r *reader) keyOf(op, metric, variant string) table.Key {
	return r.placed(table.Key{Op: op, Metric: metric, Variant: variant})
}

// placed returns the key with where it came from.
func (r *reader) placed(key table.Key) table.Key {
	key.Cluster, key.Night, key.Labels, key.RunID, key.Source = r.Cluster, r.Night, r.labels, r.runID, r.source
	if key.Night == "" {
		key.Night = r.launch.night
	}
	if r.LabelPattern != nil && r.pathLabels == "" && !r.labelsMatched {
		r.warnOnce("%s: --label-pattern matches neither the file's path nor a line before its first table", r.name)
	}
	return key
}

func (r *reader) begin(op, metric, variant string, paired bool) table.Key {
	return r.beginOf(table.Key{Op: op, Metric: metric, Variant: variant}, paired)
}

// beginOf completes the key of a table that starts here. If the table is of a pair, that includes its hosts.
func (r *reader) beginOf(key table.Key, paired bool) table.Key {
	key = r.placed(key)
	r.launch.hasTable, r.preamble = true, preamble{}
	if paired {
		r.addHosts(&key)
	}
	if key.SrcHost == "" && key.Op == table.OpPingPong {
		r.nameless++
		if r.HostPattern != nil {
			r.warn("%s:%d: --host-pattern matches no line just before this table, nor the file's name", r.name, r.Line())
		}
	}
	key.RunID = r.ownRunID(&key)
	return key
}

// ownRunID returns the run_id of a table that starts here. Two tables with one key are two launches, perhaps before
// and after a repair, so the second gets a number after its run_id.
func (r *reader) ownRunID(key *table.Key) string {
	hash := maphash.Comparable(r.seed, *key)
	r.tables[hash]++
	if r.tables[hash] == 1 {
		return key.RunID
	}
	if key.SrcHost != "" {
		r.rule("a further table of one pair is kept apart, with a number after its run_id")
	}
	return key.RunID + "." + strconv.Itoa(int(r.tables[hash]))
}

// add hands on one row, whose time stands for n repetitions (0 if unknown). It reports whether that time is possible.
func (r *reader) add(key *table.Key, size table.Int, seconds float64, stat table.Stat, n int64) bool {
	if !r.isPossible(seconds) {
		return false
	}
	r.result.Rows++
	r.markMeasured()
	r.emit(key, size, seconds, stat, n, table.OK)
	return true
}

// isPossible reports whether a time is positive and finite. If not, its row is counted as skipped.
func (r *reader) isPossible(seconds float64) bool {
	if !(seconds > 0) || math.IsInf(seconds, 0) {
		r.skip("the time is %v; it must be a positive number", seconds)
		return false
	}
	return true
}

// addBeside hands on a further time of the current row, if it is one.
func (r *reader) addBeside(key *table.Key, g *grid, at int, perSecond float64, n int64) {
	if v, ok := units.ParseFloat(g.cells[at]); ok && v > 0 && !math.IsInf(v, 0) {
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
	s.Status, s.Reps = append(s.Status[:0], status), append(s.Reps[:0], rep)
	if r.err == nil {
		r.err = r.each(s)
	}
}

// skip counts the current line as left out.
func (r *reader) skip(format string, args ...any) { r.skipAt(r.Line(), format, args...) }

func (r *reader) skipAt(line int, format string, args ...any) {
	r.result.NSkipped++
	if len(r.result.Skipped) < maxNamed {
		r.result.Skipped = append(r.result.Skipped, fmt.Sprintf("%s:%d: %s", r.name, line, fmt.Sprintf(format, args...)))
	}
}

func (r *reader) warn(format string, args ...any) {
	if len(r.result.Warnings) < maxNamed {
		r.result.Warnings = append(r.result.Warnings, fmt.Sprintf(format, args...))
	}
}

func (r *reader) warnOnce(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(r.result.Warnings, warning) {
		r.warn("%s", warning)
	}
}

// rule records, once, how numbers were taken.
func (r *reader) rule(s string) {
	if len(r.result.Rules) < maxNamed && !slices.Contains(r.result.Rules, s) {
		r.result.Rules = append(r.result.Rules, s)
	}
}
