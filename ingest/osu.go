package ingest

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pongfit/pongfit/table"
)

// OSU's benchmarks print tables of one shape, and only the title tells them apart.

var (
	osuTitle   = regexp.MustCompile(`(?i)^# ?OSU (.*?)(?: Test\b|$| v\d| \(Version)`)
	osuDevice  = regexp.MustCompile(`(?i)-(cuda|rocm|openacc|sycl|hip|managed)\b`)
	osuColumn  = regexp.MustCompile(`Size|Iterations|Validation|Messages/s|MB/s|[^\s()][^()]*\([^)]*\)`)
	osuBuffers = regexp.MustCompile(`Send Buffer on .*\((\w+)\) and Receive Buffer on .*\((\w+)\)`)
	osuPairs   = regexp.MustCompile(`pairs: (\d+)`)
)

func startsOSU(line string) bool {
	return strings.HasPrefix(line, "#") && strings.HasPrefix(strings.TrimLeft(line[1:], " \t"), "OSU")
}

// osuTest is what a title, and the lines under it, say of a table.
type osuTest struct {
	op, metric, variant string
	paired, oneSided    bool
	flows               float64 // whose bytes its rate adds up; 0 for a table of times
	rule                string
}

func osuTestOf(title string) osuTest {
	m := osuTitle.FindStringSubmatch(strings.Join(strings.Fields(title), " "))
	if m == nil {
		return osuTest{}
	}
	name := "_" + snake(osuDevice.ReplaceAllString(m[1], "")) + "_"
	cut := func(word string) bool {
		had := strings.Contains(name, "_"+word+"_")
		name = strings.Replace(name, "_"+word+"_", "_", 1)
		return had
	}
	t := osuTest{paired: true}
	isMPI, bothWays, nonblocking := cut("mpi"), cut("bi_directional") || cut("bidirectional"), cut("non_blocking")
	if cut("persistent") {
		t.variant = "persistent"
	}
	if cut("one_sided") { // versions before 4, which knew only post, start, complete and wait
		cut("mpi")
		t.metric = table.MetricHalfRTT
	}
	isRate, isTime := cut("bandwidth"), cut("latency")
	cut("personalized_exchange")
	name = strings.Trim(strings.NewReplacer("all_to_all", "alltoall", "broadcast", "bcast").Replace(name), "_")
	t.oneSided = slices.Contains([]string{"put", "get", "accumulate", "get_accumulate", "fetch_and_op", "compare_and_swap"}, name)
	switch {
	case isRate:
		t.op, t.metric, t.flows, t.rule = strings.TrimPrefix(name+"_stream", "_"), table.MetricGap, 1, "a rate in 10⁶ B/s, stored as the time per message of one stream"
		if bothWays {
			t.op, t.flows = "bidirectional_"+t.op, 2
		} else if strings.HasPrefix(name, "multiple") {
			t.op, t.paired, t.flows = "multi_stream", false, -1
		}
	case !isTime:
	case name == "" && isMPI:
		t.op, t.metric, t.rule = table.OpPingPong, table.MetricHalfRTT, "mean half round trips in µs, taken as they are"
	case strings.HasPrefix(name, "multi") && isMPI:
		t.op, t.metric, t.paired, t.rule = name+"_pingpong", table.MetricHalfRTT, name != "multi", "half round trips in µs, the mean of several at once"
	case t.oneSided:
		t.op, t.rule = name, "µs, taken as they are: OSU halves them for fence and post-start-complete-wait, and not for flush or lock"
		if t.metric == "" {
			t.metric = table.MetricRankTime
		}
	default:
		if t.op, t.metric, t.paired, t.rule = name, table.MetricRankMean, false, "µs, the ranks' mean and where printed their maximum, taken as they are"; nonblocking {
			t.op = "i" + name
		}
	}
	if device := osuDevice.FindStringSubmatch(m[1]); device != nil && !t.paired {
		t.variant = strings.TrimPrefix(t.variant+" "+strings.ToLower(device[1]), " ")
	}
	return t
}

// describe takes in a comment under the title.
func (t *osuTest) describe(line string) {
	add := func(word string) { t.variant = strings.TrimPrefix(t.variant+" "+word, " ") }
	name, value, _ := strings.Cut(strings.TrimLeft(line, "# \t"), ":")
	switch value = strings.Trim(value, " \t."); {
	case name == "Synchronization":
		if add(strings.TrimPrefix(snake(value), "mpi_win_")); t.flows == 0 && (strings.Contains(value, "fence") || strings.Contains(value, "post")) {
			t.metric = table.MetricHalfRTT
		}
	case name == "Window creation":
		add(strings.TrimPrefix(snake(value), "mpi_win_"))
	case strings.Contains(line, "Buffer"):
		if m := osuBuffers.FindStringSubmatch(strings.Join(strings.Fields(line), " ")); m != nil && m[1]+m[2] != "HH" {
			add("buffers=" + m[1] + m[2])
		}
	case t.flows < 0:
		if m := osuPairs.FindStringSubmatch(strings.Join(strings.Fields(line), " ")); m != nil {
			t.flows, _ = strconv.ParseFloat(m[1], 64) // digits
		}
	}
}

