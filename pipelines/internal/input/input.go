// Package input says what an INPUT is: a log, a run folder or a table. A [Set] of them never changes once it is open.
package input

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/table"
)

// ImportedModels is what an input holds that has only other programs' finished models.
// Unlike a models table, it does not stand for the samples beside it, which are fitted too.
const ImportedModels = "imported models"

// Input is one log, run or table.
type Input struct {
	Path     string
	ID       store.InputID
	Table    string          // what it holds: store.Samples for runs and logs too
	Rows     int64           // unknown for a log
	Origin   store.Origin    // of a Parquet file, or what a run's provenance passes on
	Manifest *store.Manifest // nil unless it is a run
	Log      *Log            // nil unless it is another program's output
	IsSorted bool            // a table as pongfit wrote it
	OnClock  bool            // a run of times on the global clock, whose point is their distributions

	place   place
	reading *store.Reading // nil unless it is a Parquet file

	info       os.FileInfo // nil for standard input
	isOptional bool        // one of a results folder's tables, which a verb takes if it can
}

// ReadSamples hands the input's samples to each, with the number of rows in each batch where that is known.
// Unless whole is set, it may leave out the columns that statistics do not use.
func (in *Input) ReadSamples(whole bool, each func(b store.Batch, rows int64) error) error {
	if in.Log != nil {
		return in.Log.ReadRows(func(rows *Rows) error { return each(rows.series, 0) })
	}
	parts := []store.Part{{Rows: in.Rows}}
	if in.Manifest != nil {
		parts = in.Manifest.Parts
	}
	for _, part := range parts {
		path := filepath.Join(in.Path, part.File)
		err := in.readingOf(path).With(func(f *store.File) error {
			if f.Table != store.Samples || f.Rows != part.Rows {
				return fmt.Errorf("%s is not the file that %s lists; restore it", path, store.ManifestName)
			}
			return f.ReadSamples(whole, func(b store.Batch, rows int64) error {
				return each(in.place.placedBatch(b), rows)
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// ReadModels returns the finished models that the input holds, if it holds any.
func (in *Input) ReadModels() (models []table.Model, err error) {
	path := in.Path
	switch {
	case in.Log != nil && in.Table == ImportedModels:
		return in.Log.readModels()
	case in.Manifest != nil && in.Manifest.Models != "":
		path = filepath.Join(path, in.Manifest.Models)
	case in.Table != store.Models:
		return nil, nil
	}
	err = in.readingOf(path).With(func(f *store.File) error {
		models, err = f.ReadModels()
		return err
	})
	for i := 0; i < len(models) && !in.place.isEmpty(); i++ {
		in.place.apply(&models[i].Key)
	}
	return models, err
}

// readingOf returns how the input's file is read, or one of a run's files.
func (in *Input) readingOf(path string) *store.Reading {
	if in.reading != nil {
		return in.reading
	}
	return store.AsStored(path)
}

// ReadSummaries calls each with some columns of a table of summaries. It must copy what it keeps.
func (in *Input) ReadSummaries(columns []schema.Column[table.Summary], each func(*table.Summary) error) error {
	keyOf := func(s *table.Summary) *table.Key { return &s.Key }
	return in.reading.ReadSummaries(columns, placed(&in.place, keyOf, each))
}

// ReadHistograms calls each with a table's histograms, some perhaps in several pieces. It must copy what it keeps.
func (in *Input) ReadHistograms(each func(*table.Histogram) error) error {
	keyOf := func(h *table.Histogram) *table.Key { return &h.Key }
	return in.reading.ReadHistograms(placed(&in.place, keyOf, each))
}

// ReadFindings calls each with the input's findings, or with those beside it in a night's results.
// It must copy what it keeps.
func (in *Input) ReadFindings(each func(*table.Finding) error) error {
	reading := in.reading
	if in.Table != store.Findings {
		reading = store.AsStored(in.ResultPath(store.Findings))
	}
	return reading.ReadFindings(func(stored *table.Finding) error {
		f := *stored
		in.place.applyToScope(&f.Cluster, &f.Night, &f.Labels)
		return each(&f)
	})
}

// identity is the same for two inputs that give the same rows.
func (in *Input) identity() string {
	if in.Log != nil {
		return in.Log.ImportID()
	}
	return in.ID.SHA256 + in.place.String() + in.readingOf(in.Path).Constants()
}

// Pipes keeps what pipes gave, since a verb may open its inputs twice. The zero value is ready for use.
type Pipes struct{ spools map[string]*os.File }

// spool returns a scratch file with all that a pipe gives.
func (p *Pipes) spool(path string) (*os.File, error) {
	if spool := p.spools[path]; spool != nil {
		return spool, nil
	}
	var pipe io.Reader = os.Stdin
	if path != stdinPath {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		pipe = file
	}
	spool, err := store.Spool(pipe)
	if err != nil {
		return nil, err
	}
	if p.spools == nil {
		p.spools = map[string]*os.File{}
	}
	p.spools[path] = spool
	return spool, nil
}
