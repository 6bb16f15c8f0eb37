package lang

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// Collectives lists the collective operations.
var Collectives = []string{"barrier", "bcast", "reduce", "allreduce", "gather", "scatter", "allgather", "alltoall"}

var (
	starters = append(strings.Fields("param let require if for repeat while compute send isend recv irecv wait put sync superstep"), Collectives...)
	joiners  = strings.Fields("end else to from step tag into as any all root times flops and or not")
)

func isKeyword(name string) bool {
	return slices.Contains(starters, name) || slices.Contains(joiners, name)
}

type parser struct {
	tokens  []token
	program *Program
	slots   map[string]int
	depth   int
	terms   int
}

type syntaxError struct{ error }

// Parse compiles a description, or the directives in a C or Fortran source's comments.
func Parse(name string, source []byte) (program *Program, err error) {
	if len(source) > MaxSource {
		return nil, fmt.Errorf("%s is larger than %d MiB; use loops, or a GOAL schedule", name, MaxSource>>20)
	}
	p := &parser{program: &Program{}, slots: map[string]int{}}
	if p.tokens, err = lex(name, source); err != nil {
		return nil, err
	}
	if p.tokens == nil {
		return nil, fmt.Errorf("%s has no statements; a program needs some, such as: compute 2ms", name)
	}
	// The first error unwinds the descent.
	defer func() {
		switch r := recover().(type) {
		case nil:
		case syntaxError:
			program, err = nil, r.error
		default:
			panic(r)
		}
	}()
	if p.statements(); len(p.tokens) > 0 {
		p.fail(p.peek(), "%s closes no if, for, repeat or while", p.peek())
	}
	return p.program, nil
}

func (p *parser) fail(at token, format string, args ...any) {
	panic(syntaxError{at.at.Errorf(format, args...)})
}

// peek and take never pass a statement's end unasked, so there is always a token for them.
func (p *parser) peek() token { return p.tokens[0] }

func (p *parser) take() token {
	t := p.tokens[0]
	if t.kind != endOfLine {
		p.tokens = p.tokens[1:]
	}
	return t
}

func (p *parser) accept(text string) bool {
	is := p.peek().text == text
	if is {
		p.take()
	}
	return is
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.fail(p.peek(), "%q should stand here, not %s", text, p.peek())
	}
}

func (p *parser) endLine() {
	if t := p.peek(); t.kind != endOfLine {
		p.fail(t, "the statement should end before %s", t)
	}
	p.tokens = p.tokens[1:]
}

func (p *parser) emit(s Statement) int {
	p.program.Statements = append(p.program.Statements, s)
	return len(p.program.Statements) - 1
}

// land makes a jump lead to the next statement.
func (p *parser) land(jump int) { p.program.Statements[jump].target = len(p.program.Statements) }

func (p *parser) newSlot() int {
	if p.program.Vars++; p.program.Vars > maxNames {
		p.fail(p.peek(), "a program may have up to %d variables and loops", maxNames)
	}
	return p.program.Vars - 1
}

func (p *parser) name() token {
	t := p.take()
	if t.kind != word || isKeyword(t.text) || t.text == "rank" || t.text == "p" {
		p.fail(t, "a name of your own should stand here, not %s", t)
	}
	return t
}

func (p *parser) variable(name token) int {
	if _, ok := p.slots[name.text]; !ok {
		p.slots[name.text] = p.newSlot()
	}
	return p.slots[name.text]
}

// statements parses up to an end, an else, or the end of the source.
func (p *parser) statements() {
	for len(p.tokens) > 0 && p.peek().text != "end" && p.peek().text != "else" {
		if p.peek().kind != endOfLine {
			p.statement()
		}
		p.endLine()
	}
}

// body parses a block's statements, up to its end or else.
func (p *parser) body(opener token) {
	if p.depth++; p.depth > maxNesting {
		p.fail(opener, "blocks may be nested up to %d deep", maxNesting)
	}
	p.endLine()
	if p.statements(); len(p.tokens) == 0 {
		p.fail(opener, "this %s has no end", opener.text)
	}
	p.depth--
}

func (p *parser) end(opener token) {
	p.expect("end")
	p.accept(opener.text)
}

