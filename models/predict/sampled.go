package predict

import (
	"cmp"
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/lang"
)

// sampled times ops by measured distributions, as PEVPM does (Grove and Coddington, 2004).
//
// Each message draws one quantile. It then moves in slices, each at the pace
// that this quantile has under the contention of that moment, so that a
// transfer is also slowed by those that begin after it.
type sampled struct {
	*machine
	*fabric
	draw func() float64

	now, last float64
	cpuFree   []float64
	accounted []float64 // by rank: up to when its time has been put down to something
	flights   []flight  // by op
	ordering  queues    // messages under way, so that none overtakes another from its sender

	// The scoreboard.
	between  int32
	nodes    []nodeLoad
	routes   map[[2]int32]int32 // between two nodes, or within one between two ranks
	crossing []int32            // by place among the uplinks' capacities
	joiners  []int32
	joinSize float64

	lastCalled called
}

type nodeLoad struct {
	out, in, within int32

	// The last message that it sent to another node.
	lastTo  int32
	lastEnd float64
}

// flight is the state of a message, or when a finishing op's transfer began.
type flight struct {
	began, quantile, done float64 // done is a share
	send, recv            int32   // that end with it
	arrived               bool    // its envelope has
}

// The phases of an op.
const (
	ready = iota
	moving
	finishing
)

// joined names the collectives that a joinOp can be.
var joined = append(slices.Clone(lang.Collectives), "sync")

func newSampled(m *machine, f *fabric) *sampled {
	n := &sampled{
		machine: m, fabric: f, cpuFree: make([]float64, m.procs*m.cpus), accounted: make([]float64, m.procs),
		ordering: newQueues(m), nodes: make([]nodeLoad, (m.procs+f.ppn-1)/f.ppn), routes: map[[2]int32]int32{},
		crossing: make([]int32, len(f.uplinks.capacities)),
	}
	if n.draw = func() float64 { return f.fixed }; m.random != nil {
		n.draw = m.random.Float64
	}
	return n
}

func (n *sampled) end() float64 { return n.last }

func (n *sampled) measures(name string, procs int) bool {
	if asked := (called{name, procs}); asked != n.lastCalled {
		n.lastCalled = asked
		if remark := n.remarkOn(name, procs); remark != "" {
			n.say(remark)
		}
	}
	return n.fabric.measures(name, procs)
}

type called struct {
	name  string
	procs int
}

func (n *sampled) flight(id int32) *flight {
	for int(id) >= len(n.flights) {
		n.flights = append(n.flights, flight{})
	}
	return &n.flights[id]
}

func (n *sampled) admit(ids []int32) {
	for _, id := range ids {
		o := n.op(id)
		cpu := &n.cpuFree[int(o.rank)*n.cpus+int(o.cpu)]
		start := max(n.now, *cpu)
		if *cpu = start; o.kind == calcOp {
			*cpu += o.amount
		} else if o.kind == sendOp {
			*cpu += n.classOf(o.rank, o.peer).sendCall(o.amount)
		}
		n.busy(o, start, *cpu)
		n.accounted[o.rank], n.flight(id).began = max(n.accounted[o.rank], *cpu), *cpu
		n.schedule(id, start)
	}
}

// finishAt has an op end at a time, after a transfer that began at another.
func (n *sampled) finishAt(id int32, began, t float64) {
	n.op(id).phase, n.flight(id).began = finishing, began
	n.schedule(id, t)
}

func (n *sampled) handle(e event) {
	o := n.op(e.op)
	switch n.now = e.time; {
	case o.phase == finishing:
		n.busy(o, max(n.accounted[o.rank], n.flight(e.op).began), n.now)
		n.accounted[o.rank], n.last = max(n.accounted[o.rank], n.now), n.now
		n.finish(o)
		n.release(e.op)
	case o.phase == moving:
		n.move(e.op)
	case o.kind == sendOp:
		n.start(o)
		n.send(e.op, o)
	case o.kind == recvOp:
		n.start(o)
		if id := n.unexpected.take(o.rank, o.peer, o.tag, nil); id != 0 {
			n.pair(id, e.op, true)
		} else {
			n.posted.add(o.rank, e.op)
		}
	case o.kind == joinOp:
		n.start(o)
		n.join(e.op, o)
	default:
		n.start(o)
		n.finishAt(e.op, math.Inf(1), n.flight(e.op).began)
	}
}

func (n *sampled) send(id int32, o *op) {
	message := *o
	message.kind, message.rank, message.peer = messageOp, o.peer, o.rank
	messageID, returns := n.alloc(message), n.flight(id).began
	f := n.flight(messageID)
	*f = flight{send: id}
	if o.oneSided {
		n.launch(messageID)
		return
	}
	n.ordering.add(message.rank, messageID)
	if o.waitsForReceive(n.classOf(o.rank, o.peer).eager) {
		n.announce(messageID) // the handshake is part of the measured time, which begins at the match
		return
	}
	f.send = 0
	n.launch(messageID)
	n.finishAt(id, math.Inf(1), returns)
}

// announce lets the receiver see a message, and any from the same sender that were waiting behind it.
func (n *sampled) announce(id int32) {
	n.flight(id).arrived = true
	rank, peer, arrived := n.op(id).rank, n.op(id).peer, func(id int32) bool { return n.flights[id].arrived }
	for id = n.ordering.take(rank, peer, everyTag, arrived); id != 0; id = n.ordering.take(rank, peer, everyTag, arrived) {
		if recv := n.posted.take(rank, peer, n.op(id).tag, nil); recv != 0 {
			n.pair(id, recv, false)
		} else {
			n.unexpected.add(rank, id)
		}
	}
}

