package pipelines

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/table"
)

// The folder in which run keeps a cluster's history.
const (
	samplesFolder = "samples"
	resultsFolder = "results"
	latestLink    = "latest"
)

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isDataFolder(dir string) bool {
	info, err := os.Lstat(filepath.Join(dir, latestLink))
	return exists(filepath.Join(dir, resultsFolder)) && (exists(filepath.Join(dir, samplesFolder)) || err == nil && info.Mode()&os.ModeSymlink != 0)
}

// tableIn returns where a night's results have a table.
func tableIn(dir, name string) string { return filepath.Join(dir, name+".parquet") }

// resultTables returns those that later stages read, if a folder is a night's results.
func resultTables(dir string) (paths []string) {
	for _, name := range []string{store.Summaries, store.Histograms, store.Models} {
		if exists(tableIn(dir, name)) {
			paths = append(paths, tableIn(dir, name))
		} else if name == store.Summaries {
			return nil
		}
	}
	return paths
}

// nightsIn lists the subfolders that are named after a night, in order.
func nightsIn(dir string) (nights []string) {
	entries, _ := os.ReadDir(dir) // a folder that is not there has none
	for _, e := range entries {
		if table.IsNight(e.Name()) {
			nights = append(nights, e.Name())
		}
	}
	return nights
}

// expand replaces each folder that is no run by the runs and files below it, in natural order, but for hidden ones.
// Of a night's results it takes the tables, and of the folder that run keeps, the results.
func (j *Job) expand() (paths []string, optional map[string]bool, err error) {
	optional = map[string]bool{}
	for _, input := range j.Inputs {
		if info, err := os.Stat(input); input == "-" || err != nil || !info.IsDir() || store.IsRun(input) {
			paths = append(paths, input)
			continue
		}
		var found []string
		if isDataFolder(input) {
			input = filepath.Join(input, resultsFolder)
		}
		err := fs.WalkDir(os.DirFS(input), ".", func(name string, d fs.DirEntry, err error) error {
			path := filepath.Join(input, name)
			if err != nil {
				return store.ReadError(path, err)
			}
			target, err := os.Stat(path)
			_, listed := os.Stat(strings.TrimSuffix(path, hostListOf("")))
			hidden, isRun := name != "." && d.Name()[0] == '.' || j.output != nil && err == nil && os.SameFile(target, j.output), d.IsDir() && store.IsRun(path)
			if tables := resultTables(path); d.IsDir() && !hidden && !isRun && tables != nil {
				for _, table := range tables {
					found, optional[table] = append(found, table), true
				}
				return fs.SkipDir
			}
			if !hidden && (isRun || err != nil || target.Mode().IsRegular() && (!strings.HasSuffix(path, hostListOf("")) || listed != nil)) {
				found = append(found, path)
			}
			if d.IsDir() && (hidden || isRun) {
				return fs.SkipDir
			}
			return nil
		})
		if err == nil && found == nil {
			err = fmt.Errorf("%s is a folder with no file and no run in it; check the path", input)
		}
		if slices.SortFunc(found, schema.CompareNames); err != nil {
			return nil, nil, err
		}
		paths = append(paths, found...)
	}
	return paths, optional, nil
}
