package ingest

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/table"
)

// A row of SKaMPI's has its loop variables, each as name= value; then bytes, µs, their standard error, the
// repetitions, and each rank's time.

var (
	skampiTitle = regexp.MustCompile(`^#?\s*begin\s+result\s+"(.+)"`)
	skampiSize  = regexp.MustCompile(`(?i)count|size|len|byte|msg|^[in]$`)
	skampiProcs = regexp.MustCompile(`(?i)^(nodes|n?procs?|np|p)$`)
)

func startsSKaMPI(line string) bool {
	return strings.Contains(line, "result") && skampiTitle.MatchString(line)
}

type skampiLoop struct{ name, value string }

type skampiRow struct {
	loops       []skampiLoop
	size, count int64
	us          float64
}

// readSKaMPI reads up to the next title, since some files have their end marker ahead of their rows.
func readSKaMPI(r *reader) error {
	name := strings.TrimPrefix(snake(skampiTitle.FindStringSubmatch(r.line())[1]), "mpi_")
	g := r.newGrid(0, 0)
	var key table.Key
	perSecond := 1e6
	if calls, isPingPong := strings.CutPrefix(name, "pingpong"); isPingPong {
		variant := strings.TrimPrefix(strings.TrimPrefix(calls, "_"), "send_recv")
		key, perSecond = r.begin(table.OpPingPong, table.MetricHalfRTT, variant, true), 2e6
		r.rule("SKaMPI " + name + ": whole round trips in µs, halved")
	} else {
		key = r.begin(cmp.Or(name, "unknown"), table.MetricRankMax, "", false)
		r.rule("SKaMPI " + name + ": the slowest rank's µs, taken as they are")
	}
	var rows []skampiRow
	for line, ok := r.next(); ok; line, ok = r.next() {
		if row, isRow := parseSKaMPIRow(r, g, line); isRow {
			r.markMeasured()
			rows = append(rows, row)
		}
	}
	g.end(r, "")
	// A loop over anything but the size makes series of its own.
	setsSize := skampiSizeLoops(rows)
	for _, row := range rows {
		own := key
		for _, loop := range row.loops {
			if procs, isCount := parseCount(loop.value); isCount && skampiProcs.MatchString(loop.name) {
				own.NProcs = table.Some(procs)
			} else if !setsSize[loop.name] {
				own.Variant = joinWords(own.Variant, loop.name+"="+loop.value)
			}
		}
		r.add(&own, table.Some(row.size), row.us/perSecond, table.Mean, row.count)
	}
	return nil
}

func parseSKaMPIRow(r *reader, g *grid, line string) (row skampiRow, ok bool) {
	cells := strings.Fields(strings.ReplaceAll(line, "=", "= "))
	for ; len(cells) >= 2 && strings.HasSuffix(cells[0], "=") && line[0] != '#'; cells = cells[2:] {
		row.loops = append(row.loops, skampiLoop{strings.TrimSuffix(cells[0], "="), cells[1]})
	}
	if len(cells) == 0 || !isNumber(cells[0]) || row.loops == nil && (len(cells) < 5 || !isNumber(cells[1])) {
		r.scanNonTableLine(line)
		return row, false
	}
	row.size, ok = parseCount(cells[0])
	if !ok || len(cells) < 4 {
		r.skip("%q is not a whole row", text.Excerpt(line))
		return row, false
	}
	g.cells = cells
	g.rows++
	row.count, _ = parseCount(cells[3]) // 0 is unknown
	row.us, ok = g.number(r, 1)
	return row, ok && r.isPossible(row.us/1e6)
}

// skampiSizeLoops returns which loop variables set the size. Such a one has a single value at each size, and is named
// like a size or equals it.
func skampiSizeLoops(rows []skampiRow) map[string]bool {
	type place struct {
		name string
		size int64
	}
	valueAt, setsSize := map[place]string{}, map[string]bool{}
	for _, row := range rows {
		for _, loop := range row.loops {
			value, _ := parseCount(loop.value)
			earlier, hadSize := valueAt[place{loop.name, row.size}]
			soFar, hadLoop := setsSize[loop.name]
			setsSize[loop.name] = (soFar || !hadLoop) && (!hadSize || earlier == loop.value) &&
				(value == row.size || skampiSize.MatchString(loop.name))
			valueAt[place{loop.name, row.size}] = loop.value
		}
	}
	return setsSize
}
