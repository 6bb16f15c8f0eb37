package store

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pongfit/pongfit/internal/columns"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/table"
)

// Reading says how a Parquet file is read. One of ours is read as it is stored. Another program's may spell our columns
// otherwise, leave some to its KEY=VALUE folders, hold any kind of date, and have further columns.
//
// The readings of a job's files pass through [Interpret] together, and do not change after that.
type Reading struct {
	Path    string
	Folders columns.Folders // those that the caller is to apply to each key

	table     string
	headings  map[string]string // the file's name for each of our columns that it spells otherwise
	constants map[string]string // our columns that only the folders have
	further   []string          // the columns that are not ours, and can be read as text
	opaque    []string          // those that cannot
	isForeign bool

	nights       map[string]string // by the cells of the night column
	skipsUndated bool
	labelled     []string // the further columns that are labels, in the order of decision's
	decision     columns.Decision
}

// AsStored returns the reading of a file that pongfit wrote, or that is to be taken as if it had.
func AsStored(path string) *Reading { return &Reading{Path: path} }

// With opens the file for as long as use runs.
func (r *Reading) With(use func(*File) error) error {
	return WithFile(r.Path, func(f *File) error {
		f.reading, f.Table = r, cmp.Or(r.table, f.Table)
		return use(f)
	})
}

// ownColumns lists the columns of each table, and among them those beside the key that tell its rows apart.
var ownColumns = map[string]struct {
	fields   []field
	identity []string
}{
	Samples:    {sampleFields(true), nil},
	Summaries:  {fieldsOf(schema.Summaries, new(table.Summary)), nil},
	Histograms: {fieldsOf(schema.Histograms, new(schema.BinRow)), []string{"bin_hi_s"}},
	Models: {
		fieldsOf(schema.Models, &schema.ModelRow{Model: new(table.Model)}),
		[]string{"class", "model", "param", "size_lo_bytes"},
	},
	Topology: {fieldsOf(schema.Topology, new(table.Membership)), []string{"host", "level"}},
	Findings: {fieldsOf(schema.Findings, new(table.Finding)), []string{"kind", "hosts"}},
}

// Reading returns how to read an open file that lies in some folders. It may change f.Table, since a folder may stand
// for a column by which a table is told.
func (f *File) Reading(folders columns.Folders) *Reading {
	r := &Reading{Path: f.path, Folders: folders, isForeign: !f.Ours}
	if f.Ours {
		return r
	}
	f.reading, r.headings, r.constants = r, map[string]string{}, map[string]string{}
	for _, folder := range folders {
		r.constants[folder.Name] = folder.Value
	}
	if !f.namesItsTable {
		f.Table = f.tableByColumns()
	}
	r.table = f.Table
	own := ownColumns[f.Table].fields
	r.takeFolders(own)
	r.sortColumns(f, own)
	return r
}

// takeFolders keeps as constants the folders that are named like our columns. The others are left to be labels.
func (r *Reading) takeFolders(own []field) {
	clear(r.constants)
	r.Folders = slices.DeleteFunc(slices.Clone(r.Folders), func(folder columns.Folder) bool {
		want, isOwn := fieldNamed(own, folder.Name)
		_, err := strconv.ParseFloat(folder.Value, 64)
		suits := want.kind == text || folder.Value == "" || err == nil && want.kind != boolean
		if !isOwn || !suits || want.name == labelsColumn || want.name == nightColumn {
			return false
		}
		r.constants[want.name] = folder.Value
		return columns.KeyColumn(want.name) == ""
	})
}

// fieldNamed finds the field that a heading names, however it is capitalised or spaced.
func fieldNamed(fields []field, heading string) (field, bool) {
	names := []string{heading, columns.KeyColumn(heading), strings.Join(columns.Words(heading), "_")}
	at := slices.IndexFunc(fields, func(f field) bool { return slices.Contains(names, f.name) })
	if at < 0 {
		return field{}, false
	}
	return fields[at], true
}

// sortColumns tells the file's columns into ours, further ones and opaque ones.
func (r *Reading) sortColumns(f *File, own []field) {
	root := f.parquet.MetaData().Schema.Root()
	for i := range root.NumFields() {
		heading := root.Field(i).Name()
		want, isOwn := fieldNamed(own, heading)
		asText, isText := f.cursorOn(heading, field{})
		switch _, suits := f.cursorOn(heading, want); {
		case isOwn && heading == want.name && f.stores(heading):
		case isOwn && suits && !f.stores(want.name) && r.headings[want.name] == "":
			r.headings[want.name] = heading
		case !isText:
			r.opaque = append(r.opaque, heading)
		case strings.HasPrefix(heading, pandasIndex) && asText.stored == integer: // row numbers
		default:
			r.further = append(r.further, heading)
		}
	}
	_, hasNightFolder := r.Folders.Has(nightColumn)
	if at := slices.IndexFunc(r.further, columns.IsDate); at >= 0 && !hasNightFolder && !f.has(nightColumn) {
		r.headings[nightColumn] = r.further[at]
		r.further = slices.Delete(r.further, at, at+1)
	}
}

// pandasIndex starts the name under which pandas stores an index that has none.
const pandasIndex = "__index_level_"

// cursorOn returns a cursor for one of the file's columns, and whether its type can be read as a field's.
func (f *File) cursorOn(heading string, want field) (*column, bool) {
	c, err := f.column(heading, want)
	return c, err == nil && c.index >= 0
}

// Constants spells the columns that only the file's folders have.
func (r *Reading) Constants() string { return fmt.Sprint(r.constants) }

// heading returns the file's name for one of our columns.
func (r *Reading) heading(name string) string { return cmp.Or(r.headings[name], name) }

// adapt makes a cursor on one of our columns give what pongfit would have stored there.
func (g *group) adapt(c *column) {
	r := g.file.reading
	c.setDefault(r.constants[c.name])
	switch {
	case c.name == nightColumn && r.nights != nil:
		c.translate = func(cell string) string { return r.nights[cell] }
	case c.name == labelsColumn && r.isForeign:
		for _, heading := range r.labelled {
			c.companions = append(c.companions, g.open(heading, field{name: heading}))
		}
		c.translate = r.labeller(c.companions)
	}
}

// labeller returns a function that joins a cell of the labels column with the labels at some further columns' cursors.
func (r *Reading) labeller(further []*column) func(string) string {
	known := map[string]string{}
	cells := make([]string, len(further))
	var id []byte
	return func(own string) string {
		id = append(id[:0], own...)
		for i, c := range further {
			cells[i] = c.cellText()
			id = append(append(id, 0), cells[i]...)
		}
		text, found := known[string(id)]
		if !found {
			text = columns.MergeApart(columns.LabelsIn(own), r.decision.Text(cells), "column_")
			known[string(id)] = text
		}
		return text
	}
}

// cellText is the cursor's text, or "" for the words that stand for a null once a program has made text of a column.
func (c *column) cellText() string {
	if text := c.text(); !columns.IsNull(text) {
		return text
	}
	return ""
}
