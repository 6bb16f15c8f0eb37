package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pongfit/pongfit/internal/testkit"
)

// runNotebook runs the example notebook with some variables set, and checks that it draws all and prints a line.
func runNotebook(t *testing.T, want string, variables ...string) {
	t.Helper()
	testkit.Need(t, "jupyter-nbconvert")
	dir, jupyter := t.TempDir(), filepath.Join(filepath.Dir(testkit.Python()), "jupyter-nbconvert")
	testkit.Write(t, dir, "nights.ipynb", testkit.Read(t, testkit.Root(), "examples", "nights.ipynb"))
	// The kernel is the python on PATH, and talks over sockets in the folder.
	testkit.Run(t, dir, append(variables, "HOME="+dir, "PATH="+filepath.Dir(jupyter)+":"+os.Getenv("PATH"),
		jupyter, "--execute", "--to", "markdown", "--KernelManager.transport=ipc", "nights.ipynb")...)
	pictures, _ := filepath.Glob(filepath.Join(dir, "nights_files", "*.png"))
	if text := testkit.Read(t, dir, "nights.md"); len(pictures) != 3 || !strings.Contains(text, want) {
		t.Errorf("%d pictures, or no %q, in:\n%s", len(pictures), want, text)
	}
}

func TestTheNotebookRuns(t *testing.T) {
	runNotebook(t, "n012 is the slowest node", "PONGFIT_DATA="+week(t))
}

// The first night is from before labels, the second has none, and on the third n3 has half its 9.9 GB/s on one rail.
func TestTheNotebookKeepsLabelsApart(t *testing.T) {
	data := t.TempDir()
	results := filepath.Join(data, "results")
	err := errors.Join(
		os.CopyFS(results, os.DirFS("testdata/format2/data/results")),
		os.CopyFS(filepath.Join(results, "2026-01-20"), os.DirFS("testdata/format1/data/results/2026-01-20")),
		os.Symlink("results/2026-01-31", filepath.Join(data, "latest")))
	if err != nil {
		t.Fatal(err)
	}
	runNotebook(t, "n3 is the slowest node, at 4.9 GB/s", "PONGFIT_DATA="+data, "PONGFIT_LABELS=mpi=Open MPI%2C 5,rail=1")
}
