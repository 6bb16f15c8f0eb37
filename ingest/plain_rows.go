package ingest

import (
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"math"
	"path/filepath"
	"strings"

	"github.com/pongfit/pongfit/internal/columns"
	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// plainRows is the second pass over plain tables, which hands on their rows.
type plainRows struct {
	decimal byte
	current *plainTable
}

// plainTable is a run of rows that are one launch's.
type plainTable struct {
	*layout
	base    table.Key
	isRates bool // the rows now have no header of their own, and the text above them speaks of rates
	watch   cutWatch

	mayBeCollective bool // nothing says that it is a pair's

	series     map[uint64]bool // the first ones, by the hash of a row's key cells and size
	hasRepeats bool
	keys       map[string]*table.Key // by a row's key cells
	keyCells   []byte
	runIDs     map[uint64]string // by the hash of a key
}

func (p *plainRows) skip(r *reader, line int, message string) { r.skipAt(line, "%s", message) }

func (p *plainRows) needsRowsOf(*layout) bool { return true }

func (p *plainRows) take(r *reader, l *layout, cells []string, since *gap) {
	if t := p.current; t == nil || t.layout != l || t.endsAt(r, cells, since) {
		if t != nil && t.layout == l && !since.header && since.rates && l.at[rateRole] < 0 {
			t.isRates = true
			r.skip("the text above these rows speaks of rates; give them a header such as size_bytes,MB/s")
		} else {
			p.current = newPlainTable(r, l)
		}
	} else {
		for _, d := range since.doubts {
			r.skipAt(d.line, "%q is not a row of the table", text.Excerpt(d.text))
		}
	}
	if t := p.current; !t.isRates {
		if err := t.addRow(r, cells, p.decimal); err != nil {
			r.skip("%v", err)
		}
	}
}

func newPlainTable(r *reader, l *layout) *plainTable {
	t := &plainTable{
		layout: l, series: map[uint64]bool{}, keys: map[string]*table.Key{}, runIDs: map[uint64]string{},
	}
	op, metric := table.OpPingPong, table.MetricHalfRTT
	if l.at[rateRole] >= 0 {
		op, metric = ops.Stream, table.MetricGap
	}
	if l.at[srcRole] >= 0 {
		t.base = r.keyOf(op, metric, "")
		return t
	}
	t.mayBeCollective = op == table.OpPingPong && !l.hasOp && r.Format == "" && r.Columns == nil
	collective := collectiveIn(r.caption())
	if collective == "" {
		collective = collectiveIn(filepath.Base(r.name))
	}
	if collective != "" && t.mayBeCollective {
		op, metric = collective, table.MetricRankMean
		r.rule("the table is taken for " + op + ", which its caption or its file names; --format plain makes it a ping-pong")
	}
	t.base = r.begin(op, metric, "", metric != table.MetricRankMean)
	return t
}

// endsAt reports whether a row starts a new table. A header that only repeats, as at the top of a page, starts none.
func (t *plainTable) endsAt(r *reader, cells []string, since *gap) bool {
	switch {
	case since.renamed, since.header && (since.words || t.isRates):
		return true
	case since.header, since.words && (!t.hasRepeats || since.rates):
		return t.series[t.seriesOf(r, cells)]
	}
	return false
}

// seriesOf returns a hash of what a row is of, and leaves that but for the size in keyCells.
func (t *plainTable) seriesOf(r *reader, cells []string) uint64 {
	t.keyCells = t.keyCells[:0]
	add := func(at int) { t.keyCells = append(append(t.keyCells, cellAt(cells, at)...), 0) }
	add(t.at[srcRole])
	add(t.at[dstRole])
	add(t.at[nightRole])
	for _, column := range t.layout.keys {
		add(column.at)
	}
	for _, label := range t.decision.Labels {
		add(t.further[label.Column])
	}
	return maphash.Bytes(r.seed, append(t.keyCells, cellAt(cells, t.at[sizeRole])...))
}

// hasWidth reports whether a row has the cells that are read, and none beyond the table's.
func (l *layout) hasWidth(cells []string) bool {
	n := filled(cells)
	needed := max(l.at[sizeRole], l.valueAt(), l.at[srcRole], l.at[dstRole], l.lastKeyCell()) + 1
	return n <= l.width && len(cells) >= needed && (l.delimiter != spaces || n == l.width)
}

func (l *layout) lastKeyCell() int {
	last := l.at[nightRole]
	for _, column := range l.keys {
		last = max(last, column.at)
	}
	for _, label := range l.decision.Labels {
		last = max(last, l.further[label.Column])
	}
	return last
}

var (
	statuses = map[string]table.Status{
		"ok": table.OK, "pass": table.OK, "passed": table.OK, "success": table.OK, "done": table.OK,
		"completed": table.OK, "0": table.OK, "": table.OK,
		"warmup": table.Warmup, "late": table.Late, "below_clock": table.BelowClock, "timeout": table.Timeout,
	}
	stats = map[string]table.Stat{
		"raw": table.Raw, "mean": table.Mean, "avg": table.Mean, "median": table.Median, "min": table.Min,
	}
)

// addRow hands on a row, or says why it cannot be used.
func (t *plainTable) addRow(r *reader, cells []string, decimal byte) error {
	const maxSeries = 1 << 17
	if !t.hasWidth(cells) {
		return fmt.Errorf("%q has %s, and the table %d", text.Excerpt(r.Text()), units.Count(filled(cells), "cell"), t.width)
	}
	size, ok := t.sizeIn(&r.Options, cells, decimal)
	if !ok {
		return fmt.Errorf("%q is not a size in whole bytes", text.Excerpt(cells[t.at[sizeRole]]))
	}
	if t.watch.isCut(r, cells[len(cells)-1]) {
		return nil
	}
	series := t.seriesOf(r, cells)
	if t.series[series] {
		t.hasRepeats = true
	} else if len(t.series) < maxSeries {
		t.series[series] = true
	}
	key, err := t.keyOf(r, cells)
	if err != nil {
		return err
	}
	status, ok := statuses[strings.ToLower(valueAt(cells, t.at[statusRole]))]
	if !ok {
		return fmt.Errorf("the row's status is %q", text.Excerpt(cells[t.at[statusRole]]))
	}
	stat, n, err := t.statOf(cells)
	if err != nil {
		return err
	}
	if status == table.Timeout || t.isSummaries && cells[t.valueAt()] == "" { // a series without one valid sample
		r.emit(key, size, math.NaN(), stat, n, table.Timeout)
		return nil
	}
	seconds, err := t.secondsIn(cells, size, decimal)
	switch {
	case err != nil:
		return err
	case t.at[rateRole] >= 0 && size.N == 0: // an empty message has no rate
	case status == table.OK:
		r.add(key, size, seconds, stat, n)
	default:
		r.emit(key, size, seconds, stat, n, status)
	}
	return nil
}

func (l *layout) statOf(cells []string) (stat table.Stat, n int64, err error) {
	stat = l.value.stat
	if cell := valueAt(cells, l.at[statRole]); cell != "" {
		named, isKnown := stats[strings.ToLower(cell)]
		if !isKnown {
			return 0, 0, fmt.Errorf("the row's stat is %q, and not raw, mean, median or min", text.Excerpt(cell))
		}
		stat = named
	}
	if stat == table.Raw {
		return stat, 1, nil
	}
	n, _ = parseCount(strings.TrimSuffix(cellAt(cells, l.at[countRole]), ".0")) // 0 is unknown
	return stat, n, nil
}

func (l *layout) secondsIn(cells []string, size table.Int, decimal byte) (float64, error) {
	cell := cells[l.valueAt()]
	if l.at[rateRole] >= 0 {
		rate, isNumber := parseNumber(cell, decimal)
		if !isNumber || !(rate > 0) && size.N > 0 {
			return 0, fmt.Errorf("%q is not a rate above 0", text.Excerpt(cell))
		}
		return float64(size.N) / (rate * l.bytesPerUnit), nil
	}
	number, unit := units.Split(cell)
	if unit == "" {
		unit = valueAt(cells, l.at[unitRole])
	}
	v, isNumber := parseNumber(number, decimal)
	perSecond, isTime := units.PerSecond(cmp.Or(unit, l.value.unit))
	if !isNumber || !isTime {
		return 0, fmt.Errorf("%q is not a time", text.Excerpt(joinWords(cell, cellAt(cells, l.at[unitRole]))))
	}
	if l.value.roundTrip {
		v /= 2
	}
	return v / perSecond, nil
}

func (l *layout) sizeIn(o *Options, cells []string, decimal byte) (table.Int, bool) {
	if l.at[sizeRole] < 0 {
		return o.Size, true
	}
	cell := cells[l.at[sizeRole]]
	if l.hasOp && cell == "" { // a barrier has none
		return table.Int{}, true
	}
	if n, isCount := parseCount(cell); isCount && l.size.unit == "B" {
		return table.Some(n), true
	}
	number, unit := units.Split(cell)
	scale, hasUnit := units.BytesIn(cmp.Or(unit, l.size.unit))
	v, ok := parseNumber(number, decimal)
	size, whole := units.WholeBytes(v * scale)
	if scale == 1 && (!whole || !ok) { // bytes have no fractions, so 1.024 can only be 1024
		v, ok = parseNumber(number, otherMark(decimal))
		size, whole = units.WholeBytes(v)
	}
	return table.Some(size), ok && hasUnit && whole
}

// keyOf returns the key of the row that seriesOf has just seen.
func (t *plainTable) keyOf(r *reader, cells []string) (*table.Key, error) {
	if key := t.keys[string(t.keyCells)]; key != nil {
		return key, nil
	}
	key := t.base
	if err := t.fillKey(&key, cells); err != nil {
		return nil, err
	}
	if name := labels.Conflict(t.base.Labels, key.Labels); name != "" {
		r.warnOnce("%s: the table gives the label %s itself, and its values count", r.name, name)
	}
	if warning := t.spellings.Note(key.Labels); warning != "" {
		r.warn("%s:%d: %s", r.name, r.Line(), warning)
	}
	if t.at[srcRole] >= 0 && !t.hasRunID {
		key.RunID = t.runIDOf(r, &key)
	}
	t.keys[string(t.keyCells)] = &key
	return &key, nil
}

// runIDOf counts a table once for each key, however many ways its rows spell that.
func (t *plainTable) runIDOf(r *reader, key *table.Key) string {
	hash := maphash.Comparable(r.seed, *key)
	if t.runIDs[hash] == "" {
		t.runIDs[hash] = r.ownRunID(key)
	}
	return t.runIDs[hash]
}

func (t *plainTable) fillKey(key *table.Key, cells []string) error {
	if t.at[srcRole] >= 0 {
		key.SrcHost, key.DstHost = cells[t.at[srcRole]], cells[t.at[dstRole]]
		if t.hasOp {
			key.SrcHost, key.DstHost = valueAt(cells, t.at[srcRole]), valueAt(cells, t.at[dstRole])
		} else if key.SrcHost == "" || key.DstHost == "" {
			return errors.New("the row lacks a host")
		}
	}
	if night := t.nights[valueAt(cells, t.at[nightRole])]; night != "" {
		key.Night = night
	}
	// Where pongfit wrote the table, a row without a night is one whose night was never known.
	if key.Night == "" && len(t.nights) > 0 && (!t.hasOp || !t.hasRunID) {
		return errors.New("the row has no night, and others have one; fill it in, or give it with --night")
	}
	key.Labels = labels.Merge(key.Labels, t.decision.Text(t.furtherCells(nil, cells)))
	for _, label := range t.decision.Labels {
		if collective := collectiveIn(cells[t.further[label.Column]]); collective != "" && t.mayBeCollective {
			key.Op, key.Metric, key.SrcHost, key.DstHost = collective, table.MetricRankMean, "", ""
		}
	}
	hasMetric := false
	for _, column := range t.layout.keys {
		cell := valueAt(cells, column.at)
		if err := setKeyField(key, column.Column, cell); err != nil {
			return err
		}
		hasMetric = hasMetric || column.Name == "metric" && cell != ""
	}
	if t.hasOp {
		completeOp(key, hasMetric)
	}
	return nil
}

// completeOp spells an op from a table as pongfit does, and gives it its usual metric if the table gives none.
func completeOp(key *table.Key, hasMetric bool) {
	if op := snake(key.Op); op != "" {
		key.Op = op
	}
	columns.CompleteOp(key, hasMetric)
}

// setKeyField sets a column of the key from a cell, unless that is empty.
func setKeyField(key *table.Key, column schema.Column[table.Key], cell string) error {
	if cell == "" {
		return nil
	}
	if column.Name == "labels" {
		own, err := labels.Normalize(cell)
		key.Labels = labels.Merge(key.Labels, own)
		return err
	}
	switch field := column.Field(key).(type) {
	case *string:
		*field = cell
	case *table.Int:
		n, isCount := parseCount(strings.TrimSuffix(cell, ".0"))
		if !isCount {
			return fmt.Errorf("%s is %q; it must be a whole number", column.Name, text.Excerpt(cell))
		}
		*field = table.Some(n)
	}
	return nil
}
