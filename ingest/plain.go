package ingest

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// plainTable is the layout of a table of sizes and times.
type plainTable struct {
	*cellReader
	width int
	at    [dstRole + 1]int // each role's column, or -1
	size  heading
	time  heading
	key   table.Key
	watch cutWatch
}

// readPlain reads the file twice: until a number shows which decimal mark it uses, and then for good.
func readPlain(r *reader) error {
	r.source = plainFormat
	decimal, err := findDecimalMark(r)
	if err != nil {
		return err
	}
	return r.pass(func() error {
		var current *plainTable
		return walkPlain(r, func(t *plainTable, cells []string) bool {
			if t != current {
				current = t
				t.begin(r)
			}
			t.addRow(r, cells, decimal)
			return true
		})
	})
}

func findDecimalMark(r *reader) (decimal byte, err error) {
	if r.Decimal != "" {
		return r.Decimal[0], nil
	}
	var doubt error
	sawWhole, mark, delimiter := false, byte(0), byte(0)
	err = r.pass(func() error {
		return walkPlain(r, func(t *plainTable, cells []string) bool {
			if len(cells) <= t.at[timeRole] || !startsLikeNumber(cells[t.at[timeRole]]) {
				return true
			}
			number, _ := units.Split(cells[t.at[timeRole]])
			if i := strings.IndexAny(number, ".,"); i < 0 {
				sawWhole = true
			} else if decimal = decimalMark(number); doubt == nil {
				mark, delimiter = number[i], t.delimiter
				doubt = r.Errorf("in %q the mark could be decimal or stand between thousands; say which is decimal with --decimal . or --decimal ,", number)
			}
			return decimal == 0
		})
	})
	// Where every time has three digits after its mark, the delimiter shows the file's habit.
	switch {
	case err != nil || decimal != 0:
		return decimal, err
	case doubt == nil, mark == '.' && (delimiter != ';' || !sawWhole):
		return '.', nil
	case mark == ',' && delimiter == ';' && !sawWhole:
		return ',', nil
	}
	return 0, doubt
}

// walkPlain finds the file's tables, and calls row with each line of them until it returns false.
func walkPlain(r *reader, row func(t *plainTable, cells []string) bool) error {
	var (
		t         *plainTable
		headings  []heading
		delimiter byte
		cells     []string
		bare      error
	)
	for r.err == nil && r.Scan() {
		line := r.Text()
		trimmed := strings.Trim(line, " \t,;|\"-:=+`")
		if t != nil && trimmed != "" && trimmed[0] != '#' {
			if cells = t.split(line); t.hasNumber(cells) {
				if !row(t, cells) {
					return nil
				}
				continue
			}
		}
		if strings.ContainsAny(strings.TrimSpace(line), "\x00\r") {
			return r.Errorf("this is binary data, not a text table; %s. If it was a Parquet file, its start is damaged",
				text.Accepted)
		}
		d, found := readHeader(line)
		switch {
		case trimmed == "":
		case found != nil && (t == nil || trimmed[0] != '#' || headings != nil && slices.Equal(found, headings)):
			if t, headings, delimiter = nil, found, d; r.Format == "" && r.Columns == nil && untitled.MatchString(line) {
				return r.Errorf("this is a benchmark's header without its title, and only the title tells a ping-pong from a put or a collective; " +
					"put the title back, or if it is a ping-pong give --format plain")
			}
		case trimmed[0] == '#' || trimmed[0] == '%':
			r.scanNonTableLine(line)
		case t != nil:
			if r.HostPattern != nil && r.HostPattern.MatchString(line) {
				t = nil
				r.scanNonTableLine(line)
			} else if !row(t, cells) {
				return nil
			}
		default:
			var err error
			switch t, err = openTable(r, line, delimiter, headings); {
			case errors.Is(err, errBare):
				bare = cmp.Or(bare, r.Errorf("%w", err))
			case err != nil:
				return r.Errorf("%w", err)
			case t != nil:
				r.Unscan()
			default:
				r.scanNonTableLine(line)
			}
		}
	}
	switch {
	case t != nil || r.result.Rows > 0:
		return nil
	case bare != nil:
		return bare
	case r.Line() == 0:
		return fmt.Errorf("%s is empty; check that the benchmark ran", r.name)
	case headings != nil:
		return fmt.Errorf("%s has a header and no rows of numbers under it; check that the benchmark ran", r.name)
	}
	return fmt.Errorf("%s has no table that pongfit knows (%s); a plain one needs a header such as size_bytes,time_us",
		r.name, strings.Join(Formats(), ", "))
}

