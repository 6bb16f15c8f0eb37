package ingest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pongfit/pongfit/internal/columns"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// layout says which of a plain table's columns are read, and as what. Tables under one header share one.
type layout struct {
	*cellReader
	headings    []heading
	width       int
	at          [nRoles]int // the column of each role that has only one, or -1
	keys        []keyColumn
	hasOp       bool // it names its operations, of which some have no size or no pair
	hasRunID    bool
	isSummaries bool // pongfit wrote it

	size, value  heading // the value is a time or a rate
	bytesPerUnit float64 // of a rate

	further   []int // the columns that are surveyed
	survey    *columns.Survey
	decision  columns.Decision
	spellings columns.Spellings
	dates     []string // distinct, in order
	nights    map[string]string
}

type keyColumn struct {
	at int
	schema.Column[table.Key]
}

// namedColumns reads Columns.
func (o *Options) namedColumns() ([]heading, error) {
	if o.Columns == nil {
		return nil, nil
	}
	known := map[string]role{
		"size": sizeRole, "size_bytes": sizeRole, "time": timeRole, "rate": rateRole, "night": nightRole,
		"src": srcRole, "dst": dstRole, "src_host": srcRole, "dst_host": dstRole,
		"-": droppedRole, "_": droppedRole, "": droppedRole,
	}
	var named []heading
	count := map[role]int{}
	for _, name := range o.Columns {
		h := heading{name: strings.TrimSpace(name)}
		r, isKnown := known[h.name]
		switch {
		case isKnown:
			h.role = r
		case columns.KeyColumn(h.name) != "":
			h.role, h.key = keyRole, columns.KeyColumn(h.name)
		case !columns.IsLabel(h.name):
			return nil, fmt.Errorf("--columns: %q is not a role; name each column in order as size, time, rate, src, "+
				"dst, night, label_NAME, or - to pass it over", name)
		}
		named = append(named, h)
		count[h.role]++
	}
	hasSize := count[sizeRole] == 1 || count[sizeRole] == 0 && (o.Size.Known || count[srcRole] == 1)
	if !hasSize || count[timeRole]+count[rateRole] != 1 || count[srcRole] > 1 || count[srcRole] != count[dstRole] {
		return nil, fmt.Errorf("--columns needs one time or rate, one size (or src and dst, or --size), "+
			"and src and dst both or neither, not %q", strings.Join(o.Columns, ","))
	}
	return named, nil
}

// newLayout gives the columns their roles by the header, which may be nil, and by Columns.
func (o *Options) newLayout(h *header) (*layout, error) {
	l := &layout{}
	if h != nil {
		l.headings = slices.Clone(h.headings)
	}
	named, _ := o.namedColumns() // checked already
	if named != nil {
		if err := l.takeRoles(named); err != nil {
			return nil, err
		}
	} else {
		l.recogniseOwnTable()
		if err := l.chooseColumns(); err != nil {
			return nil, err
		}
	}
	l.index()
	return l, nil
}

// takeRoles puts the user's word before the header's. The header still gives the units.
func (l *layout) takeRoles(named []heading) error {
	for i := len(named); i < len(l.headings); i++ {
		if r := l.headings[i].role; r == sizeRole || r == timeRole || r == rateRole {
			l.headings[i].role = droppedRole
		}
	}
	for i, n := range named {
		switch {
		case i == len(l.headings):
			if n.role == droppedRole {
				n.name = "column " + strconv.Itoa(i+1)
			}
			l.headings = append(l.headings, n)
		case n.role == timeRole && l.headings[i].role == rateRole:
			return fmt.Errorf("--columns takes %q for a time, and it is a rate; leave the flag out, or correct it",
				l.headings[i].name)
		case n.role == droppedRole:
			l.headings[i].role = droppedRole
		case n.role != l.headings[i].role || n.role == furtherRole || n.role == keyRole:
			l.headings[i] = n
		}
	}
	return nil
}

func (l *layout) find(name string) int {
	return slices.IndexFunc(l.headings, func(h heading) bool { return h.name == name })
}

// recogniseOwnTable knows the columns of pongfit's summaries and samples, as clean --csv or DuckDB write them.
func (l *layout) recogniseOwnTable() {
	isSummaries := l.find("time_s") >= 0 && l.find("n_outliers") >= 0
	l.isSummaries = isSummaries
	isSamples := l.find("time_s") >= 0 && l.find("stat") >= 0
	for i := range l.headings {
		h := &l.headings[i]
		isOwn := slices.ContainsFunc(schema.Summaries[len(schema.Key):], func(c schema.Column[table.Summary]) bool {
			return c.Name == h.name
		})
		switch {
		case h.name == "n" && (isSummaries || isSamples):
			h.role = countRole
		case h.name == "time_s" && isSummaries:
			h.stat = table.Median
		case isSummaries && isOwn, isSamples && (h.name == "rep" || h.name == "start_ns"):
			h.role = summaryRole
		}
	}
}

