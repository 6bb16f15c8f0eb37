package predict

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/pongfit/pongfit/internal/lang"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/units"
)

// The virtual machine runs a workload on a network, in order of time. The
// workload issues ops as their turn comes; the network says when each starts
// and is done. Times are nanoseconds, in which whole LogGP parameters add up exactly.

type opKind uint8

// Of ops that are free together, LogGOPS starts these in this order.
const (
	sendOp opKind = iota
	recvOp
	calcOp
	joinOp    // a measured collective, numbered by its tag
	messageOp // its rank is the receiver, and its peer the sender
)

type op struct {
	amount          float64 // bytes or nanoseconds
	seq             uint64
	rank, peer, tag int32
	ref, at         int32 // the workload's own
	next            int32 // among the free
	kind            opKind
	cpu, nic        uint8
	oneSided        bool // a put, which needs no receive and is done when it has arrived
	phase           uint8
	protocol        protocol
}

// protocol says whether a send waits for its receive.
type protocol uint8

const (
	bySizeAlone protocol = iota
	handshake
	buffered
)

// waitsForReceive reports whether a send does that, given the largest size that is eager.
func (o *op) waitsForReceive(eager float64) bool {
	return o.protocol == handshake || o.protocol == bySizeAlone && o.amount > eager
}

// workload is a program under way.
type workload interface {
	// advance issues the ops of a rank that have become free.
	advance(m *machine, rank int32) error
	started(o *op)
	// done is given a receive with the peer and tag of its message.
	done(o *op)
	// stuck says where a rank that has not finished waits, and for what.
	stuck(rank int32) (at lang.Pos, what string, is bool)
	place(o *op) lang.Pos
}

// network is a model of time.
type network interface {
	// admit schedules ops of one rank that have become free together.
	admit(ids []int32)
	handle(e event)
	// measures reports whether it has a collective's own times on so many ranks.
	measures(name string, procs int) bool
	end() float64
}

const opsPerPage = 1 << 12

type machine struct {
	procs      int
	cpus, nics int        // of a rank
	random     *rand.Rand // nil for means, or with least for minima
	least      bool
	trial      int
	chunk      int64 // of a measured superstep
	work       workload
	change     Change
	mayLeave   bool   // messages unreceived and receives unmatched, as a real program has done
	advice     string // on a deadlock, for this kind of program
	net        network

	pages      []*[opsPerPage]op // ops never move; 0 is none
	used, free int32
	seq        uint64
	events     eventQueue
	fresh      []int32
	touched    []int32

	posted, unexpected queues
	exchange           traffic // of the superstep being closed

	compute, transfer float64  // summed over ranks
	spans             []Span   // nil unless a timeline is wanted
	notes             []string // where it went beyond what was measured
	noted             uint8
}

func (m *machine) op(id int32) *op { return &m.pages[id/opsPerPage][id%opsPerPage] }

func (m *machine) alloc(o op) int32 {
	id := m.free
	if id != 0 {
		m.free = m.op(id).next
	} else if m.used++; int(m.used/opsPerPage) == len(m.pages) {
		id, m.pages = m.used, append(m.pages, new([opsPerPage]op))
	} else {
		id = m.used
	}
	*m.op(id) = o
	return id
}

func (m *machine) release(id int32) { m.op(id).next, m.free = m.free, id }

// issue is how a workload hands over an op.
func (m *machine) issue(o op) {
	if o.kind == calcOp && m.change.Processors != 0 {
		o.amount /= m.change.Processors
	}
	m.fresh = append(m.fresh, m.alloc(o))
}

// schedule gives an op its place among ties, and its next event.
func (m *machine) schedule(id int32, time float64) {
	m.seq++
	m.op(id).seq = m.seq
	m.events.push(event{time, m.seq, id})
}

func (m *machine) touch(rank int32) {
	if n := len(m.touched); n == 0 || m.touched[n-1] != rank && m.touched[0] != rank {
		m.touched = append(m.touched, rank)
	}
}

func (m *machine) start(o *op) {
	m.work.started(o)
	m.touch(o.rank)
}

