package ingest

import (
	"regexp"
	"strings"

	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/table"
)

// platform-calibration writes a row for each call: call, bytes, start, seconds. A send and the receive after it are one round trip.

type event struct {
	call    string
	size    int64
	seconds float64
	line    int
}

func parseEvent(cells []string, line string) (e event, _ []string, ok bool) {
	at := strings.IndexAny(line, ",;\t")
	if at < 0 || !strings.HasPrefix(strings.TrimLeft(line, `" `), "MPI_") {
		return e, cells, false
	}
	if cells = splitCells(cells, line, line[at]); filled(cells) != 4 {
		return e, cells, false
	}
	size, isSize := wholeNumber(strings.TrimSuffix(cells[1], ".0"))
	seconds, isTime := parseFloat(cells[3])
	return event{call: cells[0], size: size, seconds: seconds}, cells, isSize && isTime && isWord(cells[0]) && isNumber(cells[2])
}

var eventStart = regexp.MustCompile(`^["\s]*MPI_\w+["\s]*[,;\t]["\s]*\d.*[,;\t].*[,;\t]`)

func startsEvents(line string) bool {
	return strings.Contains(line, "MPI_") && eventStart.MatchString(line)
}

func readEvents(r *reader) error {
	var (
		send    event
		trips   table.Key
		calls   = map[string]*table.Key{}
		cells   []string
		hasEnd  bool // the times have exponents, which a cut one lacks
		loneRow = func(e event) {
			if trips.Op != "" {
				r.skipAt(e.line, "this %s has no partner to make a round trip with", e.call)
				return
			}
			if calls[e.call] == nil {
				calls[e.call] = new(r.begin("call", table.MetricRankTime, strings.TrimPrefix(snake(e.call), "mpi_"), true))
				r.rule("platform-calibration: one call's seconds, taken as they are")
			}
			r.add(calls[e.call], table.Some(e.size), e.seconds, table.Raw, 1)
		}
	)
	for line, ok := r.line(), true; ok; line, ok = r.next() {
		var e event
		e, cells, ok = parseEvent(cells, line)
		_, exponent, _ := strings.Cut(strings.ToLower(line[max(len(line)-5, 0):]), "e")
		if e.line = r.Line(); !ok || hasEnd && !r.Ended() && len(exponent) < 3 {
			if r.aside(line); strings.Contains(line, "MPI_") || strings.Count(line, ",") == 3 && strings.Trim(line, `, "`) != "" {
				r.skip("%q is not a whole row", text.Excerpt(line))
			}
			continue
		}
		if hasEnd = len(exponent) >= 3; send.call != "" && e.call == "MPI_Recv" && e.size == send.size {
			if trips.Op == "" {
				trips = r.begin(table.OpPingPong, table.MetricHalfRTT, "", true)
				r.rule("platform-calibration: a send and the receive after it are a whole round trip in seconds, halved")
			}
			if send.seconds < 0 || e.seconds < 0 {
				r.skip("a call's time is negative")
			} else {
				r.add(&trips, table.Some(e.size), (send.seconds+e.seconds)/2, table.Raw, 1)
			}
			send = event{}
			continue
		}
		if send.call != "" {
			loneRow(send)
		}
		if send = (event{}); e.call == "MPI_Send" {
			send = e
		} else {
			loneRow(e)
		}
	}
	if send.call != "" {
		loneRow(send)
	}
	return nil
}