// chooseColumns leaves one size, and one time or else one rate.
func (l *layout) chooseColumns() error {
	hasTime := slices.ContainsFunc(l.headings, func(h heading) bool { return h.role == timeRole })
	for i := range l.headings {
		if hasTime && l.headings[i].role == rateRole {
			l.headings[i].role = figureRole
		}
	}
	for _, wanted := range []role{sizeRole, timeRole, rateRole} {
		var best []*heading
		for i := range l.headings {
			h := &l.headings[i]
			if h.role != wanted {
				continue
			}
			h.role = figureRole
			if len(best) > 0 && h.merit > best[0].merit {
				best = nil
			}
			if len(best) == 0 || h.merit == best[0].merit {
				best = append(best, h)
			}
		}
		if len(best) == 2 && best[0].stat != best[1].stat && best[0].stat != table.Raw && best[1].stat != table.Raw {
			best = slices.DeleteFunc(best, func(h *heading) bool { return h.stat != table.Median })
		}
		if len(best) > 1 {
			return rivalsError(best, wanted)
		}
		for _, h := range best {
			h.role = wanted
		}
	}
	return nil
}

func rivalsError(rivals []*heading, wanted role) error {
	var names []string
	for _, h := range rivals {
		names = append(names, strconv.Quote(h.name))
	}
	list := strings.Join(names, " and ")
	if wanted == rateRole {
		return fmt.Errorf("%s could each be the rate; give each a table of its own", list)
	}
	noun := "time"
	if wanted == sizeRole {
		noun = "size"
	}
	return fmt.Errorf("%s could each be the %s; give every column its role with --columns, such as size,-,time",
		list, noun)
}

// index finds each role's column. Of two with one role, the later is a further column.
func (l *layout) index() {
	for r := range l.at {
		l.at[r] = -1
	}
	for i := range l.headings {
		switch h := &l.headings[i]; {
		case h.role < sizeRole:
		case l.at[h.role] < 0:
			l.at[h.role] = i
		default:
			h.role = furtherRole
		}
	}
	l.width = len(l.headings)
}

// valueAt returns the column of the time or the rate.
func (l *layout) valueAt() int { return max(l.at[timeRole], l.at[rateRole]) }

// settle completes the layout by its first row, or says what is unclear.
func (l *layout) settle(o *Options, first []string) error {
	for len(l.headings) < l.width {
		l.headings = append(l.headings, heading{name: "column " + strconv.Itoa(len(l.headings)+1), role: droppedRole})
	}
	for i := range l.headings {
		l.settleRole(o, &l.headings[i], cellAt(first, i))
	}
	l.index()
	var names []string
	for i, h := range l.headings {
		switch h.role {
		case keyRole:
			l.keys = append(l.keys, keyColumn{i, schema.Only(schema.Key, h.key)[0]})
			l.hasOp, l.hasRunID = l.hasOp || h.key == "op", l.hasRunID || h.key == "run_id"
		case furtherRole, droppedRole:
			l.further, names = append(l.further, i), append(names, h.name)
		}
	}
	l.survey, l.nights = columns.NewSurvey(names), map[string]string{}
	l.value = l.headings[l.valueAt()]
	if err := l.settleSize(o); err != nil {
		return err
	}
	if l.at[rateRole] >= 0 {
		return l.settleRate(o)
	}
	return l.settleTime(o, first[l.valueAt()])
}

// settleRole makes a further column of one that has a name of pongfit's and holds something else.
func (l *layout) settleRole(o *Options, h *heading, cell string) {
	fits := true
	switch {
	case columns.IsNull(cell):
	case h.role == furtherRole && columns.IsDate(h.name) && o.Night == "" && l.at[nightRole] < 0 &&
		columns.HoldsDate(cell):
		h.role = nightRole
	case h.role == keyRole && h.key == "labels":
		fits = strings.Contains(cell, "=")
	case h.role == keyRole:
		fits = setKeyField(&table.Key{}, schema.Only(schema.Key, h.key)[0], cell) == nil
	case h.role == statusRole:
		_, fits = statuses[strings.ToLower(cell)]
	case h.role == statRole:
		_, fits = stats[strings.ToLower(cell)]
	}
	if !fits {
		h.role = furtherRole
	}
}

func (l *layout) settleSize(o *Options) error {
	if l.at[sizeRole] < 0 {
		return nil
	}
	l.size = l.headings[l.at[sizeRole]]
	named, isKnown := units.BytesIn(l.size.unit)
	flagged, _ := units.BytesIn(o.SizeUnit)
	isClear := isKnown && named != 1e3 && named != 1e6
	switch {
	case o.SizeUnit == "" && l.size.unit != "" && !isClear:
		return fmt.Errorf("the unit of %q could mean more than one thing; say which with --size-unit, "+
			"such as KiB (1024) or kB (1000)", l.size.name)
	case o.SizeUnit != "" && isClear && named != flagged:
		return fmt.Errorf("the header says %q and --size-unit says %s; leave the flag out, or correct the header",
			l.size.name, o.SizeUnit)
	}
	l.size.unit = cmp.Or(o.SizeUnit, l.size.unit, "B")
	return nil
}

