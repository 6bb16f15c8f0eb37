package predict

import (
	"embed"
	"strings"

	"github.com/pongfit/pongfit/internal/lang"
)

// Program is a description of a parallel program.
type Program struct {
	code *lang.Program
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

// Parse reads a description, which messages call name. If name ends as a C or Fortran file's does, it stands in the comments.
func Parse(name string, source []byte) (*Program, error) {
	code, err := lang.Parse(name, source)
	return &Program{code}, err
}

// HasParam reports whether the program declares a parameter.
func (p *Program) HasParam(name string) bool { return p.code != nil && p.code.HasParam(name) }
