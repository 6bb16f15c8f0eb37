package ingest

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// ReproMPI prints its settings as #@name=value, and then a row for each repetition or, with --summary, for each size.

func startsReproMPI(line string) bool {
	return strings.HasPrefix(line, "test") && strings.HasSuffix(line, "_sec") && containsAnyOf(line, "count", "msize")
}

func scanForReproMPI(r *reader, line string) {
	const maxSettings = 100
	if !strings.HasPrefix(line, "#@") {
		return
	}
	l := r.openLaunch()
	if l.settings == nil {
		l.settings = map[string]string{}
	}
	if name, value, found := strings.Cut(line[2:], "="); found && len(l.settings) < maxSettings {
		l.settings[name] = strings.TrimSpace(value)
	}
}

// reproMPITable is a table of several calls.
type reproMPITable struct {
	settings     map[string]string
	columns      []string
	grid         *grid
	value        int
	stat         table.Stat
	elementBytes int64
	keys         map[string]*table.Key // by call
}

func readReproMPI(r *reader) error {
	r.startProgram()
	t := &reproMPITable{settings: r.launch.settings, columns: strings.Fields(r.line()), keys: map[string]*table.Key{}}
	t.grid = r.newGrid(len(t.columns), max(t.at("count"), t.at("msize")))
	t.chooseTime()
	t.elementBytes, _ = parseCount(t.settings["datatype_size_bytes"])
	if t.at("msize") >= 0 || t.elementBytes == 0 && t.settings["datatype"] == "MPI_BYTE" {
		t.elementBytes = 1
	}
	if t.value < 0 || t.grid.sizeAt < 0 || t.elementBytes == 0 {
		r.skip("the table needs a column of times, and for its counts the line #@datatype_size_bytes above it")
		return nil
	}
	for line, ok := r.next(); ok; line, ok = r.next() {
		cells := strings.Fields(line)
		if len(cells) < 2 || !isNumber(cells[1]) || !isWord(cells[0]) {
			r.scanNonTableLine(line)
			continue
		}
		t.addRow(r, cells)
	}
	t.grid.end(r, "")
	return nil
}

func (t *reproMPITable) at(column string) int { return slices.Index(t.columns, column) }

func (t *reproMPITable) chooseTime() {
	for _, choice := range []struct {
		column string
		stat   table.Stat
	}{{"median_sec", table.Median}, {"runtime_sec", table.Raw}, {"mean_sec", table.Mean}, {"min_sec", table.Min}} {
		t.value, t.stat = t.at(choice.column), choice.stat
		if t.value >= 0 {
			return
		}
	}
}

func (t *reproMPITable) addRow(r *reader, cells []string) {
	g, call := t.grid, cells[0]
	count, isCount := parseCount(cellAt(cells, g.sizeAt))
	if len(cells) != g.width || !isCount || count > units.MaxSize/t.elementBytes {
		// What a script prints after the table, such as "elapsed 12", is named like no call.
		if t.keys[call] != nil || strings.HasPrefix(call, "MPI_") || strings.HasPrefix(call, "pingpong_") {
			r.skip("%q is not a whole row", text.Excerpt(r.line()))
		}
		return
	}
	g.cells = cells
	seconds, ok := g.number(r, t.value)
	if !ok || g.watch.isCut(r, cells[g.width-1]) {
		return
	}
	g.rows++
	if t.keys[call] == nil {
		t.keys[call] = new(t.begin(r, call))
	}
	key, size, n := t.keys[call], table.Some(count*t.elementBytes), int64(1)
	if key.Op == table.OpPingPong {
		seconds /= 2
	}
	if t.stat != table.Raw {
		n, _ = parseCount(cellAt(cells, t.at("valid_nrep"))) // 0 is unknown
	}
	if code := t.at("errorcode"); code >= 0 && cells[code] != "0" {
		r.addStatus(key, size, seconds, table.Late)
	} else {
		r.add(key, size, seconds, t.stat, n)
	}
}

func isWord(cell string) bool {
	isForeign := func(c rune) bool { return c != '_' && (c > unicode.MaxASCII || !unicode.IsLetter(c)) }
	return !strings.ContainsFunc(cell, isForeign)
}

// begin returns a call's key. Of ReproMPI's ping-pongs only Send_Recv goes there and back; in the others both sides
// send at once.
func (t *reproMPITable) begin(r *reader, call string) table.Key {
	op := cmp.Or(strings.TrimPrefix(strings.TrimPrefix(snake(call), "mpi_"), "pingpong_"), "unknown")
	if op == "send_recv" {
		r.rule("ReproMPI " + call + ": whole round trips in seconds, halved")
		return r.begin(table.OpPingPong, table.MetricHalfRTT, "", true)
	}
	key := table.Key{Op: op, Metric: table.MetricRankMax}
	if cmp.Or(t.settings["runtime_type"], t.settings["clocktype"]) == "global" { // the latter until 2017
		key.Metric = table.MetricSpan
	}
	if procs, ok := parseCount(t.settings["nprocs"]); ok {
		key.NProcs = table.Some(procs)
	}
	r.rule("ReproMPI " + call + ": seconds, taken as they are")
	return r.beginOf(key, false)
}
