package input

import (
	"path/filepath"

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
