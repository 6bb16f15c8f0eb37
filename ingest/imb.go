package ingest

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// The Intel MPI Benchmarks print a block for each benchmark and process count.

var (
	imbTitle   = regexp.MustCompile(`^#?\s*Benchmarking\s+(Multi-)?(\w+)\s*(?:\([\d\sx]+\))?$`)
	imbProcs   = regexp.MustCompile(`#processes\s*=\s*(\d+)`)
	imbGroups  = regexp.MustCompile(`(\d+)\s+groups\s+of\s+(\d+)\s+processes`)
	imbLongest = regexp.MustCompile(`^#\s*Maximum\s+message\s+length\s+in\s+bytes:\s*(\d+)`)
	imbDate    = regexp.MustCompile(`^#\s*Date\s+:\s*(.+)`)
)

func startsIMB(line string) bool {
	return strings.Contains(line, "Benchmarking") && imbTitle.MatchString(line)
}

func isIMBHeader(line string) bool {
	return line[0] == '#' && strings.Contains(line, "#repetitions") && !strings.Contains(line, ",")
}

func scanForIMB(r *reader, line string) {
	if line[0] != '#' || !containsAnyOf(line, "Maximum", "Date") {
		return
	}
	if m := imbLongest.FindStringSubmatch(line); m != nil {
		r.openLaunch().longest, _ = parseCount(m[1])
	}
	if m := imbDate.FindStringSubmatch(line); m != nil {
		if start, err := time.Parse("Mon Jan 2 15:04:05 2006", joinWords(m[1])); err == nil {
			r.openLaunch().night = r.nightOf(start)
		}
	}
}

// nightOf returns the night of a launch. A job that runs past midnight belongs to the night on which it began.
func (r *reader) nightOf(start time.Time) string {
	const longestNight = 12 * time.Hour
	if since := start.Sub(r.nightStart); since < 0 || since > longestNight {
		r.nightStart = start
	}
	return r.nightStart.Format(time.DateOnly)
}

// imbBlock is one benchmark at one process count.
type imbBlock struct {
	name, mode    string
	multi         bool
	procs, groups int64
	longest       int64 // the size that it should end on; 0 is unknown
	described     bool  // its title is IMB's, and no heading of a report
	newMode       bool  // a mode has been named since the last header

	columns      []string
	grid         *grid
	key, slowest table.Key
	value        int  // the column that is read; -1 if the table is not
	lastRow      int  // its line
	closed       bool // one of IMB's comments has come since
}

func readIMB(r *reader) error {
	b := &imbBlock{grid: &grid{start: r.Line()}, value: -1}
	line, ok := r.line(), true
	if m := imbTitle.FindStringSubmatch(line); m != nil {
		b.name, b.multi = cmp.Or(snake(m[2]), "unknown"), m[1] != ""
		line, ok = r.next()
	}
	for ; ok; line, ok = r.next() {
		switch {
		case isIMBHeader(line):
			b = b.readHeader(r, line)
		case line[0] == '#':
			b.closed = b.closed || b.grid.rows > 0
			b.describe(line)
			r.scanNonTableLine(line)
		case b.value < 0:
			r.scanNonTableLine(line)
		case b.addFailure(r, line):
			b.grid.rows++
			b.lastRow, b.closed = r.Line(), true
		case b.grid.row(r, line):
			b.addRow(r)
			b.lastRow, b.closed = r.Line(), false
		}
	}
	b.end(r)
	return nil
}

// readHeader returns the block whose table starts here. Only a new mode lets a second table keep the first one's title.
func (b *imbBlock) readHeader(r *reader, line string) *imbBlock {
	if b.columns != nil {
		b.end(r)
		if !b.newMode {
			b = &imbBlock{}
		}
	}
	if b.name == "" {
		b.name = r.captioned()
		r.startProgram()
		if strings.Contains(r.launch.mention, "IMB-") && benchmarkIn(r.launch.mention) != "" {
			b.name, b.multi = benchmarkIn(r.launch.mention), strings.Contains(r.launch.mention, "-multi")
		}
		if strings.Contains(r.launch.mention, "IMB-P2P") {
			b.procs = r.launch.procs
		}
		r.launch.mention, r.preamble.caption = "", ""
	}
	b.columns, b.newMode, b.value = strings.Fields(line), false, -1
	b.grid = r.newGrid(len(b.columns), slices.Index(b.columns, "#bytes"))
	b.grid.unordered = true // -msglen gives sizes in any order
	for _, name := range []string{"t[usec]", "t_avg[usec]", "t_pure[usec]", "Msg/sec"} {
		if b.value < 0 {
			b.value = slices.Index(b.columns, name)
		}
	}
	switch {
	case b.name == "":
		b.value = -1
		r.skip("%s", untitledAdvice("IMB-MPI1 PingPong"))
	case b.value < 0:
		r.skip("the table has no column of times or of messages a second")
	default:
		b.begin(r)
	}
	return b
}

