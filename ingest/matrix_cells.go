package ingest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// matrixCell is a cell off the diagonal.
type matrixCell struct {
	row      *matrixRow
	src, dst string
	text     string
	from, to int  // their columns; from is -1 for a host that has none
	isLast   bool // of its row
}

// fits reports whether each of a row's cells can be given to its column.
// Spaces leave no trace of an empty cell, so there a short row is only clear as part of a lower triangle.
func (m *matrix) fits(cells []string, isLowerTriangle bool) bool {
	n := filled(cells) - 1
	if m.cells.delimiter != spaces || n >= len(m.hosts) {
		return n <= len(m.hosts)
	}
	own := slices.Index(m.hosts, cells[0])
	return isLowerTriangle && (n == own || n == own+1)
}

// startsLowerTriangle reports whether the first row holds nothing but its cell on the diagonal.
func (m *matrix) startsLowerTriangle() bool {
	first := m.cells.split(m.rows[0].text)
	return len(first) == 2 && first[0] == m.hosts[0] && (isEmptyCell(first[1]) || strings.Trim(first[1], "0.,") == "")
}

// eachCell goes through the cells off the diagonal. It gives the rows that do not fit to misfit, if there is one.
func (m *matrix) eachCell(visit func(matrixCell), misfit func(row *matrixRow, cells int)) {
	isLowerTriangle := m.startsLowerTriangle()
	for i := range m.rows {
		cells := m.cells.split(m.rows[i].text)
		if !m.fits(cells, isLowerTriangle) {
			if misfit != nil {
				misfit(&m.rows[i], filled(cells)-1)
			}
			continue
		}
		own := slices.Index(m.hosts, cells[0])
		for column, cell := range cells[1:min(len(cells), len(m.hosts)+1)] {
			if column != own && !m.isSummary[column] && !isEmptyCell(cell) {
				visit(matrixCell{&m.rows[i], cells[0], m.hosts[column], cell, own, column, column == len(cells)-2})
			}
		}
	}
}

// matrixSurvey is what a first look at all cells shows.
type matrixSurvey struct {
	decimal            byte   // the mark that some number proves, or 0
	doubtful           string // a number such as 1,024
	sawWhole           bool
	unit               string // that the first cell has
	hasAbove, hasBelow bool   // a figure that is not 0 on that side of the diagonal
}

func (s *matrixSurvey) add(cell matrixCell) {
	if !startsLikeNumber(cell.text) {
		return
	}
	number, unit := splitFigure(cell.text)
	if strings.Trim(number, "0.,") == "" {
		return
	}
	if !s.hasAbove && !s.hasBelow {
		s.unit = unit
	}
	s.hasAbove, s.hasBelow = s.hasAbove || cell.to > cell.from, s.hasBelow || cell.to < cell.from
	if !strings.ContainsAny(number, ".,") {
		s.sawWhole = true
	} else if s.decimal == 0 {
		s.decimal, s.doubtful = decimalMark(number), number
	}
}

// splitFigure cuts "1.5 us" or "9.4 Gb/s" into its number and its unit.
func splitFigure(cell string) (number, unit string) {
	number = strings.TrimRightFunc(cell, func(c rune) bool { return c == '/' || units.IsUnitLetter(c) })
	return strings.TrimSpace(number), cell[len(number):]
}

// decimalMark settles the mark. Where every figure has three digits after it, the delimiter shows the file's habit.
func (s *matrixSurvey) decimalMark(flag string, delimiter byte) (byte, error) {
	hasPoint := strings.Contains(s.doubtful, ".")
	switch {
	case flag != "":
		return flag[0], nil
	case s.decimal != 0:
		return s.decimal, nil
	case s.doubtful == "", hasPoint && (delimiter == ',' || !s.sawWhole):
		return '.', nil
	case !hasPoint && delimiter == ';' && !s.sawWhole:
		return ',', nil
	}
	return 0, fmt.Errorf("in %q the mark could be decimal or stand between thousands; "+
		"say which is decimal with --decimal . or --decimal ,", s.doubtful)
}

// add hands on the whole matrix. The lines above it come nearest first.
func (m *matrix) add(r *reader, above []string) error {
	if len(m.rows) == 0 {
		return nil
	}
	// Between spaces, only the first row's length shows where the header's corner ends.
	if !m.fits(m.cells.split(m.rows[0].text), m.startsLowerTriangle()) {
		return fmt.Errorf("%s:%d: this row and the header have different numbers of cells; "+
			"write - where a pair was not measured", r.name, m.line)
	}
	for _, host := range m.hosts {
		m.isSummary = append(m.isSummary, summaryName.MatchString(host))
	}
	var survey matrixSurvey
	m.eachCell(survey.add, nil)
	title := readMatrixTitle(append([]string{m.corner + " (" + survey.unit + ")"}, above...))
	if title.isSpread() {
		r.skipAt(m.line, "by its title this matrix holds no typical times or rates")
		return nil
	}
	measure, err := title.measure(&r.Options)
	if err != nil {
		return fmt.Errorf("%s:%d: %w", r.name, m.line, err)
	}
	decimal, err := survey.decimalMark(r.Decimal, m.cells.delimiter)
	if err != nil {
		return fmt.Errorf("%s:%d: %w", r.name, m.line, err)
	}
	r.rule("matrix: a row for each sender, without the diagonal; " + measure.rule)

	key := r.keyOf(measure.op, measure.metric, "")
	key.RunID = r.ownRunID(&key)
	measured := newPairSet(len(m.hosts))
	m.eachCell(func(cell matrixCell) {
		number, unit := splitFigure(cell.text)
		value, isNumber := parseNumber(number, decimal)
		isOtherTriangle := cell.to > cell.from && !survey.hasAbove || cell.to < cell.from && !survey.hasBelow
		switch {
		case value == 0 && isNumber && isOtherTriangle:
		case !isNumber || !(value > 0) || unit != survey.unit:
			r.skipAt(cell.row.line, "%s to %s is %q, and not a positive figure like the others",
				text.Excerpt(cell.src), text.Excerpt(cell.dst), text.Excerpt(cell.text))
		case cell.isLast && !cell.row.ended && strings.HasSuffix(cell.row.text, number):
			r.skipAt(cell.row.line, "the file may end in the middle of this row; if it is whole, add a line end after it")
		default:
			key.SrcHost, key.DstHost = cell.src, cell.dst
			measure.add(r, &key, value)
			measured.add(cell)
		}
	}, func(row *matrixRow, cells int) {
		r.skipAt(row.line, "the row has %s for %d columns; write - where a pair was not measured",
			units.Count(cells, "cell"), len(m.hosts))
	})
	m.reportMissingRows(r, survey.hasAbove && survey.hasBelow)
	m.reportEmptyCells(r, key, measured, survey.hasAbove && survey.hasBelow)
	return nil
}

func (m *matrixMeasure) add(r *reader, key *table.Key, value float64) {
	if m.perSecond > 0 {
		r.add(key, m.size, value/m.perSecond, m.stat, 0)
	} else {
		r.addRate(key, m.size.N, value*m.rateUnit, 0)
	}
}
