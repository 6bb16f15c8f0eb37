package ingest

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/text"
)

// errNoTable is in the error for a file in which nothing looks like a plain table.
var errNoTable = errors.New("no table that pongfit knows")

// isDelimitedTable reports whether the file holds only comments, a header and delimited rows. Such a file may be long,
// and is spared the search of each line for each format.
func (r *reader) isDelimitedTable() bool {
	var h *header
	sawRow := false
	for r.Scan() {
		line := r.Text()
		if sawRow && strings.IndexByte(line, h.delimiter) >= 0 && strings.IndexByte(line, '#') < 0 {
			continue
		}
		line = strings.TrimSpace(r.unquotedLine())
		f, _ := r.formatAt(line, false)
		switch {
		case f != nil, sawRow && line != "":
			return false
		case line == "", line[0] == '#':
		case h != nil:
			sawRow = true
		default:
			h = findHeader(line, (*header).headsMeasurements)
			if h == nil || h.delimiter != ',' && h.delimiter != ';' && h.delimiter != '\t' {
				return false
			}
		}
	}
	return sawRow
}

// readPlain reads the file twice. The first pass finds what no single row shows: the decimal mark, the order of day and
// month, and the columns that separate series.
func readPlain(r *reader) error {
	r.source = plainFormat
	layouts := map[string]*layout{}
	survey := &plainSurvey{}
	walk := func(rows rowTaker) error {
		return r.pass((&plainWalk{reader: r, layouts: layouts, rows: rows}).run)
	}
	if err := walk(survey); err != nil {
		return err
	}
	decimal, err := survey.decimalMark(r)
	if err != nil {
		return err
	}
	if err := survey.conclude(r); err != nil {
		return err
	}
	return walk(&plainRows{decimal: decimal})
}

// rowTaker is what a pass does with the lines of the plain tables.
type rowTaker interface {
	// take takes a line that is meant as a row. The gap is what has come since the last one.
	take(r *reader, l *layout, cells []string, since *gap)
	// needsRowsOf reports whether further rows of a layout can tell it anything.
	needsRowsOf(l *layout) bool
	// skip is told of a line that is left out.
	skip(r *reader, line int, message string)
}

// gap is what stands between two rows.
type gap struct {
	lines   int
	header  bool
	words   bool    // a comment or a line of text
	renamed bool    // a line that names hosts or labels
	rates   bool    // a line that speaks of rates, since the last header
	doubts  []doubt // the lines that were damaged rows, if the table goes on after them
}

// plainWalk finds the tables of a file.
type plainWalk struct {
	*reader
	layouts map[string]*layout // by header and delimiter
	rows    rowTaker

	header     *header
	headerText string
	layout     *layout // nil until a row comes under the header
	gap        gap
	foreign    int // the line of a header that is not of times or rates, until its first row is reported
	sawTable   bool
	unnamed    error // why the first row of numbers was not read
}

func (w *plainWalk) run() error {
	for w.err == nil && w.Scan() {
		line, err := w.record()
		if err != nil {
			return err
		}
		if err := w.readLine(line); err != nil {
			return w.Errorf("%w", err)
		}
	}
	switch {
	case w.sawTable:
		return nil
	case w.unnamed != nil:
		return w.unnamed
	case w.Line() == 0:
		return fmt.Errorf("%s is empty; check that the benchmark ran", w.name)
	case w.header != nil:
		return withCause{errNoTable, w.name + " has a header and no rows of numbers under it; check that the benchmark ran"}
	}
	return fmt.Errorf("%s has %w (%s); a plain one needs a header such as size_bytes,time_us",
		w.name, errNoTable, strings.Join(Formats(), ", "))
}

// withCause is an error whose message does not repeat that of its cause.
type withCause struct {
	cause   error
	message string
}

func (e withCause) Error() string { return e.message }
func (e withCause) Unwrap() error { return e.cause }

var openQuote = regexp.MustCompile(`(?:^|[,;\t])"(?:[^"]|"")*$`)

// record returns the current line, and with it the next ones if a quoted cell of a table runs on into them.
func (w *plainWalk) record() (string, error) {
	const mostLines = 50
	line, start := w.unquotedLine(), w.Line()
	if strings.IndexByte(line, 0) >= 0 {
		return "", w.Errorf("this line has a control character, as binary data or a damaged Parquet file has; %s",
			text.Accepted)
	}
	inTable := w.header != nil && w.header.delimiter != spaces && strings.IndexByte(line, w.header.delimiter) >= 0
	for inTable && strings.Count(line, `"`)%2 == 1 && openQuote.MatchString(line) && w.Ended() {
		if w.Line()-start == mostLines || !w.Scan() {
			return "", fmt.Errorf("%s:%d: a quote opens a cell here, and nothing closes it; close it or take it out",
				w.name, start)
		}
		line += " " + w.Text()
	}
	return line, nil
}

