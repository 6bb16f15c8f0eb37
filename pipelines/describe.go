package pipelines

import (
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/pipelines/internal/input"
)

// Description says what an input is, for people.
type Description struct {
	Path    string
	Table   string      // samples, summaries, histograms, models, topology or findings
	OnClock bool        // it is a run of one-way times or collectives
	Judged  bool        // it is of a results folder with findings, which EachFinding gives
	Facts   [][2]string // name and value
}

// Describe says what each input is, from its run.json or footer.
func (j *Job) Describe() ([]Description, error) {
	tables, err := j.quiet().open(needs{}) // whatever is to be said of the inputs is said when they are read
	if err != nil {
		return nil, err
	}
	defer tables.Close()
	var all []Description
	for _, in := range tables.Inputs().All() {
		d := Description{Path: in.Path, Table: in.Table, OnClock: in.OnClock, Facts: in.Facts()}
		d.Judged = in.HasResult(store.Findings)
		if in.Table == input.ImportedModels {
			d.Table = store.Models
		}
		all = append(all, d)
	}
	return all, nil
}
