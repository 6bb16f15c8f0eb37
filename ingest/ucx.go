package ingest

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// ucx_perftest prints a line a second and then a final one, all for one size. It halves the times of its ping-pongs,
// and its MB is 2²⁰ B (ucx_perf_calc_result, print_progress). The side that prints the table prints neither the
// test's name nor the size: the command or the other side's banner does, and the size is also bandwidth over rate.

var (
	ucxBatchLine = regexp.MustCompile(`^\+([^-+][^+]*?)-*\+-+\+`)
	ucxRow       = regexp.MustCompile(`^(.*?)\s*((?:\s\d[\d,]*)(?:\s+(?:\d[\d.,]*|-?nan|inf)){3,7})(?:\s+[a-z].*)?$`)
)

// startsUCX matches the first line of the header, or the only one of the CSV that -v prints.
func startsUCX(line string) bool {
	return strings.Contains(line, "(msg/s)") && strings.Contains(line, "(usec)") ||
		strings.HasSuffix(strings.TrimRight(line, "\",; \t"), "overall_mr")
}

// ucxResult is one line of figures.
type ucxResult struct {
	name                          string // of its entry in a batch file
	iterations                    int64
	microseconds, bandwidth, rate float64 // all "overall"
	threaded                      bool    // it sums up several threads
}

// parseUCXRow returns a line's figures, and what stands before them.
func parseUCXRow(line string) (result ucxResult, stage string, ok bool) {
	m := ucxRow.FindStringSubmatch(" " + line)
	if m == nil {
		return result, "", false
	}
	cells := strings.Fields(m[2])
	switch len(cells) {
	case 8:
		cells = []string{cells[0], cells[3], cells[5], cells[7]}
	case 4:
		result.threaded = true
	default:
		return result, "", false
	}
	var isCount, isTime, isBandwidth, isRate bool
	result.iterations, isCount = parseCount(strings.ReplaceAll(cells[0], ",", "")) // -N groups the digits
	result.microseconds, isTime = units.ParseFloat(cells[1])
	result.bandwidth, isBandwidth = units.ParseFloat(cells[2])
	result.rate, isRate = units.ParseFloat(strings.ReplaceAll(cells[3], ",", ""))
	isWhole := result.ratesAgree() && (!result.threaded || strings.IndexAny(cells[2], ".,") == len(cells[2])-3)
	return result, strings.TrimSpace(m[1]), isCount && isTime && isBandwidth && isRate && isWhole
}

// ratesAgree reports whether the message rate follows from the time, which it does not in a line that was cut.
// Their product is 1; it is a half in ping-pongs before 2017, and the number of threads where there are several.
func (u *ucxResult) ratesAgree() bool {
	product := productRange(u.rate, 0.51, u.microseconds/1e6, 0.00051/1e6)
	if u.threaded {
		return product.hi > 1.5
	}
	return product.hi > 0.45 && product.lo < 1.1
}

// isMostlyNumbers tells a damaged line of figures from a message.
func isMostlyNumbers(line string) bool {
	words := strings.Fields(line)
	numbers := 0
	for _, word := range words {
		if isNumber(word) {
			numbers++
		}
	}
	return numbers >= 4 && 2*numbers > len(words)
}

// ucxTable is a table that is being read.
type ucxTable struct {
	saysOverhead bool // its header does so for streams, and for all tests of a batch
	hasFinal     bool // it marks its last line, as all but the oldest versions do
	batchEntry   string
	results      int

	latest     *ucxResult // of a test that has not ended
	latestLine int
}

func readUCX(r *reader) error {
	start := r.Line()
	t := ucxTable{saysOverhead: strings.Contains(r.line(), "overhead")}
	respace := func(line string) string { return line }
	if strings.Contains(r.line(), "overall_mr") {
		respace = respacer(r.line())
	}
	for line, ok := r.next(); ok; line, ok = r.next() {
		result, stage, isRow := parseUCXRow(respace(line))
		switch {
		case strings.Contains(line, "# iterations"):
			t.hasFinal = strings.Contains(line, "Stage")
		case isRow && !strings.Contains(stage, " UCX "):
			t.addLine(r, result, stage)
		case strings.HasPrefix(line, "Final:"), !t.hasFinal && isMostlyNumbers(respace(line)):
			r.skip("%q is not a whole line of figures", text.Excerpt(joinWords(line)))
		case ucxBatchLine.MatchString(line):
			t.endTest(r)
			t.batchEntry = ucxBatchLine.FindStringSubmatch(line)[1]
		default:
			if !t.hasFinal || strings.Contains(line, "ucx_perftest") || r.namesNextTable(line) {
				t.endTest(r)
			}
			r.scanNonTableLine(line)
		}
	}
	t.endTest(r)
	if t.results == 0 {
		r.skipAt(start, "the table has no rows; the benchmark stopped before its first result")
	}
	return nil
}

