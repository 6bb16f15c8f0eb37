package predict

import "slices"

// Wildcards, and the tag of collectives' own messages, which no wildcard takes.
const (
	anyRank       = -1
	anyTag        = -1
	collectiveTag = -2
	everyTag      = -3 // that one too
)

func tagsMatch(a, b int32) bool {
	return a == b || a == everyTag || b == everyTag || a == anyTag && b != collectiveTag || b == anyTag && a != collectiveTag
}

// shortQueue is how many ops a rank's queue holds before it is indexed by peer: one for each level of the largest tree.
const shortQueue = 24

// queues holds ops for each rank, oldest first: posted receives, or messages that none has taken.
type queues struct {
	m     *machine
	short [][]queued
	long  map[int32]*longList // by rank, in place of its short list
}

// queued repeats an op's peer, so that a search need not fetch the ops that it passes.
type queued struct{ id, peer int32 }

type longList struct {
	ops    []int32 // 0 once taken
	first  int     // none before it is left
	left   int
	byPeer map[int32][]int32 // places in ops
}

func newQueues(m *machine) queues {
	return queues{m, make([][]queued, m.procs), map[int32]*longList{}}
}

// longOf returns a rank's long list, or nil.
func (q *queues) longOf(rank int32) *longList {
	if len(q.short[rank]) > 0 {
		return nil
	}
	return q.long[rank]
}

func (q *queues) add(rank, id int32) {
	peer, l := q.m.op(id).peer, q.longOf(rank)
	if l == nil && len(q.short[rank]) < shortQueue {
		q.short[rank] = append(q.short[rank], queued{id, peer})
		return
	}
	if l == nil {
		l = &longList{byPeer: map[int32][]int32{}}
		for _, older := range q.short[rank] {
			l.add(older.id, older.peer)
		}
		q.short[rank], q.long[rank] = q.short[rank][:0], l
	}
	l.add(id, peer)
}

func (l *longList) add(id, peer int32) {
	l.byPeer[peer], l.ops, l.left = append(l.byPeer[peer], int32(len(l.ops))), append(l.ops, id), l.left+1
}

// take removes and returns the oldest op that matches, or 0. If a test is given and that op fails it, it stays.
func (q *queues) take(rank, peer, tag int32, test func(id int32) bool) int32 {
	for i, o := range q.short[rank] {
		if o.peer != peer && o.peer != anyRank && peer != anyRank || !tagsMatch(q.m.op(o.id).tag, tag) {
			continue
		}
		if test != nil && !test(o.id) {
			return 0
		}
		q.short[rank] = slices.Delete(q.short[rank], i, i+1)
		return o.id
	}
	l := q.longOf(rank)
	if l == nil {
		return 0
	}
	at := l.find(q.m, peer, tag)
	if at == len(l.ops) || test != nil && !test(l.ops[at]) {
		return 0
	}
	id := l.ops[at]
	l.ops[at], l.left = 0, l.left-1
	if l.left == 0 {
		delete(q.long, rank)
	}
	return id
}

// find returns the place of the oldest match, or len(l.ops).
func (l *longList) find(m *machine, peer, tag int32) int {
	matches := func(at int) bool { return l.ops[at] != 0 && tagsMatch(m.op(l.ops[at]).tag, tag) }
	if peer == anyRank {
		for l.ops[l.first] == 0 {
			l.first++
		}
		at := l.first
		for at < len(l.ops) && !matches(at) {
			at++
		}
		return at
	}
	best := len(l.ops)
	for _, key := range [2]int32{peer, anyRank} {
		places := l.byPeer[key]
		for len(places) > 0 && l.ops[places[0]] == 0 {
			places = places[1:]
			l.byPeer[key] = places
		}
		for _, at := range places {
			if matches(int(at)) {
				best = min(best, int(at))
				break
			}
		}
	}
	return best
}
