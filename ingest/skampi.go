package ingest

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/table"
)

// A row of SKaMPI's has its loop variables, each as name= value; then bytes, µs, their standard error, the repetitions, and each rank's time.

var (
	skampiTitle = regexp.MustCompile(`^#\s*begin\s+result\s+"(.+)"`)
	skampiSize  = regexp.MustCompile(`(?i)count|size|len|byte|msg|^[in]$`)
	skampiProcs = regexp.MustCompile(`(?i)^(nodes|n?procs?|np|p)$`)
)

func startsSKaMPI(line string) bool {
	return line[0] == '#' && strings.Contains(line, "result") && skampiTitle.MatchString(line)
}

// readSKaMPI reads up to the next title, since some files have their end marker ahead of their rows.
func readSKaMPI(r *reader) error {
	name, g := strings.TrimPrefix(snake(skampiTitle.FindStringSubmatch(r.line())[1]), "mpi_"), r.newGrid(0, 0)
	calls, isPingPong := strings.CutPrefix(name, "pingpong")
	var key table.Key
	perSecond := 1e6
	if isPingPong {
		key, perSecond = r.begin(table.OpPingPong, table.MetricHalfRTT, strings.TrimPrefix(strings.TrimPrefix(calls, "_"), "send_recv"), true), 2e6
		r.rule("SKaMPI " + name + ": whole round trips in µs, halved")
	} else {
		key = r.begin(cmp.Or(name, "unknown"), table.MetricRankMax, "", false)
		r.rule("SKaMPI " + name + ": the slowest rank's µs, taken as they are")
	}
	for line, ok := r.next(); ok; line, ok = r.next() {
		own, cells := key, strings.Fields(strings.ReplaceAll(line, "=", "= "))
		var loops [][2]string
		for ; len(cells) >= 2 && strings.HasSuffix(cells[0], "=") && line[0] != '#'; cells = cells[2:] {
			loops = append(loops, [2]string{strings.TrimSuffix(cells[0], "="), cells[1]})
		}
		if len(cells) == 0 || !isNumber(cells[0]) || loops == nil && (len(cells) < 5 || !isNumber(cells[1])) {
			r.scanNonTableLine(line)
			continue
		}
		size, isSize := parseCount(cells[0])
		if len(cells) < 4 || !isSize {
			r.skip("%q is not a whole row", text.Excerpt(line))
			continue
		}
		// A loop over anything but the size makes series of its own.
		for _, loop := range loops {
			switch value, isCount := parseCount(loop[1]); {
			case skampiProcs.MatchString(loop[0]) && isCount:
				own.NProcs = table.Some(value)
			case !skampiSize.MatchString(loop[0]) && value != size:
				own.Variant = strings.TrimPrefix(own.Variant+" "+loop[0]+"="+loop[1], " ")
			}
		}
		g.cells, g.rows = cells, g.rows+1
		if us, ok := g.number(r, 1); ok {
			n, _ := parseCount(cells[3]) // 0 is unknown
			r.add(&own, table.Some(size), us/perSecond, table.Mean, n)
		}
	}
	g.end(r, "")
	return nil
}
