package ingest

import (
	"strings"

	"github.com/pongfit/pongfit/table"
)

// Netgauge's LogGP table has, in µs: size, n, PRTT(1,0,s), PRTT(n,0,s), PRTT(n,d,s), L, o_s, o_r, g, G and lsqu.
// PRTT(n,d,s) is n sends d apart and one reply. Its g and G are running fits of few digits, so gaps and o_s are worked out again.

func startsNetgauge(line string) bool {
	return line[0] == '#' && strings.Contains(line, "PRTT(1,0,s)") && strings.Contains(line, "size")
}

func readNetgauge(r *reader) error {
	g := r.newGrid(len(strings.Fields(r.line()[1:])), 0)
	if g.unordered = true; g.width < 5 { // a size comes twice where the protocol changes
		r.skip("the header lacks the three PRTT columns")
		return nil
	}
	var key, part table.Key
	for line, ok := r.next(); ok; line, ok = r.next() {
		if g.watch.uneven = true; !g.row(r, line) { // the last column is not read, so it may be cut
			continue
		}
		if g.rows == 1 {
			key = r.begin(table.OpPingPong, table.MetricHalfRTT, "", true)
			part, part.Op = key, table.OpPRTT
			r.rule("Netgauge: PRTT(1,0,s) is a whole round trip in µs, halved; gaps and overheads come from the PRTT columns, where they are positive")
		}
		one, ok := g.number(r, 2)
		if !ok || !r.add(&key, g.size, one/2e6, table.Mean, 0) {
			continue
		}
		cell := func(at int) (v float64) {
			if at < g.width {
				v, _ = parseFloat(g.cells[at]) // 0 gives no positive time
			}
			return v
		}
		steps := cell(1) - 1
		for i, us := range []float64{(cell(3) - one) / steps, cell(7), (cell(4)-one)/steps - one} {
			if part.Metric = []string{table.MetricGap, table.MetricOR, table.MetricOS}[i]; us > 0 && steps > 0 && us < 1e15 {
				r.emit(&part, g.size, us/1e6, table.Mean, 0, table.OK)
			}
		}
	}
	g.end(r, "")
	return nil
}
