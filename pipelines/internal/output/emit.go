// Package output feeds the emitters and the report from a set of tables, and writes their files.
package output

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/pongfit/pongfit/emit"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/pipelines/internal/derive"
	"github.com/pongfit/pongfit/pipelines/internal/input"
	"github.com/pongfit/pongfit/pipelines/internal/notice"
	"github.com/pongfit/pongfit/pipelines/internal/verdicts"
)

// Emit writes an output at path. Without a path, an output of one file goes to stdout.
func Emit(
	tables *derive.Tables, judging verdicts.Options, format emit.Format, o emit.Options, path string, stdout io.Writer,
) error {
	inputs, log := tables.Inputs(), tables.Options().Log
	if path == "" && format.Folder {
		return fmt.Errorf("%s writes a folder; say where with -o", format.Name)
	}
	if path != "" && !format.Folder {
		if err := inputs.CheckOutputs(path); err != nil {
			return err
		}
		o.Name = Stem(path)
	}
	o.Fit = tables.FitOptions()
	o.Warn = log.Warn
	o.Note = func(text string) { log.Say(notice.Info, "%s", text) }
	o.Distribution = o.Distribution || isAboutDistributions(inputs, format, o)
	files, err := format.Files(&source{tables: tables, judging: judging}, o)
	if err != nil {
		return err
	}
	if path != "" {
		return writeFiles(inputs, files, path, format.Folder)
	}
	if len(files) > 1 {
		log.Say(notice.Info, "the file NAME%s that goes with this is written only with -o NAME", files[1].Name)
	}
	return files[0].Write(stdout)
}

// Stem returns a file's name without its folder and its extension.
func Stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

// isAboutDistributions reports whether the inputs are only histograms, or are runs on the global clock that are to be
// drawn with no model asked for.
func isAboutDistributions(inputs input.Set, format emit.Format, o emit.Options) bool {
	areHistograms := inputs.Holding(store.Histograms).Len() == inputs.Len()
	areOnClock := inputs.Filter(func(in *input.Input) bool { return in.OnClock }).Len() == inputs.Len()
	return areHistograms || areOnClock && format.Draws && o.Model == ""
}

// writeFiles writes into the folder at path, or else to path with each file's name as a suffix.
func writeFiles(inputs input.Set, files []emit.File, path string, isFolder bool) error {
	if isFolder {
		if err := store.MakeFolder(path); err != nil {
			return err
		}
	}
	for _, file := range files {
		target := path + file.Name
		if isFolder {
			target = filepath.Join(path, file.Name)
		}
		if err := inputs.CheckOutputs(target); err != nil {
			return err
		}
		if err := store.WriteFile(target, file.Write); err != nil {
			return err
		}
	}
	return nil
}
