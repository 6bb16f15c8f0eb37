package emit

import (
	"encoding/xml"
	"fmt"
	"math"
	"strconv"
	"strings"
	"text/template"

	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/units"
)

// quoting has a function for each place in which a template may put text from the data.
var quoting = template.FuncMap{
	"num":        number,
	"size":       units.Size,
	"cString":    cString,
	"cComment":   cComment,
	"gpString":   gnuplotString,
	"gpComment":  gnuplotComment,
	"dotLines":   dotLines,
	"hasBars":    func(style string) bool { return strings.HasPrefix(style, "yerror") },
	"xml":        xmlText,
	"xmlComment": xmlComment,
}

// number prints v so that it reads back exactly, and never as an integer, which C and gnuplot would divide as one.
func number(v float64) string {
	if math.IsNaN(v) {
		return "NaN"
	}
	s := strconv.FormatFloat(v, 'g', -1, 64)
	if !strings.ContainsAny(s, ".e") {
		s += ".0"
	}
	return s
}

// cString returns a literal of the same bytes, with no trigraph in it.
func cString(s string) string {
	b := []byte{'"'}
	for _, c := range []byte(s) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' || c == '?' {
			b = fmt.Appendf(b, `\%03o`, c)
		} else {
			b = append(b, c)
		}
	}
	return string(append(b, '"'))
}

// apart puts a space between the two characters of each pair, wherever they meet.
func apart(s string, pairs ...string) string {
	s = text.Printable(s)
	for _, p := range pairs {
		for strings.Contains(s, p) {
			s = strings.ReplaceAll(s, p, p[:1]+" "+p[1:])
		}
	}
	return s
}

// cComment keeps s from ending, nesting or continuing a comment.
func cComment(s string) string { return endsLine(apart(s, "*/", "/*", "??")) }

func endsLine(s string) string {
	if strings.HasSuffix(strings.TrimRight(s, " "), `\`) {
		s += "."
	}
	return s
}

// gnuplotString uses single quotes, inside which gnuplot runs no command and expands no macro.
func gnuplotString(s string) string {
	return "'" + strings.ReplaceAll(text.Printable(s), "'", "''") + "'"
}

func gnuplotComment(s string) string {
	return endsLine(strings.NewReplacer("`", "'", "@", " at ").Replace(text.Printable(s)))
}

// dotLines returns a label of left-aligned lines, in which Graphviz finds no escape or entity but ours.
func dotLines(lines []string) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")
	var quoted []string // joined by +, since one string may hold only 16 KiB
	for _, line := range lines {
		quoted = append(quoted, `"`+escape.Replace(text.Printable(line))+`\l"`)
	}
	return strings.Join(quoted, " + ")
}

func xmlText(s string) string {
	var b strings.Builder
	_ = xml.EscapeText(&b, []byte(text.Printable(s))) // a Builder does not fail
	return b.String()
}

func xmlComment(s string) string { return apart(s, "--") }