// untitled matches the headers of OSU's collectives and of IMB's tables, which many different benchmarks share.
var untitled = regexp.MustCompile(`^\s*#\s*Size\s+Avg Latency\(us\)|#bytes\s+#repetitions`)

var errBare = errors.New("no header says what these columns are; if they are bytes and one-way times, say so with --columns size,time --time-unit us (and --round-trip for whole ones)")

// openTable returns the table whose first row this line is, or nil if it is none.
func openTable(r *reader, line string, delimiter byte, headings []heading) (*plainTable, error) {
	roles, _ := rolesOf(r.Columns) // checked already
	if roles == nil {
		for _, h := range headings {
			roles = append(roles, h.role)
		}
	}
	named := roles != nil
	if !named {
		roles = []role{sizeRole, timeRole}
	}
	t := &plainTable{width: max(len(roles), len(headings))}
	for i := range t.at {
		t.at[i] = slices.Index(roles, role(i))
	}
	// A header in a comment is often set out differently from its rows.
	var cells []string
	if !slices.ContainsFunc(append([]byte{cmp.Or(delimiter, '\t')}, delimiters...), func(d byte) bool {
		t.cellReader = newCellReader(d)
		cells = t.split(line)
		return t.isRow(cells)
	}) {
		// Under a header, a faulty first row is a row like any other, and is reported.
		t.cellReader = newCellReader(cmp.Or(delimiter, spaces))
		cells = t.split(line)
		if headings == nil || len(cells) != len(headings) || len(cells) < len(roles) || !slices.ContainsFunc(cells, startsLikeNumber) {
			return nil, nil
		}
	}
	if !named {
		return nil, errBare
	}
	if headings == nil && (t.delimiter != ',' || strings.Contains(line, ".")) {
		t.width = max(t.width, filled(cells)) // columns beyond those named, and not halves of a decimal comma
	}
	if t.delimiter == spaces && headings != nil && len(cells) != len(headings) && r.Columns == nil {
		return nil, fmt.Errorf("the header has %d names and this row %d cells; say which cell is which with --columns, such as size,time", len(headings), len(cells))
	}
	return t, t.describe(r, roles, headings, cells)
}

// isRow reports whether both the size and the time are numbers.
func (t *plainTable) isRow(cells []string) bool {
	for _, i := range []int{t.at[sizeRole], t.at[timeRole]} {
		if i >= len(cells) {
			return false
		}
		number, unit := units.Split(cells[i])
		_, point := parseNumber(number, '.')
		_, comma := parseNumber(number, ',')
		if !point && !comma && (i == t.at[sizeRole] || !isMissing(cells[i])) || unit != "" && !isUnit(unit) {
			return false
		}
	}
	return true
}

func isMissing(cell string) bool {
	return slices.Contains([]string{"", "-", "na", "n/a", "#n/a", "null", "none", "-nan"}, strings.ToLower(cell))
}

func (t *plainTable) hasNumber(cells []string) bool {
	return t.at[sizeRole] < len(cells) && startsLikeNumber(cells[t.at[sizeRole]])
}

