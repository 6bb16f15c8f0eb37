package ingest

import (
	"regexp"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/columns"
)

// A matrix has a row for each sender and a column for each receiver, and one time or rate in each cell.
// It shows by its first row starting with a name that the header has too.

const (
	matrixFormat = "matrix"

	maxMatrixHosts = 4096 // a matrix is held whole, until its decimal mark is known
	matrixPreamble = 200  // the lines within which the first one must start
	matrixTitleLen = 6    // the lines above it that may describe it
)

var (
	matrixHost = regexp.MustCompile(`^[\pL\d][\pL\d._:-]*$`)
	// Spreadsheets add rows and columns that sum the others up.
	summaryName = regexp.MustCompile(
		`(?i)^(row_?|col_?)?(min|max|minimum|maximum|mean|avg|average|median|total|sum|std|stdev|stddev|all)$`)
)

// matrix is one that is being read.
type matrix struct {
	line   int
	cells  *cellReader
	corner string
	hosts  []string // of the columns
	rows   []matrixRow

	isSummary []bool // by column
}

type matrixRow struct {
	line  int
	text  string
	ended bool // by a line end, which the last of a cut file lacks
}

// isEmptyCell reports whether a cell says that its pair was not measured.
func isEmptyCell(cell string) bool {
	return columns.IsNull(cell) || strings.Trim(cell, "-–—xX*./\\") == ""
}

// figuresIn counts the numbers among a row's cells, and those that are neither numbers nor empty.
func figuresIn(cells []string) (numbers, others int) {
	for _, cell := range cells {
		if startsLikeNumber(cell) {
			numbers++
		} else if !isEmptyCell(cell) {
			others++
		}
	}
	return numbers, others
}

// matrixAt returns the matrix that has this header and this first row, or nil.
// Hosts that are only numbers could as well be sizes or devices, and count only if asked for.
func matrixAt(header, first string, numbersAreHosts bool) *matrix {
	header = strings.TrimLeft(header, "#")
	for _, delimiter := range delimiters {
		m := &matrix{cells: newCellReader(delimiter)}
		row := slices.Clone(m.cells.split(first))
		if len(row) < 2 {
			continue
		}
		names := slices.Clone(m.cells.split(header))
		names = names[:filled(names)]
		own := slices.Index(names, row[0])
		numbers, others := figuresIn(row[1:])
		if own < 0 || others > (numbers+1)/2 {
			continue
		}
		// The corner may be missing, or have several words where spaces set cells apart.
		start := min(own, 1)
		if delimiter == spaces {
			start = max(min(own, len(names)-len(row)+1), 0)
		}
		m.corner, m.hosts = strings.Join(names[:start], " "), names[start:]
		distinct := slices.Compact(slices.Sorted(slices.Values(m.hosts)))
		isFaulty := func(host string) bool { return !matrixHost.MatchString(host) || isNumber(host) && !numbersAreHosts }
		if own >= start && len(m.hosts) >= 2 && len(distinct) == len(m.hosts) && !slices.ContainsFunc(m.hosts, isFaulty) {
			return m
		}
	}
	return nil
}

// readMatrices reads all of a file's matrices, if one starts near its top.
func readMatrices(r *reader) error {
	var above []string // the latest lines that are no part of a matrix, the nearest first
	var current *matrix
	var title []string
	for r.err == nil && r.Scan() {
		line := r.unquotedLine()
		if strings.Trim(line, " \t,;|\"-:=+`") == "" {
			continue
		}
		if current != nil && current.take(r, line) {
			continue
		}
		if current != nil {
			if err := current.add(r, title); err != nil {
				return err
			}
			current = nil
		}
		if len(above) > 0 {
			current = matrixAt(above[0], line, r.Format == matrixFormat)
		}
		if current != nil {
			if len(current.hosts) > maxMatrixHosts {
				return r.Errorf("the matrix has more than %d hosts; write it as a list of src,dst and time", maxMatrixHosts)
			}
			r.source, r.result.Format = matrixFormat, matrixFormat
			current.line, title, above = r.Line(), above[1:], nil
			current.take(r, line)
			continue
		}
		if r.result.Format == "" && r.Format == "" && r.Line() > matrixPreamble {
			return nil
		}
		r.scanNonTableLine(strings.TrimSpace(line))
		above = slices.Insert(above[:min(len(above), matrixTitleLen)], 0, line)
	}
	if current == nil {
		return nil
	}
	return current.add(r, title)
}

// take keeps a line if it is one of the matrix's rows.
func (m *matrix) take(r *reader, line string) bool {
	cells := m.cells.split(line)
	if len(cells) == 0 || len(m.rows) > 2*maxMatrixHosts {
		return false
	}
	numbers, others := figuresIn(cells[1:])
	isListed := slices.Contains(m.hosts, cells[0])
	switch {
	case len(cells) > 1 && slices.Contains(m.hosts, cells[1]) && !isNumber(cells[1]): // the next matrix's header
		return false
	case summaryName.MatchString(cells[0]):
		return others == 0
	case isListed && (numbers > 0 || others == 0):
	case !matrixHost.MatchString(cells[0]) || others > 0 || numbers == 0 || len(cells) <= len(m.hosts):
		return false
	}
	m.rows = append(m.rows, matrixRow{r.Line(), line, r.Ended()})
	return true
}
