package ingest

import (
	"regexp"
	"strings"

	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// mpiGraph has every rank send to the one d places on, for each d, and prints two matrices of rates in 2²⁰ B/s.
// In Send a row is a sender. Recv has the same transfers timed at their other end, with a row for each receiver,
// and is read only where Send is missing.

var (
	mpiGraphSetting = regexp.MustCompile(`^"?(Msg ?Size|Times|Window)(?: Size)?[":,;\s]+(\d+)`)
	mpiGraphHeader  = regexp.MustCompile(`^["|\s]*(Send|Recv)[",;|\s]+[^\s",;|]+:0[",;|\s]+[^\s",;|]+:1\b`)
)

func scanForMPIGraph(r *reader, line string) {
	if strings.HasPrefix(line, "START mpiGraph") {
		delete(r.hints, "mpigraph sent")
	}
	if line == "" || strings.IndexByte(`MTW"`, line[0]) < 0 {
		return
	}
	if m := mpiGraphSetting.FindStringSubmatch(line); m != nil {
		r.hints["mpigraph "+strings.ReplaceAll(m[1], " ", "")] = m[2]
	}
}

func startsMPIGraph(line string) bool {
	line = strings.TrimLeft(line, `"| `)
	return (strings.HasPrefix(line, "Send") || strings.HasPrefix(line, "Recv")) && mpiGraphHeader.MatchString(line)
}

// mpiGraphEnd reads a name such as n07:3.
func mpiGraphEnd(name string) (table.End, bool) {
	colon := strings.LastIndexByte(name, ':')
	rank, ok := parseCount(name[colon+1:])
	return table.End{Host: name[:max(colon, 0)], Rank: table.Some(rank)}, ok && colon > 0
}

// mpiGraphMatrix is a matrix that is being read.
type mpiGraphMatrix struct {
	ends        []table.End
	byReceiver  bool
	key         table.Key
	size, times int64
	watch       cutWatch
}

func readMPIGraph(r *reader) error {
	start, respace := r.Line(), respacer(r.line())
	names := strings.Fields(respace(r.line()))
	m := mpiGraphMatrix{byReceiver: strings.Contains(names[0], "Recv")}
	wasSent := r.takeHint("mpigraph sent") != ""
	if m.byReceiver && wasSent {
		return nil
	}
	for _, name := range names[1:] {
		end, ok := mpiGraphEnd(name)
		if !ok {
			return r.Errorf("%q is not host:rank, as the columns of mpiGraph's matrix are", text.Excerpt(name))
		}
		m.ends = append(m.ends, end)
	}
	if err := m.begin(r); err != nil {
		return err
	}
	rows := 0
	for line, ok := r.next(); ok; line, ok = r.next() {
		cells := strings.Fields(respace(line))
		if len(cells) < 2 || cells[1] != "to" && cells[1] != "from" || !strings.Contains(cells[0], ":") {
			r.scanNonTableLine(line)
			continue
		}
		rows++
		m.addRow(r, cells[0], cells[2:])
	}
	if rows < len(m.ends) {
		r.skipAt(start, "the matrix has %s for its %d ranks; they are kept", units.Count(rows, "row"), len(m.ends))
	}
	return nil
}

func (m *mpiGraphMatrix) begin(r *reader) error {
	var hasSize bool
	m.size, hasSize = parseCount(r.takeHint("mpigraph MsgSize"))
	if !hasSize {
		m.size = r.Size.N
	}
	if m.size == 0 {
		return r.Errorf("no MsgSize line above this matrix gives the size of its messages; say it with --size")
	}
	m.times, _ = parseCount(r.takeHint("mpigraph Times")) // 0 is unknown
	variant := "mpigraph"
	if window := r.takeHint("mpigraph Window"); window != "" {
		variant += " window=" + window
	}
	if m.byReceiver {
		variant += " received"
	} else {
		r.hints["mpigraph sent"] = "yes"
	}
	key := r.keyOf(ops.Stream, table.MetricGap, variant)
	key.NProcs, key.Concurrency = table.Some(len(m.ends)), table.Some(len(m.ends))
	key.RunID = r.ownRunID(&key)
	m.key = key
	r.rule("mpiGraph: rates in 2²⁰ B/s while all ranks send, stored as the time per message from sender to receiver")
	return nil
}

func (m *mpiGraphMatrix) addRow(r *reader, name string, cells []string) {
	own, ok := mpiGraphEnd(name)
	if !ok || len(cells) != len(m.ends) {
		r.skip("the row of %q has %s, and the matrix %d ranks",
			text.Excerpt(name), units.Count(len(cells), "rate"), len(m.ends))
		return
	}
	if m.watch.isCut(r, cells[len(cells)-1]) {
		return
	}
	for i, cell := range cells {
		from, to := own, m.ends[i]
		if m.byReceiver {
			from, to = to, from
		}
		rate, isNumber := units.ParseFloat(cell)
		switch {
		case from == to:
		case !isNumber:
			r.skip("%q is not a number", text.Excerpt(cell))
		default:
			m.key.SrcHost, m.key.SrcRank, m.key.DstHost, m.key.DstRank = from.Host, from.Rank, to.Host, to.Rank
			r.addRate(&m.key, m.size, rate*mebibyte, m.times)
		}
	}
}