func (b *imbBlock) end(r *reader) {
	if b.value < 0 && (b.columns != nil || !b.described) {
		return
	}
	b.grid.end(r, "")
	// Every block is followed by a rule or by the word that the processes finalise.
	if size := b.grid.size; !b.closed && size.Known && size.N < b.longest {
		r.skipAt(b.lastRow, "the table stops at %s of %s; its rows are kept", units.Size(size.N), units.Size(b.longest))
	}
}

func (b *imbBlock) describe(line string) {
	if _, mode, found := strings.Cut(line, "MODE:"); found {
		b.mode, b.newMode = snake(mode), true
	}
	if b.columns != nil {
		return
	}
	if m := imbProcs.FindStringSubmatch(line); m != nil {
		b.procs, _ = parseCount(m[1]) // 0 is unknown
		b.described = true
	} else if m := imbGroups.FindStringSubmatch(line); m != nil {
		b.groups, _ = parseCount(m[1])
		b.procs, _ = parseCount(m[2])
		b.described = true
	}
}

func (b *imbBlock) begin(r *reader) {
	key := table.Key{Op: b.name, Metric: table.MetricRankMean, Variant: b.mode}
	rule := "µs for one whole operation, taken as they are"
	kind, isPingPong := strings.CutPrefix(b.name, "pingpong")
	switch {
	case isPingPong:
		key.Op, key.Metric, key.Variant = table.OpPingPong, table.MetricHalfRTT, strings.TrimPrefix(kind, "specificsource")
		rule = "mean half round trips in µs, taken as they are"
	case b.columns[b.value] == "Msg/sec":
		key.Metric = table.MetricGap
		rule = "messages a second of all senders, stored as the time per message of one"
	}
	// IMB-P2P runs its pairwise benchmarks on all ranks at once, where IMB-MPI1 leaves all but two waiting.
	isPairwise := isPingPong || strings.HasPrefix(b.name, "pingping")
	groups := b.groups
	if !b.multi && isPairwise {
		groups = b.procs / 2
	}
	several := b.multi && groups != 1 || groups > 1
	paired := isPairwise && !several
	if several {
		key.Op = "multi_" + key.Op
		key.Concurrency = table.Int{N: groups, Known: groups > 0}
	}
	if b.procs > 0 && !paired {
		key.NProcs = table.Some(b.procs)
	}
	b.key = r.beginOf(key, paired)
	b.longest = r.launch.longest
	b.slowest = b.key
	b.slowest.Metric = table.MetricRankMax
	r.rule("IMB " + key.Op + ": " + rule)
}

// addFailure takes a row that says why it has no time.
func (b *imbBlock) addFailure(r *reader, line string) bool {
	reasons := []string{"time-out", "out-of-mem", "int-overflow"}
	if !containsAnyOf(line, reasons...) {
		return false
	}
	words := strings.Fields(line)
	for i, word := range words[:min(len(words), 3)] {
		at := slices.IndexFunc(reasons, func(reason string) bool { return strings.HasPrefix(word, reason) })
		if at < 0 {
			continue
		}
		r.skip("IMB gave this size up: %s", reasons[at])
		if size, ok := parseCount(words[max(i-1, 0)]); ok && reasons[at] == "time-out" {
			r.addStatus(&b.key, table.Some(size), 0, table.Timeout)
		}
		return true
	}
	return false
}

func (b *imbBlock) addRow(r *reader) {
	g := b.grid
	v, ok := g.number(r, b.value)
	var n int64 // 0 is unknown
	if at := slices.Index(b.columns, "#repetitions"); at >= 0 {
		n, _ = parseCount(g.cells[at])
	}
	defects := 0.0
	if at := slices.Index(b.columns, "defects"); at >= 0 {
		defects, _ = units.ParseFloat(g.cells[at])
	}
	switch {
	case !ok:
	case defects > 0:
		r.skip("the benchmark's own check found defects")
	case b.key.Metric == table.MetricGap:
		senders := float64(max(b.procs, 2))
		if b.name != "biband" {
			senders /= 2
		}
		r.add(&b.key, g.size, senders/v, table.Mean, n)
	case v == 0 && g.size.Known && g.size.N == 0: // libraries return at once from a collective of nothing
		r.addStatus(&b.key, g.size, 0, table.BelowClock)
	default:
		added := r.add(&b.key, g.size, v/1e6, table.Mean, n)
		if most := slices.Index(b.columns, "t_max[usec]"); added && most >= 0 && b.key.Metric == table.MetricRankMean {
			r.addBeside(&b.slowest, g, most, 1e6, n)
		}
	}
}
