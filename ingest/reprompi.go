package ingest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// ReproMPI prints its settings as #@name=value, and then a row for each repetition or, with --summary, for each size.

func startsReproMPI(line string) bool {
	return strings.HasPrefix(line, "test") && strings.HasSuffix(line, "_sec") && (strings.Contains(line, "count") || strings.Contains(line, "msize"))
}

func scanForReproMPI(r *reader, line string) {
	if name, value, found := strings.Cut(line, "="); found && strings.HasPrefix(name, "#@") && len(r.hints) < 100 {
		r.hints[name] = strings.TrimSpace(value)
	}
}

func readReproMPI(r *reader) error {
	columns := strings.Fields(r.line())
	at := func(name string) int { return slices.Index(columns, name) }
	g, value, stat := r.newGrid(len(columns), max(at("count"), at("msize"))), -1, table.Raw
	for i, name := range []string{table.Raw: "runtime_sec", table.Median: "median_sec", table.Mean: "mean_sec", table.Min: "min_sec"} {
		if at(name) >= 0 && (value < 0 || table.Stat(i) == table.Median) {
			value, stat = at(name), table.Stat(i)
		}
	}
	element, _ := parseCount(r.hints["#@datatype_size_bytes"])
	if at("msize") >= 0 || element == 0 && r.hints["#@datatype"] == "MPI_BYTE" {
		element = 1
	}
	if value < 0 || g.sizeAt < 0 || element == 0 {
		r.skip("the table needs a column of times, and for its counts the line #@datatype_size_bytes above it")
		return nil
	}
	keys := map[string]*table.Key{}
	for line, ok := r.next(); ok; line, ok = r.next() {
		cells := strings.Fields(line)
		if g.cells = cells; len(cells) < 2 || !isNumber(cells[1]) || line[0] == '#' || !isWord(cells[0]) {
			r.scanNonTableLine(line)
			continue
		}
		count, isCount := parseCount(cells[min(g.sizeAt, len(cells)-1)])
		if len(cells) != g.width || !isCount || count > units.MaxSize/element {
			r.skip("%q is not a whole row", text.Excerpt(line))
			continue
		}
		seconds, ok := g.number(r, value)
		if !ok || g.watch.isCut(r, cells[g.width-1]) {
			continue
		}
		if g.rows++; keys[cells[0]] == nil {
			keys[cells[0]] = new(beginReproMPI(r, cells[0]))
		}
		key, size, n := keys[cells[0]], table.Some(count*element), int64(1)
		if key.Op == table.OpPingPong {
			seconds /= 2
		}
		if stat != table.Raw {
			n, _ = parseCount(cells[max(at("valid_nrep"), 0)]) // 0 is unknown
		}
		if code := at("errorcode"); code >= 0 && cells[code] != "0" {
			r.addStatus(key, size, seconds, table.Late)
		} else {
			r.add(key, size, seconds, stat, n)
		}
	}
	g.end(r, "")
	return nil
}

func isWord(cell string) bool {
	return !strings.ContainsFunc(cell, func(c rune) bool { return c != '_' && (c|0x20 < 'a' || c|0x20 > 'z') })
}

// beginReproMPI returns a call's key. Of its ping-pongs only Send_Recv goes there and back; in the others both sides send at once.
func beginReproMPI(r *reader, call string) table.Key {
	op := cmp.Or(strings.TrimPrefix(strings.TrimPrefix(snake(call), "mpi_"), "pingpong_"), "unknown")
	if op == "send_recv" {
		r.rule("ReproMPI " + call + ": whole round trips in seconds, halved")
		return r.begin(table.OpPingPong, table.MetricHalfRTT, "", true)
	}
	key := table.Key{Op: op, Metric: cmp.Or(map[string]string{"global": table.MetricSpan}[r.hints["#@clocktype"]], table.MetricRankMax)}
	if procs, ok := parseCount(r.hints["#@nprocs"]); ok {
		key.NProcs = table.Some(procs)
	}
	r.rule("ReproMPI " + call + ": seconds, taken as they are")
	return r.beginOf(key, false)
}
