package ingest

import (
	"slices"
	"strings"
)

// Output that people paste into reports keeps the command above it, and may have been through a spreadsheet.

// commandFlag returns the value that a command line gives to a flag, under any of its spellings; or "".
func commandFlag(command string, spellings ...string) string {
	words := strings.Fields(strings.NewReplacer("=", " ", "`", " ").Replace(command))
	for i, word := range words {
		if slices.Contains(spellings, word) && i+1 < len(words) {
			return words[i+1]
		}
		if len(word) > 2 && slices.Contains(spellings, word[:2]) {
			return word[2:]
		}
	}
	return ""
}

// respacer returns a function that sets the cells of a header, and of the rows under it, apart by spaces again.
// An empty cell inside a row becomes "-", so that those after it keep their places.
func respacer(header string) func(line string) string {
	at := strings.IndexAny(header, ";|,")
	if at < 0 {
		return func(line string) string { return strings.ReplaceAll(line, `"`, "") }
	}
	splitter := newCellReader(header[at])
	return func(line string) string {
		cells := splitter.split(line)
		cells = cells[:filled(cells)]
		for i, cell := range cells {
			if cell == "" {
				cells[i] = "-"
			}
		}
		return strings.Join(cells, " ")
	}
}

// takeHint returns what lines before this table said, and forgets it, so that no later table inherits it.
func (r *reader) takeHint(name string) string {
	hint := r.hints[name]
	delete(r.hints, name)
	return hint
}

// namesNextTable reports whether a line gives the hosts or the labels of the tables after it.
// A reader that holds a result back must hand it on before such a line is scanned.
func (r *reader) namesNextTable(line string) bool {
	return r.HostPattern != nil && r.HostPattern.MatchString(line) ||
		r.LabelPattern != nil && r.LabelPattern.MatchString(line)
}