func (m *machine) finish(o *op) {
	m.work.done(o)
	m.touch(o.rank)
}

// busy accounts for a stretch of a rank's time.
func (m *machine) busy(o *op, from, to float64) {
	if to <= from {
		return
	}
	if o.kind == calcOp {
		m.compute += to - from
	} else {
		m.transfer += to - from
	}
	if m.spans != nil && len(m.spans) < MaxSpans {
		s := Span{Rank: int(o.rank), Start: from / 1e9, End: to / 1e9, Line: m.work.place(o).Line}
		switch o.kind {
		case calcOp:
			s.Name = "compute"
		case joinOp:
			s.Name = joined[o.tag]
		case sendOp:
			s.Name = fmt.Sprintf("send %.0f B to %d", o.amount, o.peer)
		default:
			s.Name, s.Line = fmt.Sprintf("receive %.0f B from %d", o.amount, o.peer), 0
		}
		m.spans = append(m.spans, s)
	}
}

func (m *machine) advance(rank int32) error {
	m.fresh = m.fresh[:0]
	err := m.work.advance(m, rank)
	if len(m.fresh) > 0 {
		m.net.admit(m.fresh)
	}
	return err
}

func (m *machine) run() error {
	m.posted, m.unexpected = newQueues(m), newQueues(m)
	for rank := range int32(m.procs) {
		if err := m.advance(rank); err != nil {
			return err
		}
	}
	for e, ok := m.events.pop(); ok; e, ok = m.events.pop() {
		m.touched = m.touched[:0]
		if m.net.handle(e); len(m.touched) == 2 && m.touched[0] > m.touched[1] {
			m.touched[0], m.touched[1] = m.touched[1], m.touched[0]
		}
		for _, rank := range m.touched {
			if err := m.advance(rank); err != nil {
				return err
			}
		}
	}
	return m.leftovers()
}

// leftovers explains why a run in which nothing more can happen is not a finished one, if it is not.
func (m *machine) leftovers() error {
	type group struct {
		what  string
		ranks []string
		n     int
	}
	var places []lang.Pos
	groups := map[lang.Pos]*group{}
	for rank := range int32(m.procs) {
		at, what, is := m.work.stuck(rank)
		if is && groups[at] == nil && len(places) < 8 {
			groups[at], places = &group{what: what}, append(places, at)
		}
		if g := groups[at]; is && g != nil {
			if g.n++; len(g.ranks) < 5 {
				g.ranks = append(g.ranks, fmt.Sprint(rank))
			}
		}
	}
	if places != nil {
		lines := []string{fmt.Sprintf("deadlock on %s; %s:", units.Count(m.procs, "rank"), m.advice)}
		for _, at := range places {
			g := groups[at]
			line := fmt.Sprintf("%s: rank %s waits in %s", at, g.ranks[0], g.what)
			if g.n > len(g.ranks) {
				g.ranks = append(g.ranks, fmt.Sprintf("and %d more", g.n-len(g.ranks)))
			}
			if g.n > 1 {
				line += "; also there: " + text.Few(g.ranks[1:])
			}
			lines = append(lines, line)
		}
		return fmt.Errorf("%s", strings.Join(lines, "\n"))
	}
	for rank := int32(0); rank < int32(m.procs) && !m.mayLeave; rank++ {
		if id := m.unexpected.take(rank, anyRank, everyTag, nil); id != 0 {
			o := *m.op(id)
			o.rank, o.peer = o.peer, o.rank
			return m.work.place(&o).Errorf("unmatched send: rank %d never receives this message from rank %d; check the peer and the tag", rank, o.rank)
		}
		if id := m.posted.take(rank, anyRank, everyTag, nil); id != 0 {
			return m.work.place(m.op(id)).Errorf("unmatched receive: nothing is sent to rank %d for it; check the peer and the tag", rank)
		}
	}
	return nil
}

func describe(kind opKind, peer int32) string {
	switch {
	case kind == sendOp:
		return fmt.Sprint("a send to ", peer)
	case peer == anyRank:
		return "a receive from any rank"
	}
	return fmt.Sprint("a receive from ", peer)
}
