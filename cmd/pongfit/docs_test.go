package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pongfit/pongfit/internal/testkit"
	"github.com/pongfit/pongfit/internal/testkit/transcript"
)

// manualPages returns the README, the changelog and all pages below docs, by their paths from the project's folder.
func manualPages(t *testing.T) []string {
	t.Helper()
	pages := []string{"README.md", "CHANGELOG.md"}
	err := fs.WalkDir(os.DirFS(testkit.Root()), "docs", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".md") {
			pages = append(pages, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return pages
}

// TestDocs follows each page from top to bottom, and checks the output that it shows; package transcript says how.
// This runs one page, and with -update rewrites the outputs that no longer match:
//
//	go test ./cmd/pongfit -run 'TestDocs$/^docs.models.md'
func TestDocs(t *testing.T) {
	testkit.NotShort(t)
	for _, page := range manualPages(t) {
		t.Run(strings.ReplaceAll(page, "/", "."), func(t *testing.T) { followPage(t, page) })
	}
}

func followPage(t *testing.T, page string) {
	if page == "docs/comparing.md" { // it launches MPI dozens of times
		testkit.Slow(t)
	}
	path := filepath.Join(testkit.Root(), page)
	content := testkit.Read(t, path)
	steps, err := transcript.Parse(content)
	if err != nil {
		t.Fatalf("%s: %v", page, err)
	}
	shell := newPageShell(t, steps)
	newOutputs := map[int][]string{}
	for i, step := range steps {
		result := shell.do(t, step)
		output := transcript.Lines(result.Stdout)
		if step.Command != "" && !slices.Contains(step.Codes, result.Code) {
			t.Errorf("%s:%d: %s\nexit %d, want %v\n%s%s",
				page, step.Line, step.Command, result.Code, step.Codes, result.Stdout, result.Stderr)
			continue
		}
		if !step.Checked || result.Code != step.Codes[0] || step.Matches(output) {
			continue
		}
		if *update {
			newOutputs[i] = step.Shorten(output)
			continue
		}
		t.Errorf("%s:%d: %s\nprinted\n%s\nbut the page has (-update rewrites it)\n%s",
			page, step.Line, step.Command, result.Stdout, strings.Join(step.Shown, "\n"))
	}
	if len(newOutputs) > 0 {
		testkit.Write(t, filepath.Dir(path), filepath.Base(path), transcript.Rewrite(content, steps, newOutputs))
	}
}

// pageShell is where a page's commands run: a new folder that holds the examples.
type pageShell struct {
	home, dir string
	tools     string   // the folder of the stand-in for mpirun, if there is one
	prefix    []string // the words before sh
	started   time.Time
}

// localMpirun replaces the flags of a page's mpirun, so that two ranks of this machine stand in for a cluster's.
const localMpirun = `#!/bin/sh
case "$*" in
*pongfit*) while [ "${1##*/}" != pongfit ]; do shift; done; exec LAUNCHER "$@" ;;
*) exec mpirun.openmpi "$@" ;;
esac
`

func newPageShell(t *testing.T, steps []transcript.Step) *pageShell {
	t.Helper()
	calls := func(pattern string) bool {
		word := regexp.MustCompile(`(^|[|&;] *)(` + pattern + `)\b`)
		return slices.ContainsFunc(steps, func(s transcript.Step) bool { return word.MatchString(s.Command) })
	}
	for _, tool := range []string{"gnuplot", "duckdb", "dot", "cc", "smpirun"} {
		if calls(tool) {
			testkit.Need(t, tool)
		}
	}
	home := t.TempDir()
	err := os.CopyFS(filepath.Join(home, "examples"), os.DirFS(filepath.Join(testkit.Root(), "examples")))
	if err != nil {
		t.Fatal(err)
	}
	shell := &pageShell{home: home, dir: home, started: time.Now()}
	shell.prefix = []string{"LC_ALL=C.UTF-8", "OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1"}

	onSlurm := calls("sbatch|srun|sinfo")
	if onSlurm || calls("mpirun|pongfit (init|doctor)") {
		testkit.Need(t, testkit.OpenMPI.Launcher())
	}
	if onSlurm {
		shell.prefix = append(shell.prefix, testkit.NeedSlurm(t)...)
		return shell
	}
	tools := t.TempDir()
	script := strings.Replace(localMpirun, "LAUNCHER", strings.Join(testkit.OpenMPI.Local(2), " "), 1)
	if err := os.WriteFile(filepath.Join(tools, "mpirun"), []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	shell.tools = tools
	shell.prefix = append(shell.prefix, "PATH="+tools+":"+os.Getenv("PATH"))
	return shell
}

// do carries out a step. Stdout has both of a command's streams, as a terminal would.
func (s *pageShell) do(t *testing.T, step transcript.Step) testkit.Result {
	t.Helper()
	if step.File != "" {
		if err := os.MkdirAll(filepath.Dir(filepath.Join(s.dir, step.File)), 0o755); err != nil {
			t.Fatal(err)
		}
		testkit.Write(t, s.dir, step.File, strings.Join(step.Shown, "\n")+"\n")
		return testkit.Result{}
	}
	result := testkit.Exec(s.dir, append(slices.Clone(s.prefix), "sh", "-c", "exec 2>&1\n"+step.Command)...)
	if words := strings.Fields(step.Command); len(words) == 2 && words[0] == "cd" {
		s.dir = filepath.Join(s.dir, words[1])
	}
	result.Stdout = s.anonymise(t, result.Stdout)
	return result
}

// anonymise replaces the folders, the user, the host and the day of this test by those of the manual.
func (s *pageShell) anonymise(t *testing.T, output string) string {
	t.Helper()
	const day = "2026-02-01"
	replacements := []string{
		s.home, "/home/you",
		" --allow-run-as-root", "",
		"aarch64-linux-gnu", "x86_64-linux-gnu",
		filepath.Dir(self(t)), "/home/you/.local/bin",
		s.started.Format(time.DateOnly), day,
		time.Now().Format(time.DateOnly), day,
		time.Now().UTC().Format("20060102T"), "20260201T",
	}
	if s.tools != "" {
		replacements = append(replacements, s.tools, "/usr/bin")
	}
	host, err := os.Hostname()
	if err != nil {
		t.Fatal(err)
	}
	output = strings.NewReplacer(replacements...).Replace(output)
	shortHost, _, _ := strings.Cut(host, ".")
	hostWord := regexp.MustCompile(`\b(` + regexp.QuoteMeta(host) + `|` + regexp.QuoteMeta(shortHost) + `)\b`)
	return hostWord.ReplaceAllString(output, "pc")
}

var (
	markdownLink    = regexp.MustCompile(`\]\(([^)#]*)(?:#([^)]*))?\)`)
	markdownHeading = regexp.MustCompile(`(?m)^#+ (.*)$`)
	markdownBlock   = regexp.MustCompile("(?ms)^```.*?^```$")
	notInAnchors    = regexp.MustCompile(`[^\pL\pN _-]`)
)

// anchorsOf names a page's headings as GitHub does.
func anchorsOf(content string) []string {
	var anchors []string
	for _, heading := range markdownHeading.FindAllStringSubmatch(markdownBlock.ReplaceAllString(content, ""), -1) {
		name := notInAnchors.ReplaceAllString(strings.ToLower(heading[1]), "")
		anchors = append(anchors, strings.ReplaceAll(name, " ", "-"))
	}
	return anchors
}

func TestDocsLinks(t *testing.T) {
	for _, page := range manualPages(t) {
		prose := markdownBlock.ReplaceAllString(testkit.Read(t, testkit.Root(), page), "")
		for _, link := range markdownLink.FindAllStringSubmatch(prose, -1) {
			target, anchor := filepath.Join(filepath.Dir(page), link[1]), link[2]
			if link[1] == "" {
				target = page
			}
			if _, err := os.Stat(filepath.Join(testkit.Root(), target)); err != nil {
				t.Errorf("%s links to %s, which is not there", page, target)
			} else if anchor != "" && !slices.Contains(anchorsOf(testkit.Read(t, testkit.Root(), target)), anchor) {
				t.Errorf("%s links to %s#%s, but there is no such heading", page, target, anchor)
			}
		}
	}
}

// The troubleshooting page quotes messages that are hard to provoke, with … for their variable parts.
func TestDocsQuoteRealMessages(t *testing.T) {
	var source strings.Builder
	for _, dir := range []string{"cmd", "ingest", "internal", "models", "pipelines"} {
		for name, content := range testkit.Files(t, filepath.Join(testkit.Root(), dir)) {
			if strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") {
				source.WriteString(content)
			}
		}
	}
	code := regexp.MustCompile(`" ?\+\s*"`).ReplaceAllString(source.String(), "")
	page := testkit.Read(t, testkit.Root(), "docs", "troubleshooting.md")
	quotes := regexp.MustCompile(`(?m)^> (.*)$`).FindAllStringSubmatch(page, -1)
	if len(quotes) == 0 {
		t.Fatal("the page quotes no message")
	}
	for _, quote := range quotes {
		for part := range strings.SplitSeq(quote[1], "…") {
			if !strings.Contains(code, part) {
				t.Errorf("no message has %q", part)
			}
		}
	}
}
