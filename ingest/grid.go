package ingest

import (
	"strconv"
	"strings"

	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// grid reads the rows of a benchmark's table, whose cells stand apart by white space, from among whatever else was printed.
type grid struct {
	start     int // its line
	width     int
	sizeAt    int  // -1 if it has no sizes
	unordered bool // sizes need not rise

	cells []string
	size  table.Int
	rows  int
	watch cutWatch
}

func (r *reader) newGrid(width, sizeAt int) *grid {
	return &grid{start: r.Line(), width: width, sizeAt: sizeAt}
}

// parseCount reads a whole number from 0 to units.MaxSize. What is none gives 0.
func parseCount(cell string) (int64, bool) {
	n, err := strconv.ParseUint(cell, 10, 64)
	if err != nil || n > units.MaxSize {
		return 0, false
	}
	return int64(n), true
}

// row reports whether a line is a whole row, and then holds its cells and size. A damaged row is counted as skipped, and any other line set aside.
func (g *grid) row(r *reader, line string) bool {
	g.cells = strings.Fields(line)
	if len(g.cells) <= max(g.sizeAt, 0) || !startsLikeNumber(g.cells[0]) {
		if strings.Trim(line, ".…[]<> ") == "" && strings.ContainsAny(line, ".…") {
			r.skip("%q stands where rows of the table should", text.Excerpt(line))
		}
		r.scanNonTableLine(line)
		return false
	}
	size, isSize := int64(0), true
	if g.sizeAt >= 0 {
		size, isSize = parseCount(g.cells[g.sizeAt])
	}
	switch whole := len(g.cells) == g.width; {
	case !isSize && (!whole || strings.ContainsAny(g.cells[0], ":-/")),
		!whole && len(g.cells) > 1 && !startsLikeNumber(g.cells[1]),
		!whole && len(g.cells) == 1 && (g.sizeAt < 0 || size > 4*g.size.N+4 && r.Ended()),
		g.sizeAt < 0 && (g.rows > 0 || !isNumber(g.cells[0])):
		r.scanNonTableLine(line) // a message that starts with a date, a rank or a count
	case !isSize:
		r.skip("%q is not a size", text.Excerpt(g.cells[g.sizeAt]))
	case !whole || g.size.Known && size <= g.size.N && !g.unordered:
		r.skip("%q does not continue the table", text.Excerpt(line))
		r.scanNonTableLine(line)
	case !g.watch.isCut(r, g.cells[g.width-1]):
		g.size, g.rows = table.Int{N: size, Known: g.sizeAt >= 0}, g.rows+1
		return true
	}
	return false
}

func parseFloat(cell string) (float64, bool) {
	v, err := strconv.ParseFloat(cell, 64)
	if err != nil { // some programs print by the locale
		v, err = strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
	}
	return v, err == nil
}

func isNumber(cell string) bool {
	_, ok := parseFloat(cell)
	return ok
}

// number returns a cell of the current row. If it is none, the row is counted as skipped.
func (g *grid) number(r *reader, at int) (float64, bool) {
	v, ok := parseFloat(g.cells[at])
	if !ok {
		r.skip("%q is not a number", text.Excerpt(g.cells[at]))
	}
	return v, ok
}

// ending is where a table stopped.
type ending struct {
	line int
	size int64
}

// end reports a table without rows. Given a kind, it also lets finish compare the table with the others of that kind.
func (g *grid) end(r *reader, kind string) {
	switch {
	case g == nil:
	case g.rows == 0:
		r.skipAt(g.start, "the table has no rows; the benchmark stopped before its first size")
	case kind != "" && g.size.Known:
		if r.endings[kind] == nil {
			r.kinds = append(r.kinds, kind)
		}
		r.endings[kind] = append(r.endings[kind], ending{g.start, g.size.N})
	}
}

// reportCutTables names the tables that stop short of where most of their kind do. One alone cannot show that: its range may have been chosen.
func (r *reader) reportCutTables() {
	for _, kind := range r.kinds {
		all, counts, usual := r.endings[kind], map[int64]int{}, int64(0)
		for _, e := range all {
			if counts[e.size]++; counts[e.size] > counts[usual] || counts[e.size] == counts[usual] && e.size > usual {
				usual = e.size
			}
		}
		for _, e := range all {
			if e.size < usual && 2*counts[usual] >= len(all) {
				r.skipAt(e.line, "the table stops at %s, and most others at %s; its rows are kept", units.Size(e.size), units.Size(usual))
			}
		}
	}
}

// snake makes a name an op: lower case, with _ between words.
func snake(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(c rune) bool { return (c < 'a' || c > 'z') && (c < '0' || c > '9') }), "_")
}

// cutWatch notices a file that ends in the middle of a number, which would
// otherwise read as a smaller one: its last line has no end, and fewer decimals than every line before.
type cutWatch struct {
	rows, decimals int
	uneven         bool
}

func (w *cutWatch) isCut(r *reader, lastCell string) bool {
	decimals := 0
	for i := len(lastCell) - 1; i >= 0; i-- {
		if lastCell[i] == '.' || lastCell[i] == ',' {
			decimals = len(lastCell) - i - 1
			break
		}
	}
	if !r.Ended() && w.rows >= 2 && !w.uneven && decimals < w.decimals {
		r.skip("the file ends in the middle of this row; if the row is whole, add a line end after it")
		return true
	}
	w.uneven = w.uneven || w.rows > 0 && decimals != w.decimals
	w.rows, w.decimals = w.rows+1, decimals
	return false
}