func (p *parser) statement() {
	t := p.take()
	s := Statement{At: t.at, Request: NoSlot, Sender: NoSlot, SenderTag: NoSlot}
	switch t.text {
	case "param", "let":
		p.assignment(t, p.name())
	case "require":
		s.Op, s.Amount, s.Name = require, p.expr(), "this requirement is not met"
		if p.accept(",") && p.peek().kind == quoted {
			s.Name = strings.Trim(p.take().text, `"`)
		}
		p.emit(s)
	case "if":
		p.condition(t)
	case "while":
		p.loop(t, p.expr(), nil)
	case "for", "repeat":
		p.countedLoop(t)
	case "superstep":
		p.superstep(s)
	default:
		if _, isVariable := p.slots[t.text]; isVariable && t.kind == word {
			p.assignment(t, t)
		} else {
			p.emit(p.action(t, s))
		}
	}
}

func (p *parser) assignment(t, name token) {
	p.expect("=")
	s := Statement{Op: assign, At: t.at, Name: name.text, Amount: p.expr()}
	if t.text == "param" {
		if _, taken := p.slots[name.text]; taken || p.depth > 0 {
			p.fail(name, "a parameter is declared once, outside any block")
		}
		s.Op, p.program.params = param, append(p.program.params, name.text)
	}
	s.slot = p.variable(name)
	p.emit(s)
}

func (p *parser) condition(opener token) {
	var exits []int
	for more := true; more; {
		skip := p.emit(Statement{Op: jumpUnless, At: p.peek().at, Amount: p.expr()})
		p.body(opener)
		if more = p.accept("else"); more {
			exits = append(exits, p.emit(Statement{Op: jumpUnless, At: opener.at, Amount: constant(0)}))
		}
		if p.land(skip); more && !p.accept("if") {
			p.body(opener)
			break
		}
	}
	p.end(opener)
	for _, exit := range exits {
		p.land(exit)
	}
}

// loop parses a body that runs while a condition holds, with a step after each pass.
func (p *parser) loop(opener token, condition Expr, step *Statement) {
	top := p.emit(Statement{Op: jumpUnless, At: opener.at, Amount: condition})
	p.body(opener)
	p.end(opener)
	if step != nil {
		p.emit(*step)
	}
	p.emit(Statement{Op: jumpUnless, At: opener.at, Amount: constant(0), target: top})
	p.land(top)
}

func (p *parser) countedLoop(opener token) {
	first, by := constant(1), constant(1)
	var counter int
	if opener.text == "for" {
		name := p.name()
		p.expect("=")
		first, counter = p.expr(), p.variable(name)
		p.expect("to")
	} else {
		counter = p.newSlot()
	}
	bound := p.expr()
	if opener.text == "for" && p.accept("step") {
		by = p.expr()
	}
	last, step := p.newSlot(), p.newSlot()
	p.emit(Statement{Op: assign, At: opener.at, Amount: bound, slot: last})
	p.emit(Statement{Op: assign, At: opener.at, Amount: by, slot: step})
	p.emit(Statement{Op: assign, At: opener.at, Amount: first, slot: counter})
	// A count beyond the budget is refused before it is run.
	p.emit(Statement{Op: loopCheck, At: opener.at, Amount: func(e *Env) float64 {
		if e.Vars[step] == 0 {
			return math.Inf(1)
		}
		return 3 * (e.Vars[last] - e.Vars[counter]) / e.Vars[step]
	}})
	p.loop(opener, func(e *Env) float64 { return truth((e.Vars[last]-e.Vars[counter])*e.Vars[step] >= 0) },
		&Statement{Op: assign, At: opener.at, Amount: func(e *Env) float64 { return e.Vars[counter] + e.Vars[step] }, slot: counter})
}

// Constant evaluates an expression of numbers alone.
func Constant(text string) (float64, error) {
	program, err := Parse("", []byte("param v = "+text))
	if err != nil {
		return 0, err
	}
	if v := program.Param("v", 0); len(program.Statements) == 1 && !math.IsNaN(v) {
		return v, nil
	}
	return 0, fmt.Errorf("%q is not a number", text)
}
