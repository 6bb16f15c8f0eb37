package ingest

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// nccl-tests times one whole operation on all GPUs at once, so even its sendrecv is no ping-pong.

// metricCPUTime is what nccl-tests prints with --cputime: the host's time to launch an operation, and not to finish it.
const metricCPUTime = "cpu_time"

var (
	ncclProgram = regexp.MustCompile(`\b(\w+)_perf\b`)
	ncclRank    = regexp.MustCompile(`Rank\s+\d+\s.*\son\s+(\S+)\s+device`)
	ncclRange   = regexp.MustCompile(`maxBytes\s+(\d+)\s+step:\s+(\d+)\((factor|bytes)`)
	ncclPerProc = regexp.MustCompile(`\s(?:-g|-t|--ngpus|--nthreads)[\s=]*(?:[2-9]|\d\d)`)

	// The library's messages start with host:pid:tid, and can land in the middle of a row.
	ncclMessage    = regexp.MustCompile(`:\d+:\d+\s+\[\d+\].*\bNCCL\s+(?:INFO|WARN|CALL)`)
	ncclGluedHost  = regexp.MustCompile(`[A-Za-z][\w.-]*$`)
	ncclGluedStamp = regexp.MustCompile(`(?:\[[^\]]*\](?:<stdout>:)?\s*)+$`)
)

func startsNCCL(line string) bool {
	return strings.Contains(line, "nGpus") && strings.HasPrefix(strings.TrimLeft(line, "# \t"), "nThread")
}

func isNCCLHeader(line string) bool {
	return strings.Contains(line, "algbw") && strings.HasPrefix(strings.TrimLeft(line, "# \t"), "size") &&
		strings.Contains(line, "time")
}

// ncclTest is the output of one program: a banner, its devices, a table and a summary. Only the table is needed.
type ncclTest struct {
	op, banner string
	hosts      []string // the first three
	ranks      int64

	columns   []string
	grid      *grid
	unended   []string // the cells of a row that a message has broken
	key       table.Key
	concluded bool
}

func newNCCLTest(r *reader) *ncclTest {
	t := &ncclTest{op: "nccl_" + cmp.Or(r.captioned(), "unknown"), grid: &grid{start: r.Line()}}
	r.startProgram()
	r.preamble.caption = ""
	if m := ncclProgram.FindAllStringSubmatch(r.launch.mention, -1); len(m) == 1 {
		t.op = "nccl_" + cmp.Or(strings.ReplaceAll(snake(m[0][1]), "all_", "all"), "unknown")
	}
	return t
}

func readNCCL(r *reader) error {
	t := newNCCLTest(r)
	for line, ok := r.line(), true; ok; line, ok = r.next() {
		switch {
		case startsNCCL(line):
			t.banner = line
		case isNCCLHeader(line):
			if t.grid.rows > 0 {
				t.end(r)
				t = newNCCLTest(r)
			}
			t.readHeader(r, line)
		case t.columns == nil:
			t.noteDevice(line)
			r.scanNonTableLine(line)
		case (t.concluded || t.grid.closed) && t.startsRow(strings.Fields(line)):
			t.grid.strayRow(r, line)
		case t.concluded || line[0] == '#':
			t.concluded = t.concluded || containsAnyOf(line, "of bounds", "bus bandwidth")
			r.scanNonTableLine(line)
		default:
			t.readLine(r, line)
		}
	}
	t.end(r)
	return nil
}

func (t *ncclTest) noteDevice(line string) {
	m := ncclRank.FindStringSubmatch(line)
	if m == nil {
		return
	}
	t.ranks++
	if !slices.Contains(t.hosts, m[1]) && len(t.hosts) < 3 {
		t.hosts = append(t.hosts, m[1])
	}
}

func (t *ncclTest) readHeader(r *reader, line string) {
	t.columns = strings.Fields(strings.TrimLeft(line, "#"))
	if at := slices.Index(t.columns, "timestamp"); at > 0 {
		t.columns = t.columns[:at]
	}
	t.grid = r.newGrid(len(t.columns), 0)
	t.grid.unordered = true    // each datatype runs through the sizes
	t.grid.watch.uneven = true // the number of decimals depends on the value
}

// readLine takes a line under the header: a row, a part of one, or a message.
func (t *ncclTest) readLine(r *reader, line string) {
	row, hasMessage := t.withoutMessage(line)
	cells := strings.Fields(row)
	if hasMessage {
		r.scanNonTableLine(line[len(row):])
	}
	if len(cells) == 0 {
		return
	}
	if t.unended != nil && isNumber(cells[0]) && !t.startsRow(cells) {
		cells = append(t.unended, cells...)
		t.unended = nil
	}
	if !t.startsRow(cells) {
		if !hasMessage {
			t.grid.otherLine(r, line)
		}
		return
	}
	t.dropUnended(r)
	// Older versions leave the reduction blank where there is none.
	if at := slices.Index(t.columns, "redop"); at >= 0 && at < len(cells) && isNumber(cells[at]) {
		cells = slices.Insert(cells, at, "none")
	}
	if len(cells) < len(t.columns) {
		t.unended = cells
		return
	}
	t.grid.cells = cells[:len(t.columns)]
	size, _ := parseCount(cells[0])
	t.grid.take(r, size)
	if t.grid.rows == 1 {
		t.begin(r)
	}
	t.addRow(r)
}