func (l *layout) settleTime(o *Options, firstCell string) error {
	named, isKnown := units.PerSecond(l.value.unit)
	flagged, _ := units.PerSecond(o.TimeUnit)
	_, cellUnit := units.Split(firstCell)
	isInRows := cellUnit != "" || l.at[unitRole] >= 0
	switch {
	case o.TimeUnit != "" && isKnown && named != flagged:
		return fmt.Errorf("the header says %q and --time-unit says %s; leave the flag out, or correct the header",
			l.value.name, o.TimeUnit)
	case o.TimeUnit == "" && l.value.unit != "" && !isKnown && !isInRows:
		return fmt.Errorf("pongfit does not know the unit of %q; say it with --time-unit s, ms, us or ns", l.value.name)
	case o.TimeUnit == "" && l.value.unit == "" && !isInRows:
		return errors.New("nothing says what unit the times are in; say it with --time-unit s, ms, us or ns")
	case o.RoundTrip && l.value.oneWay:
		return fmt.Errorf("the header says %q and --round-trip says the opposite; leave the flag out, or correct the header",
			l.value.name)
	}
	if o.TimeUnit != "" || !isKnown {
		l.value.unit = o.TimeUnit
	}
	l.value.roundTrip = l.value.roundTrip || o.RoundTrip
	return nil
}

func (l *layout) settleRate(o *Options) error {
	var isKnown bool
	l.value.unit = cmp.Or(o.RateUnit, l.value.unit) // the flag wins, since a header's MB may be MiB
	l.bytesPerUnit, isKnown = units.BytesPerSecond(l.value.unit)
	switch {
	case !isKnown:
		return fmt.Errorf("%q is a rate, and does not say clearly in what unit; say it with --rate-unit, "+
			"such as MB/s, MiB/s or Gbit/s", l.value.name)
	case l.at[sizeRole] < 0 && !o.Size.Known:
		return errors.New("a rate needs the size of its messages, which this table lacks; give it with --size")
	}
	if l.value.stat == table.Raw {
		l.value.stat = table.Mean
	}
	return nil
}

// rule says how the table's numbers are taken.
func (l *layout) rule(o *Options) string {
	sizes := fmt.Sprintf("column %d has sizes in %s", l.at[sizeRole]+1, l.size.unit)
	if l.at[sizeRole] < 0 {
		sizes = "the size is unknown"
		if o.Size.Known {
			sizes = "the size is " + units.Size(o.Size.N)
		}
	}
	values := "one-way times, taken as they are, in " + cmp.Or(l.value.unit, "each cell's unit")
	switch {
	case l.at[rateRole] >= 0:
		values = fmt.Sprintf("rates in %s (%.0f B/s), stored as the time per message of one stream",
			l.value.unit, l.bytesPerUnit)
	case l.value.roundTrip:
		values = "whole round trips, halved, in " + cmp.Or(l.value.unit, "each cell's unit")
	}
	return fmt.Sprintf("plain table: %s; column %d has %s", sizes, l.valueAt()+1, values)
}

// isRow reports whether the size is a number, and the value one or missing.
func (l *layout) isRow(cells []string) bool {
	if max(l.at[sizeRole], l.valueAt(), l.at[dstRole]) >= len(cells) {
		return false
	}
	value := cells[l.valueAt()]
	if l.at[sizeRole] < 0 {
		return isQuantity(value)
	}
	return isQuantity(cells[l.at[sizeRole]]) && (isQuantity(value) || columns.IsNull(value))
}

// isQuantity reports whether a cell is a number, with a unit or without.
func isQuantity(cell string) bool {
	number, unit := units.Split(cell)
	_, withPoint := parseNumber(number, '.')
	_, withComma := parseNumber(number, ',')
	return (withPoint || withComma) && (unit == "" || isUnit(unit))
}

// mayBeRow reports whether a line inside a table is meant as a row, sound or not.
func (l *layout) mayBeRow(cells []string) bool {
	at := l.at[sizeRole]
	if at < 0 || l.hasOp && cellAt(cells, at) == "" {
		return startsLikeNumber(cellAt(cells, l.valueAt()))
	}
	return startsLikeNumber(cellAt(cells, at))
}

// cellAt returns a row's cell, or "" if it has none there.
func cellAt(cells []string, at int) string {
	if at < 0 || at >= len(cells) {
		return ""
	}
	return cells[at]
}
