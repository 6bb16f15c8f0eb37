package main

import (
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/pongfit/pongfit/internal/testkit"
)

// goNames lists a module's exported names with their types, as the compiler sees them.
//
// A type that moves to an internal package, and leaves an alias behind, keeps its lines. That is why
// golang.org/x/exp/apidiff is not used: it calls such a move incompatible, and compares no field of the type.
type goNames struct {
	public map[*types.TypeName]*types.TypeName // for an internal type, the alias by which programs know it
	pkg    *types.Package                      // the one being listed
	prefix string
	lines  []string
}

func isPublic(pkg *types.Package) bool {
	return pkg != nil && pkg.Name() != "main" && !slices.Contains(strings.Split(pkg.Path(), "/"), "internal")
}

func exportedNames(t *testing.T, root string) []string {
	t.Helper()
	config := &packages.Config{Dir: root, Mode: packages.NeedName | packages.NeedTypes | packages.NeedModule}
	loaded, err := packages.Load(config, "./...")
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatal("the packages do not load: ", err)
	}
	loaded = slices.DeleteFunc(loaded, func(p *packages.Package) bool { return !isPublic(p.Types) })
	names := goNames{public: map[*types.TypeName]*types.TypeName{}}
	for _, p := range loaded {
		for _, object := range exportedObjects(p.Types) {
			alias, isType := object.(*types.TypeName)
			named, isNamed := types.Unalias(object.Type()).(*types.Named)
			if isType && isNamed && !isPublic(named.Obj().Pkg()) {
				names.public[named.Obj()] = alias
			}
		}
	}
	for _, p := range loaded {
		names.pkg, names.prefix = p.Types, "go "+strings.TrimPrefix(p.PkgPath, p.Module.Path+"/")+"."
		for _, object := range exportedObjects(p.Types) {
			switch object.(type) {
			case *types.TypeName:
				names.addType(object.Name(), object.Type())
			case *types.Func:
				names.add(object.Name(), names.spell(object.Type()))
			default:
				names.add(object.Name())
			}
		}
	}
	return names.lines
}

func exportedObjects(pkg *types.Package) (objects []types.Object) {
	for _, name := range pkg.Scope().Names() {
		if object := pkg.Scope().Lookup(name); object.Exported() {
			objects = append(objects, object)
		}
	}
	return objects
}

func (g *goNames) add(words ...string) { g.lines = append(g.lines, g.prefix+strings.Join(words, " ")) }

func (g *goNames) addType(name string, typ types.Type) {
	if _, isStruct := typ.Underlying().(*types.Struct); isStruct {
		g.add(name)
	} else { // an interface stands on one line, since a further method would break those who implement it
		g.add(name, g.spell(typ.Underlying()))
	}
	g.addMembers(name, typ)
}

// addMembers lists fields and methods, with those that come from an embedded type which has no lines of its own.
func (g *goNames) addMembers(name string, typ types.Type) {
	if pointer, ok := typ.(*types.Pointer); ok {
		typ = pointer.Elem()
	}
	if named, ok := types.Unalias(typ).(*types.Named); ok {
		for method := range named.Methods() {
			if method.Exported() {
				g.add(name+"."+method.Name(), g.spell(method.Type()))
			}
		}
	}
	fields, isStruct := typ.Underlying().(*types.Struct)
	if !isStruct {
		return
	}
	for field := range fields.Fields() {
		spelling := g.spell(field.Type())
		switch {
		case field.Embedded() && (!field.Exported() || strings.Contains(spelling, "/")):
			g.addMembers(name, field.Type())
		case field.Embedded():
			g.add(name, "embeds", spelling)
		case field.Exported():
			g.add(name+"."+field.Name(), spelling)
		}
	}
}

var qualifiedName = regexp.MustCompile(`<([^>]+)>\.(\w+)`)

// spell writes a type as a program would, but without the names of parameters, which may change.
// An internal type that has no public alias keeps its whole path.
func (g *goNames) spell(typ types.Type) string {
	known := map[string]*types.Package{}
	text := types.TypeString(withoutNames(typ), func(pkg *types.Package) string {
		known[pkg.Path()] = pkg
		return "<" + pkg.Path() + ">"
	})
	return qualifiedName.ReplaceAllStringFunc(text, func(match string) string {
		parts := qualifiedName.FindStringSubmatch(match)
		pkg, name := known[parts[1]], parts[2]
		object, _ := pkg.Scope().Lookup(name).(*types.TypeName)
		if alias := g.public[object]; alias != nil {
			pkg, name = alias.Pkg(), alias.Name()
		}
		switch {
		case pkg == g.pkg:
			return name
		case isPublic(pkg):
			return pkg.Name() + "." + name
		}
		return pkg.Path() + "." + name
	})
}

