package ingest

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/table"
)

var (
	osuColumn = regexp.MustCompile(`Size|Iterations|Validation|Messages/s|MB/s|[^\s()][^()]*\([^)]*\)`)
	osuHeader = regexp.MustCompile(`^#\s*(?:Size\s+)?(?:(?:Avg\s+)?Latency\s*\(us\)|(?:Bi-)?Bandwidth\s+\(MB/s\)|` +
		`MB/s|Overall\(us\))(?:\s|$)`)
	osuWindows = regexp.MustCompile(`^#(?:\s+\d+){2,}$`)
)

// isOSUHeader reports whether a line is a header as OSU prints it.
func isOSUHeader(line string) bool {
	return line[0] == '#' && containsAnyOf(line, "(us)", "MB/s") && osuHeader.MatchString(line)
}

// osuColumns is where a table has what is read from it; -1 where it has not.
type osuColumns struct{ width, size, value, most, iterations, validation int }

func osuColumnsOf(header string, isRate bool) osuColumns {
	header = strings.NewReplacer("#", " ", ",", " ", ";", " ", `"`, " ").Replace(header)
	names := osuColumn.FindAllString(joinWords(header), -1)
	for i, name := range names {
		names[i] = strings.ReplaceAll(name, " ", "")
	}
	find := func(wanted ...string) int {
		for _, name := range wanted {
			if i := slices.Index(names, name); i >= 0 {
				return i
			}
		}
		return -1
	}
	c := osuColumns{
		width: len(names), size: find("Size"), iterations: find("Iterations"), validation: find("Validation"),
		value: find("Latency(us)", "AvgLatency(us)", "PureComm.(us)"), most: find("MaxLatency(us)", "MaxComm.(us)"),
	}
	if isRate {
		c.value = find("Bandwidth(MB/s)", "Bi-Bandwidth(MB/s)", "MB/s")
	}
	return c
}

// osuOutput is the output of one program: a title, comments, and a table for each datatype.
type osuOutput struct {
	osuTest
	start      int
	isHeading  bool // its title has no version, and so may be a heading in a report
	hasVersion bool
	datatypes  int
	datatype   string // the line that named the last
	unsuited   int    // the line of a header that does not suit the title, if no better one has followed

	grid         *grid // nil outside a table that is read
	hadTable     bool
	columns      osuColumns
	windows      []string // where each column is a window's size
	key, slowest table.Key
}

func readOSU(r *reader) error {
	line, ok := r.line(), true
	out := &osuOutput{hadTable: true}
	if startsOSU(line) {
		out = newOSUOutput(r, line)
		line, ok = r.next()
	}
	for ; ok; line, ok = r.next() {
		isComment := line[0] == '#'
		switch {
		case !isComment && out.grid != nil && !strings.HasPrefix(line, "Size"):
			if out.grid.row(r, line) {
				out.addRow(r)
			}
		case out.isHeader(r, line):
			out = out.readHeader(r, line)
		case isComment:
			out.readComment(r, line)
		case out.grid != nil:
			out.grid.otherLine(r, line)
		case out.lacksHeader(line):
			out.columns = osuColumns{width: 2, value: 1, most: -1, iterations: -1, validation: -1}
			out.open(r)
			r.Unscan()
		default:
			r.scanNonTableLine(line)
		}
	}
	out.end(r)
	return nil
}

func newOSUOutput(r *reader, title string) *osuOutput {
	out := &osuOutput{start: r.Line(), hasVersion: osuVersion.MatchString(title)}
	out.isHeading = !out.hasVersion
	out.osuTest = remember(&r.osuTests, title, func() osuTest { return osuTestOf(title) })
	if !out.isHeading || r.launch.hasTable {
		r.startProgram()
	}
	r.preamble.comments = nil
	// A command that ran some other program says nothing of this one.
	if r.launch.command != "" {
		named := osuTestsNamedIn(r.launch.command)
		if !strings.Contains(r.launch.command, "osu_") || len(named) > 0 && named[len(named)-1].op != out.op {
			r.launch.procs, r.launch.commandHosts = 0, nil
		}
	}
	return out
}

// isHeader allows for the # that a Markdown renderer takes away. A later table with bars is the report's own.
func (o *osuOutput) isHeader(r *reader, line string) bool {
	if !containsAnyOf(line, "(us)", "MB/s") || strings.Contains(line, "MB/sec") {
		return false
	}
	if o.hadTable && !o.awaitsDatatype() {
		return isOSUHeader(line) || isOSUHeader("# "+line) && !strings.Contains(r.Text(), "|")
	}
	return line[0] == '#' || strings.HasPrefix(line, "Size") || strings.HasPrefix(line, "Avg Latency")
}

var osuRow = regexp.MustCompile(`^\d+\s+\d+\.\d+$`)

// lacksHeader reports whether a line is the first row under a title, with a size and one figure.
func (o *osuOutput) lacksHeader(line string) bool {
	return o.hasVersion && !o.hadTable && o.unsuited == 0 && o.op != "" && (!o.isRate || o.flows > 0) &&
		osuRow.MatchString(line)
}

// awaitsDatatype reports whether a line has announced a further datatype, whose table has no rows yet.
func (o *osuOutput) awaitsDatatype() bool {
	return o.datatypes > 1 && o.grid != nil && o.grid.rows == 0
}

