package predict

import (
	"github.com/pongfit/pongfit/internal/lang"
)

// schedule is a GOAL schedule: for each rank, ops and which must end or start before which.
type schedule struct {
	name       string
	cpus, nics int
	ranks      [][]node
	edges      [][]int32 // by rank; a node's place, complemented if it waits only for the start

	waitsForStarts bool // some edge is complemented
}

type node struct {
	amount    float64
	peer, tag int32
	line      int32
	needs     int32
	edges     int32 // where its own end; they begin at the end of the node before's
	kind      opKind
	cpu, nic  uint8
}

// graph is the workload of a schedule.
type graph struct {
	*schedule
	first []int32 // by rank: its place in needs
	needs []int32 // -1 once done
	left  []int32 // by rank
	begun []bool
	free  [][2]int32 // rank and node
}

func newGraph(s *schedule) *graph {
	g := &graph{schedule: s, left: make([]int32, len(s.ranks)), begun: make([]bool, len(s.ranks))}
	total := 0
	for rank, nodes := range s.ranks {
		g.first, g.left[rank], total = append(g.first, int32(total)), int32(len(nodes)), total+len(nodes)
	}
	g.needs = make([]int32, 0, total)
	for _, nodes := range s.ranks {
		for i := range nodes {
			g.needs = append(g.needs, nodes[i].needs)
		}
	}
	return g
}

func (g *graph) issue(m *machine, rank, i int32) {
	n := &g.ranks[rank][i]
	o := op{amount: n.amount, rank: rank, peer: n.peer, tag: n.tag, at: i, kind: n.kind, cpu: n.cpu, nic: n.nic}
	o.ref = n.edges // how many wait for it, so that most ops end without their node being fetched again
	if i > 0 {
		o.ref -= g.ranks[rank][i-1].edges
	}
	m.issue(o)
}

func (g *graph) advance(m *machine, rank int32) error {
	for i := 0; !g.begun[rank] && i < len(g.ranks[rank]); i++ {
		if g.ranks[rank][i].needs == 0 {
			g.issue(m, rank, int32(i))
		}
	}
	g.begun[rank] = true
	others := g.free[:0]
	for _, f := range g.free {
		if f[0] == rank {
			g.issue(m, rank, f[1])
		} else {
			others = append(others, f)
		}
	}
	g.free = others
	return nil
}

func (g *graph) follow(o *op, atStart bool) {
	if o.ref == 0 {
		return
	}
	end := g.ranks[o.rank][o.at].edges
	for _, next := range g.edges[o.rank][end-o.ref : end] {
		if next < 0 != atStart {
			continue
		}
		next = max(next, ^next)
		if g.needs[g.first[o.rank]+next]--; g.needs[g.first[o.rank]+next] == 0 {
			g.free = append(g.free, [2]int32{o.rank, next})
		}
	}
}

func (g *graph) started(o *op) {
	if g.waitsForStarts {
		g.follow(o, true)
	}
}

func (g *graph) done(o *op) {
	g.follow(o, false)
	g.needs[g.first[o.rank]+o.at] = -1
	g.left[o.rank]--
}

func (g *graph) place(o *op) lang.Pos {
	return lang.Pos{File: g.name, Line: int(g.ranks[o.rank][o.at].line)}
}

func (g *graph) stuck(rank int32) (at lang.Pos, what string, is bool) {
	for i := 0; g.left[rank] > 0 && i < len(g.ranks[rank]); i++ {
		switch n, needs := &g.ranks[rank][i], g.needs[int(g.first[rank])+i]; {
		case needs == 0:
			return lang.Pos{File: g.name, Line: int(n.line)}, describe(n.kind, n.peer), true
		case needs > 0 && !is:
			at, what, is = lang.Pos{File: g.name, Line: int(n.line)}, "an op that requires itself, by way of others", true
		}
	}
	return at, what, is
}
