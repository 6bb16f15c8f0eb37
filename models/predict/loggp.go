package predict

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pongfit/pongfit/internal/units"
)

// LogGP is a machine of the LogGOPS model (Hoefler, Schneider and Lumsdaine, 2010), in seconds and bytes.
type LogGP struct {
	Latency, Overhead, Gap      float64 // L, o, g
	GapPerByte, OverheadPerByte float64 // G, O
	EagerLimit                  float64 // S
}

// ParseLogGP reads L=2.5us,o=1.5us,g=1us,G=6ns,O=0,S=65535; O and S may be left out. A bare time is in
// nanoseconds, as LogGOPSim has them, or in seconds, whichever a network can have: the two ranges lie far apart.
func ParseLogGP(list string) (*LogGP, error) {
	nan := math.NaN()
	p := &LogGP{nan, nan, nan, nan, 0, 65535}
	for item := range strings.SplitSeq(list, ",") {
		name, value, _ := strings.Cut(strings.TrimSpace(item), "=")
		field := map[string]*float64{"L": &p.Latency, "o": &p.Overhead, "g": &p.Gap, "G": &p.GapPerByte, "O": &p.OverheadPerByte, "S": &p.EagerLimit}[name]
		if field == nil {
			return nil, fmt.Errorf("%q is not one of L, o, g, G, O and S", name)
		}
		if name == "S" {
			size, err := units.ParseSize(value)
			if *field = float64(size); err != nil {
				return nil, err
			}
			continue
		}
		number, unit := units.Split(strings.TrimSuffix(value, "/B"))
		v, err := strconv.ParseFloat(number, 64)
		perSecond, hasUnit := units.PerSecond(unit)
		mostSeconds, leastNanos := 0.1, 1.0
		if name == "G" || name == "O" {
			mostSeconds, leastNanos = 1e-5, 1e-3
		}
		switch {
		case err != nil || !(v >= 0 && v < 1e18) || unit != "" && !hasUnit:
			return nil, fmt.Errorf("%s: %q is not a time, such as 2.5us", name, value)
		case hasUnit:
			*field = v / perSecond
		case v >= leastNanos:
			*field = v / 1e9
		case v <= mostSeconds:
			*field = v
		default:
			return nil, fmt.Errorf("%s=%s could be seconds or nanoseconds; add s or ns", name, value)
		}
	}
	if math.IsNaN(p.Latency + p.Overhead + p.Gap + p.GapPerByte) {
		return nil, fmt.Errorf("%q lacks one of L, o, g and G", list)
	}
	return p, nil
}

// nanoseconds converts, so that what was a whole number of them is one again.
func nanoseconds(seconds float64) float64 {
	ns := seconds * 1e9
	if whole := math.Round(ns); math.Abs(ns-whole) < 1e-12*ns {
		return whole
	}
	return ns
}

// logGOPS times ops by LogGOPSim's rules. A send takes its CPU for o + (s−1)O and its
// card for g + (s−1)G. Its first byte arrives o + L later, and takes the receiver's
// CPU for o + (s−1)·max(O, G) and its card for g + (s−1)G, whether or not a receive is posted.
type logGOPS struct {
	*machine
	LogGP // in nanoseconds

	cpuFree, sendFree, recvFree []float64
	waiting                     map[resource]*waiters
}

// resource is what an op waits for.
type resource struct {
	rank     int32
	kind     opKind
	cpu, nic uint8
}

// waiters is the ops that wait for one resource. Only the oldest keeps an event, so k of them cost k log k and not k².
type waiters struct {
	oldest uint64
	rest   eventHeap
}

func newLogGOPS(m *machine, p *LogGP) *logGOPS {
	ns := LogGP{nanoseconds(p.Latency), nanoseconds(p.Overhead), nanoseconds(p.Gap), nanoseconds(p.GapPerByte), nanoseconds(p.OverheadPerByte), p.EagerLimit}
	return &logGOPS{m, ns, make([]float64, m.procs*m.cpus), make([]float64, m.procs*m.nics), make([]float64, m.procs*m.nics), map[resource]*waiters{}}
}

func (*logGOPS) measures(string, int) bool { return false }

func (n *logGOPS) end() float64 { return slices.Max(n.cpuFree) }

func (n *logGOPS) cpu(rank int32, o *op) *float64 { return &n.cpuFree[int(rank)*n.cpus+int(o.cpu)] }

func (n *logGOPS) card(free []float64, rank int32, o *op) *float64 {
	return &free[int(rank)*n.nics+int(o.nic)]
}

func (n *logGOPS) freeAt(o *op) float64 {
	switch t := *n.cpu(o.rank, o); o.kind {
	case sendOp:
		return max(t, *n.card(n.sendFree, o.rank, o))
	case messageOp:
		return max(t, *n.card(n.recvFree, o.rank, o))
	default:
		return t
	}
}

func (n *logGOPS) admit(ids []int32) {
	if len(ids) > 1 {
		n.partition(ids)
		slices.SortStableFunc(ids, func(a, b int32) int { return int(n.op(a).kind) - int(n.op(b).kind) })
	}
	for _, id := range ids {
		n.schedule(id, n.freeAt(n.op(id)))
	}
}

