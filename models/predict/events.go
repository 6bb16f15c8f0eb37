package predict

// event is a moment at which an op needs attention. Ties go to the older op.
type event struct {
	time float64
	seq  uint64
	op   int32
}

func (a *event) before(b *event) bool { return a.time < b.time || a.time == b.time && a.seq < b.seq }

// eventHeap has four children to a node, which halves the cache lines that a large one touches.
type eventHeap []event

func (h *eventHeap) push(e event) {
	*h = append(*h, e)
	all, i := *h, len(*h)-1
	for ; i > 0 && e.before(&all[(i-1)/4]); i = (i - 1) / 4 {
		all[i] = all[(i-1)/4]
	}
	all[i] = e
}

func (h *eventHeap) pop() event {
	all := *h
	top, last := all[0], all[len(all)-1]
	all = all[:len(all)-1]
	*h = all
	for i := 0; i < len(all); {
		least := 4*i + 1
		for child := least + 1; child < min(4*i+5, len(all)); child++ {
			if all[child].before(&all[least]) {
				least = child
			}
		}
		if least >= len(all) || !all[least].before(&last) {
			all[i] = last
			break
		}
		all[i], i = all[least], least
	}
	return top
}

// eventQueue orders events. Ranks in step make them in a few rising runs; those go through lanes at a constant cost, and the rest through a heap.
type eventQueue struct {
	lanes [4]lane
	heap  eventHeap
	spare *chunk
}

// lane is a queue in chunks, so that it grows without copying. It is empty if first is nil.
type lane struct {
	first, final *chunk
	head, tail   int
}

type chunk struct {
	next   *chunk
	events [255]event
}

func (l *lane) front() *event { return &l.first.events[l.head] }

func (l *lane) back() *event { return &l.final.events[l.tail-1] }

func (q *eventQueue) push(e event) {
	var best *lane
	for i := range q.lanes {
		switch l := &q.lanes[i]; {
		case l.first == nil:
			if best == nil {
				best = l
			}
		case l.back().before(&e) && (best == nil || best.first == nil || best.back().before(l.back())):
			best = l
		}
	}
	if best == nil {
		q.heap.push(e)
		return
	}
	if best.first == nil || best.tail == len(best.final.events) {
		c := q.spare
		if c == nil {
			c = new(chunk)
		}
		if q.spare, c.next = c.next, nil; best.first == nil {
			best.first, best.head = c, 0
		} else {
			best.final.next = c
		}
		best.final, best.tail = c, 0
	}
	best.final.events[best.tail] = e
	best.tail++
}

func (q *eventQueue) pop() (e event, ok bool) {
	var best *lane
	for i := range q.lanes {
		if l := &q.lanes[i]; l.first != nil && (best == nil || l.front().before(best.front())) {
			best = l
		}
	}
	if len(q.heap) > 0 && (best == nil || q.heap[0].before(best.front())) {
		return q.heap.pop(), true
	}
	if best == nil {
		return e, false
	}
	e = *best.front()
	c := best.first
	if best.head++; best.head == len(c.events) || c == best.final && best.head == best.tail {
		best.first, best.head = c.next, 0
		c.next, q.spare = q.spare, c
	}
	return e, true
}