// osuColumns is where a table has what is read from it; -1 where it has not.
type osuColumns struct{ width, size, value, most, iterations, validation int }

func osuColumnsOf(header string, isRate bool) osuColumns {
	names := osuColumn.FindAllString(strings.Join(strings.Fields(strings.TrimLeft(header, "#")), " "), -1)
	find := func(wanted ...string) int {
		for _, w := range wanted {
			if i := slices.IndexFunc(names, func(name string) bool { return strings.ReplaceAll(name, " ", "") == w }); i >= 0 {
				return i
			}
		}
		return -1
	}
	c := osuColumns{len(names), find("Size"), find("Latency(us)", "AvgLatency(us)", "PureComm.(us)"), find("MaxLatency(us)", "MaxComm.(us)"), find("Iterations"), find("Validation")}
	if isRate {
		c.value = find("Bandwidth(MB/s)", "Bi-Bandwidth(MB/s)", "MB/s")
	}
	return c
}

func readOSU(r *reader) error {
	title, start := r.line(), r.Line()
	test := remember(&r.osuTests, title, func() osuTest { return osuTestOf(title) })
	if test.op == "" {
		r.skip("%q has no times or rates by size", strings.TrimLeft(title, "# "))
		return nil
	}
	var (
		g            *grid
		columns      osuColumns
		key, slowest table.Key
		datatypes    int
	)
	for line, ok := r.next(); ok; line, ok = r.next() {
		switch {
		case line[0] == '#' && (strings.Contains(line, "(us)") || strings.Contains(line, "MB/s")):
			g.end(r, test.op)
			columns = remember(&r.osuHeaders, test.op+line, func() osuColumns { return osuColumnsOf(line, test.flows != 0) })
			if columns.value < 0 || test.flows < 0 || columns.size < 0 && test.flows > 0 {
				r.skip("the header does not suit the title, or the count of pairs is missing above it")
				return nil
			}
			g = r.newGrid(columns.width, columns.size)
		case line[0] == '#' && strings.Contains(line, "Datatype"):
			// From version 7 there may be a table for each; this line comes before the header or after it.
			if datatypes++; g != nil && g.rows > 0 {
				g.end(r, test.op)
				g = r.newGrid(columns.width, columns.size)
			}
		case line[0] == '#' && g == nil:
			test.describe(line)
			r.scanNonTableLine(line)
		case g == nil:
			r.scanNonTableLine(line)
		case g.row(r, line):
			if g.rows == 1 {
				key = test.begin(r, datatypes)
				slowest = key
				slowest.Metric = table.MetricRankMax
			}
			test.addRow(r, g, columns, &key, &slowest)
		}
	}
	if g == nil {
		g = &grid{start: start}
	}
	g.end(r, test.op)
	return nil
}

func (t *osuTest) begin(r *reader, datatypes int) table.Key {
	variant := t.variant
	if datatypes > 1 {
		variant = strings.TrimPrefix(variant+" datatype"+strconv.Itoa(datatypes), " ")
	}
	key := r.begin(t.op, t.metric, variant, t.paired)
	if r.rule("OSU " + t.op + ": " + t.rule); t.op == "multi_stream" {
		key.Concurrency = table.Some(int64(t.flows))
	}
	return key
}

func (t *osuTest) addRow(r *reader, g *grid, c osuColumns, key, slowest *table.Key) {
	v, ok := g.number(r, c.value)
	var n int64
	if c.iterations >= 0 {
		n, _ = parseCount(g.cells[c.iterations]) // 0 is unknown
	}
	switch {
	case !ok:
	case c.validation >= 0 && !strings.EqualFold(g.cells[c.validation], "Pass"):
		r.skip("the benchmark's own validation says %q", g.cells[c.validation])
	case t.flows > 0 && g.size.N == 0: // an empty message has no rate
	case t.flows > 0 && v == 0:
		r.skip("the rate is printed as 0, which gives no time")
	case t.flows > 0:
		r.add(key, g.size, t.flows*float64(g.size.N)/v/1e6, table.Mean, n)
	default:
		if r.add(key, g.size, v/1e6, table.Mean, n) && c.most >= 0 && t.metric == table.MetricRankMean {
			r.addBeside(slowest, g, c.most, 1e6, n)
		}
	}
}
