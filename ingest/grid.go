package ingest

import (
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/columns"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// grid reads the rows of a benchmark's table, whose cells stand apart by white space, from among whatever else was
// printed.
type grid struct {
	start     int // its line
	width     int
	sizeAt    int         // -1 if it has no sizes
	unordered bool        // sizes need not rise
	handMade  bool        // by a script or a person: sizes may have units, and repeat from one line to the next
	delimited *cellReader // if a spreadsheet has put commas or semicolons between the cells

	cells []string // of the current row
	size  table.Int
	rows  int
	watch cutWatch

	sizeBefore  int64    // of the row before the current one
	lastLine    int      // of the last row taken
	lastRow     []string // the cells of the last row taken
	interrupted bool     // other lines have come since
	doubts      []doubt  // those of them that start with a number
	closed      bool     // the header of some other table, or the command for one, has come since
	strayNamed  bool     // the rows of some other table have been reported
}

// doubt is a line that starts with a number and is no row. It was a damaged row if the table goes on after it.
type doubt struct {
	line int
	size int64
	text string
}

func (r *reader) newGrid(width, sizeAt int) *grid {
	return &grid{start: r.Line(), width: width, sizeAt: sizeAt}
}

// row reports whether a line is a whole row, and then holds its cells and size. A damaged row is counted as skipped,
// and any other line goes to scanNonTableLine.
func (g *grid) row(r *reader, line string) bool {
	g.split(line)
	if len(g.cells) <= max(g.sizeAt, 0) || !startsLikeNumber(g.cells[0]) {
		g.otherLine(r, line)
		return false
	}
	if len(g.cells) > g.width && isRemark(g.cells[g.width]) {
		g.cells = g.cells[:g.width]
	}
	size, isSize := int64(0), true
	if g.sizeAt >= 0 {
		size, isSize = g.parseSize(g.cells[g.sizeAt])
	}
	whole := len(g.cells) == g.width
	likeRow := whole && g.isShapedLikeRow()
	follows := g.unordered || !g.size.Known || size > g.size.N || g.handMade && r.Line() == g.lastLine+1
	switch {
	case g.sizeAt < 0 && (g.rows > 0 || !likeRow):
		g.otherLine(r, line) // a table without sizes has one row
	case !isSize && likeRow && !g.interrupted && !strings.ContainsAny(g.cells[0], ":-/"):
		r.skip("%q is not a size", text.Excerpt(g.cells[g.sizeAt]))
	case !isSize:
		g.otherLine(r, line) // a message that starts with a date or a rank
	case g.closed && likeRow, likeRow && !follows && g.hasLastRowsFractions():
		g.strayRow(r, line)
	case g.closed:
		g.otherLine(r, line)
	case whole && g.isNext(size), likeRow && follows && (!g.interrupted || g.hasLastRowsFractions()):
		return g.take(r, size)
	default:
		g.brokenLine(r, line, size)
	}
	return false
}

func (g *grid) split(line string) {
	if g.rows == 0 && g.width > 1 && startsLikeNumber(line) {
		g.delimited = nil
		if rest := strings.TrimLeft(line, "0123456789"); strings.HasPrefix(rest, ",") || strings.HasPrefix(rest, ";") {
			g.delimited = newCellReader(rest[0])
		}
	}
	switch {
	case g.delimited != nil:
		g.cells = slices.Clone(g.delimited.split(line))
	case g.handMade:
		g.cells = joinUnits(strings.Fields(line))
	default:
		g.cells = strings.Fields(line)
	}
}

func (g *grid) parseSize(cell string) (int64, bool) {
	size, isSize := parseCount(cell)
	if !isSize && g.handMade {
		size, err := units.ParseSize(cell)
		return size, err == nil
	}
	return size, isSize
}

func (g *grid) take(r *reader, size int64) bool {
	if g.watch.isCut(r, g.cells[g.width-1]) {
		return false
	}
	for _, d := range g.doubts {
		if d.size < size && (!g.size.Known || d.size > g.size.N) {
			r.skipAt(d.line, "%q is not a whole row", text.Excerpt(d.text))
		}
	}
	g.sizeBefore, g.size = g.size.N, table.Int{N: size, Known: g.sizeAt >= 0}
	g.rows++
	g.lastLine, g.lastRow, g.interrupted, g.doubts = r.Line(), g.cells, false, nil
	return true
}

// isNext reports whether size is the one that the table's steps lead to.
func (g *grid) isNext(size int64) bool {
	last, before := g.size.N, g.sizeBefore
	if !g.size.Known || size <= last {
		return false
	}
	return size == max(2*last, 1) || g.rows > 1 && (size-last == last-before || before > 0 && size == last/before*last)
}

// isShapedLikeRow reports whether the current cells are numbers where the last row's are.
func (g *grid) isShapedLikeRow() bool {
	if g.lastRow == nil {
		return len(g.cells) == 1 && isNumber(g.cells[0]) || slices.ContainsFunc(g.cells[1:], isNumber)
	}
	for i, cell := range g.cells[1:] {
		if !startsLikeNumber(cell) && !isNumber(cell) && !columns.IsNull(cell) && startsLikeNumber(g.lastRow[i+1]) {
			return false
		}
	}
	return true
}

// hasLastRowsFractions reports whether the current cells have fractions if the last row's have.
func (g *grid) hasLastRowsFractions() bool {
	hasFraction := func(cell string) bool { return strings.ContainsAny(cell, ".,") && isNumber(cell) }
	return !slices.ContainsFunc(g.lastRow, hasFraction) || slices.ContainsFunc(g.cells, hasFraction)
}

func (g *grid) otherLine(r *reader, line string) {
	if strings.Trim(line, ".…[]<> ") == "" && strings.ContainsAny(line, ".…") && !g.closed {
		r.skip("%q stands where rows of the table should", text.Excerpt(line))
	}
	g.interrupted = g.rows > 0
	r.scanNonTableLine(line)
	if g.rows > 0 && !g.closed {
		isCommand := r.launch.command != "" && !r.launch.hasTable
		g.closed = isCommand || headsAnotherTable(line) || strings.HasPrefix(line, "#") && strings.Contains(line, "B/s")
	}
}

// strayRow reports the first row of a table that has no title or header that pongfit knows. Its numbers may be
// anything, so it must not join the table before it.
func (g *grid) strayRow(r *reader, line string) {
	if !g.strayNamed {
		r.skip("%q does not continue the table", text.Excerpt(line))
	}
	g.strayNamed = true
}

// brokenLine takes a line that starts with a number and is no row. It is a damaged row if its number is the next size,
// or if the file ends in it; else it may be something that a script printed after the table.
func (g *grid) brokenLine(r *reader, line string, size int64) {
	const maxDoubts = 100
	isCut := !r.Ended() && !g.interrupted && len(g.cells) < g.width && isNumber(g.cells[len(g.cells)-1]) &&
		(len(g.cells) == 1 || size > g.size.N)
	isMessage := len(g.cells) > 1 && !startsLikeNumber(g.cells[1])
	switch {
	case isCut, g.isNext(size) && (!isMessage || !g.interrupted):
		r.skip("%q is not a whole row", text.Excerpt(line))
	case len(g.doubts) < maxDoubts && (!isMessage || len(g.cells) == g.width):
		g.doubts = append(g.doubts, doubt{r.Line(), size, line})
	}
	g.otherLine(r, line)
}

// number returns a cell of the current row. If it is none, the row is counted as skipped.
func (g *grid) number(r *reader, at int) (float64, bool) {
	v, ok := units.ParseFloat(g.cells[at])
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

// end reports a table without rows. Given a kind, it also lets finish compare the table with others of that kind.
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

// reportCutTables names the tables that stop short of where most of their kind do.
// One alone cannot show that: its range may have been chosen.
func (r *reader) reportCutTables() {
	for _, kind := range r.kinds {
		all, counts, usual := r.endings[kind], map[int64]int{}, int64(0)
		for _, e := range all {
			counts[e.size]++
			if counts[e.size] > counts[usual] || counts[e.size] == counts[usual] && e.size > usual {
				usual = e.size
			}
		}
		for _, e := range all {
			if e.size < usual && 2*counts[usual] >= len(all) {
				r.skipAt(e.line, "the table stops at %s, and most others at %s; its rows are kept",
					units.Size(e.size), units.Size(usual))
			}
		}
	}
}

// cutWatch notices a file that ends in the middle of a number, which would
// otherwise read as a smaller one: its last line has no end, and fewer decimals than every line before.
type cutWatch struct {
	rows, decimals int
	uneven         bool
	isPrinted      bool // by a program with a fixed number of decimals, so that one row shows it
}

func (w *cutWatch) isCut(r *reader, lastCell string) bool {
	decimals := 0
	for i := len(lastCell) - 1; i >= 0; i-- {
		if lastCell[i] == '.' || lastCell[i] == ',' {
			decimals = len(lastCell) - i - 1
			break
		}
	}
	isShort := (w.rows >= 2 || w.isPrinted) && !w.uneven && decimals < w.decimals
	if !r.Ended() && (isShort || strings.HasSuffix(lastCell, ".") && isNumber(lastCell)) {
		r.skip("the file ends in the middle of this row; if the row is whole, add a line end after it")
		return true
	}
	w.uneven = w.uneven || w.rows > 0 && decimals != w.decimals
	w.rows, w.decimals = w.rows+1, decimals
	return false
}
