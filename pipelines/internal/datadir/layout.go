// Package datadir is the only code that knows the folder in which run keeps a cluster's history:
//
//	DATA/samples/NIGHT/RUN/
//	DATA/results/NIGHT/TABLE.parquet
//	DATA/latest -> results/NIGHT
package datadir

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/table"
)

const (
	samplesFolder = "samples"
	resultsFolder = "results"
	latestLink    = "latest"
)

// ReportName is the page among a night's results. It is made last, so it also marks a night as processed.
const ReportName = "report.html"

// Dir is the path of a data folder.
type Dir string

// Exists reports whether there is a file or a folder at path.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// IsDataFolder reports whether a folder has the layout above. Its samples may have been moved away.
func IsDataFolder(path string) bool {
	d := Dir(path)
	info, err := os.Lstat(d.latest())
	hasLatest := err == nil && info.Mode()&os.ModeSymlink != 0
	return Exists(d.Results()) && (Exists(d.Samples()) || hasLatest)
}

// Samples returns the folder that has a folder of runs for each night.
func (d Dir) Samples() string { return filepath.Join(string(d), samplesFolder) }

// SamplesOf returns the folder of a night's runs.
func (d Dir) SamplesOf(night string) string { return filepath.Join(d.Samples(), night) }

// RunPath returns the folder of one run.
func (d Dir) RunPath(night, name string) string { return filepath.Join(d.SamplesOf(night), name) }

// Results returns the folder that has a folder of results for each night.
func (d Dir) Results() string { return filepath.Join(string(d), resultsFolder) }

// ResultsOf returns the folder of a night's results.
func (d Dir) ResultsOf(night string) string { return filepath.Join(d.Results(), night) }

// Nights lists the nights that have samples, or had them, in order.
func (d Dir) Nights() []string { return nightsIn(d.Samples()) }

// StoredTables lists the tables of all nights' results.
func (d Dir) StoredTables() []string {
	paths, _ := fs.Glob(os.DirFS(d.Results()), "*/*.parquet") // the pattern is valid
	for i := range paths {
		paths[i] = filepath.Join(d.Results(), paths[i])
	}
	return paths
}

// TableFile returns the name of a table's file among a night's results.
func TableFile(name string) string { return name + ".parquet" }

// TableIn returns where a night's results have a table.
func TableIn(results, name string) string { return filepath.Join(results, TableFile(name)) }

// ResultTables returns the tables that later stages read, if a folder is a night's results.
func ResultTables(results string) []string {
	if !Exists(TableIn(results, store.Summaries)) {
		return nil
	}
	var paths []string
	for _, name := range []string{store.Summaries, store.Histograms, store.Models} {
		if Exists(TableIn(results, name)) {
			paths = append(paths, TableIn(results, name))
		}
	}
	return paths
}

// nightsIn lists the subfolders that are named after a night, in order.
func nightsIn(dir string) (nights []string) {
	entries, _ := os.ReadDir(dir) // a folder that is not there has none
	for _, entry := range entries {
		if table.IsNight(entry.Name()) {
			nights = append(nights, entry.Name())
		}
	}
	return nights
}

func (d Dir) latest() string { return filepath.Join(string(d), latestLink) }

// IsNewerThanLatest reports whether the link should move to a night. It never goes back.
func (d Dir) IsNewerThanLatest(night string) bool {
	target, _ := os.Readlink(d.latest()) // a missing link is older than any night
	return filepath.Base(target) < night || !Exists(d.latest())
}

// MoveLatest points the link at a night's results.
func (d Dir) MoveLatest(night string) error {
	return store.Link(filepath.Join(resultsFolder, night), d.latest())
}

// Lock makes a folder if need be, takes its lock, and clears away what a killed process left there.
func Lock(dir string) (*store.Held, error) {
	if err := store.MakeFolder(dir); err != nil {
		return nil, err
	}
	lock, err := store.Lock(dir)
	if err != nil {
		return nil, err
	}
	store.RemoveLeftovers(dir)
	return lock, nil
}