// partition moves ops as the quicksort passes of GCC's std::sort do, down to stretches of 16. A schedule leaves the
// order of free sends open, finishing times depend on it, and LogGOPSim's is whatever that sort leaves.
func (n *logGOPS) partition(ids []int32) {
	for len(ids) > 16 {
		less := func(i, j int) bool { return n.op(ids[i]).kind < n.op(ids[j]).kind }
		a, b, c := 1, len(ids)/2, len(ids)-1
		pivot := b
		switch {
		case less(a, b) && less(b, c):
		case less(a, b) && less(a, c), !less(a, b) && !less(a, c) && less(b, c):
			pivot = c
		case less(a, b) || less(a, c):
			pivot = a
		}
		ids[0], ids[pivot] = ids[pivot], ids[0]
		lo := 1
		for hi := len(ids) - 1; ; lo, hi = lo+1, hi-1 {
			for less(lo, 0) {
				lo++
			}
			for less(0, hi) {
				hi--
			}
			if lo >= hi {
				break
			}
			ids[lo], ids[hi] = ids[hi], ids[lo]
		}
		n.partition(ids[lo:])
		ids = ids[:lo]
	}
}

// An op's phase says whether it has had to wait.
const waited = 1

func (n *logGOPS) handle(e event) {
	o, t := n.op(e.op), e.time
	if o.kind == recvOp {
		n.start(o)
		if id := n.unexpected.take(o.rank, o.peer, o.tag, nil); id != 0 {
			n.deliver(id, e.op, o, t)
		} else {
			n.posted.add(o.rank, e.op)
		}
		return
	}
	if free := n.freeAt(o); free > t {
		n.wait(o, event{free, e.seq, e.op})
		return
	}
	was := *o
	switch cpu, bytes := n.cpu(o.rank, o), max(o.amount-1, 0); o.kind {
	case calcOp:
		*cpu = t + o.amount
		n.busy(o, t, *cpu)
		n.start(o)
		n.finish(o)
		n.release(e.op)
	case sendOp:
		*cpu, *n.card(n.sendFree, o.rank, o) = t+n.Overhead+bytes*n.OverheadPerByte, t+n.Gap+bytes*n.GapPerByte
		n.busy(o, t, *cpu)
		n.start(o)
		if !o.waitsForReceive(n.EagerLimit) && !o.oneSided {
			n.finish(o)
		}
		o.kind, o.rank, o.peer, o.phase = messageOp, o.peer, o.rank, 0
		n.schedule(e.op, t+n.Overhead+n.Latency)
	default:
		inFlight := max(*cpu, t-n.Overhead-n.Latency)
		*cpu, *n.card(n.recvFree, o.rank, o) = t+n.Overhead+bytes*max(n.OverheadPerByte, n.GapPerByte), t+n.Gap+bytes*n.GapPerByte
		if n.busy(o, inFlight, *cpu); o.oneSided {
			n.freeSender(o, o, t)
			n.release(e.op)
		} else if id := n.posted.take(o.rank, o.peer, o.tag, nil); id != 0 {
			n.deliver(e.op, id, o, t)
		} else {
			n.unexpected.add(o.rank, e.op)
		}
	}
	if was.phase == waited {
		n.wakeNext(&was)
	}
}

// deliver completes a receive. Of the message and the receive, last is the one that came second.
func (n *logGOPS) deliver(messageID, recvID int32, last *op, t float64) {
	message, recv := n.op(messageID), n.op(recvID)
	if message.waitsForReceive(n.EagerLimit) {
		n.freeSender(message, last, t)
	}
	recv.peer, recv.tag = message.peer, message.tag
	n.finish(recv)
	n.release(messageID)
	n.release(recvID)
}

func (n *logGOPS) freeSender(message, on *op, t float64) {
	cpu, card := n.cpu(message.peer, on), n.card(n.sendFree, message.peer, on)
	*cpu, *card = max(*cpu, t), max(*card, t)
	send := *message
	send.kind, send.rank, send.peer = sendOp, message.peer, message.rank
	n.work.done(&send)
	n.touch(send.rank)
}

func (n *logGOPS) wait(o *op, e event) {
	key := resource{o.rank, o.kind, o.cpu, o.nic}
	w := n.waiting[key]
	if o.phase = waited; w == nil {
		w = &waiters{oldest: e.seq}
		n.waiting[key] = w
	}
	if w.oldest = min(w.oldest, e.seq); w.oldest == e.seq {
		n.events.push(e)
	} else {
		w.rest.push(event{0, e.seq, e.op})
	}
}

func (n *logGOPS) wakeNext(ran *op) {
	key := resource{ran.rank, ran.kind, ran.cpu, ran.nic}
	switch w := n.waiting[key]; {
	case w == nil || w.oldest != ran.seq:
	case len(w.rest) == 0:
		delete(n.waiting, key)
	default:
		e := w.rest.pop()
		e.time, w.oldest = n.freeAt(ran), e.seq
		n.events.push(e)
	}
}
