package datadir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/pongfit/pongfit/internal/store"
)

// Expired lists the nights that still have samples, and lie more than so many days before tonight. A night in the
// future counts as today, so that a mistyped date cannot drop everything.
func (d Dir) Expired(tonight string, days int, now time.Time) (nights []string) {
	date, _ := time.Parse(time.DateOnly, min(tonight, now.Format(time.DateOnly))) // both are dates
	oldestKept := date.AddDate(0, 0, -days).Format(time.DateOnly)
	for _, night := range d.Nights() {
		parts, _ := fs.Glob(os.DirFS(d.SamplesOf(night)), "*/part-*.parquet") // the pattern is valid
		if night < oldestKept && parts != nil {
			nights = append(nights, night)
		}
	}
	return nights
}

// CheckReplaces fails unless some tables among a night's results are sound, and were made from all of its runs.
func CheckReplaces(results string, tables []string, runs []Run) error {
	summaries, _, err := store.Digest(TableIn(results, store.Summaries))
	if err != nil {
		return errors.New("it has no summaries")
	}
	for _, name := range tables {
		origin, err := store.ReadOrigin(TableIn(results, name))
		if err != nil {
			return err
		}
		isMadeFrom := func(digest string) bool {
			return slices.ContainsFunc(origin.Inputs, func(in store.InputID) bool { return in.SHA256 == digest })
		}
		isSelection := origin.Options[store.OptionPair] != "" || origin.Options[store.OptionWhere] != ""
		for _, run := range runs {
			isIncluded := len(run.Parts) == 0 || isMadeFrom(run.Digest()) || isMadeFrom(summaries)
			if isSelection || !isIncluded {
				return fmt.Errorf("its %s are not from all of %s", name, run.Name())
			}
		}
	}
	return nil
}

// DropSamples deletes the runs' parts, and records that in each run.json.
func DropSamples(runs []Run, now time.Time) error {
	for _, r := range runs {
		run, err := store.OpenRun(r.Path)
		if err != nil {
			return err
		}
		err = run.Drop(now.UTC().Truncate(time.Second))
		run.Close()
		if err != nil {
			return err
		}
	}
	return nil
}
