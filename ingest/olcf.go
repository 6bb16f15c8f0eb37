package ingest

import (
	"regexp"
	"strings"

	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// The ping-pong of OLCF's tutorial, which many sites have copied, prints a sentence for each size.
// It divides by twice its loops, so the time is one way. Some copies put a word such as "NCCL:" in front.

var olcfRow = regexp.MustCompile(`^(?:\[[\d,]+\](?:<stdout>:)?|\d+:)?\s*(?:([A-Za-z]\w*):\s*)?` +
	`Transfer\s+size\s+\(B\):\s*(\d+),\s+Transfer\s+Time\s+\(s\):\s*(\S+),\s+Bandwidth\s+\(GB/s\):\s*\S+$`)

var olcfFigure = regexp.MustCompile(`Transfer\s+(?:size\s+\(B\)|Time\s+\(s\)):\s*\d`)

// startsOLCF reports whether a line is meant as a row, sound or not.
func startsOLCF(line string) bool {
	return strings.Contains(line, "Transfer") && olcfFigure.MatchString(line)
}

func readOLCF(r *reader) error {
	type sweep struct {
		key      table.Key
		lastSize int64
	}
	sweeps := map[string]*sweep{}
	for line, ok := r.line(), true; ok; line, ok = r.next() {
		m := olcfRow.FindStringSubmatch(line)
		if m == nil {
			if startsOLCF(line) {
				r.skip("%q is not a whole row", text.Excerpt(line))
			}
			r.scanNonTableLine(line)
			continue
		}
		variant := strings.TrimPrefix(snake(m[1]), "mpi")
		size, isSize := parseCount(m[2])
		seconds, isTime := units.ParseFloat(m[3])
		if !isSize || !isTime {
			r.skip("%q is not a whole row", text.Excerpt(line))
			continue
		}
		s := sweeps[variant]
		if s == nil || size <= s.lastSize {
			s = &sweep{key: r.begin(table.OpPingPong, table.MetricHalfRTT, variant, true)}
			sweeps[variant] = s
			r.rule("OLCF ping-pong: mean half round trips in seconds, taken as they are")
		}
		s.lastSize = size
		r.add(&s.key, table.Some(size), seconds, table.Mean, 0)
	}
	return nil
}
