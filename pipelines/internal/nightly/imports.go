package nightly

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/pipelines/internal/input"
	"github.com/pongfit/pongfit/pipelines/internal/notice"
	"github.com/pongfit/pongfit/pipelines/internal/recipe"
	"github.com/pongfit/pongfit/pipelines/internal/runfolder"
)

// importLogs adds the logs that tonight's runs lack. An import that fails makes the night partial.
func (n *runner) importLogs() {
	for _, in := range n.recipe.Import {
		files, run := n.findLogs(in), n.data.RunPath(n.Night, in.Name)
		o := input.Options{Ingest: in.Options, KeepGoing: true, Log: n.Log}
		o.Ingest.Night = n.Night
		if files == nil || needsNothingOf(run, files, o) {
			continue
		}
		if !n.steps.announce("import %s into %s", units.Count(len(files), "file"), run) {
			continue
		}
		if err := runfolder.Import(files, o, run); err != nil {
			n.Log.Say(notice.Partial, "%s was not imported: %v", in.Name, err)
		}
	}
}

var globMarks = regexp.MustCompile(`[*?[\\]`)

func (n *runner) findLogs(in *recipe.Import) (files []string) {
	for _, pattern := range in.Files {
		pattern = strings.ReplaceAll(pattern, "{night}", n.Night)
		if !filepath.IsAbs(pattern) {
			pattern = filepath.Join(globMarks.ReplaceAllString(n.recipe.Dir, `\$0`), pattern)
		}
		found, _ := filepath.Glob(pattern) // a bad pattern matches nothing
		if found == nil {
			n.Log.Say(notice.Partial, "no file matches %s", pattern)
		}
		files = append(files, found...)
	}
	return files
}

// needsNothingOf reports whether a run has all of some files already, or has had its samples dropped.
func needsNothingOf(run string, files []string, o input.Options) bool {
	m, err := store.ReadManifest(run)
	if err != nil {
		return false
	}
	if m.Dropped != nil {
		return true
	}
	set, err := input.Open(files, input.Options{Ingest: o.Ingest})
	return err == nil && runfolder.NotYetIn(m, set, notice.Log{}).Len() == 0
}
