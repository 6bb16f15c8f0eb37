package ingest

import (
	"regexp"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/table"
)

// perftest's latency programs all print the same columns. Only the banner, or the command, says whether they are half round trips or whole ones.

var perftestKind = regexp.MustCompile(`(?i)\b(?:RDMA_)?(write|send|read|atomic)(?:_imm|\s+\w+)?\s+Latency\s+Test|\bib_(write|send|read|atomic)_lat\b`)

func scanForPerftest(r *reader, line string) {
	if strings.Contains(line, "Latency") || strings.Contains(line, "_lat") {
		if m := perftestKind.FindStringSubmatch(line); m != nil {
			r.hints["perftest"] = strings.ToLower(m[1] + m[2])
		}
	}
}

func startsPerftest(line string) bool {
	return strings.HasPrefix(line, "#bytes") && strings.Contains(line, "#iterations")
}

func readPerftest(r *reader) error {
	columns := strings.Fields(strings.ReplaceAll(strings.Join(strings.Fields(r.line()), " "), "% ", "%"))
	value, stat := slices.Index(columns, "t_typical[usec]"), table.Median
	if value < 0 {
		value, stat = slices.Index(columns, "t_avg[usec]"), table.Mean
	}
	kind := r.hints["perftest"]
	switch {
	case value < 0:
		r.skip("this is one of perftest's bandwidth tables; pongfit reads its latency ones")
		return nil
	case kind == "" && r.RoundTrip:
		kind = "read"
	case kind == "" && r.Format == "":
		return r.Errorf("no banner says which of perftest's programs this is; give --round-trip for ib_read_lat or ib_atomic_lat, or --format perftest for ib_write_lat or ib_send_lat")
	}
	op, variant, perSecond, rule := table.OpPingPong, strings.TrimSuffix("rdma_"+kind, "_"), 1e6, "half round trips in µs, taken as they are"
	if kind == "read" || kind == "atomic" {
		op, variant, perSecond, rule = variant, "", 2e6, "whole round trips in µs that the far side takes no part in, halved"
	}
	var key table.Key
	g := r.newGrid(len(columns), 0)
	if slices.Contains(columns, "tps") { // "tps average" is one column
		g.width--
	}
	for line, ok := r.next(); ok; line, ok = r.next() {
		if !g.row(r, line) {
			continue
		}
		if g.rows == 1 {
			key = r.begin(op, table.MetricHalfRTT, variant, true)
			r.rule("perftest " + kind + ": " + rule)
		}
		if us, ok := g.number(r, min(value, g.width-1)); ok {
			n, _ := parseCount(g.cells[1]) // 0 is unknown
			r.add(&key, g.size, us/perSecond, stat, n)
		}
	}
	g.end(r, "perftest "+kind)
	return nil
}
