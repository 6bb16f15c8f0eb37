package ingest

import (
	"regexp"
	"strings"

	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// platform-calibration writes a row for each call: call, bytes, start, seconds.
// A send and the receive after it are one round trip.

var eventStart = regexp.MustCompile(`^["\s]*MPI_\w+["\s]*[,;\t]["\s]*\d.*[,;\t].*[,;\t]`)

func startsEvents(line string) bool {
	return strings.Contains(line, "MPI_") && eventStart.MatchString(line)
}

type event struct {
	call    string
	size    int64
	seconds float64
	line    int
}

func parseEvent(cells []string) (event, bool) {
	if filled(cells) != 4 || !strings.HasPrefix(cells[0], "MPI_") || !isWord(cells[0]) || !isNumber(cells[2]) {
		return event{}, false
	}
	size, isSize := parseCount(strings.TrimSuffix(cells[1], ".0"))
	seconds, isTime := units.ParseFloat(cells[3])
	return event{call: cells[0], size: size, seconds: seconds}, isSize && isTime
}

// endsInExponent reports whether a line ends in a whole exponent, such as e-06.
func endsInExponent(line string) bool {
	_, exponent, _ := strings.Cut(strings.ToLower(line[max(len(line)-5, 0):]), "e")
	return len(exponent) >= 3
}

// eventLog pairs each send with the receive that follows it.
type eventLog struct {
	send       event // waits for its receive, if it has a call
	roundTrips table.Key
	loneCalls  map[string]*table.Key
}

func readEvents(r *reader) error {
	first := r.line()
	cells := newCellReader(first[strings.IndexAny(first, ",;\t")])
	log := eventLog{loneCalls: map[string]*table.Key{}}
	hadExponent := false
	for line, ok := first, true; ok; line, ok = r.next() {
		e, isEvent := parseEvent(cells.split(line))
		isCut := hadExponent && !r.Ended() && !endsInExponent(line)
		if !isEvent || isCut {
			r.scanNonTableLine(line)
			if strings.Contains(line, "MPI_") || strings.Count(line, ",") == 3 && strings.Trim(line, `, "`) != "" {
				r.skip("%q is not a whole row", text.Excerpt(line))
			}
			continue
		}
		hadExponent = endsInExponent(line)
		e.line = r.Line()
		log.add(r, e)
	}
	log.flushSend(r)
	return nil
}

func (l *eventLog) add(r *reader, e event) {
	if l.send.call != "" && e.call == "MPI_Recv" && e.size == l.send.size {
		l.addRoundTrip(r, e)
		return
	}
	l.flushSend(r)
	if e.call == "MPI_Send" {
		l.send = e
	} else {
		l.addLoneCall(r, e)
	}
}

func (l *eventLog) addRoundTrip(r *reader, receive event) {
	if l.roundTrips.Op == "" {
		l.roundTrips = r.begin(table.OpPingPong, table.MetricHalfRTT, "", true)
		r.rule("platform-calibration: a send and the receive after it are a whole round trip in seconds, halved")
	}
	if l.send.seconds < 0 || receive.seconds < 0 {
		r.skip("a call's time is negative")
	} else {
		r.add(&l.roundTrips, table.Some(receive.size), (l.send.seconds+receive.seconds)/2, table.Raw, 1)
	}
	l.send = event{}
}

// flushSend takes a send that no receive followed.
func (l *eventLog) flushSend(r *reader) {
	if l.send.call != "" {
		l.addLoneCall(r, l.send)
	}
	l.send = event{}
}

func (l *eventLog) addLoneCall(r *reader, e event) {
	if l.roundTrips.Op != "" {
		r.skipAt(e.line, "this %s has no partner to make a round trip with", e.call)
		return
	}
	if l.loneCalls[e.call] == nil {
		variant := strings.TrimPrefix(snake(e.call), "mpi_")
		l.loneCalls[e.call] = new(r.begin("call", table.MetricRankTime, variant, true))
		r.rule("platform-calibration: one call's seconds, taken as they are")
	}
	r.add(l.loneCalls[e.call], table.Some(e.size), e.seconds, table.Raw, 1)
}
