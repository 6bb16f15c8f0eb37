package ingest

import (
	"regexp"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// GPCNeT times rings and collectives on all ranks at once, alone and beside congestors. A ring's latency is half the
// time of an exchange with both neighbours, so it is no ping-pong. A rate is what one rank sends, in 2²⁰ B/s.

var (
	gpcnetProgram = regexp.MustCompile(`\bNetwork(Load)? Tests v\d`)
	gpcnetRanks   = regexp.MustCompile(`Test with (\d+) MPI ranks \((\d+) nodes\)`)
	gpcnetTitle   = regexp.MustCompile(
		`Isolated (?:Network|Congestion) Tests|Network Tests running with Congestion Tests(?: \(\s*(.*) Network Test)?`)
	gpcnetRow = regexp.MustCompile(`([A-Z][\w +-]*?) \(\s*(\d+) B\) (.*)`)
)

func startsGPCNeT(line string) bool {
	if !strings.Contains(line, " Tests") {
		return false
	}
	return gpcnetProgram.MatchString(line) || gpcnetTitle.MatchString(line) && !strings.Contains(line, ",")
}

// gpcnetRun is what has been read of one launch.
type gpcnetRun struct {
	program      string // load_test, where only a fifth of the nodes run the network tests
	nprocs, ppn  table.Int
	condition    string // of the current table; empty in the table of impact factors, which only repeats the others
	average      int    // the column, after the name
	sawIsolation bool
	rows         int
}

func readGPCNeT(r *reader) error {
	run, start := &gpcnetRun{}, r.Line()
	for line, ok := r.line(), true; ok; line, ok = r.next() {
		line = joinWords(strings.ReplaceAll(line, "|", " "))
		if m := gpcnetProgram.FindStringSubmatch(line); m != nil {
			if r.Line() > start {
				r.Unscan()
				break
			}
			if m[1] != "" {
				run.program = "load_test"
			}
		} else if m := gpcnetRanks.FindStringSubmatch(line); m != nil {
			run.noteRanks(m[1], m[2])
		} else if m := gpcnetTitle.FindStringSubmatch(line); m != nil {
			run.beginTable(line, m[1])
		} else if m := gpcnetRow.FindStringSubmatch(line); m != nil {
			run.addRow(r, m[1], m[2], m[3])
		} else if _, names, isHeader := strings.Cut(line, "Name "); isHeader && strings.HasSuffix(line, " Units") {
			run.average = slices.Index(strings.Fields(names), "Avg")
		} else {
			r.scanNonTableLine(line)
		}
	}
	if run.rows == 0 {
		r.skipAt(start, "GPCNeT stopped before its first result")
	}
	return nil
}

func (g *gpcnetRun) noteRanks(ranks, nodes string) {
	nprocs, _ := parseCount(ranks) // 0 is unknown
	hosts, _ := parseCount(nodes)
	g.nprocs = table.Int{N: nprocs, Known: nprocs > 0}
	if hosts > 0 && nprocs > 0 && nprocs%hosts == 0 {
		g.ppn = table.Some(nprocs / hosts)
	}
}

// beginTable takes in a title. A verbose build has a congested table for each network test, which it names.
func (g *gpcnetRun) beginTable(title, networkTest string) {
	switch {
	case strings.Contains(title, "Key Results"):
		g.condition = ""
	case strings.Contains(title, "Isolated Network"):
		if g.sawIsolation { // another launch, pasted without its banner
			*g = gpcnetRun{rows: g.rows}
		}
		g.condition, g.sawIsolation = "isolated", true
	case strings.Contains(title, "Isolated"):
		g.condition = "isolated"
	default:
		g.condition = joinWords("congested", snake(networkTest))
	}
}

func (g *gpcnetRun) addRow(r *reader, name, sizeCell, rest string) {
	if g.condition == "" {
		return
	}
	g.rows++
	cells := strings.Fields(rest)
	size, isSize := parseCount(sizeCell)
	if !isSize || g.average < 0 || len(cells) < g.average+2 || !isNumber(cells[g.average]) {
		r.skip("the row of %q has no average with a unit", text.Excerpt(name))
		return
	}
	value, _ := units.ParseFloat(cells[g.average]) // checked above
	key := table.Key{Op: "gpcnet_" + snake(name), NProcs: g.nprocs, PPN: g.ppn}
	key.Variant = joinWords(g.program, strings.TrimSuffix(g.condition, " "+snake(name)))
	switch unit := cells[len(cells)-1]; unit {
	case "usec":
		r.rule("GPCNeT: the average time in µs, taken as it is")
		key.Metric = table.MetricRankMean
		key = r.beginOf(key, false)
		r.add(&key, table.Some(size), value/1e6, table.Mean, 0)
	case "MiB/s/rank":
		r.rule("GPCNeT: the average rate of one rank in 2²⁰ B/s, stored as the time per message that it sends")
		key.Metric = table.MetricGap
		key = r.beginOf(key, false)
		r.addRate(&key, size, value*mebibyte, 0)
	default:
		r.skip("the row of %q ends in %q, and not in usec or MiB/s/rank", text.Excerpt(name), text.Excerpt(unit))
	}
}