func (w *plainWalk) readLine(line string) error {
	if w.layout != nil && !w.rows.needsRowsOf(w.layout) && endsInNumber(line, w.layout.delimiter) {
		return nil
	}
	content := strings.TrimLeftFunc(line, isRuleOrSpace)
	if content == "" {
		w.gap.lines++
		return nil
	}
	isComment := content[0] == '#' || content[0] == '%'
	var cells []string
	if w.layout != nil && !isComment {
		cells = w.layout.split(line)
		if isTotal := strings.EqualFold(cellAt(cells, 0), "total"); isTotal && w.layout.at[sizeRole] > 0 {
			w.otherLine(line)
			w.doubt(line)
			return nil
		}
		if w.layout.mayBeRow(cells) {
			w.takeRow(line, cells)
			return nil
		}
	}
	if h := findHeader(line, w.wantsHeader); h != nil {
		w.header, w.headerText, w.layout, w.foreign = h, strings.TrimSpace(line), nil, 0
		w.gap.header, w.gap.rates, w.gap.doubts = true, false, nil
		return nil
	}
	switch {
	case w.layout != nil && headsAnotherTable(line):
		w.header, w.layout, w.foreign = nil, nil, w.Line()
		w.gap.words = true
	case w.foreign != 0:
		if w.foreign > 0 && startsLikeNumber(content) {
			w.rows.skip(w.reader, w.foreign, "this table has no column of times, or of rates in bytes")
			w.foreign = -1
		}
		w.otherLine(line)
	case isComment:
		w.otherLine(line)
	case w.layout != nil:
		w.textInTable(line, cells)
	default:
		return w.openTable(line)
	}
	return nil
}

func isRuleOrSpace(c rune) bool {
	switch c {
	case ' ', '\t', '\r', ',', ';', '|', '"', '-', ':', '=', '+', '`', '~':
		return true
	}
	return false
}

// endsInNumber reports whether a line's last cell is a number, which no header's is.
func endsInNumber(line string, delimiter byte) bool {
	_, isCount := parseCount(strings.Replace(line[strings.LastIndexByte(line, delimiter)+1:], ".", "", 1))
	return isCount
}

// wantsHeader accepts a header that lacks what the options supply.
func (w *plainWalk) wantsHeader(h *header) bool {
	switch {
	case h.headsMeasurements():
		return true
	case w.layout != nil:
		return false
	case w.Columns != nil && h.delimiter != spaces && len(h.headings) >= len(w.Columns):
		return h.has(sizeRole) || h.has(timeRole) || h.has(rateRole) || h.has(srcRole)
	}
	return w.Size.Known && (h.has(timeRole) || h.has(rateRole))
}

// otherLine takes a line that is no row and no header, and reports whether it names hosts or labels.
func (w *plainWalk) otherLine(line string) bool {
	line = strings.TrimSpace(line)
	renames := w.hostsInLine(line) != nil || w.labelsIn(line) != ""
	w.scanNonTableLine(line)
	w.gap.lines++
	w.gap.words = true
	w.gap.renamed = w.gap.renamed || renames
	w.gap.rates = w.gap.rates || rateUnit.MatchString(line) || containsAnyOf(line, "andwidth", "hroughput")
	return renames
}

func (w *plainWalk) doubt(line string) {
	const maxDoubts = 100
	if len(w.gap.doubts) < maxDoubts {
		w.gap.doubts = append(w.gap.doubts, doubt{line: w.Line(), text: line})
	}
}

// takeRow hands on a row. After a gap, a line that only starts like one may be something that a script printed.
func (w *plainWalk) takeRow(line string, cells []string) {
	l := w.layout
	isStray := w.gap.lines > 0 && !w.gap.header && (!l.hasWidth(cells) || !l.isRow(cells)) &&
		(l.delimiter == spaces || len(cells) == 1)
	isLoneNumber := len(cells) == 1 && l.width > 1 && w.Ended() && !w.gap.header
	if isStray || isLoneNumber {
		if !w.otherLine(line) {
			w.doubt(line)
		}
		return
	}
	w.rows.take(w.reader, l, cells, &w.gap)
	w.gap = gap{}
}

