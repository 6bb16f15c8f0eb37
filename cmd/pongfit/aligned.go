package main

import (
	"bufio"
	"bytes"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/table"
)

// aligned is a table for people. Each row belongs to a key, of which it shows
// the pair, any labels, and whichever other columns differ between rows.
type aligned struct {
	headings []string
	keys     []table.Key
	rows     [][]string
	owners   []int // by row, into keys

	severalClusters bool // among all the tables that are printed together
	saysWhat        bool // its own cells say what was timed, and under which load
}

// printAligned prints those of the tables that have rows, with an empty line between.
func printAligned(out *bufio.Writer, tables ...*aligned) {
	tables = slices.DeleteFunc(tables, func(t *aligned) bool { return t.rows == nil })
	clusters := map[string]bool{}
	for _, t := range tables {
		for i := range t.keys {
			clusters[t.keys[i].Cluster] = true
		}
	}
	for i, t := range tables {
		if i > 0 {
			fmt.Fprintln(out)
		}
		t.severalClusters = len(clusters) > 1
		t.print(out)
	}
}

func (t *aligned) add(key *table.Key, cells ...string) {
	k := schema.AcrossSizes.Of(key)
	if t.saysWhat {
		k = (schema.AcrossOps | schema.AcrossMetrics | schema.AcrossLoads | schema.AcrossMsgs).Of(&k)
	}
	if n := len(t.keys); n == 0 || t.keys[n-1] != k {
		t.keys = append(t.keys, k)
	}
	t.rows, t.owners = append(t.rows, cells), append(t.owners, len(t.keys)-1)
}

// addModel adds a row of a model. A class takes the place of a pair.
func (t *aligned) addModel(m *table.Model, cells ...string) {
	key := m.Key
	if m.Class != "" && m.SrcHost == "" {
		key.SrcHost = m.Label()
	}
	t.add(&key, cells...)
}

// telling returns the key's columns that the rows cannot be told apart without.
func (t *aligned) telling() []schema.Column[table.Key] {
	return slices.DeleteFunc(slices.Clone(schema.Key), func(c schema.Column[table.Key]) bool { return !t.needs(c) })
}

func (t *aligned) needs(c schema.Column[table.Key]) bool {
	switch c.Name {
	case "src_host", "dst_host", "src_rank", "dst_rank":
		return false
	case "labels":
		return slices.ContainsFunc(t.keys, func(k table.Key) bool { return k.Labels != "" })
	case "cluster":
		return t.severalClusters || t.differs(c, func(*table.Key) string { return "" })
	case "op": // a rate's operation says whether other streams ran beside it
		return ops.IsRate(&t.keys[0]) || t.differs(c, func(*table.Key) string { return "" })
	case "metric", "variant":
		return t.differs(c, func(*table.Key) string { return "" })
	}
	// Where a row came from matters only between the rows of one pair.
	return t.differs(c, func(k *table.Key) string {
		group := k.Cluster + "\x00" + k.Labels + "\x00" + k.Label()
		if c.Name == "concurrency" {
			return group + k.Op
		}
		return group
	})
}

// differs reports whether a column has two values within any group of rows.
func (t *aligned) differs(c schema.Column[table.Key], groupOf func(*table.Key) string) bool {
	seen := map[string]any{}
	for i := range t.keys {
		group, value := groupOf(&t.keys[i]), plainValue(c.Field(&t.keys[i]))
		if other, found := seen[group]; found && other != value {
			return true
		}
		seen[group] = value
	}
	return false
}

func (t *aligned) print(out *bufio.Writer) {
	if len(t.rows) == 0 {
		return
	}
	var padded bytes.Buffer
	w := tabwriter.NewWriter(&padded, 0, 0, 2, ' ', 0)
	line := func(cells []string) {
		for i := range cells {
			cells[i] = text.Printable(cells[i])
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	telling, headings := t.telling(), []string{"pair"}
	if !slices.ContainsFunc(t.keys, func(k table.Key) bool { return k.SrcHost != "" }) {
		headings[0] = "of"
	}
	for _, c := range telling {
		headings = append(headings, c.Name)
	}
	line(append(headings, t.headings...))
	for i, row := range t.rows {
		key := &t.keys[t.owners[i]]
		cells := []string{key.Label()}
		for _, c := range telling {
			cell := "-"
			if v := plainValue(c.Field(key)); v != nil {
				cell = fmt.Sprint(v)
			}
			cells = append(cells, cell)
		}
		line(append(cells, row...))
	}
	_ = w.Flush() // into memory
	for row := range bytes.Lines(padded.Bytes()) {
		fmt.Fprintf(out, "%s\n", bytes.TrimRight(row, " \n"))
	}
}
