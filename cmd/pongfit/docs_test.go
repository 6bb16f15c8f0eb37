package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/pongfit/pongfit/internal/testkit"
)

// TestTheDocsCommandsRun runs each page's sh blocks in order, a line at a time, in a folder that has the examples.
func TestTheDocsCommandsRun(t *testing.T) {
	testkit.Need(t, testkit.OpenMPI.Launcher(), "gnuplot", "duckdb", "dot")
	pages, _ := filepath.Glob(filepath.Join(testkit.Root(), "docs", "*.md"))
	path := t.TempDir()
	// Two ranks of this machine stand in for a cluster's.
	script := "#!/bin/sh\nwhile [ \"${1##*/}\" != pongfit ]; do [ $# -gt 1 ] && shift || exec mpirun.openmpi --version; done\nexec " + strings.Join(testkit.OpenMPI.Local(2), " ") + ` "$@"`
	if err := os.WriteFile(filepath.Join(path, "mpirun"), []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	for _, page := range append(pages, filepath.Join(testkit.Root(), "README.md")) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			dir, content := t.TempDir(), testkit.Read(t, page)
			if err := os.CopyFS(filepath.Join(dir, "examples"), os.DirFS(filepath.Join(testkit.Root(), "examples"))); err != nil {
				t.Fatal(err)
			}
			for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(content, -1) {
				for line := range strings.Lines(strings.ReplaceAll(block[1], "\\\n", "")) {
					r := testkit.Exec(dir, "PATH="+path+":"+os.Getenv("PATH"), "OMPI_ALLOW_RUN_AS_ROOT=1", "sh", "-c", line)
					if r.Code != exitDone && (r.Code != exitDegraded || !strings.Contains(line, "exit 4")) {
						t.Fatal(r.Err())
					}
				}
			}
			for _, link := range regexp.MustCompile(`\]\(([^)#]+)`).FindAllStringSubmatch(content, -1) {
				if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
					t.Error(err)
				}
			}
		})
	}
}
