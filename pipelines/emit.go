package pipelines

import (
	"io"

	"github.com/pongfit/pongfit/emit"
	"github.com/pongfit/pongfit/pipelines/internal/output"
)

// Emit writes an output at path. Without a path, an output of one file goes to stdout.
func (j *Job) Emit(format emit.Format, o emit.Options, path string, stdout io.Writer) error {
	tables, err := j.open(needs{})
	if err != nil {
		return err
	}
	defer tables.Close()
	return output.Emit(tables, j.judging(), format, o, path, stdout)
}

// Report writes the page of the last night among the inputs.
// Models and histograms that are not among them are made from the rest.
func (j *Job) Report(path string) error {
	tables, err := j.open(needs{})
	if err != nil {
		return err
	}
	defer tables.Close()
	return output.Report(tables, j.judging(), path)
}
