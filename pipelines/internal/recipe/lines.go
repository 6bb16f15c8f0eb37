package recipe

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// place is the way to a value: its keys, and its position wherever it lies in an array, such as collect, 0, flags, 2.
type place []string

func (p place) key(name string) place { return append(slices.Clone(p), name) }
func (p place) item(i int) place      { return p.key("#" + strconv.Itoa(i)) }

// id is the same for two spellings of a place, since keys are matched whatever their case.
func (p place) id() string { return strings.ToLower(strings.Join(p, "\x00")) }

// String returns the keys with dots between, as a message names them.
func (p place) String() string {
	isItem := func(step string) bool { return strings.HasPrefix(step, "#") }
	return strings.Join(slices.DeleteFunc(slices.Clone(p), isItem), ".")
}

// lineIndex has the line on which each place first appears.
type lineIndex map[string]int

// of returns the line of a place, or of the nearest one around it that is written out, or 0.
func (index lineIndex) of(p place) int {
	for ; len(p) > 0; p = p[:len(p)-1] {
		if line := index[p.id()]; line > 0 {
			return line
		}
	}
	return 0
}

// fault returns an error that names the line of a place.
func (r *Recipe) fault(p place, format string, args ...any) error {
	where := r.Path
	if line := r.lines.of(p); line > 0 {
		where += ":" + strconv.Itoa(line)
	}
	return Bad(fmt.Errorf("%s: %w", where, fmt.Errorf(format, args...)))
}

type indexer struct {
	index    lineIndex
	newlines []int          // their offsets
	counts   map[string]int // of the tables so far in each array of tables
}

// indexLines finds the places in a document that is known to be valid.
func indexLines(source []byte) lineIndex {
	x := indexer{index: lineIndex{}, counts: map[string]int{}}
	offset := 0
	for line := range bytes.Lines(source) {
		offset += len(line)
		x.newlines = append(x.newlines, offset-1)
	}
	var parser unstable.Parser
	parser.Reset(source)
	var table place
	for parser.NextExpression() {
		switch node := parser.Expression(); node.Kind {
		case unstable.Table, unstable.ArrayTable:
			table = x.header(node)
		case unstable.KeyValue:
			x.keyValue(table, node)
		}
	}
	return x.index
}

func (x *indexer) note(p place, node *unstable.Node) {
	if node.Raw.Length > 0 && x.index[p.id()] == 0 {
		before, _ := slices.BinarySearch(x.newlines, int(node.Raw.Offset))
		x.index[p.id()] = before + 1
	}
}

// header returns the table that a [header] or a [[header]] opens. A key that names an array of tables stands for the
// last of them.
func (x *indexer) header(node *unstable.Node) (table place) {
	for keys := node.Key(); keys.Next(); {
		table = table.key(string(keys.Node().Data))
		x.note(table, keys.Node())
		if node.Kind == unstable.ArrayTable && keys.IsLast() {
			x.counts[table.id()]++
		}
		if count := x.counts[table.id()]; count > 0 {
			table = table.item(count - 1)
			x.note(table, keys.Node())
		}
	}
	return table
}

func (x *indexer) keyValue(p place, node *unstable.Node) {
	for keys := node.Key(); keys.Next(); {
		if len(p) > deepestPlace {
			return
		}
		p = p.key(string(keys.Node().Data))
		x.note(p, keys.Node())
	}
	x.value(p, node.Value())
}

// deepestPlace is more steps than any valid place has. Deeper ones are not indexed.
const deepestPlace = 8

func (x *indexer) value(p place, node *unstable.Node) {
	children := node.Children()
	for i := 0; len(p) <= deepestPlace && children.Next(); i++ {
		switch child := children.Node(); node.Kind {
		case unstable.InlineTable:
			x.keyValue(p, child)
		case unstable.Array:
			x.note(p.item(i), child)
			x.value(p.item(i), child)
		}
	}
}
