package ingest

import (
	"math"
	"regexp"
	"strings"

	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// Netgauge's LogGP table has, in µs: size, n, PRTT(1,0,s), PRTT(n,0,s), PRTT(n,d,s), L, o_s, o_r, g, G and lsqu.
// PRTT(n,d,s) is n sends d apart and one reply. Its g and G are running fits of few digits, so gaps and o_s are worked
// out again.

// The columns of that table that are read.
const (
	netgaugeSends   = 1
	netgaugeSingle  = 2
	netgaugeBurst   = 3
	netgaugeDelayed = 4
	netgaugeReceive = 7
)

func startsNetgauge(line string) bool {
	return line[0] == '#' && strings.Contains(line, "PRTT(1,0,s)") && strings.Contains(line, "size")
}

func readNetgauge(r *reader) error {
	g := r.newGrid(len(strings.Fields(r.line()[1:])), 0)
	if g.width <= netgaugeDelayed {
		r.skip("the header lacks the three PRTT columns")
		return nil
	}
	g.unordered = true    // a size comes twice where the protocol changes
	g.watch.uneven = true // the last column is not read, so it may be cut
	var key table.Key
	for line, ok := r.next(); ok; line, ok = r.next() {
		if startsNetgaugeConsole(line) { // the console's lines say nothing that the table does not
			continue
		}
		if !g.row(r, line) {
			continue
		}
		if g.rows == 1 {
			key = r.begin(table.OpPingPong, table.MetricHalfRTT, "", true)
			r.rule("Netgauge: PRTT(1,0,s) is a whole round trip in µs, halved; " +
				"gaps and overheads come from the PRTT columns, where they are positive")
		}
		addNetgaugeRow(r, g, &key)
	}
	g.end(r, "")
	return nil
}

func addNetgaugeRow(r *reader, g *grid, key *table.Key) {
	single, ok := g.number(r, netgaugeSingle)
	if !ok || !r.add(key, g.size, single/2e6, table.Mean, 0) {
		return
	}
	cell := func(at int) (v float64) {
		if at < g.width {
			v, _ = units.ParseFloat(g.cells[at]) // 0 gives no positive time
		}
		return v
	}
	if steps := cell(netgaugeSends) - 1; steps > 0 {
		addNetgaugePart(r, *key, table.MetricGap, g.size, (cell(netgaugeBurst)-single)/steps)
		addNetgaugePart(r, *key, table.MetricOR, g.size, cell(netgaugeReceive))
		addNetgaugePart(r, *key, table.MetricOS, g.size, (cell(netgaugeDelayed)-single)/steps-single)
	}
}

// addNetgaugePart hands on a gap or an overhead. These are differences, which noise can make negative.
func addNetgaugePart(r *reader, key table.Key, metric string, size table.Int, us float64) {
	if us > 0 && us < 1e15 {
		key.Op, key.Metric = table.OpPRTT, metric
		r.emit(&key, size, us/1e6, table.Mean, 0, table.OK)
	}
}

// On the console, L is half the round trip of the first size, repeated on every line.
var netgaugeConsoleRow = regexp.MustCompile(`^L=\s*(\S+)\s+s=\s*(\d+)\s+o_s=\s*(\S+)\s+o_r=\s*(\S+)\s+g=`)

func startsNetgaugeConsole(line string) bool {
	return strings.HasPrefix(line, "L=") && netgaugeConsoleRow.MatchString(line)
}

func readNetgaugeConsole(r *reader) error {
	var key table.Key
	latency := math.NaN()
	for line, ok := r.line(), true; ok; line, ok = r.next() {
		m := netgaugeConsoleRow.FindStringSubmatch(line)
		if m == nil && !strings.HasPrefix(line, "L=") {
			r.scanNonTableLine(line)
			continue
		}
		if m == nil {
			m = make([]string, 5)
		}
		printed, isLatency := units.ParseFloat(m[1])
		size, isSize := parseCount(m[2])
		send, isSend := units.ParseFloat(m[3])
		receive, isReceive := units.ParseFloat(m[4])
		if !isLatency || !isSize || !isSend || !isReceive {
			r.skip("%q is not a whole row", text.Excerpt(line))
			continue
		}
		if printed != latency { // another run
			latency = printed
			key = r.begin(table.OpPingPong, table.MetricHalfRTT, "", true)
			r.rule("Netgauge's console: L is half the first size's round trip, and o_s and o_r are overheads, in µs")
			r.add(&key, table.Some(size), latency/1e6, table.Mean, 0)
		}
		addNetgaugePart(r, key, table.MetricOS, table.Some(size), send)
		addNetgaugePart(r, key, table.MetricOR, table.Some(size), receive)
	}
	return nil
}
