package lang

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
)

// Env is what an expression can see: one rank's state.
type Env struct {
	Rank, Procs int
	Vars        []float64
	Random      *rand.Rand // nil gives every distribution's mean
}

// Expr is a compiled expression. Truth is 1, and falsehood 0.
type Expr func(*Env) float64

func constant(v float64) Expr { return func(*Env) float64 { return v } }

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// operator is a binary one; a higher level binds tighter.
type operator struct {
	level int
	make  func(a, b Expr) Expr
}

const notLevel, signLevel = 3, 7

var operators = map[string]operator{
	"or":  {1, func(a, b Expr) Expr { return func(e *Env) float64 { return truth(a(e) != 0 || b(e) != 0) } }},
	"and": {2, func(a, b Expr) Expr { return func(e *Env) float64 { return truth(a(e) != 0 && b(e) != 0) } }},
	"==":  {4, func(a, b Expr) Expr { return func(e *Env) float64 { return truth(a(e) == b(e)) } }},
	"!=":  {4, func(a, b Expr) Expr { return func(e *Env) float64 { return truth(a(e) != b(e)) } }},
	"<":   {4, func(a, b Expr) Expr { return func(e *Env) float64 { return truth(a(e) < b(e)) } }},
	"<=":  {4, func(a, b Expr) Expr { return func(e *Env) float64 { return truth(a(e) <= b(e)) } }},
	">":   {4, func(a, b Expr) Expr { return func(e *Env) float64 { return truth(a(e) > b(e)) } }},
	">=":  {4, func(a, b Expr) Expr { return func(e *Env) float64 { return truth(a(e) >= b(e)) } }},
	"+":   {5, func(a, b Expr) Expr { return func(e *Env) float64 { return a(e) + b(e) } }},
	"-":   {5, func(a, b Expr) Expr { return func(e *Env) float64 { return a(e) - b(e) } }},
	"*":   {6, func(a, b Expr) Expr { return func(e *Env) float64 { return a(e) * b(e) } }},
	"/":   {6, func(a, b Expr) Expr { return func(e *Env) float64 { return a(e) / b(e) } }},
	"//":  {6, func(a, b Expr) Expr { return func(e *Env) float64 { return math.Floor(a(e) / b(e)) } }},
	"%": {6, func(a, b Expr) Expr { // with the divisor's sign, so that (rank-1) % p is a rank
		return func(e *Env) float64 {
			x, y := a(e), b(e)
			return x - y*math.Floor(x/y)
		}
	}},
	"^": {8, func(a, b Expr) Expr { return func(e *Env) float64 { return math.Pow(a(e), b(e)) } }},
}

var spellings = map[string]string{"&&": "and", "||": "or", "!": "not", "**": "^"}

// function takes one argument or two. A distribution has a draw, and its value is its mean.
type function struct {
	arguments int
	value     func(a, b float64) float64
	draw      func(r *rand.Rand, a, b float64) float64
}

func ofOne(f func(float64) float64) function {
	return function{1, func(a, _ float64) float64 { return f(a) }, nil}
}

var functions = map[string]function{
	"abs": ofOne(math.Abs), "ceil": ofOne(math.Ceil), "floor": ofOne(math.Floor), "round": ofOne(math.Round),
	"sqrt": ofOne(math.Sqrt), "log2": ofOne(math.Log2), "log": ofOne(math.Log), "exp": ofOne(math.Exp),
	"min": {2, math.Min, nil}, "max": {2, math.Max, nil},
	"xor": {2, func(a, b float64) float64 { return float64(int64(a) ^ int64(b)) }, nil},

	"exponential": {1, func(mean, _ float64) float64 { return mean }, func(r *rand.Rand, mean, _ float64) float64 { return mean * r.ExpFloat64() }},
	"uniform":     {2, func(a, b float64) float64 { return (a + b) / 2 }, func(r *rand.Rand, a, b float64) float64 { return a + (b-a)*r.Float64() }},
	"normal": {2, func(mean, _ float64) float64 { return mean },
		func(r *rand.Rand, mean, deviation float64) float64 { return max(mean+deviation*r.NormFloat64(), 0) }},
	"lognormal": {2, func(median, sigma float64) float64 { return median * math.Exp(sigma*sigma/2) },
		func(r *rand.Rand, median, sigma float64) float64 { return median * math.Exp(sigma*r.NormFloat64()) }},
}

func (p *parser) spelling() string {
	t := p.peek()
	if s, ok := spellings[t.text]; ok {
		return s
	}
	return t.text
}

func (p *parser) expr() Expr {
	p.terms = 0
	return p.binary(1)
}

// binary parses operands joined by operators of at least a level.
func (p *parser) binary(level int) Expr {
	if p.terms++; p.terms > maxTerms {
		p.fail(p.peek(), "an expression may have up to %d terms; split it with let", maxTerms)
	}
	left := p.operand()
	for {
		op, ok := operators[p.spelling()]
		if !ok || op.level < level {
			return left
		}
		next := op.level + 1
		if p.take(); op.level > signLevel {
			next = signLevel // powers bind to the right, and take a sign
		}
		left = op.make(left, p.binary(next))
	}
}

func (p *parser) operand() Expr {
	spelling, t := p.spelling(), p.take()
	switch {
	case t.kind == number:
		return constant(t.value)
	case spelling == "-":
		x := p.binary(signLevel)
		return func(e *Env) float64 { return -x(e) }
	case spelling == "not":
		x := p.binary(notLevel)
		return func(e *Env) float64 { return truth(x(e) == 0) }
	case spelling == "(":
		x := p.binary(1)
		p.expect(")")
		return x
	case t.kind != word || isKeyword(t.text):
		p.fail(t, "a number, a name or ( should stand here, not %s", t)
	case p.accept("("):
		return p.call(t)
	case t.text == "rank":
		p.program.ByRank = true
		return func(e *Env) float64 { return float64(e.Rank) }
	case t.text == "p":
		return func(e *Env) float64 { return float64(e.Procs) }
	}
	slot, ok := p.slots[t.text]
	if !ok {
		p.fail(t, "%s is not defined; give it a value with param or let (the built-in names are rank and p)", t)
	}
	return func(e *Env) float64 { return e.Vars[slot] }
}

func (p *parser) call(name token) Expr {
	f, ok := functions[name.text]
	if !ok {
		p.fail(name, "there is no function %s; choose from %s", name, strings.Join(slices.Sorted(maps.Keys(functions)), ", "))
	}
	a, b := p.binary(1), constant(0)
	if f.arguments == 2 {
		p.expect(",")
		b = p.binary(1)
	}
	p.expect(")")
	if f.draw == nil {
		return func(e *Env) float64 { return f.value(a(e), b(e)) }
	}
	p.program.Random = true
	return func(e *Env) float64 {
		if e.Random == nil {
			return f.value(a(e), b(e))
		}
		return f.draw(e.Random, a(e), b(e))
	}
}