func (n *sampled) pair(messageID, recvID int32, late bool) {
	message, recv, f := n.op(messageID), n.op(recvID), *n.flight(messageID)
	recv.peer, recv.tag, recv.amount = message.peer, message.tag, message.amount
	switch {
	case f.send != 0:
		n.flight(messageID).recv = recvID
		n.launch(messageID)
		return
	case late: // the data lies in a buffer, and taking it out costs about what putting it in did
		n.finishAt(recvID, f.began, n.now+n.classOf(message.peer, message.rank).sendCall(message.amount))
	default:
		n.finishAt(recvID, f.began, n.now)
	}
	n.release(messageID)
}

// route returns a message's entry on the scoreboard, and whether it stays within a node.
func (n *sampled) route(o *op) (ends [2]int32, within bool) {
	from, to := o.peer/int32(n.ppn), o.rank/int32(n.ppn)
	if from == to {
		return [2]int32{-1 - o.peer, -1 - o.rank}, true
	}
	return [2]int32{from, to}, false
}

func (n *sampled) score(o *op, change int32) {
	ends, within := n.route(o)
	if count := n.routes[ends] + change; count == 0 {
		delete(n.routes, ends)
	} else {
		n.routes[ends] = count
	}
	if within {
		n.nodes[o.rank/int32(n.ppn)].within += change
		return
	}
	for uplink := range n.crossed(ends) {
		n.crossing[uplink] += change
	}
	n.between, n.nodes[ends[0]].out, n.nodes[ends[1]].in = n.between+change, n.nodes[ends[0]].out+change, n.nodes[ends[1]].in+change
}

func (n *sampled) loadOn(o *op) load {
	ends, within := n.route(o)
	l := load{route: 1, node: 1, bothWays: n.routes[[2]int32{ends[1], ends[0]}] > 0}
	if within {
		l.all = float64(n.nodes[o.rank/int32(n.ppn)].within)
		return l
	}
	l.route, l.node, l.all = float64(n.routes[ends]), float64(max(n.nodes[ends[0]].out, n.nodes[ends[1]].in)), float64(n.between)
	return l
}

func (n *sampled) launch(id int32) {
	o, f := n.op(id), n.flight(id)
	o.phase, f.began, f.quantile = moving, n.now, n.draw()
	n.score(o, 1)
	n.move(id)
}

// The first slice is short, since it cannot yet see the messages that start at about the same moment.
const firstSlice, slice = 1.0 / 128, 1.0 / 8

// move ends a message's slice, and starts the next.
func (n *sampled) move(id int32) {
	o, f := n.op(id), n.flight(id)
	c := n.classOf(o.peer, o.rank)
	returns := 1.0
	if f.send != 0 && !o.oneSided {
		returns = c.sendShare(o.amount)
	}
	if send := f.send; send != 0 && f.done >= returns {
		f.send = 0
		n.finishAt(send, f.began, n.now)
	}
	if f.done < 1 {
		next, share := 1.0, n.timeInUplinks(o)
		whole := c.time(o.amount, n.loadOn(o), f.quantile, n.machine)
		if n.change.isOfNetwork() {
			whole, share = n.changed(c, o, whole, f.quantile), share/cmp.Or(n.change.Bandwidth, 1)
		}
		if f.done == 0 {
			next = firstSlice
		} else if c.isSlowedAt(o.amount) || share > whole/4 {
			next = min(f.done+slice, 1)
		}
		if f.done < returns {
			next = min(next, returns)
		}
		n.schedule(id, n.now+(next-f.done)*max(whole, share))
		f.done = next
		return
	}
	if due := n.dueAfterLast(c, o, f); due > n.now {
		n.schedule(id, due)
		return
	}
	switch n.score(o, -1); {
	case o.oneSided:
		n.release(id)
	case f.recv != 0:
		n.finishAt(f.recv, f.began, n.now)
		n.release(id)
	default:
		n.announce(id)
	}
}

// dueAfterLast returns the earliest end of a message that closely follows another between the same nodes. A shaped link
// lets the first bytes after a rest through at once, and measured messages had that rest; one that follows has not.
// If the message can end now, it becomes its node's last.
func (n *sampled) dueAfterLast(c *class, o *op, f *flight) (due float64) {
	ends, within := n.route(o)
	if within {
		return 0
	}
	sender := &n.nodes[ends[0]]
	rest := f.began - sender.lastEnd
	if sender.lastEnd > 0 && sender.lastTo == ends[1] && rest >= 0 && rest < n.now-f.began {
		due = sender.lastEnd + c.sustained(o.amount)/cmp.Or(n.change.Bandwidth, 1)
	}
	if due <= n.now {
		sender.lastTo, sender.lastEnd = ends[1], n.now
	}
	return due
}

// changed returns a message's time on the changed network. With a handshake it crosses three times.
func (n *sampled) changed(c *class, o *op, whole, quantile float64) float64 {
	trips := 1.0
	if o.amount > c.eager && !o.oneSided {
		trips = 3
	}
	return n.change.apply(whole, c.alone().time(0, quantile), trips)
}

// join ends a measured collective on all ranks, one drawn span after the last has come to it.
func (n *sampled) join(id int32, o *op) {
	if n.joiners, n.joinSize = append(n.joiners, id), max(n.joinSize, o.amount); len(n.joiners) < n.procs {
		return
	}
	span := n.collective(joined[o.tag], n.procs, n.joinSize, n.draw(), n.machine)
	for _, id := range n.joiners {
		n.finishAt(id, n.now, n.now+span)
	}
	n.joiners, n.joinSize, n.exchange = n.joiners[:0], 0, traffic{}
}
