package predict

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
	short []shortList
	long  map[int32]*longList // by rank, in place of its short list
}

type shortList struct {
	head, tail int32 // linked through op.next
	n          int16
	hasLong    bool
}

type longList struct {
	ops    []int32 // 0 once taken
	first  int     // none before it is left
	left   int
	byPeer map[int32][]int32 // places in ops
}

func newQueues(m *machine) queues {
	return queues{m, make([]shortList, m.procs), map[int32]*longList{}}
}

func (q *queues) add(rank, id int32) {
	s, o := &q.short[rank], q.m.op(id)
	if !s.hasLong && s.n < shortQueue {
		if o.next, s.n = 0, s.n+1; s.head == 0 {
			s.head = id
		} else {
			q.m.op(s.tail).next = id
		}
		s.tail = id
		return
	}
	if !s.hasLong {
		l := &longList{byPeer: map[int32][]int32{}}
		for older := s.head; older != 0; older = q.m.op(older).next {
			l.add(older, q.m.op(older).peer)
		}
		*s, q.long[rank] = shortList{hasLong: true}, l
	}
	q.long[rank].add(id, o.peer)
}

func (l *longList) add(id, peer int32) {
	l.byPeer[peer], l.ops, l.left = append(l.byPeer[peer], int32(len(l.ops))), append(l.ops, id), l.left+1
}

// take removes and returns the oldest op that matches, or 0. If a test is given and that op fails it, it stays.
func (q *queues) take(rank, peer, tag int32, test func(id int32) bool) int32 {
	s := &q.short[rank]
	for id, before := s.head, int32(0); id != 0; id, before = q.m.op(id).next, id {
		o := q.m.op(id)
		if o.peer != peer && o.peer != anyRank && peer != anyRank || !tagsMatch(o.tag, tag) {
			continue
		}
		if test != nil && !test(id) {
			return 0
		}
		if s.n--; before == 0 {
			s.head = o.next
		} else {
			q.m.op(before).next = o.next
		}
		if s.tail == id {
			s.tail = before
		}
		return id
	}
	if !s.hasLong {
		return 0
	}
	l := q.long[rank]
	at := l.find(q.m, peer, tag)
	if at == len(l.ops) || test != nil && !test(l.ops[at]) {
		return 0
	}
	id := l.ops[at]
	if l.ops[at], l.left = 0, l.left-1; l.left == 0 {
		s.hasLong = false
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
