package lang

import (
	"math"
	"slices"
	"strings"
)

// action parses a statement that takes time.
func (p *parser) action(t token, s Statement) Statement {
	switch t.text {
	case "compute":
		s.Op, s.Amount = Compute, p.expr()
		if s.Flops = p.accept("flops"); s.Flops && p.accept("as") {
			s.Name = p.name().text
		}
	case "send", "isend":
		s.Op, s.Amount, s.Tag, s.Nonblocking = Send, p.expr(), constant(0), t.text == "isend"
		p.expect("to")
		s.Peer = p.expr()
		p.options(&s)
	case "recv", "irecv":
		s.Op, s.Nonblocking = Recv, t.text == "irecv"
		if p.peek().text != "from" {
			p.expr() // a size may stand here as in MPI, but the sender's counts
		}
		p.expect("from")
		s.Peer, s.Tag = p.exprOr("any"), constant(0)
		p.options(&s)
	case "wait":
		if s.Op = Wait; !p.accept("all") && p.peek().kind != endOfLine {
			name := p.name()
			if _, ok := p.slots[name.text]; !ok {
				p.fail(name, "no isend or irecv before this ends in: as %s", name.text)
			}
			s.Request = p.slots[name.text]
		}
	case "put":
		s.Op, s.Amount, s.Count = Put, p.expr(), constant(1)
		p.expect("to")
		if s.Peer = p.exprOr("all"); p.accept("times") {
			s.Count = p.expr()
		}
		p.program.ByRank = p.program.ByRank || s.Peer != nil
	case "sync":
		s.Op = Sync
	default:
		if !slices.Contains(Collectives, t.text) || t.kind != word {
			p.fail(t, "%s starts no statement; choose from %s", t, strings.Join(starters, ", "))
		}
		if s.Op, s.Name, s.Amount, s.Peer = Collective, t.text, constant(0), constant(0); t.text != "barrier" {
			s.Amount = p.expr()
		}
		if t.text != "barrier" && !strings.HasPrefix(t.text, "all") && p.accept("root") {
			s.Peer = p.expr()
		}
	}
	return s
}

// exprOr returns nil for a keyword, and otherwise an expression.
func (p *parser) exprOr(keyword string) Expr {
	if p.accept(keyword) {
		return nil
	}
	return p.expr()
}

func (p *parser) options(s *Statement) {
	for {
		switch {
		case s.Op == Recv && p.accept("tag"):
			s.Tag = p.exprOr("any")
		case p.accept("tag"):
			s.Tag = p.expr()
		case s.Op == Recv && p.accept("into"):
			if s.Sender = p.variable(p.name()); p.accept(",") {
				s.SenderTag = p.variable(p.name())
			}
		case s.Nonblocking && p.accept("as"):
			s.Request = p.variable(p.name())
		default:
			return
		}
	}
}

// superstep is short for computing, putting h words spread evenly over the other ranks, and a sync.
func (p *parser) superstep(s Statement) {
	parts := map[string]Expr{}
	for p.peek().kind != endOfLine {
		t := p.take()
		if !slices.Contains([]string{"work", "h", "puts"}, t.text) || parts[t.text] != nil {
			p.fail(t, "a superstep takes each of work, h and puts once, such as: superstep work 2*n/p, h p-1; not %s", t)
		}
		p.accept("=")
		parts[t.text] = p.expr()
		p.accept(",")
	}
	if work := parts["work"]; work != nil {
		s.Op, s.Amount, s.Flops = Compute, work, true
		p.emit(s)
	}
	if h := parts["h"]; h != nil {
		others := func(e *Env) float64 { return math.Max(float64(e.Procs-1), 1) }
		puts := parts["puts"]
		if puts == nil {
			puts = func(e *Env) float64 { return min(h(e), others(e)) }
		}
		s.Op, s.Flops = Put, false
		s.Amount, s.Count = func(e *Env) float64 { return 8 * h(e) / max(puts(e), 1e-300) }, func(e *Env) float64 { return puts(e) / others(e) }
		p.emit(s)
	}
	p.emit(Statement{Op: Sync, At: s.At})
}
