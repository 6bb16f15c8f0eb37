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
	nightStart time.Time // of the first launch of the current night
	pairs      namedPairs

	labels        string // of the tables that follow
	labelsMatched bool   // LabelPattern has matched a line

	transport       []transportWarning
	plainHeaderLine int // the first line that heads a plain table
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
	if r.plainHeaderLine == 0 && isPlainHeader(r.unquotedLine()) && strings.ContainsAny(r.Text(), "|,;\t") {
		r.plainHeaderLine = r.Line()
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
