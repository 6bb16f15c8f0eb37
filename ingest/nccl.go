package ingest

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/table"
)

// nccl-tests times one whole operation on all GPUs at once, so even its sendrecv is no ping-pong.

var (
	ncclProgram = regexp.MustCompile(`\b(\w+)_perf\b`)
	ncclRank    = regexp.MustCompile(`Rank\s+\d+\s.*\son\s+(\S+)\s+device`)
)

func startsNCCL(line string) bool {
	return line[0] == '#' && strings.Contains(line, "nThread") && strings.Contains(line, "nGpus")
}

func scanForNCCL(r *reader, line string) {
	if strings.Contains(line, "_perf") && !strings.Contains(line, "concluded") {
		if m := ncclProgram.FindStringSubmatch(line); m != nil {
			r.hints["nccl"] = strings.ReplaceAll(snake(m[1]), "all_", "all")
		}
	}
}

func readNCCL(r *reader) error {
	op, g := "nccl_"+cmp.Or(r.hints["nccl"], "unknown"), &grid{start: r.Line()}
	delete(r.hints, "nccl")
	var hosts, columns []string
	var key table.Key
	ranks, concluded := 0, false
	for line, ok := r.next(); ok; line, ok = r.next() {
		switch words := strings.Fields(strings.TrimPrefix(line, "#")); {
		case line[0] == '#' && len(words) > 3 && words[0] == "size" && slices.Contains(words, "time"):
			g, columns = r.newGrid(len(words), 0), words
			g.unordered, g.watch.uneven = true, true // each datatype runs through the sizes
		case line[0] == '#':
			if m := ncclRank.FindStringSubmatch(line); m != nil {
				if ranks++; !slices.Contains(hosts, m[1]) && len(hosts) < 3 {
					hosts = append(hosts, m[1])
				}
			}
			concluded = concluded || strings.Contains(line, "bounds") || strings.Contains(line, "bandwidth")
			r.scanNonTableLine(line)
		case columns == nil || concluded:
			r.scanNonTableLine(line)
		case g.row(r, line):
			if g.rows == 1 {
				key = beginNCCL(r, op, hosts, ranks)
			}
			addNCCLRow(r, g, columns, &key)
		}
	}
	if g.end(r, ""); g.rows > 0 && !concluded {
		r.skipAt(g.start, "the table stops before the test's summary; its rows are kept")
	}
	return nil
}

func beginNCCL(r *reader, op string, hosts []string, ranks int) table.Key {
	key := table.Key{Op: op, Metric: table.MetricRankMean, NProcs: table.Int{N: int64(ranks), Known: ranks > 0}}
	if len(hosts) == 1 && ranks == 2 {
		hosts = append(hosts, hosts[0])
	}
	if len(hosts) == 2 {
		r.namesHosts(hosts[0], hosts[1])
	}
	r.rule("nccl-tests " + op + ": µs for one whole operation out of place, taken as they are")
	return r.beginOf(key, len(hosts) == 2)
}

func addNCCLRow(r *reader, g *grid, columns []string, key *table.Key) {
	if at := slices.Index(columns, "type"); at >= 0 {
		if key.Variant = g.cells[at]; slices.Contains(columns, "redop") && g.cells[slices.Index(columns, "redop")] != "none" {
			key.Variant += " " + g.cells[slices.Index(columns, "redop")]
		}
	}
	us, ok := g.number(r, slices.Index(columns, "time"))
	if wrong, _ := parseCount(g.cells[max(slices.Index(columns, "#wrong"), 0)]); wrong > 0 && slices.Contains(columns, "#wrong") {
		r.skip("the test's own check found wrong values")
	} else if ok {
		r.add(key, g.size, us/1e6, table.Mean, 0)
	}
}
