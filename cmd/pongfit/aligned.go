package main

import (
	"bufio"
	"bytes"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/table"
)

// aligned is a table for people. Each row belongs to a key, of which it shows
// the pair and whichever other columns differ between rows.
type aligned struct {
	headings []string
	keys     []table.Key
	rows     [][]string
	owners   []int // by row, into keys
}

func (t *aligned) add(key *table.Key, cells ...string) {
	k := *key
	k.SizeBytes = table.Int{}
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
	return slices.DeleteFunc(slices.Clone(schema.Key), func(c schema.Column[table.Key]) bool {
		if strings.HasPrefix(c.Name, "src_") || strings.HasPrefix(c.Name, "dst_") {
			return true
		}
		// What was timed matters whenever it differs; where it came from, only between rows of one pair.
		acrossPairs := slices.Contains([]string{"op", "metric", "variant"}, c.Name)
		seen := map[string]any{}
		for i := range t.keys {
			label, value := t.keys[i].Label(), plainValue(c.Field(&t.keys[i]))
			if acrossPairs {
				label = ""
			} else if c.Name == "concurrency" {
				label += t.keys[i].Op
			}
			if other, ok := seen[label]; ok && other != value {
				return false
			}
			seen[label] = value
		}
		return true
	})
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
