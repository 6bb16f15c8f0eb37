package predict

import (
	"slices"

	"github.com/pongfit/pongfit/internal/lang"
)

// action is one step of a rank whose steps come in order.
type action struct {
	lang.Op
	amount, count   float64 // bytes, or nanoseconds; puts
	peer, tag       int32
	from            int32 // of an exchange
	at              int32 // the script's own, for its place
	request         int32 // 0 for none, or for all
	collective      uint8 // in joined
	nonblocking     bool
	exchange, flops bool // a send with a receive; the amount is still in flops
}

// script gives each rank's actions.
type script interface {
	next(m *machine, rank int32, a *action) (more bool, err error)
	// received tells it whose message the receive at a place took.
	received(o *op)
	place(rank, at int32) lang.Pos
}

// sequence is the workload of ranks that each do one thing after another.
type sequence struct {
	script
	budget *lang.Budget
	ranks  []rankState
	open   map[[2]int32]bool // named requests under way, by rank

	calls    map[int32]*call // the collectives that some ranks have reached, by their number
	arrivals []traffic       // of the puts since the last sync, where a measured superstep will time them
	toAll    traffic
}

type rankState struct {
	size, count          float64
	holding, background  int32 // ops that must start or end before it goes on; nonblocking ones under way
	awaiting             int32 // a request, or allRequests
	at, peer, step, nth  int32
	doing                uint8 // 1 + an algorithm under way
	kind                 opKind
	finished, hasPutOnly bool
}

const allRequests = -1

// An op's ref says how its rank waits for it: to its end, or to its start and then as a request.
const blocking = -2

type call struct {
	collective     uint8
	root, rank, at int32
	arrived        int
}

func newSequence(s script, procs int, budget *lang.Budget) *sequence {
	return &sequence{script: s, budget: budget, ranks: make([]rankState, procs), open: map[[2]int32]bool{}, calls: map[int32]*call{}}
}

func (w *sequence) started(o *op) {
	if o.ref != blocking {
		w.ranks[o.rank].holding--
	}
}

func (w *sequence) done(o *op) {
	r := &w.ranks[o.rank]
	if o.kind == recvOp && o.tag != collectiveTag {
		w.received(o)
	}
	if o.ref == blocking {
		r.holding--
		return
	}
	if r.background--; o.ref > 0 {
		delete(w.open, [2]int32{o.rank, o.ref})
	}
	if r.awaiting == o.ref || r.awaiting == allRequests && r.background == 0 {
		r.awaiting = 0
	}
}

func (w *sequence) place(o *op) lang.Pos { return w.script.place(o.rank, o.at) }

func (w *sequence) stuck(rank int32) (at lang.Pos, what string, is bool) {
	r := &w.ranks[rank]
	switch {
	case r.finished:
		return at, "", false
	case r.awaiting != 0:
		what = "a wait"
	case r.doing > 0:
		what = joined[r.doing-1]
	default:
		what = describe(r.kind, r.peer)
	}
	return w.script.place(rank, r.at), what, true
}

func (w *sequence) issue(m *machine, r *rankState, o op) {
	if r.holding++; o.ref != blocking {
		r.background++
	}
	o.at = r.at
	m.issue(o)
}

func (w *sequence) advance(m *machine, rank int32) error {
	var a action
	for r := &w.ranks[rank]; r.holding == 0 && r.awaiting == 0 && !r.finished; {
		if r.doing > 0 {
			if w.budget.Left--; w.budget.Left < 0 {
				return w.budget.Exceeded(w.script.place(rank, r.at))
			}
			w.step(m, rank, r)
			continue
		}
		more, err := w.next(m, rank, &a)
		if r.finished = !more; err != nil || r.finished {
			if err == nil && r.hasPutOnly {
				err = w.script.place(rank, r.at).Errorf("rank %d ends with a put that no sync completes", rank)
			}
			return err
		}
		if err := w.begin(m, rank, r, &a); err != nil {
			return err
		}
	}
	return nil
}