func (t *ucxTable) addLine(r *reader, result ucxResult, stage string) {
	isFinal := strings.HasSuffix(stage, "Final:")
	result.name = t.batchEntry
	// With -f or -v, a batch entry's name starts its line.
	if name, _, _ := strings.Cut(stage, "[thread"); name != "" && !isFinal && !t.hasFinal && !startsLikeNumber(name) {
		result.name = strings.TrimSpace(name)
	}
	if t.latest != nil && !t.hasFinal && (result.iterations < t.latest.iterations || result.name != t.latest.name) {
		t.endTest(r)
	}
	t.latest, t.latestLine = &result, r.Line()
	if isFinal {
		t.addResult(r)
	}
}

// endTest takes the last line for the result: its "overall" figures cover all that ran.
func (t *ucxTable) endTest(r *reader) {
	if t.latest == nil {
		return
	}
	if t.hasFinal {
		r.skipAt(t.latestLine, "the test stops here without its Final line; its figures so far are kept")
	}
	t.addResult(r)
}

// testName returns the name of the test that gave a result, or "" if nothing says.
func (t *ucxTable) testName(r *reader, result *ucxResult) string {
	test := r.takeHint("ucx test")
	if result.name != "" {
		test = snake(result.name)
	}
	if m := ucxTestName.FindStringSubmatch(filepath.Base(r.name)); test == "" && m != nil {
		test = m[1]
	}
	if result.name == "" && t.saysOverhead && strings.HasSuffix(test, "_lat") {
		return "" // the name is another table's
	}
	return test
}

// kindOf returns the op and metric of a test. Gets and fetching atomics are headed "latency", and are not halved.
func (t *ucxTable) kindOf(r *reader, test string, result *ucxResult) (op, metric string) {
	isPingPong := strings.HasSuffix(test, "_lat") || test == "" && r.Format != "" && !t.saysOverhead
	isStream := strings.HasSuffix(test, "_bw") || strings.HasSuffix(test, "_mr") || t.saysOverhead && result.name == ""
	switch {
	case isPingPong && result.threaded:
		return "multi_pingpong", table.MetricHalfRTT
	case isPingPong:
		return table.OpPingPong, table.MetricHalfRTT
	case isStream:
		return ops.Stream, table.MetricGap
	case test == "" && r.hints["ucx warned"] == "":
		r.hints["ucx warned"] = "yes"
		r.warn("%s:%d: nothing names the test, which could be a ping-pong, a get or a stream, so its op is ucx_operation; "+
			"for a ping-pong such as tag_lat give --format ucx", r.name, t.latestLine)
	}
	return "ucx_operation", table.MetricRankTime
}

// size returns the size that was stated, if the figures agree with it, or else the roundest that they allow.
func (u *ucxResult) size(r *reader, stated string) (int64, bool) {
	bytesPerSecond, rounding := u.bandwidth*mebibyte, 0.0051*mebibyte
	sizes := sizeRange{
		lo: max(bytesPerSecond-rounding, 0) / (u.rate + 0.51),
		hi: (bytesPerSecond + rounding) / max(u.rate-0.51, 0),
	}
	if !u.threaded {
		sizes = sizes.narrowed(productRange(bytesPerSecond, rounding, u.microseconds/1e6, 0.00051/1e6))
	}
	if size, err := units.ParseSize(stated); err == nil && sizes.has(size) {
		return size, true
	}
	if r.Size.Known && sizes.has(r.Size.N) {
		return r.Size.N, true
	}
	return sizes.roundest()
}

func (t *ucxTable) addResult(r *reader) {
	result := t.latest
	t.latest = nil
	t.results++
	test := t.testName(r, result)
	variant := strings.TrimSuffix("ucx_"+test, "_")
	variant = joinWords(variant, takeUCXBuffers(r))
	if result.threaded {
		variant += " threads"
	}
	size, ok := result.size(r, r.takeHint("ucx size"))
	if !ok {
		r.skipAt(t.latestLine, "bandwidth and message rate give no size; if the line is whole, say it with --size")
		return
	}
	op, metric := t.kindOf(r, test, result)
	key := r.begin(op, metric, variant, true)
	r.rule("ucx_perftest " + op + ": the overall time in µs, taken as it is (UCX halves its ping-pongs); MB is 2²⁰ B")
	// Below 1 µs the bandwidth has more digits than the time. For threads it is their sum, and the time their mean.
	if op == ops.Stream && (result.threaded || result.microseconds < 1) {
		r.addRate(&key, size, result.bandwidth*mebibyte, result.iterations)
		return
	}
	r.add(&key, table.Some(size), result.microseconds/1e6, table.Mean, result.iterations)
}
