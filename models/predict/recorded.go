package predict

import (
	"fmt"
	"iter"
	"slices"

	"github.com/pongfit/pongfit/internal/lang"
	calls "github.com/pongfit/pongfit/internal/trace"
)

// recording is a trace of pongfit's own. It is read anew for each trial, so its length costs no memory.
type recording struct {
	*calls.Trace
	*calls.Survey
	places map[int64]map[int32]int32 // by communicator: each member's rank in it
}

// Recorded returns the program of a trace that pongfit trace has made. Only this module can open a trace for it;
// other programs give the folder to pipelines.Job.Predict.
func Recorded(t *calls.Trace) (*Program, error) {
	survey, err := t.Survey()
	if err != nil {
		return nil, err
	}
	r := &recording{t, survey, map[int64]map[int32]int32{}}
	for comm, members := range survey.Members {
		r.places[comm] = map[int32]int32{}
		for place, rank := range members {
			r.places[comm][rank] = int32(place)
		}
	}
	return &Program{recording: r}, nil
}

// playback is the workload of a recording.
type playback struct {
	*recording
	ranks []player
}

// player is one rank. Its calls come in order; its nonblocking collectives go on beside them.
type player struct {
	next func() (*calls.Event, error, bool)
	stop func()

	event    calls.Event // in hand
	row      int32
	isDue    bool // the event's computing is over, and its action is yet to start
	finished bool

	holding  int32 // ops that must start or end before it goes on
	awaiting int32 // a request, or 0
	requests map[int32]*request
	runnable []int32         // collectives whose last round is over
	parts    []op            // of the uneven collective that follows
	counts   map[int64]int32 // of the collectives so far, by communicator
}

// request is a nonblocking message, or a collective.
type request struct {
	ops int32 // under way

	algorithm      algorithm // nil for a message
	members        []int32
	place, root    int32 // in the communicator
	step, tag, row int32
	size           float64
}

// ownRequest stands for the request of a blocking collective.
const ownRequest = -1

func newPlayback(r *recording) *playback {
	w := &playback{r, make([]player, len(r.Files))}
	for rank := range w.ranks {
		p := &w.ranks[rank]
		p.next, p.stop = iter.Pull2(r.Events(rank))
		p.requests, p.counts = map[int32]*request{}, map[int64]int32{}
	}
	return w
}

func (w *playback) close() {
	for rank := range w.ranks {
		w.ranks[rank].stop()
	}
}

// isOfCollective reports whether an op is one of a collective's messages, which hold nobody up by starting.
func isOfCollective(o *op) bool { return o.tag < everyTag }

func (w *playback) started(o *op) {
	if o.ref != blocking && !isOfCollective(o) {
		w.ranks[o.rank].holding--
	}
}

func (w *playback) done(o *op) {
	p := &w.ranks[o.rank]
	if o.ref == blocking {
		p.holding--
		return
	}
	r := p.requests[o.ref]
	r.ops--
	switch {
	case r.ops > 0:
	case r.algorithm != nil:
		p.runnable = append(p.runnable, o.ref)
	default:
		p.complete(o.ref)
	}
}

func (p *player) complete(id int32) {
	delete(p.requests, id)
	if p.awaiting == id {
		p.awaiting = 0
	}
}

func (w *playback) place(o *op) lang.Pos { return posOf(w.Files[o.rank], int(o.at)) }

func (w *playback) stuck(rank int32) (at lang.Pos, what string, is bool) {
	p := &w.ranks[rank]
	return posOf(w.Files[rank], int(p.row)), "MPI_" + p.event.Call, !p.finished
}

func (w *playback) advance(m *machine, rank int32) error {
	p := &w.ranks[rank]
	for {
		for _, id := range p.runnable {
			w.nextRound(m, rank, id)
		}
		p.runnable = p.runnable[:0]
		if p.holding > 0 || p.awaiting != 0 || p.finished {
			return nil
		}
		if p.isDue {
			p.isDue = false
			if err := w.act(m, rank, &p.event); err != nil {
				return err
			}
			continue
		}
		e, err, hasMore := p.next()
		if err != nil {
			return err
		}
		if !hasMore {
			return fmt.Errorf("%s has changed while it was read", w.Files[rank])
		}
		p.event, p.isDue = *e, true
		p.row++
		p.work(m, rank, 1e9*e.Compute, false)
	}
}

// work keeps a rank busy for so many nanoseconds, which are fixed if quicker processors would not shorten them.
func (p *player) work(m *machine, rank int32, nanoseconds float64, isFixed bool) {
	if isFixed {
		nanoseconds *= m.change.processors()
	}
	if nanoseconds > 0 {
		p.holding++
		m.issue(op{kind: calcOp, amount: nanoseconds, rank: rank, ref: blocking, at: p.row})
	}
}

