package columns

import (
	"fmt"
	"hash/maphash"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

const (
	maxValues       = 1000    // a column with more is no label
	maxNumbers      = 16      // nor is one with more whole numbers, unless its name says that it is
	maxUniqueValues = 4       // nor one with more values, if hardly any comes twice
	maxSeries       = 1 << 20 // how many series a Survey remembers
)

// A heading with one of these words names a condition of the run. Such a column is a label even where it has one value,
// so that a row's labels do not depend on what other rows its file has.
var conditionWords = []string{
	"mpi", "library", "lib", "implementation", "impl", "version", "compiler", "rail", "nic", "hca", "device",
	"interface", "fabric", "network", "interconnect", "transport", "provider", "config", "configuration", "setup",
	"label", "experiment", "scenario", "benchmark", "algorithm", "mtu", "threads", "window", "machine", "system",
}

// A heading with one of these words names a remark, a count or a result. Such a column is never a label.
var remarkWords = []string{
	"comment", "comments", "note", "notes", "remark", "remarks", "description", "unnamed",
	"timestamp", "stamp", "datetime", "time", "start", "started", "end", "at", "uuid", "pid",
	"rep", "reps", "repeat", "repetition", "repetitions", "iter", "iters", "iteration", "iterations", "trial", "trials",
	"sample", "samples", "seq", "row", "loops", "count", "errors", "retries", "outliers", "size",
	"bandwidth", "bw", "rate", "throughput", "mbps", "gbps", "latency", "lat", "/",
	"min", "max", "mean", "avg", "median", "std", "stddev", "stdev",
}

// Numbers under a heading with one of these words count launches, which are repetitions and no conditions.
var launchWords = []string{"run", "job", "jobid", "launch", "round"}

// Survey finds out which of a table's further columns separate series. Show it every row, then call Decide.
type Survey struct {
	columns []column
	rows    int

	seed    maphash.Seed
	series  map[uint64]int32 // by the hash of a series' key: where its first row's values start in firsts
	firsts  []int16
	current []int16
}

// column is what a Survey has seen of one column.
type column struct {
	heading     string
	isCondition bool
	isRemark    bool

	values      []value
	index       map[string]int16 // into values
	overflowed  bool             // it has more than maxValues
	seriesSplit bool             // two rows of one series differ in it
	repeated    bool             // a later row of a series has the value of its first
}

// value is one value of a column, and the sizes that it came with.
type value struct {
	text              string
	smallest, largest int64
}

// NewSurvey surveys the columns with these headings: those that are not read as a size, a time or a part of the key.
func NewSurvey(headings []string) *Survey {
	s := &Survey{seed: maphash.MakeSeed(), series: map[uint64]int32{}, current: make([]int16, len(headings))}
	for _, heading := range headings {
		words := Words(heading)
		has := func(list []string) bool {
			return slices.ContainsFunc(words, func(w string) bool { return slices.Contains(list, w) })
		}
		c := column{heading: heading, index: map[string]int16{}}
		// "MPI latency" and "size label" are no conditions, but "window size" is one.
		c.isCondition = IsLabel(heading) || has(conditionWords) && (!has(remarkWords) || words[0] == "window")
		c.isRemark = !c.isCondition && (has(remarkWords) || len(words) == 0 ||
			slices.Contains([]string{"i", "n", "id", "idx", "index"}, strings.Join(words, "_")) ||
			strings.HasPrefix(heading, "__index_level"))
		s.columns = append(s.columns, c)
	}
	return s
}

// NeedsRows reports whether Decide depends on further rows. If not, Add need not be called.
func (s *Survey) NeedsRows() bool {
	for i := range s.columns {
		if c := &s.columns[i]; !c.isRemark && !c.isCondition && !c.overflowed {
			return true
		}
	}
	return false
}

// Add takes one row: its key, with the size, and its cells in the surveyed columns, as text. A null is "".
func (s *Survey) Add(key *table.Key, cells []string) {
	s.rows++
	for i := range s.columns {
		s.current[i] = s.columns[i].note(cells[i], key.SizeBytes.N)
	}
	hash := maphash.Comparable(s.seed, *key)
	first, seen := s.series[hash]
	if !seen {
		if len(s.series) < maxSeries {
			s.series[hash] = int32(len(s.firsts))
			s.firsts = append(s.firsts, s.current...)
		}
		return
	}
	for i := range s.columns {
		if s.firsts[int(first)+i] == s.current[i] {
			s.columns[i].repeated = true
		} else {
			s.columns[i].seriesSplit = true
		}
	}
}

// note returns a cell's place among the column's values, or -1 if those are not kept.
func (c *column) note(cell string, size int64) int16 {
	if c.isRemark || c.isCondition || c.overflowed {
		return -1
	}
	at, seen := c.index[cell]
	if !seen {
		if len(c.values) == maxValues {
			c.overflowed = true
			return -1
		}
		cell = strings.Clone(cell)
		at = int16(len(c.values))
		c.index[cell] = at
		c.values = append(c.values, value{cell, size, size})
	}
	v := &c.values[at]
	v.smallest, v.largest = min(v.smallest, size), max(v.largest, size)
	return at
}

// Decision says what becomes of the surveyed columns.
type Decision struct {
	Labels     []Label
	PassedOver []string // the headings of the others, but for those without a name
}

// Label is a column that separates series.
type Label struct {
	Column int // its place among the surveyed columns
	Name   string
}

// Decide returns which columns are labels. A column is one if its name is that of a condition, such as mpi or rail.
// It is none if its name is that of a remark, a count or a result. Any other is a label if rows of one series differ
// in it, unless it holds dates, fractions, a counter, or a new value in nearly every row.
func (s *Survey) Decide() Decision {
	var d Decision
	for i := range s.columns {
		c := &s.columns[i]
		switch {
		case c.isCondition || s.separates(c):
			name := labels.Name(strings.TrimPrefix(c.heading, LabelPrefix))
			d.Labels = append(d.Labels, Label{i, d.unusedName(name)})
		case strings.TrimSpace(c.heading) != "":
			d.PassedOver = append(d.PassedOver, c.heading)
		}
	}
	return d
}

func (d *Decision) unusedName(name string) string {
	for slices.ContainsFunc(d.Labels, func(l Label) bool { return l.Name == name }) {
		name += "_"
	}
	return name
}

func (s *Survey) separates(c *column) bool {
	if c.overflowed || len(c.values) < 2 || c.all(isDateOrClock) {
		return false
	}
	mostlyUnique := len(c.values) > maxUniqueValues && 3*len(c.values) > 2*s.rows
	if !c.all(isNumber) {
		return !mostlyUnique && (c.seriesSplit || c.sizesInterleave())
	}
	isCounter := !c.repeated && len(c.values) > maxUniqueValues && c.isConsecutive() ||
		slices.ContainsFunc(Words(c.heading), func(w string) bool { return slices.Contains(launchWords, w) })
	return c.seriesSplit && c.all(isWhole) && len(c.values) <= maxNumbers && !mostlyUnique && !isCounter
}

// HoldsText reports whether a column has a value that is no number, as far as the survey has looked.
func (s *Survey) HoldsText(column int) bool { return !s.columns[column].all(isNumber) }

// all reports whether every value but null passes a test.
func (c *column) all(test func(string) bool) bool {
	return !slices.ContainsFunc(c.values, func(v value) bool { return v.text != "" && !test(v.text) })
}

// sizesInterleave reports whether two values were measured over overlapping but different ranges of sizes, as two
// sweeps with different steps are. A protocol's name does not overlap, and a switch's name has the same range.
func (c *column) sizesInterleave() bool {
	a := c.values[0]
	return a.text != "" && slices.ContainsFunc(c.values[1:], func(b value) bool {
		return b.text != "" && a.smallest < b.largest && b.smallest < a.largest &&
			a.smallest != b.smallest && a.largest != b.largest
	})
}

func (c *column) isConsecutive() bool {
	least, most := math.Inf(1), math.Inf(-1)
	for _, v := range c.values {
		if n, ok := units.ParseFloat(v.text); ok {
			least, most = min(least, n), max(most, n)
		}
	}
	return most-least+1 == float64(len(c.values))
}

func isNumber(cell string) bool {
	_, ok := units.ParseFloat(strings.TrimSuffix(cell, "%"))
	return ok
}

// isWhole leaves out numbers as large as a Unix time.
func isWhole(cell string) bool {
	n, ok := units.ParseFloat(cell)
	return ok && n == math.Trunc(n) && math.Abs(n) < 1e9
}

func isDateOrClock(cell string) bool {
	return HoldsDate(cell) || clock.MatchString(cell)
}

// Text returns the labels of a row, given its cells in the surveyed columns, as table.Key holds them.
// A whole number is the same label with or without ".0", which pandas adds to a column that has a null.
func (d *Decision) Text(cells []string) string {
	values := make(map[string]string, len(d.Labels))
	for _, label := range d.Labels {
		cell := cells[label.Column]
		if whole, found := strings.CutSuffix(cell, ".0"); found && isCount(whole) && !isVersion(label.Name) {
			cell = whole
		}
		values[label.Name] = cell
	}
	return labels.Format(values)
}

func isCount(cell string) bool {
	_, err := strconv.ParseUint(cell, 10, 64)
	return err == nil
}

func isVersion(name string) bool {
	return slices.ContainsFunc(Words(name), func(w string) bool { return w == "version" || w == "mpi" })
}

// Rule says which columns became labels, or is "" if none did.
func (d *Decision) Rule() string {
	var names []string
	for _, label := range d.Labels {
		names = append(names, label.Name)
	}
	if names == nil {
		return ""
	}
	return "columns kept as labels, so that their series stay apart: " + strings.Join(names, ", ")
}

// Warning names the columns that are passed over, or is "" if there are none.
func (d *Decision) Warning() string {
	var names []string
	for _, heading := range d.PassedOver {
		names = append(names, strconv.Quote(text.Excerpt(heading)))
	}
	if names == nil {
		return ""
	}
	warning := fmt.Sprintf("the column %s is passed over; to keep its values apart, start its name with label_", names[0])
	if len(names) > 1 {
		warning = fmt.Sprintf("the columns %s are passed over; to keep one's values apart, start its name with label_",
			strings.Join(names, ", "))
	}
	if slices.ContainsFunc(d.PassedOver, isTimestamp) {
		warning += "; to take the nights from a timestamp, call it night"
	}
	return warning
}

func isTimestamp(heading string) bool {
	return slices.ContainsFunc(Words(heading), func(w string) bool { return w == "timestamp" || w == "datetime" })
}
