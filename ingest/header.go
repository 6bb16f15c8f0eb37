package ingest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// role is what a plain table's column holds.
type role int

const (
	ignored role = iota
	sizeRole
	timeRole
	srcRole
	dstRole
)

// rolesOf reads --columns.
func rolesOf(names []string) ([]role, error) {
	known := map[string]role{
		"size": sizeRole, "time": timeRole, "src": srcRole, "dst": dstRole, "src_host": srcRole, "dst_host": dstRole,
		"-": ignored, "_": ignored, "": ignored,
	}
	var roles []role
	count := map[role]int{}
	for _, name := range names {
		r, ok := known[strings.TrimSpace(name)]
		if !ok {
			return nil, fmt.Errorf("--columns: %q is not a role; name each column in order as size, time, src, dst, or - to pass it over", name)
		}
		roles = append(roles, r)
		count[r]++
	}
	if names != nil && (count[sizeRole] != 1 || count[timeRole] != 1 || count[srcRole] > 1 || count[srcRole] != count[dstRole]) {
		return nil, fmt.Errorf("--columns needs one size and one time, and src and dst both or neither, not %q", strings.Join(names, ","))
	}
	return roles, nil
}

// heading is what a column's name says.
type heading struct {
	name      string
	role      role
	unit      string
	roundTrip bool // says that it is a whole one
	oneWay    bool // says that it is not
	stat      table.Stat
}

var (
	camelCase = regexp.MustCompile(`([a-z]{2})([A-Z])`)
	nameWords = regexp.MustCompile(`[\pL\x{FFFD}]+|[0-9]+|/`)
)

func readHeading(name string) heading {
	h := heading{name: name}
	words := nameWords.FindAllString(strings.ToLower(camelCase.ReplaceAllString(name, "$1 $2")), -1)
	has := func(wanted ...string) bool {
		return slices.ContainsFunc(words, func(w string) bool { return slices.Contains(wanted, w) })
	}
	var sizeUnit, timeUnit string
	for _, w := range words {
		if _, ok := units.BytesIn(w); ok && (sizeUnit == "" || !strings.HasPrefix(w, "b")) {
			sizeUnit = w
		} else if _, ok := units.PerSecond(w); ok {
			timeUnit = w
		}
	}
	numbered := has("host", "node", "hostname")
	switch {
	case len(words) > 6, sizeUnit != "" && timeUnit != "", has("rank", "port", "bandwidth", "bw", "rate", "throughput", "per"):
	case has("src", "source", "sender", "from", "client", "srchost") && (numbered || len(words) == 1), numbered && has("a", "1"):
		h.role = srcRole
	case has("dst", "dest", "destination", "receiver", "to", "target", "server", "dsthost") && (numbered || len(words) == 1), numbered && has("b", "2"):
		h.role = dstRole
	case has("start", "end", "stamp", "timestamp", "date", "std", "stddev", "stdev", "sd", "error", "err", "total", "window", "comm"):
	case has("time", "latency", "lat", "duration", "rtt", "roundtrip", "trip", "oneway"), timeUnit != "" && (len(words) == 1 || has("t", "way", "mean", "avg", "median", "min")):
		h.role, h.unit = timeRole, timeUnit
		h.oneWay = has("half", "oneway", "way", "2")
		h.roundTrip = has("rtt", "roundtrip", "trip") && !h.oneWay
		switch {
		case has("mean", "avg", "average"):
			h.stat = table.Mean
		case has("median"):
			h.stat = table.Median
		case has("min", "minimum", "best"):
			h.stat = table.Min
		}
	case has("size", "length", "len", "msgsize", "msize", "bytes", "nbytes", "payload"), len(words) == 1 && len(sizeUnit) > 1:
		h.role, h.unit = sizeRole, sizeUnit
		if i := slices.IndexFunc(words, isUnknownSizeUnit); i >= 0 {
			h.unit = words[i]
		}
	}
	return h
}

// isUnknownSizeUnit picks out units that must not pass for bytes, and whose size only --size-unit can settle.
func isUnknownSizeUnit(word string) bool {
	return slices.Contains([]string{"kbytes", "mbytes", "kbyte", "mbyte", "kilobytes", "megabytes", "bits", "words", "doubles", "elements", "ints"}, word)
}

var wideGap = regexp.MustCompile(`\s{2,}`)

// readHeader returns a line's delimiter and headings, if it names a size and a time.
func readHeader(line string) (byte, []heading) {
	if len(line) > 1<<12 {
		return 0, nil
	}
	line = strings.TrimLeft(line, "#% ")
	try := func(cells []string) []heading {
		var headings []heading
		var seen [dstRole + 1]bool
		for _, cell := range cells {
			h := readHeading(cell)
			headings, seen[h.role] = append(headings, h), true
			if startsLikeNumber(cell) && strings.Trim(cell, "0123456789.,") == "" {
				return nil
			}
		}
		if !seen[sizeRole] || !seen[timeRole] {
			return nil
		}
		return headings
	}
	for _, d := range delimiters {
		if d == spaces {
			// Where names have spaces of their own, wider gaps stand between them.
			if cells := wideGap.Split(strings.TrimSpace(line), -1); len(cells) > 1 {
				if headings := try(cells); headings != nil {
					return d, headings
				}
			}
		}
		if headings := try(newCellReader(d).split(line)); headings != nil {
			return d, headings
		}
	}
	return 0, nil
}
