package ingest

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// OSU's benchmarks all print two columns or more under a title, and only the title tells them apart.

var (
	osuLatencyTitle = regexp.MustCompile(`^# OSU MPI(-[A-Za-z]+)? Latency Test`)
	osuBuffers      = regexp.MustCompile(`^# Send Buffer on .*\((\w+)\) and Receive Buffer on .*\((\w+)\)`)
)

func startsOSU(line string) bool { return strings.HasPrefix(line, "# OSU ") }

func readOSU(r *reader) error {
	title, start := strings.TrimSpace(r.Text()), r.Line()
	if !osuLatencyTitle.MatchString(title) {
		r.skip("%q is not osu_latency's table, the only one of OSU's that pongfit reads", strings.TrimPrefix(title, "# "))
		return nil
	}
	r.rule("osu_latency: mean half round trips in µs, taken as they are")
	var (
		key     table.Key
		variant string
		width   int
		watch   cutWatch
		last    = int64(-1)
	)
	for line, ok := r.next(); ok; line, ok = r.next() {
		cells := strings.Fields(line)
		size, err := strconv.ParseInt(cells[0], 10, 64)
		if err != nil || size < 0 || size > units.MaxSize {
			if m := osuBuffers.FindStringSubmatch(line); m != nil && m[1]+m[2] != "HH" {
				variant = "buffers=" + m[1] + m[2]
			}
			if width > 0 && len(cells) == width && isFixedPoint(cells[1]) && !strings.HasSuffix(cells[0], ":") && line[0]-'0' < 10 {
				r.skip("%q is not a size", text.Excerpt(cells[0]))
			}
			if r.aside(line); width == 0 && strings.HasPrefix(line, "# Size") && !strings.Contains(line, "(us)") {
				r.skip("the header names no column in µs")
				return nil
			}
			continue
		}
		if width == 0 && len(cells) > 1 {
			key, width = r.begin(table.OpPingPong, table.MetricHalfRTT, variant), len(cells)
		}
		switch {
		case len(cells) != width || size <= last:
			r.skip("%q does not continue the table", text.Excerpt(line))
		case watch.isCut(r, cells[width-1]):
		default:
			us, err := strconv.ParseFloat(strings.Replace(cells[1], ",", ".", 1), 64)
			if last = size; err != nil {
				r.skip("%q is not a time", text.Excerpt(cells[1]))
				continue
			}
			r.add(&key, size, us/1e6, table.Mean, 0)
		}
	}
	if width == 0 {
		r.skipAt(start, "the table has no rows; the benchmark stopped before its first size")
	}
	return nil
}

func isFixedPoint(cell string) bool {
	_, err := strconv.ParseFloat(cell, 64)
	return err == nil && strings.Contains(cell, ".")
}