// withoutNames returns a type with its aliases resolved and its parameters unnamed.
func withoutNames(typ types.Type) types.Type {
	unnamed := func(tuple *types.Tuple) *types.Tuple {
		var params []*types.Var
		for v := range tuple.Variables() {
			params = append(params, types.NewParam(0, nil, "", withoutNames(v.Type())))
		}
		return types.NewTuple(params...)
	}
	switch t := types.Unalias(typ).(type) {
	case *types.Pointer:
		return types.NewPointer(withoutNames(t.Elem()))
	case *types.Slice:
		return types.NewSlice(withoutNames(t.Elem()))
	case *types.Map:
		return types.NewMap(withoutNames(t.Key()), withoutNames(t.Elem()))
	case *types.Signature:
		return types.NewSignatureType(nil, nil, nil, unnamed(t.Params()), unnamed(t.Results()), t.Variadic())
	case *types.Interface:
		if t.Empty() {
			return types.Universe.Lookup("any").Type()
		}
		var methods []*types.Func
		for m := range t.Methods() {
			methods = append(methods, types.NewFunc(0, m.Pkg(), m.Name(), withoutNames(m.Type()).(*types.Signature)))
		}
		return types.NewInterfaceType(methods, nil)
	default:
		return t
	}
}

func TestATypeKeepsItsNamesBehindAnAlias(t *testing.T) {
	const body = `
		type NAME struct { Jobs int; Warn func(text string); hidden bool }
		func (s *NAME) With(more ...NAME) (all []*NAME, err error) { return }`
	list := func(public, internal string) []string {
		dir := t.TempDir()
		if err := os.MkdirAll(filepath.Join(dir, "p", "internal", "q"), 0o755); err != nil {
			t.Fatal(err)
		}
		testkit.Write(t, dir, "go.mod", "module example.com/m\ngo 1.26")
		testkit.Write(t, dir, "p/p.go", "package p\n"+public+"\nfunc Open(Job) {}")
		testkit.Write(t, dir, "p/internal/q/q.go", "package q\n"+internal)
		return exportedNames(t, dir)
	}
	named := func(name string) string { return strings.ReplaceAll(body, "NAME", name) }
	const alias = "import \"example.com/m/p/internal/q\"\ntype Job = q.Settings"
	want := []string{
		"go p.Job", "go p.Job.With func(...Job) ([]*Job, error)", "go p.Job.Jobs int", "go p.Job.Warn func(string)",
		"go p.Open func(Job)",
	}
	if got := list(named("Job"), ""); !slices.Equal(got, want) {
		t.Errorf("declared in place: %q", got)
	}
	if got := list(alias, named("Settings")); !slices.Equal(got, want) {
		t.Errorf("behind an alias: %q", got)
	}
	if got := list(alias, strings.Replace(named("Settings"), "Jobs int", "Jobs uint", 1)); slices.Equal(got, want) {
		t.Error("a field's new type goes unseen behind an alias")
	}
}

// Another module's go.mod takes in only part of ours, so it can fail to resolve where ours does.
func TestAnotherModuleTidiesAndRunsAJob(t *testing.T) {
	testkit.Slow(t)
	dir := t.TempDir()
	testkit.Write(t, dir, "main.go", testkit.Read(t, "testdata", "outside", "main.go"))
	testkit.Write(t, dir, "times.csv", "size_bytes,time_s\n0,1e-6\n1000,2e-6\n2000,3e-6\n3000,4e-6\n")
	testkit.Run(t, dir, "go", "mod", "init", "example.com/outside")
	testkit.Run(t, dir, "go", "mod", "edit", "-replace", "github.com/pongfit/pongfit="+testkit.Root())
	testkit.Run(t, dir, "go", "mod", "tidy")
	if got := testkit.Run(t, dir, "go", "run", ".", "times.csv").Stdout; got != "1500 bytes take 2.50 µs\n" {
		t.Errorf("it printed %q", got)
	}
}
