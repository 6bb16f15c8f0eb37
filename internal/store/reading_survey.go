package store

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pongfit/pongfit/internal/columns"
	"github.com/pongfit/pongfit/internal/schema"
	words "github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/table"
)

// Notes says what was made of other programs' tables. Each thing is said once, of the first file that has it.
type Notes struct {
	Rules    []string // how they are read
	Warnings []string
	Skipped  []string // rows that are left out
}

// Interpret settles the nights and the labels of other programs' tables, by a pass over the columns in question.
// It takes a job's files together, since a column may differ only between the files of one table.
// If hasNight is set, the caller has a night for the rows that lack one.
func Interpret(readings []*Reading, hasNight bool) (notes Notes, err error) {
	foreign := slices.DeleteFunc(slices.Clone(readings), func(r *Reading) bool { return !r.isForeign })
	if err := settleNights(foreign, hasNight, &notes); err != nil {
		return notes, err
	}
	for _, name := range slices.Sorted(maps.Keys(ownColumns)) {
		ofTable := slices.DeleteFunc(slices.Clone(foreign), func(r *Reading) bool { return r.table != name })
		if err := settleLabels(ofTable, &notes); err != nil {
			return notes, err
		}
	}
	return notes, nil
}

// settleLabels decides which further columns are labels, alike for all files of one kind of table.
func settleLabels(readings []*Reading, notes *Notes) error {
	var headings, opaque []string
	firstWith := map[string]string{}
	for _, r := range readings {
		for _, heading := range slices.Concat(r.further, r.opaque) {
			switch {
			case firstWith[heading] != "":
				continue
			case slices.Contains(r.opaque, heading):
				opaque = append(opaque, heading)
			default:
				headings = append(headings, heading)
			}
			firstWith[heading] = r.Path
		}
	}
	for _, heading := range opaque {
		notes.Warnings = append(notes.Warnings, fmt.Sprintf("%s: the column %q is passed over, since it holds no plain "+
			"text or numbers; to keep its values apart, store it as text", firstWith[heading], words.Excerpt(heading)))
	}
	// An index of text, as pandas.concat makes of its keys, may separate series. Its name says that it does not.
	names := slices.Clone(headings)
	for i, name := range names {
		if strings.HasPrefix(name, pandasIndex) {
			names[i] = strings.Trim(name, "_")
		}
	}
	survey := columns.NewSurvey(names)
	for _, r := range readings {
		if !survey.NeedsRows() {
			break
		}
		if err := r.With(func(f *File) error { return f.survey(survey, headings, names) }); err != nil {
			return err
		}
	}
	decision := survey.Decide()
	for _, r := range readings {
		r.adopt(decision, headings)
	}
	if decision.Labels != nil {
		notes.Rules = append(notes.Rules, firstWith[headings[decision.Labels[0].Column]]+": "+decision.Rule())
	}
	// A column that repeats its folders, as polars writes it, is not lost.
	decision.PassedOver = slices.DeleteFunc(decision.PassedOver, func(name string) bool {
		return !slices.ContainsFunc(readings, func(r *Reading) bool {
			_, isFolder := r.Folders.Has(name)
			return !isFolder
		})
	})
	if decision.PassedOver != nil && decision.Warning() != "" {
		first := headings[slices.Index(names, decision.PassedOver[0])]
		notes.Warnings = append(notes.Warnings, firstWith[first]+": "+decision.Warning())
	}
	return nil
}

// adopt takes from a decision on some headings the labels that the file has.
func (r *Reading) adopt(decision columns.Decision, headings []string) {
	for _, label := range decision.Labels {
		if heading := headings[label.Column]; slices.Contains(r.further, heading) {
			r.decision.Labels = append(r.decision.Labels, columns.Label{Column: len(r.labelled), Name: label.Name})
			r.labelled = append(r.labelled, heading)
		}
	}
}

// survey shows the file's rows to a survey of the columns with some headings, which it knows by some names.
func (f *File) survey(survey *columns.Survey, headings, names []string) error {
	var key table.Key
	var keyFields []any
	for _, c := range schema.Key {
		keyFields = append(keyFields, c.Field(&key))
	}
	identity, cells := ownColumns[f.Table].identity, make([]string, len(headings))
	for i := 0; i < len(f.starts) && survey.NeedsRows(); i++ {
		g := f.openGroup(i, fieldsOf(schema.Key, &key))
		var identifying []*column
		for _, name := range identity {
			identifying = append(identifying, g.open(f.reading.heading(name), field{name: name}))
		}
		further := map[int]*column{}
		for at, heading := range headings {
			if slices.Contains(f.reading.further, heading) && columns.NewSurvey(names[at:at+1]).NeedsRows() {
				further[at] = g.open(heading, field{name: heading})
			}
		}
		err := g.eachStretch(func(n int64) (more bool, err error) {
			for at, c := range g.columns {
				if err := c.store(keyFields[at]); err != nil {
					return false, err
				}
			}
			whole := key
			f.reading.Folders.Apply(&whole)
			for _, c := range identifying {
				whole.Variant += strconv.Quote(c.text())
			}
			for at, c := range further {
				cells[at] = c.cellText()
			}
			for range min(n, 2) { // a third row that is just the same shows nothing new
				survey.Add(&whole, cells)
			}
			return survey.NeedsRows(), nil
		})
		g.close()
		if err != nil {
			return err
		}
	}
	return nil
}

// eachStretch moves all the group's cursors down together, and calls each with the length of every stretch of rows in
// which none changes, for as long as it asks for more.
func (g *group) eachStretch(each func(rows int64) (more bool, err error)) error {
	for row, more := int64(0), true; row < g.rows && more && g.err == nil; {
		end := g.rows
		for _, c := range g.cursors {
			c.seek(row)
			end = min(end, c.until)
		}
		var err error
		more, err = each(end - row)
		if err != nil {
			return g.failure(row, err)
		}
		row = end
	}
	return g.failure(0, nil)
}
