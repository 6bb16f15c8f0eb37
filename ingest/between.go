package ingest

import (
	"strings"
	"time"
)

// Lines that are no part of a table can still name hosts and labels, say what was launched, or warn of the transport.

// surroundings is what the lines outside tables have said so far, in one pass over the file.
type surroundings struct {
	prefix     string // that a launcher or a logger put before a title, and so before its other lines
	launch     launch
	preamble   preamble
	nightStart time.Time // of the first launch of the current night
	pairs      namedPairs

	labels        string // of the tables that follow
	labelsMatched bool   // LabelPattern has matched a line

	transport       []transportWarning
	lastHeaderLine  int // the last line that may head a plain table
	plainHeaderLine int // the first that did
}

// scanNonTableLine takes in a trimmed line that is no row, header or title.
func (r *reader) scanNonTableLine(line string) {
	if line == "" {
		return
	}
	r.scanForLabels(line)
	r.scanForHosts(line)
	r.scanForLaunch(line)
	for _, f := range r.formats {
		if f.scan != nil {
			f.scan(r, line)
		}
	}
	r.scanForTransportWarning(line)
	r.scanForPlainTable(line)
}

// scanForPlainTable notes the first plain table of a log, so that it is not passed over in silence.
func (r *reader) scanForPlainTable(line string) {
	const headerLines = 2 // Markdown puts a rule under the names
	switch {
	case r.plainHeaderLine > 0:
	case startsLikeNumber(line) && r.lastHeaderLine > 0 && r.Line() <= r.lastHeaderLine+headerLines:
		r.plainHeaderLine = r.lastHeaderLine
	case isPlainHeader(r.unquotedLine()):
		r.lastHeaderLine = r.Line()
	}
}

// containsAnyOf spares most lines a regular expression.
func containsAnyOf(line string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(line, part) {
			return true
		}
	}
	return false
}
