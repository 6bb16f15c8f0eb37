package predict

import (
	"math"
	"strings"

	"github.com/pongfit/pongfit/internal/text"
)

// maxOps bounds a schedule or a trace, which is held in memory.
const maxOps = 1 << 28

// goalReader reads a schedule word by word, since line ends mean nothing in one. Its first error sticks, and ends the words.
type goalReader struct {
	lines      *text.LinesAhead
	rest, word string // word is "" at the end
	line       int    // of word
	inComment  bool
	err        error

	s      *schedule
	labels map[string]int32
	nodes  []node
	links  []link
	total  int
}

// link says that one op waits for another.
type link struct {
	waiter, first string
	atStart       bool
	line          int
	from, to      int32
}

func (r *goalReader) failAt(line int, format string, args ...any) {
	if r.err == nil {
		r.err, r.word = posOf(r.s.name, line).Errorf(format, args...), ""
	}
}

func (r *goalReader) unexpected(wanted string) {
	if r.word == "" {
		r.failAt(r.line, "the file ends where %s should stand; it may be cut short", wanted)
	} else {
		r.failAt(r.line, "%s should stand here, not %q", wanted, text.Excerpt(r.word))
	}
}

// take returns the current word, and moves to the next.
func (r *goalReader) take() (word string) {
	// Most words follow one space on the same line.
	if word = r.word; len(r.rest) > 1 && r.rest[0] == ' ' && !isGoalMark(r.rest[1]) && word != "" {
		rest, n := r.rest, 2
		for n < len(rest) && !isGoalMark(rest[n]) {
			n++
		}
		r.word, r.rest = rest[1:n], rest[n:]
		return word
	}
	for r.word = ""; r.err == nil; {
		if r.inComment {
			var closed bool
			_, r.rest, closed = strings.Cut(r.rest, "*/")
			r.inComment = !closed
		}
		for r.rest != "" && r.rest[0] <= ' ' {
			r.rest = r.rest[1:]
		}
		n := 0
		for n < len(r.rest) && !isGoalMark(r.rest[n]) {
			n++
		}
		switch {
		case n > 0:
		case strings.HasPrefix(r.rest, "/*"):
			r.rest, r.inComment = r.rest[2:], true
			continue
		case r.rest == "" || strings.HasPrefix(r.rest, "//"):
			var hasMore bool
			r.rest, hasMore = r.lines.Next()
			if !hasMore {
				r.err = r.lines.Err()
				return word
			}
			continue
		}
		n = max(n, 1)
		r.word, r.rest, r.line = r.rest[:n], r.rest[n:], r.lines.Line()
		break
	}
	return word
}

var goalMarks = func() (is [256]bool) {
	for c := range is {
		is[c] = c <= ' ' || strings.ContainsRune(":{}/", rune(c))
	}
	return is
}()

func isGoalMark(c byte) bool { return goalMarks[c] }

func (r *goalReader) expect(word string) {
	if r.word != word {
		r.unexpected(`"` + word + `"`)
	}
	r.take()
}

// number takes a whole number up to most, which may end in a suffix, or -1 if least allows it.
func (r *goalReader) number(what, suffix string, least, most int64) (v int64) {
	digits, hasSuffix := strings.CutSuffix(r.word, suffix)
	for i := 0; i < len(digits) && v >= 0; i++ {
		if v = 10*v + int64(digits[i]-'0'); digits[i]-'0' > 9 || i > 17 {
			v = -2
		}
	}
	if digits == "-1" {
		v = -1
	}
	if digits == "" || v < least || v > most {
		r.unexpected(what)
		return 0
	}
	if r.take(); !hasSuffix {
		r.expect(suffix)
	}
	return v
}