func (w *sequence) begin(m *machine, rank int32, r *rankState, a *action) error {
	r.at, r.peer = a.at, a.peer
	o := op{amount: a.amount, rank: rank, peer: a.peer, tag: a.tag, ref: blocking}
	if a.nonblocking {
		if o.ref = a.request; o.ref > 0 {
			w.open[[2]int32{rank, o.ref}] = true
		}
	}
	switch a.Op {
	case lang.Compute:
		o.kind = calcOp
	case lang.Recv:
		o.kind = recvOp
	case lang.Send:
		if a.exchange {
			w.issue(m, r, op{kind: recvOp, rank: rank, peer: a.from, tag: a.tag, ref: blocking})
		}
	case lang.Wait:
		if a.request == 0 && r.background > 0 {
			r.awaiting = allRequests
		} else if w.open[[2]int32{rank, a.request}] {
			r.awaiting = a.request
		}
		return nil
	case lang.Put:
		w.put(m, rank, r, a)
		return nil
	default:
		return w.collective(m, rank, r, a)
	}
	r.kind = o.kind
	w.issue(m, r, o)
	return nil
}

// collective checks that all ranks make the same call, and starts it.
func (w *sequence) collective(m *machine, rank int32, r *rankState, a *action) error {
	c := w.calls[r.nth]
	if c == nil {
		c = &call{a.collective, a.peer, rank, a.at, 0}
		w.calls[r.nth] = c
	} else if c.collective != a.collective || c.root != a.peer {
		return w.script.place(rank, a.at).Errorf("rank %d calls %s with root %d, where rank %d calls %s with root %d (%s); all ranks must make the same collective calls",
			rank, joined[a.collective], a.peer, c.rank, joined[c.collective], c.root, w.script.place(c.rank, c.at))
	}
	if c.arrived++; c.arrived == m.procs {
		if delete(w.calls, r.nth); a.Op == lang.Sync && w.arrivals != nil {
			w.closeSuperstep(m)
		}
	}
	r.nth, r.doing, r.step, r.size, r.hasPutOnly = r.nth+1, 1+a.collective, 0, a.amount, r.hasPutOnly && a.Op != lang.Sync
	switch {
	case m.procs == 1:
		r.doing = 0
	case m.net.measures(joined[a.collective], m.procs):
		r.step = lastStep
		w.issue(m, r, op{kind: joinOp, amount: a.amount, rank: rank, tag: int32(a.collective), ref: blocking})
	case a.Op == lang.Sync && r.background > 0:
		r.awaiting = allRequests
	}
	return nil
}

// putting follows the collectives in rankState.doing.
var putting = uint8(len(joined) + 1)

var syncIndex = uint8(slices.Index(joined, "sync"))

func (w *sequence) put(m *machine, rank int32, r *rankState, a *action) {
	if r.hasPutOnly = true; a.peer == rank || a.count == 0 || m.procs == 1 {
		return
	}
	if !m.net.measures("sync", m.procs) {
		r.doing, r.step, r.count = putting, 0, ceil(a.count)
		r.size = a.amount * a.count / r.count
		return
	}
	if w.arrivals == nil {
		w.arrivals = make([]traffic, 2*m.procs) // received, then sent
	}
	one := putTraffic(a.amount, a.count, m.chunk)
	tallyPut(one, int(rank), int(a.peer), m.procs, &w.arrivals[m.procs+int(rank)], w.arrivals, &w.toAll)
}

func (w *sequence) closeSuperstep(m *machine) {
	m.exchange = busiest(busiest(traffic{}, w.arrivals[:m.procs], w.toAll), w.arrivals[m.procs:], traffic{})
	clear(w.arrivals)
	w.toAll = traffic{}
}

// step issues the next round of the algorithm that a rank is in.
func (w *sequence) step(m *machine, rank int32, r *rankState) {
	p, k := int32(m.procs), r.step
	if r.step++; r.doing == putting {
		to, rounds := r.peer, float64(k)
		if to == anyRank {
			to, rounds = (rank+1+k%(p-1))%p, float64(k/(p-1))
		}
		if rounds >= r.count {
			r.doing = 0
		} else {
			w.issue(m, r, op{amount: r.size, rank: rank, peer: to, oneSided: true})
		}
		return
	}
	// The algorithms number the ranks from the root.
	round, more := algorithms[r.doing-1]((rank-r.peer+p)%p, p, k)
	if !more || k == lastStep {
		r.doing = 0
		return
	}
	if round.from >= 0 {
		w.issue(m, r, op{kind: recvOp, rank: rank, peer: (round.from + r.peer) % p, tag: collectiveTag, ref: blocking})
	}
	if round.to >= 0 {
		w.issue(m, r, op{amount: r.size * round.blocks, rank: rank, peer: (round.to + r.peer) % p, tag: collectiveTag, ref: blocking})
	}
}
