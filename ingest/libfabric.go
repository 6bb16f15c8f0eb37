package ingest

import (
	"regexp"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// fi_pingpong divides its time by twice the messages sent, so usec/xfer is one way already; its MB is 10⁶ B.
// libfabric's fabtests print the same columns, with "iters" for "#sent #ack", for ping-pongs and for streams.
// Only the total tells those apart: a ping-pong counts each message twice.

var (
	libfabricProgram = regexp.MustCompile(`\bfi_\w*(pingpong|_bw)\b`)
	// Sizes are cut, not rounded, to one decimal of a power of 1024; counts to a whole power of 1000.
	libfabricAmount = regexp.MustCompile(`^(\d+(?:[.,]\d)?)([kmgb]?)$`)
)

func scanForLibfabric(r *reader, line string) {
	if strings.Contains(line, "fi_") && libfabricProgram.MatchString(line) {
		r.hints["libfabric"] = line
	}
}

func startsLibfabric(line string) bool {
	return strings.Contains(line, "usec/xfer") && strings.Contains(line, "bytes") && strings.Contains(line, "total")
}

// libfabricRange returns the values that are printed as cell, where k stands for kilo.
func libfabricRange(cell string, kilo float64) (sizeRange, bool) {
	m := libfabricAmount.FindStringSubmatch(cell)
	if m == nil {
		return sizeRange{}, false
	}
	value, _ := units.ParseFloat(m[1]) // digits
	if m[2] == "" {
		return sizeRange{value, value}, true
	}
	scale, step := kilo, 1.0
	switch m[2] {
	case "m":
		scale = kilo * kilo
	case "g", "b":
		scale = kilo * kilo * kilo
	}
	if kilo == 1024 && value < 10 {
		step = 0.1
	}
	return sizeRange{value * scale, (value+step)*scale - 1}, true
}

// libfabricRow is what one row says.
type libfabricRow struct {
	op           string
	size, n      int64
	microseconds float64
	rate         float64 // in MB/s
}

// parseLibfabricRow takes a row's cells by the names of their columns.
func parseLibfabricRow(cells map[string]string) (libfabricRow, bool) {
	sizes, isSize := libfabricRange(cells["bytes"], 1024)
	counts, isCount := libfabricRange(cells["#sent"]+cells["iters"], 1000)
	total, isTotal := libfabricRange(cells["total"], 1024)
	microseconds, isTime := units.ParseFloat(cells["usec/xfer"])
	rate, isRate := units.ParseFloat(cells["MB/sec"])
	row := libfabricRow{op: table.OpPingPong, n: int64(min(counts.lo, 1e15)), microseconds: microseconds, rate: rate}
	if sizes.hi > 0 {
		var isWhole bool
		row.size, isWhole = sizes.narrowed(productRange(rate, 0.0051, microseconds, 0.0051)).roundest()
		isSize = isSize && isWhole
	}
	if cells["iters"] != "" && total.hi < 2*sizes.lo*counts.lo {
		row.op = ops.Stream
	}
	return row, isSize && isCount && isTotal && isTime && isRate
}

// libfabricVariant words a command's provider, endpoint type, operation and device memory, and a fabtest's name.
func libfabricVariant(command string) string {
	program := libfabricProgram.FindStringIndex(command)
	if program == nil {
		return "libfabric"
	}
	words := []string{"libfabric"}
	if name := command[program[0]:program[1]]; name != "fi_pingpong" {
		words = append(words, strings.TrimPrefix(name, "fi_"))
	}
	for _, flag := range []string{"-p", "-e", "-o", "-D"} {
		words = append(words, snake(commandFlag(command[program[1]:], flag)))
	}
	return joinWords(words...)
}

func readLibfabric(r *reader) error {
	respace := respacer(r.line())
	columns := strings.Fields(respace(r.line()))
	if first := slices.Index(columns, "bytes"); first > 0 && columns[first-1] == "name" {
		columns = columns[first-1:]
	} else if first > 0 {
		columns = columns[first:] // after a launcher's prefix
	}
	command := r.takeHint("libfabric")
	variant := libfabricVariant(command)

	g := r.newGrid(len(columns), 0)
	var key table.Key
	var name string
	for line, ok := r.next(); ok; line, ok = r.next() {
		words := strings.Fields(respace(line))
		cells := map[string]string{}
		for i := 1; i <= min(len(words), len(columns)); i++ {
			cells[columns[len(columns)-i]] = words[len(words)-i]
		}
		row, isRow := parseLibfabricRow(cells)
		switch {
		case !isRow && len(words) > 1 && libfabricAmount.MatchString(words[0]) && libfabricAmount.MatchString(words[1]):
			r.skip("%q does not continue the table", text.Excerpt(line))
			continue
		case !isRow:
			r.scanNonTableLine(line)
			continue
		case row.size == 0 && cells["iters"] != "" && !strings.Contains(command, "pingpong"):
			continue // its total cannot tell a ping-pong from a stream
		case cells["#ack"] != "" && !strings.HasPrefix(cells["#ack"], "="):
			r.skip("not every message was answered (#ack is %s), so the time includes waits", text.Excerpt(cells["#ack"]))
			continue
		}
		rowName := snake(strings.TrimLeft(cells["name"], "0123456789.kmg")) // older ones name a row 64k_lat or 64k_bw
		if g.rows == 0 || row.op != key.Op || row.size < g.size.N || rowName != name {
			name = rowName
			key = beginLibfabric(r, row.op, joinWords(variant, name))
		}
		g.rows++
		g.size = table.Some(row.size)
		if row.op == ops.Stream && row.rate > row.microseconds { // the larger figure has more digits
			r.addRate(&key, row.size, row.rate*megabyte, row.n)
		} else {
			r.add(&key, g.size, row.microseconds/1e6, table.Mean, row.n)
		}
	}
	g.end(r, "")
	return nil
}

func beginLibfabric(r *reader, op, variant string) table.Key {
	if op == ops.Stream {
		r.rule("libfabric stream: a rate in 10⁶ B/s, stored as the time per message")
		return r.begin(op, table.MetricGap, variant, true)
	}
	r.rule("libfabric pingpong: usec/xfer is the mean half round trip in µs, taken as it is")
	return r.begin(op, table.MetricHalfRTT, variant, true)
}
