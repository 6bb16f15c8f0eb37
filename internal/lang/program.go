// Package lang compiles descriptions of message-passing programs, and steps through them one rank at a time.
// docs/reference/language.md describes the language.
package lang

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// Limits on a description.
const (
	MaxSource  = 16 << 20
	maxNesting = 64
	maxTerms   = 1000
	maxNames   = 1000
)

// Op is what a statement does.
type Op uint8

// The statements that a machine carries out. Their operands are in Statement.
const (
	Compute    Op = iota // Amount seconds, or flops
	Send                 // Amount bytes to Peer, with Tag
	Recv                 // from Peer, with Tag; nil for any
	Wait                 // for Request, or for all
	Collective           // Name, of Amount bytes, with the root Peer
	Put                  // Count times Amount bytes to Peer; nil for every other rank
	Sync

	assign
	param
	jumpUnless
	loopCheck
	require
)

// NoSlot stands for a variable that a statement does not have.
const NoSlot = -1

// Statement is one step of a program.
type Statement struct {
	Op                       Op
	At                       Pos
	Amount, Peer, Tag, Count Expr
	Name                     string // of a kernel, a collective or a parameter
	Flops, Nonblocking       bool
	Request                  int // the variable that holds a nonblocking call's handle
	Sender, SenderTag        int // the variables that a receive sets

	slot, target int
}

// Program is a compiled description.
type Program struct {
	Statements []Statement
	Vars       int  // that each rank has
	ByRank     bool // its ranks may differ
	Random     bool // it draws from a distribution
	params     []string
}

// HasParam reports whether the program declares a parameter.
func (p *Program) HasParam(name string) bool { return slices.Contains(p.params, name) }

// With returns the program with some parameters given other values.
func (p *Program) With(values map[string]float64) (*Program, error) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if !p.HasParam(name) {
			return nil, fmt.Errorf("the program has no parameter %q; it declares: %s", name, strings.Join(p.params, ", "))
		}
	}
	q := *p
	q.Statements = slices.Clone(p.Statements)
	for i, s := range q.Statements {
		if v, ok := values[s.Name]; ok && s.Op == param {
			q.Statements[i].Amount = constant(v)
		}
	}
	return &q, nil
}

// Param returns a parameter's value on rank 0, or NaN.
func (p *Program) Param(name string, procs int) float64 {
	env := Env{Procs: procs, Vars: make([]float64, p.Vars)}
	for _, s := range p.Statements {
		if s.Op == param || s.Op == assign {
			if env.Vars[s.slot] = s.Amount(&env); s.Op == param && s.Name == name {
				return env.Vars[s.slot]
			}
		}
	}
	return math.NaN()
}

// Budget counts down the statements that all ranks together may still run.
type Budget struct{ Left, Limit int64 }

// Exceeded explains that the budget has run out.
func (b *Budget) Exceeded(at Pos) error {
	return at.Errorf("the program runs more than %d events; check its loops, or raise --max-events", b.Limit)
}

// Next runs a rank from pc up to its next statement for the machine, and moves pc past that. It returns nil at the end.
func (p *Program) Next(env *Env, pc *int32, budget *Budget) (*Statement, error) {
	for int(*pc) < len(p.Statements) {
		s := &p.Statements[*pc]
		if budget.Left--; budget.Left < 0 {
			return nil, budget.Exceeded(s.At)
		}
		if *pc++; s.Op < assign {
			return s, nil
		}
		v := s.Amount(env)
		if math.IsNaN(v) {
			return nil, s.At.Errorf("on rank %d of %d this has no value, as when 0 is divided by 0", env.Rank, env.Procs)
		}
		switch s.Op {
		case assign, param:
			env.Vars[s.slot] = v
		case jumpUnless:
			if v == 0 {
				*pc = int32(s.target)
			}
		case loopCheck:
			if v > float64(budget.Left) {
				return nil, budget.Exceeded(s.At)
			}
		default:
			if v == 0 {
				return nil, s.At.Errorf("with p = %d: %s", env.Procs, s.Name)
			}
		}
	}
	return nil, nil
}

// Quantity evaluates a time, a size or a count, which cannot be negative.
func (s *Statement) Quantity(x Expr, env *Env) (float64, error) {
	v := x(env)
	if !(v >= 0 && v <= 1<<62) {
		return 0, s.At.Errorf("on rank %d of %d the amount is %v; it must be a number from 0", env.Rank, env.Procs, v)
	}
	return v, nil
}

// PeerRank evaluates the statement's peer. It is -1 for any, or for all.
func (s *Statement) PeerRank(env *Env) (int, error) {
	if s.Peer == nil {
		return -1, nil
	}
	v := s.Peer(env)
	if v != math.Trunc(v) || v < 0 || v >= float64(env.Procs) {
		return 0, s.At.Errorf("rank %d names rank %v, and the ranks are 0 to %d; guard it with if, or wrap it with %% p", env.Rank, v, env.Procs-1)
	}
	return int(v), nil
}
