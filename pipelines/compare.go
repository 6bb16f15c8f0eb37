package pipelines

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pongfit/pongfit/emit"
	"github.com/pongfit/pongfit/internal/compare"
	"github.com/pongfit/pongfit/internal/retest"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/tuning"
	"github.com/pongfit/pongfit/pipelines/internal/derive"
	"github.com/pongfit/pongfit/pipelines/internal/notice"
	"github.com/pongfit/pongfit/pipelines/internal/output"
	"github.com/pongfit/pongfit/table"
)

// Comparing says what Compare holds against what. Zero values are the defaults.
type Comparing struct {
	// By is the label or key column whose values are the sides. Without it, each of the job's inputs is a side.
	By string
	// Base names the side that the others are held against. By default it is the first input; or a
	// value such as "before" or "default", and failing that the first in order.
	Base string
	// MinEffect is the least change that matters, as a fraction (0.05).
	MinEffect float64

	// Gate asks whether any side is slower than the base by more than the fraction MaxSlowdown.
	// If that can be neither shown nor ruled out, the job's log gets a Partial notice.
	Gate        bool
	MaxSlowdown float64

	Plot string // a gnuplot script to write
}

// Compared is a comparison in words and as a table.
type Compared struct {
	Sentences []string
	Rows      []table.Comparison
	LeftOut   []string // those of the sentences that say what only one side has
	Slowdown  string   // why the gate fails, if it does
	// Rankings has a table for each collective and number of ranks, where the sides are algorithms.
	Rankings []Ranking
}

// Ranking is the algorithms of one collective by size, as text for people. The first row has the headings.
type Ranking struct {
	Title string
	Rows  [][]string
}

// Compare says at which sizes each side is slower or faster than the base.
func (j *Job) Compare(c Comparing) (*Compared, error) {
	study := &compare.Study{By: c.By}
	var rankings tuning.Rankings
	if c.By != "" || len(j.Inputs) == 0 {
		if err := j.addSide(study, &rankings, "", j.Inputs, c.Plot); err != nil {
			return nil, err
		}
	} else {
		for i, path := range j.Inputs {
			name := path
			if slices.Contains(j.Inputs[:i], path) {
				name = fmt.Sprintf("%s (%d)", path, i+1)
			}
			if err := j.addSide(study, &rankings, name, []string{path}, c.Plot); err != nil {
				return nil, err
			}
		}
	}
	result, err := study.Compare(compare.Options{
		Base: c.Base, MinEffect: c.MinEffect, Gate: c.Gate, MaxSlowdown: c.MaxSlowdown,
	})
	if err != nil {
		return nil, err
	}
	log := j.Log.internal()
	if result.Doubt != "" {
		log.Say(notice.Partial, "%s", result.Doubt)
	}
	if c.Plot != "" {
		script, err := emit.Comparison(result.Rows, emit.Options{Name: output.Stem(c.Plot), Warn: log.Warn})
		if err != nil {
			return nil, err
		}
		if err := store.WriteFile(c.Plot, script.Write); err != nil {
			return nil, err
		}
	}
	compared := &Compared{Sentences: result.Sentences, Rows: result.Rows, LeftOut: result.LeftOut,
		Slowdown: result.Failure}
	for _, r := range rankings.All() {
		compared.Rankings = append(compared.Rankings, Ranking{r.Title(), r.Rows()})
	}
	return compared, nil
}

// addSide gives a study the summaries of some inputs, under a name.
func (j *Job) addSide(study *compare.Study, rankings *tuning.Rankings, name string, inputs []string,
	plot string) error {
	side := *j
	side.Inputs, side.pipes = inputs, j.inputOptions().Pipes
	tables, err := side.open(needs{"compare", []string{store.Samples, store.Summaries}, []string{plot}})
	if err != nil {
		return err
	}
	defer tables.Close()
	summaries := func(each func(*table.Summary) error) error {
		return tables.EachSummary(func(s *table.Summary) error {
			if study.By == tuning.Label {
				rankings.Add(s)
			}
			return each(s)
		})
	}
	if study.By != "attempt" {
		summaries = retest.Only(summaries)
	}
	err = summaries(func(s *table.Summary) error {
		study.Add(name, s)
		return nil
	})
	if errors.Is(err, derive.ErrNoMatch) && name != "" {
		return fmt.Errorf("%s: %w", name, err)
	}
	study.AddInput(name, tables.Runs())
	return err
}
