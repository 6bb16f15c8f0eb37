package testkit

import (
	"encoding/json"
	"flag"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Missing skips a test for lack of something, or with CI=true fails it.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("needs %s; make test installs it", what)
	}
	t.Skipf("skipped %s: needs %s", t.Name(), what)
}

// Need requires programs on PATH, and so leaves a test out of go test -short.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	NotShort(t)
	for _, p := range programs {
		if _, err := exec.LookPath(p); err != nil {
			Missing(t, p)
		}
	}
}

// NeedTestbed returns a testbed that lasts as long as the test.
func NeedTestbed(t testing.TB, hosts int) *Testbed {
	t.Helper()
	Slow(t)
	if os.Geteuid() != 0 {
		Missing(t, "root, for network namespaces")
	}
	Need(t, "ip", "tc", "unshare")
	b, err := Up(hosts)
	if err != nil {
		Missing(t, "network namespaces ("+strings.ReplaceAll(err.Error(), "\n", " ")+")")
	}
	t.Cleanup(b.Down)
	return b
}

// Corpus returns the path of a file from elsewhere, or skips the test: the project does not ship them.
func Corpus(t testing.TB, name string) string {
	t.Helper()
	dir, ok := CorpusFolder()
	if !ok {
		t.Skipf("skipped %s: no corpus of other people's files (PONGFIT_CORPUS)", t.Name())
	}
	return filepath.Join(dir, name)
}

// Run runs a command that must succeed.
func Run(t testing.TB, dir string, args ...string) Result {
	t.Helper()
	r := Exec(dir, args...)
	if err := r.Err(); err != nil {
		t.Fatal(err)
	}
	return r
}

// Write makes a file in dir, and returns its path.
func Write(t testing.TB, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

// Read returns a file's content.
func Read(t testing.TB, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// Row is a row of a table that a program printed as JSON.
type Row map[string]any

// Num returns a numeric cell, or NaN.
func (r Row) Num(name string) float64 {
	if v, ok := r[name].(float64); ok {
		return v
	}
	return math.NaN()
}

// Text returns a text cell, or nothing.
func (r Row) Text(name string) string {
	s, _ := r[name].(string)
	return s
}

// Rows parses a JSON array of rows.
func Rows(text string) (rows []Row, err error) {
	// DuckDB prints no rows as nothing, or as this.
	if text = strings.TrimSpace(text); text != "" && text != "[{]" {
		err = json.Unmarshal([]byte(text), &rows)
	}
	return rows, err
}

// Query asks DuckDB, in dir.
func Query(t testing.TB, dir, sql string) []Row {
	t.Helper()
	Need(t, "duckdb")
	rows, err := Rows(Run(t, dir, "duckdb", "-json", "-c", sql).Stdout)
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

// Near fails unless got is within a relative tolerance of want.
func Near(t testing.TB, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance*math.Abs(want)) {
		t.Errorf("%s = %.9g, want %.9g within %g", what, got, want, tolerance)
	}
}

// Seeded runs a package's tests with a fixed seed for its property tests; -rapid.seed chooses another.
func Seeded(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // both flags are there wherever rapid is imported
	_ = flag.Set("rapid.nofailfile", "true")
	m.Run()
}
