package ingest

import (
	"regexp"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/columns"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// role is what a plain table's column holds.
type role int

const (
	furtherRole role = iota // a label, if it separates series
	droppedRole             // the user has said to pass it over
	figureRole              // a time or a rate beside the one that is read
	summaryRole             // one of the figures that pongfit's own summaries have beside time_s
	keyRole                 // a column of the key that has no role of its own
	hostRole                // one host or the other

	sizeRole
	timeRole
	rateRole
	srcRole
	dstRole
	nightRole
	unitRole // each row's unit of time
	statusRole
	statRole
	countRole
	nRoles
)

// heading is what a column's name says.
type heading struct {
	name string
	role role
	key  string // its column of the key, for keyRole

	unit      string // as written; it may be none that pongfit knows
	roundTrip bool   // says that a time is a whole one
	oneWay    bool   // says that it is not
	stat      table.Stat
	merit     int // of several times or sizes, the one with the most is read
}

// The merits of a time's column.
const (
	extreme  = iota // a maximum or a percentile
	fastest         // a minimum
	unitOnly        // only its unit says that it is a time
	typical
)

type wordList []string

func (words wordList) has(wanted ...string) bool {
	return slices.ContainsFunc(words, func(w string) bool { return slices.Contains(wanted, w) })
}

func readHeading(name string) heading {
	const mostWords = 7
	h := heading{name: name}
	words := wordList(columns.Words(name))
	if len(words) == 0 || len(words) > mostWords || columns.IsLabel(name) {
		return h
	}
	switch own := columns.KeyColumn(name); own {
	case "", "size_bytes", "src_host", "dst_host", "source":
	case "night":
		h.role = nightRole
		return h
	default:
		h.role, h.key = keyRole, own
		return h
	}
	if r, found := rolesByName[strings.Join(words, "_")]; found {
		h.role = r
		return h
	}
	h.role = hostRoleOf(words)
	if h.role == furtherRole {
		h.readQuantity(words)
	}
	return h
}

var rolesByName = map[string]role{"unit": unitRole, "units": unitRole, "status": statusRole, "stat": statRole}

func hostRoleOf(words wordList) role {
	isHost := words.has("host", "node", "hostname", "srchost", "dsthost", "nodename")
	switch {
	case len(words) > 3, words.has("rank", "port", "per", "count", "numa", "time", "latency", "size", "type"):
	case words.has("src", "source", "sender", "from", "client", "srchost", "local") && (isHost || len(words) == 1):
		return srcRole
	case words.has("dst", "dest", "destination", "receiver", "to", "target", "server", "dsthost", "remote", "peer") &&
		(isHost || len(words) == 1):
		return dstRole
	case isHost && (len(words) == 1 || words.has("0", "1", "2", "a", "b", "i", "j", "x", "y")):
		return hostRole
	}
	return furtherRole
}

var rateUnit = regexp.MustCompile(
	`(?i)(?:^|[^a-z])((?:[kmgt]i?)?(?:b|bytes?|bits?)\s*(?:/|p|[_ ]per[_ ]|_)\s*s(?:ec(?:ond)?)?)(?:$|[^a-z])`)

// readQuantity finds out whether the column is a size, a time or a rate.
func (h *heading) readQuantity(words wordList) {
	sizeUnit, timeUnit := sizeUnitIn(words), timeUnitIn(h.name, words)
	_, isTimeUnit := units.PerSecond(timeUnit)
	isTime := words.has("time", "latency", "lat", "duration", "rtt", "roundtrip", "trip", "oneway")
	isSpread := words.has("std", "stddev", "stdev", "sd", "error", "err", "deviation", "variance", "ci", "jitter")
	rate := rateUnit.FindStringSubmatch(h.name)
	switch {
	case isSpread:
	case rate != nil || words.has("bandwidth", "bw", "throughput"):
		h.role = rateRole
		if rate != nil {
			h.unit = rate[1]
		}
		if perftestMebibytes.MatchString(h.name) {
			h.unit = "MiB/s"
		}
		h.readStat(words)
	case sizeUnit != "" && isTimeUnit, words.has("rank", "port", "rate", "per"), isPerTime(words):
	case words.has("start", "end", "stamp", "timestamp", "date", "total", "window", "comm", "bin", "fence"):
	case isTime || isTimeUnit:
		h.role, h.unit = timeRole, timeUnit
		h.oneWay = words.has("half", "oneway", "way") || words.has("/") && words.has("2")
		h.roundTrip = words.has("rtt", "roundtrip", "trip") && !h.oneWay
		h.readStat(words)
		if !isTime && len(words) > 1 && !words.has("t", "way", "mean", "avg", "average", "median") {
			h.merit = min(h.merit, unitOnly)
		}
	case words.has("size", "length", "len", "msgsize", "msize", "bytes", "nbytes", "payload"),
		len(words) == 1 && len(sizeUnit) > 1:
		h.role, h.unit = sizeRole, sizeUnit
		if !words.has("block", "buffer", "page", "chunk", "segment", "batch", "packet") {
			h.merit = typical
		}
		if i := slices.IndexFunc(words, isUnknownSizeUnit); i >= 0 {
			h.unit = words[i]
		}
	}
}

// isPerTime picks out such as messages/s.
func isPerTime(words wordList) bool {
	at := slices.Index(words, "/")
	if at < 1 || at+1 == len(words) || words[:at].has("time", "latency", "lat", "t", "rtt", "duration") {
		return false // physicists write time/s for a time in seconds
	}
	_, isTimeUnit := units.PerSecond(words[at+1])
	return isTimeUnit
}

func (h *heading) readStat(words wordList) {
	h.merit = typical
	switch {
	case words.has("mean", "avg", "average"):
		h.stat = table.Mean
	case words.has("median", "50"):
		h.stat = table.Median
	case words.has("min", "minimum", "best"):
		h.stat, h.merit = table.Min, fastest
	case words.has("max", "maximum", "worst", "peak", "p", "percentile", "tail"):
		h.merit = extreme
	}
}

func sizeUnitIn(words wordList) (unit string) {
	for _, w := range words {
		if _, ok := units.BytesIn(w); ok && (unit == "" || !strings.HasPrefix(w, "b")) {
			unit = w
		}
	}
	return unit
}

// isUnknownSizeUnit picks out units that must not pass for bytes, and whose size only --size-unit can settle.
func isUnknownSizeUnit(word string) bool {
	return slices.Contains([]string{
		"kbytes", "mbytes", "kbyte", "mbyte", "kilobytes", "megabytes", "bits", "words", "doubles", "floats", "elements",
		"ints", "log",
	}, word)
}

var (
	brackets = regexp.MustCompile(`[(\[{]([^)\]}]*)[)\]}]`)
	// scaledUnit matches a unit that follows a factor, as in 1e-6 s, or a letter that was lost in saving, as in ?s.
	scaledUnit = regexp.MustCompile(`(?i)(?:\d\s*[*x×]?\s*|[^\pL\x{FFFD}\s\d_(\[{/,.:-])(?:[mun]?s|[mun]?sec\w*)\s*$`)
)

// timeUnitIn returns the unit of time that a heading gives, or "". What it cannot read in full, it returns as written.
func timeUnitIn(name string, words wordList) string {
	for _, m := range brackets.FindAllStringSubmatch(name, -1) {
		if scaledUnit.MatchString(m[1]) {
			return m[1]
		}
	}
	if at := scaledUnit.FindStringIndex(name); at != nil && !startsLikeNumber(name[at[0]:]) {
		return name[at[0]:]
	}
	for i, word := range slices.Backward(words) {
		if _, ok := units.PerSecond(word); !ok {
			continue
		}
		prefixes := []string{"m", "u", "µ", "μ", "\ufffd", "n", "p", "mu", "milli", "micro", "nano", "pico"}
		if i > 0 && slices.Contains(prefixes, words[i-1]) {
			return words[i-1] + word
		}
		return word
	}
	if m := brackets.FindStringSubmatch(name); m != nil && len(columns.Words(m[1])) == 1 &&
		!wordList(columns.Words(m[1])).has("mean", "avg", "average", "median", "rtt", "oneway") {
		return m[1]
	}
	return ""
}

// pairHosts settles which of a header's host columns is which end. One alone is a further column.
func pairHosts(headings []heading) {
	find := func(wanted role) int {
		return slices.IndexFunc(headings, func(h heading) bool { return h.role == wanted })
	}
	// Beside a sender's column, "source" is pongfit's own: the program that measured.
	for i := range headings {
		isOtherSource := func(h heading) bool { return h.role == srcRole && h.name != headings[i].name }
		hasOtherSource := slices.ContainsFunc(headings, isOtherSource) || find(dstRole) < 0
		if columns.KeyColumn(headings[i].name) == "source" && hasOtherSource {
			headings[i].role, headings[i].key = keyRole, "source"
		}
	}
	for _, end := range []role{srcRole, dstRole} {
		at := find(hostRole)
		if at < 0 || find(end) >= 0 {
			continue
		}
		for i, h := range headings { // host0 sends to host1, in whichever order they stand
			if h.role == hostRole && strings.ToLower(h.name) < strings.ToLower(headings[at].name) {
				at = i
			}
		}
		headings[at].role = end
	}
	src, dst := find(srcRole), find(dstRole)
	for i := range headings {
		isEnd := (i == src || i == dst) && src >= 0 && dst >= 0
		if r := headings[i].role; !isEnd && (r == hostRole || r == srcRole || r == dstRole) {
			headings[i].role = furtherRole
		}
	}
}

// header is a line that names a plain table's columns.
type header struct {
	delimiter byte
	headings  []heading
}

func (h *header) has(wanted role) bool {
	return slices.ContainsFunc(h.headings, func(c heading) bool { return c.role == wanted })
}

// headsMeasurements reports whether it names a time or a rate, and what that is of.
func (h *header) headsMeasurements() bool {
	return (h.has(timeRole) || h.has(rateRole)) && (h.has(sizeRole) || h.has(srcRole))
}

// headsSizes reports whether it heads a table by size, whatever that holds.
func (h *header) headsSizes() bool { return len(h.headings) > 1 && h.headings[0].role == sizeRole }

var wideGap = regexp.MustCompile(`\s{2,}`)

// findHeader tries each way to cut a line into names, and returns the first header that is wanted, or nil.
func findHeader(line string, isWanted func(*header) bool) *header {
	const longest = 1 << 12
	line = strings.TrimLeft(line, "#% ")
	if len(line) > longest {
		return nil
	}
	for _, d := range delimiters {
		var ways [][]string
		switch {
		case d != spaces && strings.IndexByte(line, d) < 0:
			continue
		case d == spaces && strings.HasSuffix(line, ".") && !wideGap.MatchString(line):
			continue // a sentence
		case d == spaces: // where names have spaces of their own, wider gaps stand between them
			ways = append(ways, wideGap.Split(strings.TrimSpace(line), -1))
		}
		for _, names := range append(ways, newCellReader(d).split(line)) {
			if h := headerOf(d, names); h != nil && isWanted(h) {
				return h
			}
		}
	}
	return nil
}

func headerOf(delimiter byte, names []string) *header {
	h := &header{delimiter: delimiter}
	for _, name := range names {
		if startsLikeNumber(name) && strings.Trim(name, "0123456789.,") == "" {
			return nil
		}
	}
	for _, name := range names {
		h.headings = append(h.headings, readHeading(name))
	}
	pairHosts(h.headings)
	// A long table has a column of values, and beside it their units.
	at := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, "value") })
	if at >= 0 && h.has(unitRole) && !h.has(timeRole) {
		h.headings[at].role = timeRole
	}
	return h
}

// mayNameASize spares most lines of a log the search for a header.
func mayNameASize(line string) bool {
	return containsAnyOf(line, "ize", "IZE", "yte", "YTE", "ength") &&
		!slices.ContainsFunc(strings.Fields(line), startsLikeNumber)
}

// isPlainHeader reports whether a line of a log heads a table of times or rates by size.
func isPlainHeader(line string) bool {
	return mayNameASize(line) && findHeader(line, (*header).headsMeasurements) != nil
}

// headsAnotherTable reports whether a line that comes after a table's rows heads some other table by size.
func headsAnotherTable(line string) bool {
	isWanted := func(h *header) bool { return h.headsMeasurements() || h.headsSizes() }
	return mayNameASize(line) && findHeader(line, isWanted) != nil
}