// readHeader returns the output whose table starts here. Only another datatype's table shares the last one's title.
func (o *osuOutput) readHeader(r *reader, line string) *osuOutput {
	if o.hadTable && !o.awaitsDatatype() || o.isHeading && !o.suits(r, line) {
		o.end(r)
		comments, captioned := r.preamble.comments, r.captioned()
		r.startProgram()
		o = &osuOutput{osuTest: osuTestWithoutTitle(line, &r.launch, captioned, comments), start: r.Line()}
		r.launch.mention, r.preamble = "", preamble{}
		if o.op == "" {
			r.skip("%s", untitledAdvice("osu_allreduce"))
			o.hadTable = true
			return o
		}
	}
	if !o.suits(r, line) {
		o.unsuited = r.Line()
		return o
	}
	o.columns = o.columnsOf(r, line)
	o.open(r)
	return o
}

func (o *osuOutput) columnsOf(r *reader, header string) osuColumns {
	return remember(&r.osuHeaders, o.op+header, func() osuColumns { return osuColumnsOf(header, o.isRate) })
}

func (o *osuOutput) suits(r *reader, header string) bool {
	c := o.columnsOf(r, header)
	return o.op != "" && c.value >= 0 && (!o.isRate || o.flows > 0 && c.size >= 0)
}

func (o *osuOutput) open(r *reader) {
	o.grid, o.hadTable, o.unsuited = r.newGrid(o.columns.width, o.columns.size), true, 0
	o.grid.handMade, o.grid.watch.isPrinted = !o.hasVersion, o.hasVersion
}

func (o *osuOutput) readComment(r *reader, line string) {
	switch {
	case strings.Contains(line, "Datatype"):
		// From version 7 there may be a table for each; this line comes before the header or after it.
		hasRows := o.grid != nil && o.grid.rows > 0
		if hasRows && (o.grid.interrupted || o.datatypes == 0 || line == o.datatype) {
			o.grid.otherLine(r, line) // the start of another program's output, whose title is lost
			break
		}
		o.datatypes++
		o.datatype = line
		if hasRows {
			o.grid.end(r, o.op)
			o.open(r)
		}
	case o.op == ops.MultiStream && o.flows > 0 && !o.hadTable && osuWindows.MatchString(line):
		o.windows = strings.Fields(line[1:])
		o.columns = osuColumns{width: 1 + len(o.windows), most: -1, iterations: -1, validation: -1}
		o.open(r)
	case o.windows != nil && strings.Contains(line, "Message Rate Profile"): // the same figures over again
		o.end(r)
	case !o.hadTable:
		o.describe(line)
		r.scanNonTableLine(line)
	case o.grid != nil:
		o.grid.otherLine(r, line)
	default:
		r.scanNonTableLine(line)
	}
}

func (o *osuOutput) end(r *reader) {
	switch {
	case o.grid != nil:
		o.grid.end(r, o.op)
	case o.hadTable, o.isHeading && o.unsuited == 0:
	case o.op == "":
		r.skipAt(o.start, "this benchmark has no times or rates by size")
	case o.unsuited > 0:
		r.skipAt(o.unsuited, "the header does not suit the title, or the count of pairs is missing above it")
	default:
		(&grid{start: o.start}).end(r, o.op)
	}
	o.grid = nil
}

func (o *osuOutput) begin(r *reader) {
	key := table.Key{Op: o.op, Metric: o.metric, Variant: joinWords(o.variant, o.device)}
	if o.datatypes > 1 {
		key.Variant = joinWords(key.Variant, "datatype"+strconv.Itoa(o.datatypes))
	}
	if o.op == ops.MultiStream {
		key.Concurrency = table.Some(o.flows)
	}
	if !o.paired && r.launch.procs > 0 {
		key.NProcs = table.Some(r.launch.procs)
	}
	o.key = r.beginOf(key, o.paired)
	o.slowest = o.key
	o.slowest.Metric = table.MetricRankMax
	r.rule("OSU " + o.op + ": " + o.rule)
}

func (o *osuOutput) addRow(r *reader) {
	g, c := o.grid, &o.columns
	if g.rows == 1 {
		o.begin(r)
	}
	var n int64 // 0 is unknown
	if c.iterations >= 0 {
		n, _ = parseCount(g.cells[c.iterations])
	}
	switch {
	case c.validation >= 0 && !strings.EqualFold(g.cells[c.validation], "Pass"):
		r.skip("the benchmark's own validation says %q", g.cells[c.validation])
	case o.windows != nil:
		for i, window := range o.windows {
			key := o.key
			key.Variant = joinWords(key.Variant, "window="+window)
			o.addRate(r, &key, 1+i, n)
		}
	case o.isRate:
		o.addRate(r, &o.key, c.value, n)
	default:
		us, ok := g.number(r, c.value)
		added := ok && r.add(&o.key, g.size, us/1e6, table.Mean, n)
		if added && c.most >= 0 && o.metric == table.MetricRankMean {
			r.addBeside(&o.slowest, g, c.most, 1e6, n)
		}
	}
}

func (o *osuOutput) addRate(r *reader, key *table.Key, column int, n int64) {
	size := o.grid.size
	rate, ok := o.grid.number(r, column)
	switch {
	case !ok, size.N == 0: // an empty message has no rate
	case rate == 0:
		r.skip("the rate is printed as 0, which gives no time")
	default:
		r.add(key, size, float64(o.flows)*float64(size.N)/rate/1e6, table.Mean, n)
	}
}
