package store

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/columns"
	"github.com/pongfit/pongfit/internal/units"
)

// dates is what the night column of another program's table holds.
type dates struct {
	*Reading
	cells      []string // each once
	undated    int64    // rows
	isZoneless bool     // instants, of which the file does not say where they were taken
	isRewrite  bool     // it has the columns of a table that pongfit wrote
}

// settleNights finds the night that each date stands for, and decides what becomes of the rows that have none.
func settleNights(readings []*Reading, hasNight bool, notes *Notes) error {
	var all []dates
	var allCells []string
	for _, r := range readings {
		err := r.With(func(f *File) error {
			if !f.has(nightColumn) {
				return nil
			}
			d, err := f.readDates()
			all, allCells = append(all, d), append(allCells, d.cells...)
			return err
		})
		if err != nil {
			return err
		}
	}
	var doubts, failures []string
	for _, d := range all {
		place := fmt.Sprintf("%s: in the column %q", d.Path, d.heading(nightColumn))
		doubt, err := d.settle(allCells)
		switch {
		case err != nil && !columns.IsDate(d.heading(nightColumn)):
			return fmt.Errorf("%s, %w", place, err)
		case err != nil: // a column called day or date need not be meant as the night
			failures = append(failures, fmt.Sprintf("%s, %v; until then it gives no night", place, err))
			d.further = append(d.further, d.heading(nightColumn))
			delete(d.headings, nightColumn)
		case doubt != "":
			doubts = append(doubts, place+", "+doubt)
		}
	}
	notes.Warnings = slices.Concat(notes.Warnings, failures[:min(len(failures), 1)], doubts[:min(len(doubts), 1)])
	if !hasNight && allCells != nil {
		settleUndated(all, notes)
	}
	return nil
}

func (f *File) readDates() (dates, error) {
	d := dates{Reading: f.reading, isRewrite: f.Table != Samples || f.has("op") && f.has("run_id")}
	seen := map[string]bool{}
	for i := range f.starts {
		g := f.openGroup(i, []field{{name: nightColumn}})
		err := g.eachStretch(func(rows int64) (bool, error) {
			night := g.columns[0]
			d.isZoneless = night.isInstant && night.zone == nil
			switch cell := night.cellText(); {
			case cell == "":
				d.undated += rows
			case !seen[cell]:
				seen[cell] = true
				d.cells = append(d.cells, cell)
			}
			return true, nil
		})
		g.close()
		if err != nil {
			return d, err
		}
	}
	return d, nil
}

// settle reads a file's dates alone or, if that leaves open whether the day comes first, with those of all files.
func (d dates) settle(allCells []string) (doubt string, err error) {
	nights, doubt, err := columns.Nights(d.cells)
	if err != nil {
		together, _, errTogether := columns.Nights(allCells)
		if errTogether != nil {
			return "", err
		}
		nights = together
	}
	d.nights = nights
	hasTimeOfDay := func(cell string) bool { return !strings.HasSuffix(cell, "T00:00:00Z") }
	if doubt == "" && d.isZoneless && slices.ContainsFunc(d.cells, hasTimeOfDay) {
		doubt = "the timestamps have no time zone, so their days are those in UTC; for local days, store dates"
	}
	return doubt, nil
}

// settleUndated leaves out the rows that have no night, which would otherwise make a night of their own.
// Where pongfit wrote the table first, they are rows whose night was never known, and they stay.
func settleUndated(all []dates, notes *Notes) {
	for _, d := range all {
		folderNight, _ := d.Folders.Has(nightColumn)
		if d.undated == 0 || d.nights == nil || folderNight != "" {
			continue
		}
		found := fmt.Sprintf("%s: %s without a night, though others have one", d.Path, units.Count(d.undated, "row"))
		const advice = "fill it in, or give it with --night"
		if d.isRewrite {
			notes.Warnings = append(notes.Warnings, found+"; they count for none of those nights; "+advice)
		} else {
			d.skipsUndated = true
			notes.Skipped = append(notes.Skipped, found+", skipped; "+advice)
		}
	}
}
