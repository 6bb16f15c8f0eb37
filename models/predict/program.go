package predict

import (
	"bytes"
	"cmp"
	"embed"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/pongfit/pongfit/internal/lang"
	"github.com/pongfit/pongfit/internal/text"
)

// Program is a parallel program: a description for any number of ranks, or a schedule or a trace for a fixed one.
type Program struct {
	code      *lang.Program
	schedule  *schedule
	trace     *trace
	recording *recording
}

//go:embed programs
var builtIn embed.FS

// BuiltIn returns the description of a reference program, if there is one of that name.
func BuiltIn(name string) (source []byte, ok bool) {
	source, err := builtIn.ReadFile("programs/" + name + ".pf")
	return source, err == nil
}

// BuiltIns lists the reference programs.
func BuiltIns() (names []string) {
	entries, _ := builtIn.ReadDir("programs") // it is embedded
	for _, e := range entries {
		names = append(names, strings.TrimSuffix(e.Name(), ".pf"))
	}
	return names
}

func posOf(name string, line int) lang.Pos { return lang.Pos{File: name, Line: line} }

var (
	goalStart  = regexp.MustCompile(`(?s)^(\s|//[^\n]*\n|/\*.*?\*/)*num_ranks\b`)
	traceStart = regexp.MustCompile(`^(\s|#[^\n]*\n)*\d+[ \t]+[a-z]\w*`)
	indexStart = regexp.MustCompile(`^\s*[^\s#=;(]*[./][^\s=;(]*\w[ \t]*\n`)
)

// Read reads a program, which messages call name, and tells by its content what it is: a GOAL schedule, a SimGrid trace
// or its index, or a description. If name ends as a C or Fortran file's does, the description stands in the comments.
func Read(name string, file io.Reader, open Opener) (p *Program, err error) {
	head, err := io.ReadAll(io.LimitReader(file, 1<<16))
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", name, err)
	}
	var start strings.Builder
	for lines := text.NewScanner(name, bytes.NewReader(head)); lines.Scan(); {
		start.WriteString(lines.Text() + "\n")
	}
	file, p = io.MultiReader(bytes.NewReader(head), file), &Program{}
	switch {
	case lang.IsHostSource(name):
	case goalStart.MatchString(start.String()):
		p.schedule, err = readGoal(name, text.NewScanner(name, file))
		return p, err
	case traceStart.MatchString(start.String()):
		p.trace = &trace{}
		return p, cmp.Or(p.trace.read(name, text.NewScanner(name, file)), p.trace.check(name))
	case indexStart.MatchString(start.String()):
		if p.trace, err = readTraceIndex(text.NewScanner(name, file), open); err != nil {
			return nil, err
		}
		return p, p.trace.check(name)
	}
	source, err := io.ReadAll(io.LimitReader(file, lang.MaxSource+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", name, err)
	}
	p.code, err = lang.Parse(name, source)
	return p, err
}

// HasParam reports whether the program declares a parameter.
func (p *Program) HasParam(name string) bool { return p.code != nil && p.code.HasParam(name) }

// Procs returns the ranks of a schedule or a trace, and 0 for a description.
func (p *Program) Procs() int {
	switch {
	case p.schedule != nil:
		return len(p.schedule.ranks)
	case p.trace != nil:
		return len(p.trace.ranks)
	case p.recording != nil:
		return len(p.recording.Files)
	}
	return 0
}