// describe settles which columns are read and in what units, or says what is unclear.
func (t *plainTable) describe(r *reader, roles []role, headings []heading, first []string) error {
	for _, wanted := range []role{sizeRole, timeRole} {
		var rivals []string
		for i, got := range roles {
			if got == wanted && r.Columns == nil {
				rivals = append(rivals, fmt.Sprintf("%q", headings[i].name))
			}
		}
		if len(rivals) > 1 {
			return fmt.Errorf("%s could each be the %s; give every column its role with --columns, such as size,-,time",
				strings.Join(rivals, " and "), map[role]string{sizeRole: "size", timeRole: "time"}[wanted])
		}
	}
	if t.at[srcRole] < 0 || t.at[dstRole] < 0 {
		t.at[srcRole], t.at[dstRole] = -1, -1
	}
	if i := t.at[sizeRole]; i < len(headings) && headings[i].role == sizeRole {
		t.size = headings[i]
	}
	if i := t.at[timeRole]; i < len(headings) && headings[i].role == timeRole {
		t.time = headings[i]
	}
	named, knownSize := units.BytesIn(t.size.unit)
	flagged, _ := units.BytesIn(r.SizeUnit)
	namedTime, _ := units.PerSecond(t.time.unit)
	flaggedTime, _ := units.PerSecond(r.TimeUnit)
	_, cellUnit := units.Split(first[t.at[timeRole]])
	switch {
	case r.SizeUnit == "" && t.size.unit != "" && (!knownSize || named == 1e3 || named == 1e6):
		return fmt.Errorf("the unit of %q could mean more than one thing; say which with --size-unit, such as KiB (1024) or kB (1000)", t.size.name)
	case r.SizeUnit != "" && knownSize && named != 1e3 && named != 1e6 && named != flagged:
		return fmt.Errorf("the header says %q and --size-unit says %s; leave the flag out, or correct the header", t.size.name, r.SizeUnit)
	case r.TimeUnit != "" && t.time.unit != "" && namedTime != flaggedTime:
		return fmt.Errorf("the header says %q and --time-unit says %s; leave the flag out, or correct the header", t.time.name, r.TimeUnit)
	case cmp.Or(r.TimeUnit, t.time.unit, cellUnit) == "":
		return errors.New("nothing says what unit the times are in; say it with --time-unit s, ms, us or ns")
	case r.RoundTrip && t.time.oneWay:
		return fmt.Errorf("the header says %q and --round-trip says the opposite; leave the flag out, or correct the header", t.time.name)
	}
	t.size.unit, t.time.unit = cmp.Or(r.SizeUnit, t.size.unit, "B"), cmp.Or(r.TimeUnit, t.time.unit)
	t.time.roundTrip = t.time.roundTrip || r.RoundTrip
	return nil
}

func (t *plainTable) begin(r *reader) {
	if t.at[srcRole] < 0 {
		t.key = r.begin(table.OpPingPong, table.MetricHalfRTT, "", true)
	} else {
		t.key = r.keyOf(table.OpPingPong, table.MetricHalfRTT, "")
	}
	taken := "one-way times, taken as they are"
	if t.time.roundTrip {
		taken = "whole round trips, halved"
	}
	r.rule(fmt.Sprintf("plain table: column %d has sizes in %s; column %d has %s, in %s",
		t.at[sizeRole]+1, t.size.unit, t.at[timeRole]+1, taken, cmp.Or(t.time.unit, "each cell's unit")))
}

func (t *plainTable) addRow(r *reader, cells []string, decimal byte) {
	if n := filled(cells); n > t.width || len(cells) <= slices.Max(t.at[1:]) || t.delimiter == spaces && n < t.width {
		r.skip("%q has %s, and the table %d", text.Excerpt(r.Text()), units.Count(n, "cell"), t.width)
		return
	}
	size, ok := t.sizeIn(cells[t.at[sizeRole]], decimal)
	if !ok {
		r.skip("%q is not a size in whole bytes", text.Excerpt(cells[t.at[sizeRole]]))
		return
	}
	if t.watch.isCut(r, cells[len(cells)-1]) {
		return
	}
	number, unit := units.Split(cells[t.at[timeRole]])
	v, isNumber := parseNumber(number, decimal)
	perSecond, hasUnit := units.PerSecond(cmp.Or(unit, t.time.unit))
	if !isNumber || !hasUnit {
		r.skip("%q is not a time", text.Excerpt(cells[t.at[timeRole]]))
		return
	}
	if t.time.roundTrip {
		v /= 2
	}
	if t.at[srcRole] >= 0 {
		if t.key.SrcHost, t.key.DstHost = cells[t.at[srcRole]], cells[t.at[dstRole]]; t.key.SrcHost == "" || t.key.DstHost == "" {
			r.skip("the row lacks a host")
			return
		}
	}
	var n int64
	if t.time.stat == table.Raw {
		n = 1
	}
	r.add(&t.key, table.Some(size), v/perSecond, t.time.stat, n)
}

func (t *plainTable) sizeIn(cell string, decimal byte) (int64, bool) {
	number, unit := units.Split(cell)
	scale, hasUnit := units.BytesIn(cmp.Or(unit, t.size.unit))
	v, ok := parseNumber(number, decimal)
	size, whole := units.WholeBytes(v * scale)
	if scale == 1 && !whole { // bytes have no fractions, so 1.024 can only be 1024
		v, ok = parseNumber(number, otherMark(decimal))
		size, whole = units.WholeBytes(v)
	}
	return size, ok && hasUnit && whole
}
