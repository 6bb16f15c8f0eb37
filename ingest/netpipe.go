package ingest

import (
	"math"
	"regexp"
	"strings"

	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// NetPIPE's files have no header, but a row's rate follows from its size and time, and that confirms them.

// The cells in a row of each version's file.
const (
	netpipe3Width = 3 // bytes, 2²⁰ bit/s, the best trial's seconds
	netpipe5Width = 5 // bytes, three rates in 10⁹ bit/s, mean µs
)

// netpipeRow returns a row's size and seconds, if its cells are those of version 3 or 5 and agree with one another.
func netpipeRow(cells []string) (size int64, seconds float64, ok bool) {
	if len(cells) != netpipe3Width && len(cells) != netpipe5Width {
		return 0, 0, false
	}
	size, isSize := parseCount(cells[0])
	rate, isRate := units.ParseFloat(cells[1])
	seconds, isTime := units.ParseFloat(cells[len(cells)-1])
	if !isSize || !isRate || !isTime || !(seconds > 0) || size == 0 {
		return 0, 0, false
	}
	// Each number is good to half its last digit.
	const timeError = 0.5e-8
	bits, rateError := 8*float64(size)/(1<<20), 0.5e-6
	if len(cells) == netpipe5Width {
		bits, seconds, rateError = 8*float64(size)/1e9, seconds/1e6, 0.5e-3
		hasThreeDecimals := len(cells[1])-strings.IndexAny(cells[1], ".,") == 4
		if !hasThreeDecimals || !isNumber(cells[2]) || !isNumber(cells[3]) {
			return 0, 0, false
		}
	}
	tolerance := 1.01 * (rateError + bits/(seconds-timeError) - bits/seconds)
	ok = timeError < seconds && math.Abs(rate-bits/seconds) <= tolerance && (rate > 0 || len(cells) == netpipe5Width)
	// Under a microsecond the time has only two digits, and the rate has more.
	if rateError/rate < timeError/seconds/10 && seconds < 1e-6 {
		seconds = bits / rate
	}
	return size, seconds, ok
}

func startsNetPIPEFile(line string) bool {
	if !startsLikeNumber(line) {
		return false
	}
	_, _, ok := netpipeRow(strings.Fields(line[:min(len(line), 100)]))
	return ok
}

func readNetPIPEFile(r *reader) error {
	var key table.Key
	g := r.newGrid(len(strings.Fields(r.line())), 0)
	g.unordered = true
	stat := table.Mean
	if g.width == netpipe3Width {
		stat = table.Min
	}
	last := int64(math.MaxInt64)
	for line, ok := r.line(), true; ok; line, ok = r.next() {
		if !g.row(r, line) {
			continue
		}
		size, seconds, agrees := netpipeRow(g.cells)
		if !agrees {
			r.skip("the rate does not follow from the size and the time, as NetPIPE's does for one pair")
			continue
		}
		if size < last/2 { // another run
			key = beginNetPIPE(r)
		}
		r.add(&key, g.size, seconds, stat, 0)
		last = size
	}
	return nil
}

func beginNetPIPE(r *reader) table.Key {
	op, metric, rule := table.OpPingPong, table.MetricHalfRTT, "half round trips, taken as they are"
	if mode := r.hints["netpipe"]; mode != "" {
		op, metric, rule = mode, table.MetricRankTime, "times of its "+mode+" mode, taken as they are"
	}
	delete(r.hints, "netpipe")
	r.rule("NetPIPE: " + rule)
	return r.begin(op, metric, "", true)
}

// scanForNetPIPE hears of the modes in which the same rows are no ping-pongs.
func scanForNetPIPE(r *reader, line string) {
	switch {
	case strings.HasPrefix(line, "Streaming "):
		r.hints["netpipe"] = "stream"
	case strings.HasPrefix(line, "Passing data in both directions"), strings.HasPrefix(line, "Bidirectional mode"):
		r.hints["netpipe"] = "exchange"
	}
}

var netpipeLine = regexp.MustCompile(`^(\d+):\s+([\d.]+)\s+(bytes|[KMG]?B)\s+(\d+)\s+times\s+-->\s+` +
	`[\d.]+\s+[KMGT]?bps\s+in\s+([\d.]+)\s+(usec|[num]?secs)\b`)

func startsNetPIPEConsole(line string) bool {
	// Version 3 counts its rows from 0, and version 5 from 1.
	isFirst := strings.HasPrefix(line, "0:") || strings.HasPrefix(line, "1:") && !strings.Contains(line, "bytes")
	return isFirst && strings.Contains(line, "-->") && strings.Contains(line, "times")
}

func readNetPIPEConsole(r *reader) error {
	key, g := beginNetPIPE(r), r.newGrid(0, 0)
	for line, ok := r.line(), true; ok; line, ok = r.next() {
		m := netpipeLine.FindStringSubmatch(line)
		if m == nil {
			if strings.Contains(line, "-->") && strings.Contains(line, "times") {
				r.skip("%q is not a whole row", text.Excerpt(line))
			}
			r.scanNonTableLine(line)
			continue
		}
		count, _ := units.ParseFloat(m[2]) // what is no number is 0, and is refused as a time
		printed, _ := units.ParseFloat(m[5])
		bytes, _ := units.BytesIn(m[3])
		perSecond, _ := units.PerSecond(m[6])
		n, _ := parseCount(m[4])
		stat := table.Mean
		if m[3] == "bytes" {
			stat = table.Min
		}
		g.size, g.rows = table.Some(int64(min(math.Round(count*bytes), units.MaxSize))), g.rows+1
		r.add(&key, g.size, printed/perSecond, stat, n)
	}
	g.end(r, "netpipe")
	return nil
}
