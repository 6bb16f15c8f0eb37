package input

import (
	"path/filepath"
	"slices"

	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/pipelines/internal/datadir"
)

// HasResult reports whether the input is the summaries of a results folder that also has another table.
func (in *Input) HasResult(tableName string) bool {
	return in.isOptional && in.Table == store.Summaries && datadir.Exists(in.ResultPath(tableName))
}

// ResultPath returns where the results folder of the input has a table.
func (in *Input) ResultPath(tableName string) string {
	return datadir.TableIn(filepath.Dir(in.Path), tableName)
}

// ResultsFolder returns the real path of the results folder that the input is the summaries of, or "".
func (in *Input) ResultsFolder() string {
	if !in.HasResult(store.Summaries) {
		return ""
	}
	folder, err := filepath.Abs(filepath.Dir(in.Path))
	if err == nil {
		folder, err = filepath.EvalSymlinks(folder)
	}
	if err != nil {
		return filepath.Dir(in.Path)
	}
	return folder
}

// DataFolders lists the data folders that have some of the inputs among their nights' results.
func (s Set) DataFolders() (dirs []datadir.Dir) {
	for _, in := range s.inputs {
		folder := in.ResultsFolder()
		dir := datadir.Dir(filepath.Dir(filepath.Dir(folder)))
		isNight := folder == dir.ResultsOf(filepath.Base(folder))
		if isNight && datadir.IsDataFolder(string(dir)) && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}
