package ingest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/columns"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// plainSurvey is the first pass over plain tables.
type plainSurvey struct {
	layouts []*layout
	cells   []string

	decimal        byte  // the mark, once a number has proved it
	doubt          error // about the first number that could be read either way
	doubtMark      byte
	doubtDelimiter byte
	sawWhole       bool
}

func (s *plainSurvey) skip(*reader, int, string) {}

func (s *plainSurvey) needsRowsOf(l *layout) bool {
	return s.decimal == 0 || l.at[nightRole] >= 0 || l.survey.NeedsRows()
}

func (s *plainSurvey) take(r *reader, l *layout, cells []string, _ *gap) {
	const maxDates = 1 << 20
	if !slices.Contains(s.layouts, l) {
		s.layouts = append(s.layouts, l)
	}
	if !l.hasWidth(cells) {
		return
	}
	if s.decimal == 0 {
		s.noteNumber(r, l, cells[l.valueAt()])
	}
	date := valueAt(cells, l.at[nightRole])
	if _, seen := l.nights[date]; date != "" && !seen && len(l.dates) < maxDates {
		date = strings.Clone(date)
		l.dates, l.nights[date] = append(l.dates, date), ""
	}
	if !l.survey.NeedsRows() {
		return
	}
	key := table.Key{Night: date, SrcHost: valueAt(cells, l.at[srcRole]), DstHost: valueAt(cells, l.at[dstRole])}
	key.SizeBytes, _ = l.sizeIn(&r.Options, cells, '.') // the second pass reports a faulty one
	for _, column := range l.keys {
		_ = setKeyField(&key, column.Column, valueAt(cells, column.at))
	}
	s.cells = l.furtherCells(s.cells, cells)
	l.survey.Add(&key, s.cells)
}

func (s *plainSurvey) noteNumber(r *reader, l *layout, cell string) {
	if !startsLikeNumber(cell) {
		return
	}
	number, _ := units.Split(cell)
	at := strings.IndexAny(number, ".,")
	if at < 0 {
		s.sawWhole = true
		return
	}
	s.decimal = decimalMark(number)
	if s.doubt == nil {
		s.doubtMark, s.doubtDelimiter = number[at], l.delimiter
		s.doubt = r.Errorf("in %q the mark could be decimal or stand between thousands; "+
			"say which is decimal with --decimal . or --decimal ,", number)
	}
}

// decimalMark returns the file's decimal mark. Where every time has three digits after its mark, the delimiter shows
// the file's habit.
func (s *plainSurvey) decimalMark(r *reader) (byte, error) {
	switch {
	case r.Decimal != "":
		return r.Decimal[0], nil
	case s.decimal != 0:
		return s.decimal, nil
	case s.doubt == nil, s.doubtMark == '.' && (s.doubtDelimiter != ';' || !s.sawWhole):
		return '.', nil
	case s.doubtMark == ',' && s.doubtDelimiter == ';' && !s.sawWhole:
		return ',', nil
	}
	return 0, s.doubt
}

// conclude settles each layout's nights and labels, and says what becomes of its further columns.
func (s *plainSurvey) conclude(r *reader) error {
	for _, l := range s.layouts {
		r.rule(l.rule(&r.Options))
		if err := l.concludeNights(r); err != nil {
			return err
		}
		l.concludeLabels(r)
	}
	return nil
}

func (l *layout) concludeNights(r *reader) error {
	if l.at[nightRole] < 0 {
		return nil
	}
	name := l.headings[l.at[nightRole]].name
	nights, warning, err := columns.Nights(l.dates)
	if err != nil && columns.IsDate(name) {
		return fmt.Errorf("%s: in the column %q, %w, or give one for all rows with --night", r.name, name, err)
	}
	if err != nil {
		return fmt.Errorf("%s: in the column %q, %w", r.name, name, err)
	}
	if warning != "" {
		r.warnOnce("%s: in the column %q, %s", r.name, name, warning)
	}
	l.nights = nights
	return nil
}

func (l *layout) concludeLabels(r *reader) {
	for _, label := range l.survey.Decide().Labels {
		h := &l.headings[l.further[label.Column]]
		if h.role != droppedRole {
			l.decision.Labels = append(l.decision.Labels, label)
			h.role = keyRole
		} else if !strings.HasPrefix(h.name, "column ") || l.survey.HoldsText(label.Column) {
			r.warnOnce("%s: %q may separate series, and --columns passes it over; to keep them apart, call it %s there",
				r.name, h.name, columns.LabelPrefix+label.Name)
		}
	}
	for _, h := range l.headings {
		if (h.role == furtherRole || h.role == figureRole) && h.name != "" {
			l.decision.PassedOver = append(l.decision.PassedOver, h.name)
		}
	}
	if rule := l.decision.Rule(); rule != "" {
		r.rule(rule)
	}
	if warning := l.decision.Warning(); warning != "" {
		r.warnOnce("%s: %s", r.name, warning)
	}
}

// furtherCells returns a row's cells in the surveyed columns, in a slice that it uses again.
func (l *layout) furtherCells(reused, cells []string) []string {
	reused = reused[:0]
	for _, at := range l.further {
		reused = append(reused, valueAt(cells, at))
	}
	return reused
}

// valueAt returns a row's cell, or "" if that is null.
func valueAt(cells []string, at int) string {
	if cell := cellAt(cells, at); !columns.IsNull(cell) {
		return cell
	}
	return ""
}