func readGoal(name string, lines *text.Scanner) (*schedule, error) {
	r := &goalReader{lines: lines.ReadAhead(), s: &schedule{name: name, cpus: 1, nics: 1}, labels: map[string]int32{}}
	defer r.lines.Close()
	r.take()
	r.expect("num_ranks")
	procs := r.number("a number of ranks from 1 to 16777216", "", 1, maxProcs)
	r.s.ranks, r.s.edges = make([][]node, procs), make([][]int32, procs)
	for r.word != "" {
		r.expect("rank")
		line, rank := r.line, r.number("a rank below num_ranks", "", 0, procs-1)
		if r.err == nil && r.s.ranks[rank] != nil {
			r.failAt(line, "rank %d has a block already; join the two", rank)
		}
		for r.expect("{"); r.word != "}" && r.err == nil; {
			r.statement(procs)
		}
		if r.take(); r.err == nil {
			r.closeRank(rank)
		}
	}
	if r.err == nil && int(procs)*max(r.s.cpus, r.s.nics) > maxOps {
		r.failAt(1, "its ranks have more than %d CPUs or cards in all; use fewer", maxOps)
	}
	return r.s, r.err
}

func (r *goalReader) statement(procs int64) {
	line := r.line
	if r.word == "" || isGoalMark(r.word[0]) {
		r.unexpected("an op, a label or }")
	}
	word := r.take()
	switch r.word {
	case "requires", "irequires":
		atStart := r.take() == "irequires"
		r.links = append(r.links, link{waiter: word, first: r.take(), atStart: atStart, line: line})
		return
	case ":":
		known := len(r.labels)
		if r.labels[word] = int32(len(r.nodes)); len(r.labels) == known {
			r.failAt(line, "the label %q is taken in this rank; choose another", text.Excerpt(word))
		}
		r.take()
		word = r.take()
	}
	n, wildcard := node{line: int32(line)}, int64(0)
	switch word {
	case "calc":
		n.kind, n.amount = calcOp, float64(r.number("a time in ns", "", 0, math.MaxInt64))
	case "send", "recv":
		preposition := "to"
		if word == "recv" {
			n.kind, preposition, wildcard = recvOp, "from", -1
		}
		n.amount = float64(r.number("a size, such as 8b,", "b", 0, math.MaxInt64))
		r.expect(preposition)
		n.peer = int32(r.number("a rank below num_ranks", "", wildcard, procs-1))
	default:
		r.failAt(line, "%q is no op; GOAL has send, recv and calc", text.Excerpt(word))
	}
	for r.word == "tag" || r.word == "cpu" || r.word == "nic" {
		switch r.take() {
		case "tag":
			n.tag = int32(r.number("a tag", "", -1, math.MaxUint32-3)) // the largest wrap below the wildcards
		case "cpu":
			n.cpu = uint8(r.number("a CPU up to 255", "", 0, 255))
		default:
			n.nic = uint8(r.number("a card up to 255", "", 0, 255))
		}
	}
	r.s.cpus, r.s.nics = max(r.s.cpus, int(n.cpu)+1), max(r.s.nics, int(n.nic)+1)
	if r.nodes, r.total = append(r.nodes, n), r.total+1; r.total > maxOps {
		r.failAt(line, "a schedule may have up to %d ops; describe the program with loops", maxOps)
	}
}

// closeRank resolves a block's labels, which may be used before they are given.
func (r *goalReader) closeRank(rank int64) {
	for i := range r.links {
		l := &r.links[i]
		var hasFirst, hasWaiter bool
		l.from, hasFirst = r.labels[l.first]
		if l.to, hasWaiter = r.labels[l.waiter]; !hasFirst || !hasWaiter {
			r.failAt(l.line, "rank %d has no op labelled %q", rank, text.Excerpt(map[bool]string{true: l.waiter, false: l.first}[hasFirst]))
			return
		}
		r.nodes[l.from].edges++
		r.nodes[l.to].needs++
	}
	begin := int32(0)
	for i := range r.nodes {
		r.nodes[i].edges, begin = begin, begin+r.nodes[i].edges
	}
	edges := make([]int32, len(r.links))
	for _, l := range r.links {
		if l.atStart {
			l.to, r.s.waitsForStarts = ^l.to, true
		}
		edges[r.nodes[l.from].edges] = l.to
		r.nodes[l.from].edges++
	}
	r.s.ranks[rank], r.s.edges[rank] = append(make([]node, 0, len(r.nodes)), r.nodes...), edges
	if r.nodes, r.links = r.nodes[:0], r.links[:0]; len(r.labels) > 1<<16 {
		r.labels = map[string]int32{} // clearing a large map would cost every later rank its size
	}
	clear(r.labels)
}
