package ingest

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// perftest (ib_write_bw, ib_send_lat, ...) prints a table with a row for each size, under a banner.

var (
	perftestColumn = regexp.MustCompile(`#\w+|tps average|[^\s\[#][^\[#]*\[[^\]]*\]`)
	// perftestMebibytes matches the heading of its rates, whose MB stays 2²⁰ B in a table that someone has rearranged.
	perftestMebibytes = regexp.MustCompile(`(?i)\bBW (average|peak) ?\[MB/sec\]`)
)

// perftestColumns is where a table has what is read from it; -1 where it has not.
type perftestColumns struct {
	width, iterations, value, messageRate int
	stat                                  table.Stat
	rateUnit                              float64 // in bytes a second; 0 in a table of times
}

func perftestColumnsOf(header string) perftestColumns {
	names := perftestColumn.FindAllString(header, -1)
	for i := range names {
		names[i] = strings.Join(strings.Fields(names[i]), "")
	}
	c := perftestColumns{
		width: len(names), iterations: slices.Index(names, "#iterations"), value: -1,
		messageRate: slices.Index(names, "MsgRate[Mpps]"),
	}
	// print_report_bw has always divided by 0x100000; the label changed from MB to MiB in 2024.
	for _, known := range []struct {
		name     string
		stat     table.Stat
		rateUnit float64
	}{
		{"t_typical[usec]", table.Median, 0},
		{"t_avg[usec]", table.Mean, 0},
		{"BWaverage[MB/sec]", table.Mean, mebibyte},
		{"BWaverage[MiB/sec]", table.Mean, mebibyte},
		{"BWaverage[Gb/sec]", table.Mean, 1e9 / 8},
	} {
		if at := slices.Index(names, known.name); at >= 0 {
			c.value, c.stat, c.rateUnit = at, known.stat, known.rateUnit
			break
		}
	}
	return c
}

func startsPerftest(line string) bool {
	if !strings.HasPrefix(strings.TrimLeft(line, `"| `), "#bytes") || !strings.Contains(line, "#iterations") {
		return false
	}
	// A spreadsheet to which someone has added columns, such as the hosts, is a plain table.
	return !strings.ContainsAny(line, ",;") || strings.Trim(perftestColumn.ReplaceAllString(line, ""), "\",; \t") == ""
}

// perftestTable is a table that is being read.
type perftestTable struct {
	perftestColumns
	*grid
	run     perftestRun
	key     table.Key
	divisor float64 // of a time, to give seconds; of a rate, to give one direction's

	firstSize table.Int
	sawText   bool // since the last row
	sawBanner bool // of another run, after the header
}

func readPerftest(r *reader) error {
	respace := respacer(r.line())
	header := respace(r.line())
	t := perftestTable{perftestColumns: perftestColumnsOf(header)}
	if t.value < 0 || t.iterations < 0 {
		r.skip("%q has neither t_typical, t_avg nor BW average", text.Excerpt(joinWords(header)))
		return nil
	}
	// --report-both repeats a bidirectional table as its two halves.
	isRepeat := r.takeHint("perftest part") != "" && r.result.Rows > 0
	t.grid = r.newGrid(t.perftestColumns.width, 0)
	t.unordered = true
	for line, ok := r.next(); ok; line, ok = r.next() {
		before := t.size
		spaced := strings.TrimSpace(respace(line))
		if spaced == "" {
			continue
		}
		if t.rows == 0 && isPerftestSample(line) || !t.row(r, spaced) || isRepeat {
			t.sawBanner = t.sawBanner || strings.Contains(line, " Test")
			t.sawText = t.sawText || !strings.HasPrefix(line, "Conflicting CPU frequency")
			continue
		}
		if t.rows == 1 || t.size.N <= before.N && !t.isNextInterval(before) {
			if err := t.begin(r); err != nil {
				return err
			}
		}
		t.sawText = false
		t.addRow(r)
	}
	if t.rows > 0 || !t.isRepeatedHeader(r) {
		t.end(r, joinWords("perftest", t.key.Op, t.key.Variant, t.sweep()))
	}
	return nil
}

// isPerftestSample reports whether a line is one of the single times that -U and -H list, such as "7, 1.05".
func isPerftestSample(line string) bool {
	return strings.Count(line, ",") == 1 && strings.Count(line, " ") == 1 && strings.Contains(line, ", ")
}

// isRepeatedHeader reports whether the header that ended an empty table is the same run's. It comes twice with -U
// and -H, and where server and client share a terminal; a run that failed is followed by another's banner instead.
func (t *perftestTable) isRepeatedHeader(r *reader) bool {
	return r.Line() > t.start && startsPerftest(r.line()) && !t.sawBanner
}

// isNextInterval reports whether a row goes on from the one just above, as those of --run_infinitely do, which have
// no peak. Any other row that repeats a size is another run's, pasted under the same header.
func (t *perftestTable) isNextInterval(before table.Int) bool {
	if t.rateUnit == 0 || t.size != before || t.sawText || t.value == 0 {
		return false
	}
	peak, _ := units.ParseFloat(t.cells[t.value-1]) // what is no number is no peak
	return peak == 0
}

// sweep tells tables of one size, which was chosen, from those of all sizes, which can be cut short.
func (t *perftestTable) sweep() string {
	if t.size == t.firstSize {
		return strconv.FormatInt(t.size.N, 10)
	}
	return ""
}

func (t *perftestTable) begin(r *reader) (err error) {
	if t.rows == 1 || r.hints["perftest"] != "" {
		t.run = takePerftestRun(r, t.rateUnit > 0)
	}
	t.firstSize = t.size
	if t.rateUnit > 0 {
		t.key, t.divisor = t.run.beginRate(r)
		return nil
	}
	t.key, t.divisor, err = t.run.beginLatency(r)
	return err
}

func (t *perftestTable) addRow(r *reader) {
	value, ok := t.number(r, t.value)
	if !ok {
		return
	}
	// Two decimals say little of a rate below 1, and MsgRate has six.
	column, decimals := t.value, 2
	if t.rateUnit > 0 && value < 1 && t.messageRate >= 0 && isNumber(t.cells[t.messageRate]) {
		column, decimals = t.messageRate, 6
	}
	_, fraction, _ := strings.Cut(strings.Replace(t.cells[column], ",", ".", 1), ".")
	if !r.Ended() && column == len(t.cells)-1 && len(fraction) < decimals {
		r.skip("the file ends in the middle of this row; if the row is whole, add a line end after it")
		return
	}
	n, _ := parseCount(t.cells[t.iterations]) // 0 is unknown
	switch {
	case t.rateUnit == 0:
		r.add(&t.key, t.size, value/t.divisor, t.stat, n)
	case column == t.messageRate:
		millions, _ := units.ParseFloat(t.cells[column]) // checked above
		r.addRate(&t.key, t.size.N, millions*1e6*float64(t.size.N)/t.divisor, n)
	default:
		r.addRate(&t.key, t.size.N, value*t.rateUnit/t.divisor, n)
	}
}
