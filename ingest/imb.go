package ingest

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// The Intel MPI Benchmarks print a block for each benchmark and process count.

var (
	imbTitle   = regexp.MustCompile(`^#\s*Benchmarking\s+(Multi-)?(\w+)\s*$`)
	imbProcs   = regexp.MustCompile(`#processes\s*=\s*(\d+)`)
	imbGroups  = regexp.MustCompile(`(\d+)\s+groups\s+of\s+(\d+)\s+processes`)
	imbLongest = regexp.MustCompile(`^#\s*Maximum\s+message\s+length\s+in\s+bytes:\s*(\d+)`)
)

func startsIMB(line string) bool {
	return line[0] == '#' && strings.Contains(line, "Benchmarking") && imbTitle.MatchString(line)
}

func scanForIMB(r *reader, line string) {
	if strings.Contains(line, "Maximum") {
		if m := imbLongest.FindStringSubmatch(line); m != nil {
			r.hints["longest"] = m[1]
		}
	}
}

// imbBlock is one benchmark at one process count.
type imbBlock struct {
	name, mode    string
	multi         bool
	procs, groups int64

	columns      []string
	key, slowest table.Key
	value        int
}

func readIMB(r *reader) error {
	m := imbTitle.FindStringSubmatch(r.line())
	b, g := &imbBlock{name: cmp.Or(snake(m[2]), "unknown"), multi: m[1] != ""}, &grid{start: r.Line()}
	closed, lastRow := false, 0
	for line, ok := r.next(); ok; line, ok = r.next() {
		switch words := strings.Fields(line); {
		case slices.Contains(words, "#repetitions"):
			if b.columns != nil {
				g.end(r, "")
			}
			g, b.columns = r.newGrid(len(words), slices.Index(words, "#bytes")), words
			if g.unordered = true; !b.begin(r) { // -msglen gives sizes in any order
				r.skip("the table has no column of times or of messages a second")
				return nil
			}
		case line[0] == '#':
			closed = closed || g.rows > 0
			b.describe(line)
			r.scanNonTableLine(line)
		case b.columns == nil:
			r.scanNonTableLine(line)
		case b.addFailure(r, words):
			g.rows, lastRow, closed = g.rows+1, r.Line(), true
		case g.row(r, line):
			b.addRow(r, g)
			lastRow, closed = r.Line(), false
		}
	}
	// Every block is followed by a rule or by the word that the processes finalise.
	longest, _ := parseCount(r.hints["longest"])
	if g.end(r, ""); !closed && g.size.Known && g.size.N < longest {
		r.skipAt(lastRow, "the table stops at %s of %s; its rows are kept", units.Size(g.size.N), units.Size(longest))
	}
	return nil
}

func (b *imbBlock) describe(line string) {
	if m := imbProcs.FindStringSubmatch(line); m != nil {
		b.procs, _ = parseCount(m[1]) // 0 is unknown
	} else if m := imbGroups.FindStringSubmatch(line); m != nil {
		b.groups, _ = parseCount(m[1])
		b.procs, _ = parseCount(m[2])
	} else if _, mode, found := strings.Cut(line, "MODE:"); found {
		b.mode = snake(mode)
	}
}

func (b *imbBlock) begin(r *reader) bool {
	b.value = -1
	for _, name := range []string{"t[usec]", "t_avg[usec]", "t_pure[usec]", "Msg/sec"} {
		if b.value < 0 {
			b.value = slices.Index(b.columns, name)
		}
	}
	if b.value < 0 {
		return false
	}
	op, metric, variant, rule := b.name, table.MetricRankMean, b.mode, "µs for one whole operation, taken as they are"
	kind, isPingPong := strings.CutPrefix(b.name, "pingpong")
	switch {
	case isPingPong:
		op, metric, variant, rule = table.OpPingPong, table.MetricHalfRTT, strings.TrimPrefix(kind, "specificsource"), "mean half round trips in µs, taken as they are"
	case b.columns[b.value] == "Msg/sec":
		metric, rule = table.MetricGap, "messages a second of all senders, stored as the time per message of one"
	}
	several := b.multi && b.groups != 1 || isPingPong && b.procs > 2
	if several {
		op = "multi_" + op
	}
	paired := !several && (isPingPong || strings.HasPrefix(b.name, "pingping"))
	var procs, groups table.Int
	if b.procs > 0 && !paired {
		procs = table.Some(b.procs)
	}
	if several && b.groups > 0 {
		groups = table.Some(b.groups)
	}
	b.key = r.beginOf(table.Key{Op: op, Metric: metric, Variant: variant, NProcs: procs, Concurrency: groups}, paired)
	b.slowest, b.slowest.Metric = b.key, table.MetricRankMax
	r.rule("IMB " + op + ": " + rule)
	return true
}

// addFailure takes a row that says why it has no time.
func (b *imbBlock) addFailure(r *reader, words []string) bool {
	for i, word := range words[:min(len(words), 3)] {
		for _, why := range []string{"time-out", "out-of-mem", "int-overflow"} {
			if !strings.HasPrefix(word, why) {
				continue
			}
			size, ok := parseCount(words[max(i-1, 0)])
			if r.skip("IMB gave this size up: %s", why); ok && why == "time-out" {
				r.addStatus(&b.key, table.Some(size), 0, table.Timeout)
			}
			return true
		}
	}
	return false
}

func (b *imbBlock) addRow(r *reader, g *grid) {
	v, ok := g.number(r, b.value)
	n, _ := parseCount(g.cells[slices.Index(b.columns, "#repetitions")]) // 0 is unknown
	defects := 0.0
	if at := slices.Index(b.columns, "defects"); at >= 0 {
		defects, _ = parseFloat(g.cells[at])
	}
	switch most := slices.Index(b.columns, "t_max[usec]"); {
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
	case r.add(&b.key, g.size, v/1e6, table.Mean, n) && most >= 0 && b.key.Metric == table.MetricRankMean:
		r.addBeside(&b.slowest, g, most, 1e6, n)
	}
}