// mixed returns 30 bits that tell tags and communicators apart.
func mixed(comm, number int64) int32 {
	const golden = 0x9e3779b97f4a7c15
	return int32((uint64(comm)*golden + uint64(number)) & (1<<30 - 1))
}

var protocols = map[string]protocol{calls.Ssend: handshake, calls.Bsend: buffered}

func (w *playback) act(m *machine, rank int32, e *calls.Event) error {
	p := &w.ranks[rank]
	o := op{amount: float64(e.Bytes.N), rank: rank, peer: int32(e.Peer.N), at: p.row, protocol: protocols[e.Action]}
	if e.Action == calls.Recv || e.Action == calls.PartRecv {
		o.kind = recvOp
	}
	switch e.Action {
	case calls.End:
		p.finished = true
	case calls.Other:
		p.work(m, rank, 1e9*e.Time, true)
	case calls.Wait:
		if p.requests[int32(e.Request.N)] != nil {
			p.awaiting = int32(e.Request.N)
		}
	case calls.Send, calls.Ssend, calls.Bsend, calls.Recv:
		if e.Peer.Known { // a wildcard that was never matched has none
			o.tag = mixed(e.Comm.N, e.Tag.N)
			p.post(m, o, int32(e.Request.N))
		}
	case calls.PartSend, calls.PartRecv:
		p.parts = append(p.parts, o)
	case calls.None, calls.Begin, calls.Member, calls.Polls, calls.OtherThread:
	default:
		return w.beginCollective(m, rank, e)
	}
	return nil
}

func (p *player) post(m *machine, o op, id int32) {
	o.ref = blocking
	if id > 0 {
		o.ref = id
		if p.requests[id] == nil {
			p.requests[id] = &request{}
		}
		p.requests[id].ops++
	}
	p.holding++
	m.issue(o)
}

func (w *playback) beginCollective(m *machine, rank int32, e *calls.Event) error {
	p, members := &w.ranks[rank], w.Members[e.Comm.N]
	place, isMember := w.places[e.Comm.N][rank]
	id := int32(max(e.Request.N, 0))
	if !isMember || p.requests[id] != nil {
		return posOf(w.Files[rank], int(p.row)).Errorf("MPI_%s has a communicator or a request that the trace does not "+
			"account for; trace the program again", e.Call)
	}
	p.counts[e.Comm.N]++
	measured := slices.Index(lang.Collectives, e.Action)
	if id == 0 && measured >= 0 && len(members) == m.procs && m.procs > 1 && m.net.measures(e.Action, m.procs) {
		p.holding++
		m.issue(op{kind: joinOp, amount: float64(e.Bytes.N), rank: rank, tag: int32(measured), ref: blocking, at: p.row})
		return nil
	}
	if id == 0 {
		id, p.awaiting = ownRequest, ownRequest
	}
	r := &request{
		algorithm: recordedAlgorithm(e.Action, len(members), e.Bytes.N), members: members, place: place,
		tag: everyTag - 1 - mixed(e.Comm.N, int64(p.counts[e.Comm.N])), row: p.row, size: float64(e.Bytes.N),
	}
	if e.Peer.Known {
		r.root = w.places[e.Comm.N][int32(e.Peer.N)]
	}
	p.requests[id] = r
	for _, part := range p.parts {
		part.tag, part.ref = r.tag, id
		r.ops++
		m.issue(part)
	}
	p.parts = p.parts[:0]
	if r.ops == 0 {
		p.runnable = append(p.runnable, id)
	}
	return nil
}

// nextRound issues a collective's next messages, or completes it.
func (w *playback) nextRound(m *machine, rank, id int32) {
	p := &w.ranks[rank]
	r := p.requests[id]
	size := int32(len(r.members))
	for r.ops == 0 {
		round, hasMore := r.algorithm((r.place-r.root+size)%size, size, r.step)
		if !hasMore {
			p.complete(id)
			return
		}
		r.step++
		o := op{rank: rank, tag: r.tag, ref: id, at: r.row}
		if round.from >= 0 {
			o.kind, o.peer = recvOp, r.members[(round.from+r.root)%size]
			r.ops++
			m.issue(o)
		}
		if round.to >= 0 {
			o.kind, o.peer, o.amount = sendOp, r.members[(round.to+r.root)%size], r.size*round.blocks
			r.ops++
			m.issue(o)
		}
	}
}
