package predict

import (
	"slices"

	"github.com/pongfit/pongfit/internal/units"
)

// load is the messages in flight that one of them sees, itself included.
type load struct {
	route    float64 // from its node to the same other
	node     float64 // out of its node or into the other, whichever is more
	all      float64 // between any nodes; or for one within a node, in that node
	bothWays bool
}

// grid is distributions by messages on a route, then by messages in all, then by size.
type grid struct{ scale[scale[bySize]] }

// class is what is known of one class of pair.
type class struct {
	oneWay, bothWays grid
	fanOut           scale[bySize] // by the nodes that one node sends to at once
	call             bySize        // of MPI_Send itself
	eager            float64
}

func (c *class) alone() *bySize { return &c.oneWay.values[0].values[0] }

// sendCall is the nanoseconds for which a send keeps its rank, not counting a rendezvous. Unmeasured, it is half an empty message's time.
func (c *class) sendCall(size float64) float64 {
	if c.call.isEmpty() {
		return min(c.alone().time(0, theMedian)/2, c.alone().time(size, theMedian))
	}
	if size > c.eager {
		size = 0
	}
	return c.call.time(size, theMedian)
}

// sendShare is how far through a rendezvous its send returns: before the end, where buffers take the last of the data.
func (c *class) sendShare(size float64) float64 {
	if c.call.isEmpty() {
		return 1
	}
	return min(max(c.call.time(size, theMedian)/c.alone().time(size, theMedian), firstSlice), 1)
}

// streaming is the part of a lone message's time that its bytes take, and that sharing a link would multiply.
func (c *class) streaming(size float64) float64 {
	return max(c.alone().time(size, theMedian)-c.alone().time(0, theMedian), 0)
}

// isSlowedAt reports whether a message is long enough for contention to change while it is under way.
func (c *class) isSlowedAt(size float64) bool {
	return c.streaming(size) > c.alone().time(0, theMedian)
}

// time returns a quantile of a message's nanoseconds under a load.
func (c *class) time(size float64, l load, u float64, m *machine) float64 {
	g := &c.oneWay
	if l.bothWays && c.bothWays.keys != nil {
		g = &c.bothWays
	}
	at := func(route, u float64) float64 {
		return g.at(route, func(row *scale[bySize]) float64 {
			return row.at(l.all, func(b *bySize) float64 { return b.time(size, u) })
		})
	}
	if size > c.alone().largest() {
		m.note(beyondSizes, c)
	}
	t := at(l.route, u)
	if most := g.last(); l.route > most {
		each := c.streaming(size)
		if n := len(g.keys); n > 1 {
			each = max(at(most, theMedian)-at(g.keys[n-2], theMedian), 0) / (most - g.keys[n-2])
		}
		t += each * (l.route - most)
		m.note(beyondNode, c)
	} else if l.all > g.values[len(g.keys)-1].last() {
		m.note(beyondAll, c)
	}
	if fan := l.node / l.route; fan > 1 {
		t += l.route * c.fanning(size, fan, m)
	}
	return t
}

// fanning is what a message takes longer for its node's talking to several others at once. Unmeasured, they share its link.
func (c *class) fanning(size, fan float64, m *machine) float64 {
	if c.fanOut.keys == nil {
		m.note(beyondNode, c)
		return (fan - 1) * c.streaming(size)
	}
	lone := c.alone().time(size, theMedian)
	extra := max(c.fanOut.at(fan, func(b *bySize) float64 { return b.time(size, theMedian) })-lone, 0)
	if fan > c.fanOut.last() {
		m.note(beyondNode, c)
	}
	// Each further node adds what those measured did; a sender's own calls are counted apart, so no more than the bytes take.
	measured := min(max(fan, c.fanOut.keys[0]), c.fanOut.last())
	return min(extra/(measured-1), c.streaming(size)) * (fan - 1)
}

// The ways in which a message can lie beyond what was measured.
const (
	beyondSizes = 1 << iota
	beyondNode
	beyondAll
)

func (m *machine) note(kind uint8, c *class) {
	if m.noted&kind != 0 {
		return
	}
	switch m.noted |= kind; kind {
	case beyondSizes:
		m.say("extrapolated: messages were measured only up to " + units.Size(int64(c.alone().largest())))
	case beyondNode:
		m.say("extrapolated: a node sends or receives more messages at once than were measured, so the delay is " +
			"an estimate; run collect oneway with as many nodes, and ranks a node, as the program has")
	default:
		m.say("extrapolated: the program sends more messages at once than were measured, so it may be slower " +
			"than predicted; run collect oneway with as many ranks as the program has")
	}
}

func (m *machine) say(text string) {
	if !slices.Contains(m.notes, text) {
		m.notes = append(m.notes, text)
	}
}

// sustained returns the time that a size takes at the link's lasting rate. Of the slopes below that size and below the
// largest it takes the lesser, since a protocol switch steepens one of them.
func (c *class) sustained(size float64) float64 {
	slopeBelow := func(size float64) float64 {
		return (c.alone().time(size, theMedian) - c.alone().time(size/2, theMedian)) / max(size/2, 1)
	}
	return size * min(slopeBelow(size), slopeBelow(c.alone().largest()))
}
