package lang

import (
	"bytes"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/units"
)

// Pos is a place in a source file.
type Pos struct {
	File         string
	Line, Column int
}

func (p Pos) String() string {
	if p.Column == 0 {
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Errorf returns an error at this place.
func (p Pos) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %s", p, fmt.Sprintf(format, args...))
}

type tokenKind uint8

const (
	endOfLine tokenKind = iota
	word
	number
	quoted
	symbol
)

type token struct {
	kind  tokenKind
	text  string
	value float64
	at    Pos
}

func (t token) String() string {
	if t.kind == endOfLine {
		return "the end of the line"
	}
	return strconv.Quote(text.Excerpt(t.text))
}

var (
	directive = regexp.MustCompile(`(?i)(?://|/\*|!|^[c*]|^\s*\*)[\s$]*pongfit:(.*?)(?:\*/|$)`)
	tokens    = regexp.MustCompile(`^(?:([\pL_][\pL\d_]*)|((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)(?:\s*(\pL+)\b)?|"([^"]*)"|(//|\*\*|[<>=!]=|&&|\|\||[-+*/%^()<>=,;!]))`)
)

// IsHostSource reports whether a file is C or Fortran, whose comments hold the program.
func IsHostSource(name string) bool {
	return slices.Contains(strings.Fields(".c .h .cc .cpp .cxx .hpp .cu .f .for .f77 .f90 .f95 .f03 .f08"), strings.ToLower(filepath.Ext(name)))
}

// lex returns a source's tokens. Every statement ends with an endOfLine.
func lex(name string, source []byte) (all []token, err error) {
	lines, inComments := text.NewScanner(name, bytes.NewReader(source)), IsHostSource(name)
	for lines.Scan() {
		line, start := lines.Text(), 0
		if inComments {
			m := directive.FindStringSubmatchIndex(line)
			if m == nil {
				continue
			}
			line, start = line[:m[3]], m[2]
		}
		if all, err = lexLine(all, line[start:], Pos{name, lines.Line(), 1 + utf8.RuneCountInString(line[:start])}); err != nil {
			return nil, err
		}
	}
	if all == nil && inComments && lines.Err() == nil {
		return nil, fmt.Errorf("%s has no directives; write them as comments, such as // pongfit: compute 2ms", name)
	}
	return all, lines.Err()
}

func lexLine(all []token, rest string, at Pos) ([]token, error) {
	advance := func(n int) {
		at.Column, rest = at.Column+utf8.RuneCountInString(rest[:n]), rest[n:]
	}
	for {
		if advance(len(rest) - len(strings.TrimLeft(rest, " \t"))); rest == "" || rest[0] == '#' {
			break
		}
		m := tokens.FindStringSubmatch(rest[:min(len(rest), 1<<10)])
		if m == nil {
			r, _ := utf8.DecodeRuneInString(rest)
			return nil, at.Errorf("%q has no meaning here; blocks close with end, and comments start with #", r)
		}
		t := token{kind: symbol, text: m[0], at: at}
		switch {
		case m[1] != "":
			t.kind = word
		case m[2] != "":
			var err error
			if t.value, err = strconv.ParseFloat(m[2], 64); err != nil {
				return nil, at.Errorf("%s is too large a number", t)
			}
			t.kind = number
			if scale, ok := unitOf(m[3], len(m[0]) > len(m[2])+len(m[3])); ok {
				t.value *= scale
			} else {
				t.text = m[2]
			}
		case m[0][0] == '"':
			t.kind = quoted
		case m[0] == ";":
			t.kind = endOfLine
		}
		all = append(all, t)
		advance(len(t.text))
	}
	if n := len(all); n > 0 && all[n-1].kind != endOfLine {
		all = append(all, token{at: at})
	}
	return all, nil
}

// unitOf returns the seconds or bytes in a unit. One letter after a space, other than s or B, is more likely a name.
func unitOf(unit string, spaced bool) (float64, bool) {
	if perSecond, ok := units.PerSecond(unit); ok {
		return 1 / perSecond, true
	}
	bytes, ok := units.BytesIn(unit)
	return bytes, ok && (!spaced || len(unit) > 1 || unit == "B")
}