// withoutMessage returns what stands on a line before a message of the library.
func (t *ncclTest) withoutMessage(line string) (string, bool) {
	if !strings.Contains(line, "NCCL") {
		return line, false
	}
	at := ncclMessage.FindStringIndex(line)
	if at == nil {
		return line, false
	}
	before := line[:at[0]]
	if !strings.ContainsAny(before, " \t") {
		return "", true
	}
	known := slices.IndexFunc(t.hosts, func(host string) bool { return strings.HasSuffix(before, host) })
	if known >= 0 {
		before = strings.TrimSuffix(before, t.hosts[known])
	} else {
		before = ncclGluedHost.ReplaceAllString(before, "")
	}
	return ncclGluedStamp.ReplaceAllString(before, ""), true
}

// startsRow reports whether cells start with a size, a count and a datatype.
func (t *ncclTest) startsRow(cells []string) bool {
	if len(cells) < 3 {
		return false
	}
	_, isSize := parseCount(cells[0])
	_, isCount := parseCount(cells[1])
	return isSize && isCount && cells[2][0] >= 'a' && cells[2][0] <= 'z'
}

func (t *ncclTest) dropUnended(r *reader) {
	if t.unended != nil {
		r.skip("%q is not a whole row", text.Excerpt(strings.Join(t.unended, " ")))
	}
	t.unended = nil
}

func (t *ncclTest) begin(r *reader) {
	procs := t.ranks
	if procs == 0 && t.banner == "" && !ncclPerProc.MatchString(r.launch.command) {
		procs = r.launch.procs
	}
	key := table.Key{Op: t.op, Metric: table.MetricRankMean, NProcs: table.Int{N: procs, Known: procs > 0}}
	rule := "µs for one whole operation out of place, taken as they are"
	if slices.Contains(t.columns, "cputime") {
		key.Metric, rule = metricCPUTime, "the host's µs to launch an operation, which is not the time that it takes"
	}
	r.rule("nccl-tests " + t.op + ": " + rule)
	if t.op == "nccl_unknown" {
		r.warnOnce("%s: no line says which of nccl-tests' programs ran, so the op is nccl_unknown; "+
			"put its name, such as all_reduce_perf, above the table", r.name)
	}
	if len(t.hosts) == 1 && t.ranks == 2 {
		t.hosts = append(t.hosts, t.hosts[0])
	}
	if len(t.hosts) == 2 {
		r.namesHosts(t.hosts[0], t.hosts[1])
	}
	t.key = r.beginOf(key, len(t.hosts) == 2 || t.ranks == 0 && (procs == 0 || procs == 2))
}

// cell returns the current row's cell in the first column of that name, or "".
func (t *ncclTest) cell(column string) string {
	if at := slices.Index(t.columns, column); at >= 0 {
		return t.grid.cells[at]
	}
	return ""
}

func (t *ncclTest) addRow(r *reader) {
	t.key.Variant = joinWords(t.cell("type"), strings.TrimPrefix(t.cell("redop"), "none"))
	if wrong, _ := units.ParseFloat(t.cell("#wrong")); wrong > 0 {
		r.skip("the test's own check found wrong values")
		return
	}
	printed := t.cell("time") + t.cell("cputime")
	us, ok := units.ParseFloat(printed)
	if !ok {
		r.skip("%q is not a number", text.Excerpt(printed))
		return
	}
	r.add(&t.key, t.grid.size, us/1e6, table.Mean, 0)
}

func (t *ncclTest) end(r *reader) {
	t.dropUnended(r)
	t.grid.end(r, "")
	if t.grid.rows > 0 && !t.concluded && t.stopsEarly() {
		r.skipAt(t.grid.start, "the table stops before the test's summary; its rows are kept")
	}
}

// stopsEarly reports whether the banner promises a size after the last row's.
func (t *ncclTest) stopsEarly() bool {
	m := ncclRange.FindStringSubmatch(t.banner)
	if m == nil {
		return t.banner != ""
	}
	largest, _ := parseCount(m[1])
	step, _ := parseCount(m[2])
	if m[3] == "factor" {
		return t.grid.size.N <= largest/max(step, 1)
	}
	return t.grid.size.N+step <= largest
}