var totalRow = regexp.MustCompile(`(?i)^\W*(?:grand )?(?:totals?|sum|mean|average|avg|median|min|max)\b`)

// textInTable takes a line under a table's rows whose size is no number.
func (w *plainWalk) textInTable(line string, cells []string) {
	l := w.layout
	isFaultyRow := l.delimiter != spaces && len(cells) == l.width && !totalRow.MatchString(line) &&
		(isQuantity(cells[l.valueAt()]) || l.at[sizeRole] < 0 && w.gap.lines == 0) && w.hostsInLine(line) == nil
	if isFaultyRow {
		w.rows.take(w.reader, l, cells, &w.gap)
		w.gap = gap{}
	} else if !w.otherLine(line) {
		w.doubt(line)
	}
}

// openTable takes a line that may be a table's first row.
func (w *plainWalk) openTable(line string) error {
	if w.header == nil && w.Columns == nil {
		if w.unnamed == nil {
			w.unnamed = w.adviceForBareRow(line)
		}
		w.otherLine(line)
		return nil
	}
	if !strings.ContainsAny(line, "0123456789") {
		w.otherLine(line)
		return nil
	}
	l, err := w.newLayout(w.header)
	if err != nil {
		return err
	}
	cells := l.splitFirstRow(w.header, line)
	if cells == nil || w.header == nil && strings.HasSuffix(cells[0], ":") { // "srun: job 81" is no pair
		w.otherLine(line)
		return nil
	}
	if w.header == nil && (l.delimiter != ',' || strings.Contains(line, ".")) {
		l.width = max(l.width, filled(cells)) // columns beyond those named, and not halves of a decimal comma
	}
	if l.delimiter == spaces && w.header != nil && len(cells) != len(w.header.headings) && w.Columns == nil {
		return fmt.Errorf("the header has %d names and this row %d cells; say which cell is which with --columns, "+
			"such as size,time", len(w.header.headings), len(cells))
	}
	identity := string(l.delimiter) + w.headerText
	if w.layouts[identity] == nil {
		if err := l.settle(&w.Options, cells); err != nil {
			return err
		}
		w.layouts[identity] = l
	}
	w.layout, w.sawTable = w.layouts[identity], true
	w.rows.take(w.reader, w.layout, cells, &w.gap)
	w.gap = gap{}
	return nil
}

// splitFirstRow chooses the delimiter, and returns the line's cells, or nil if it is no row.
// A header in a comment is often set out differently from its rows.
func (l *layout) splitFirstRow(h *header, line string) []string {
	tried := delimiters
	if h != nil {
		tried = append([]byte{h.delimiter}, delimiters...)
	}
	for _, d := range tried {
		l.cellReader = newCellReader(d)
		if cells := l.split(line); l.isRow(cells) {
			return cells
		}
	}
	if h == nil {
		return nil
	}
	// Under a header, a faulty first row is a row like any other, and is reported.
	l.cellReader = newCellReader(h.delimiter)
	cells := l.split(line)
	if len(cells) != len(h.headings) || len(cells) < l.width || !slices.ContainsFunc(cells, startsLikeNumber) {
		return nil
	}
	return cells
}

// adviceForBareRow returns what to do if a line is a row without a header, and otherwise nil.
func (w *plainWalk) adviceForBareRow(line string) error {
	for _, d := range delimiters {
		if d != spaces && strings.IndexByte(line, d) < 0 {
			continue
		}
		cells := newCellReader(d).split(line)
		var roles, meaning string
		switch {
		case len(cells) >= 2 && isQuantity(cells[0]) && isQuantity(cells[1]):
			roles, meaning = "size,time", "bytes and one-way times"
		case len(cells) == 3 && looksLikeHost(cells[0]) && looksLikeHost(cells[1]) && isQuantity(cells[2]):
			roles, meaning = "src,dst,time", "two hosts and a one-way time"
		case len(cells) == 4 && looksLikeHost(cells[0]) && looksLikeHost(cells[1]) && isQuantity(cells[2]) &&
			isQuantity(cells[3]):
			roles, meaning = "src,dst,size,time", "two hosts, bytes and a one-way time"
		default:
			continue
		}
		advice := w.Errorf("no header says what these columns are; if they are %s, say so with --columns %s "+
			"--time-unit %s (and --round-trip for whole ones)", meaning, roles, cmp.Or(w.TimeUnit, "us"))
		return withCause{errNoTable, advice.Error()}
	}
	return nil
}

func looksLikeHost(cell string) bool {
	return hostName.MatchString(cell) && strings.ContainsAny(cell, "0123456789")
}
