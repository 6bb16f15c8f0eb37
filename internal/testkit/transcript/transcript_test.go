package transcript

import (
	"slices"
	"strings"
	"testing"
)

// page spells fences with apostrophes, which a raw string can hold.
func page(text string) string { return strings.ReplaceAll(text, "'''", fence) }

var example = page(`# Title
'''console
$ one \
  --more    # exit 4: a finding on night 7
old

$ two    # exit 0 or 3
'''
<!-- $ unseen -->
'''text
$ not run
'''
'''toml file=a.toml
key = 1
'''
'''sh
# a remark
three
'''
`)

func TestParseFindsEveryKindOfStep(t *testing.T) {
	steps, err := Parse(example)
	if err != nil {
		t.Fatal(err)
	}
	want := []Step{
		{Line: 3, Command: "one \\\n  --more    # exit 4: a finding on night 7", Codes: []int{4}, Checked: true,
			Shown: []string{"old"}},
		{Line: 7, Command: "two    # exit 0 or 3", Codes: []int{0, 3}, Checked: true},
		{Line: 9, Command: "unseen", Codes: []int{0}},
		{Line: 13, File: "a.toml", Shown: []string{"key = 1"}},
		{Line: 18, Command: "three", Codes: []int{0}},
	}
	same := func(a, b Step) bool {
		return a.Line == b.Line && a.Command == b.Command && a.File == b.File && a.Checked == b.Checked &&
			slices.Equal(a.Codes, b.Codes) && slices.Equal(a.Shown, b.Shown)
	}
	if !slices.EqualFunc(steps, want, same) {
		t.Errorf("got %+v\nwant %+v", steps, want)
	}

	got := Rewrite(example, steps, map[int][]string{0: {"new", "lines"}, 1: {"added"}})
	changes := strings.NewReplacer("old\n", "new\nlines\n", "0 or 3\n", "0 or 3\nadded\n")
	if got != changes.Replace(example) {
		t.Errorf("rewritten as\n%s", got)
	}
}

func TestParseRefusesBlocksThatWouldGoUnchecked(t *testing.T) {
	for _, text := range []string{"'''console\n$ a\n", "'''console\na\n'''\n", "'''console vary\n$ a\n'''\n"} {
		if _, err := Parse(page(text)); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestMatches(t *testing.T) {
	for _, c := range []struct {
		shown, output string
		varies, want  bool
	}{
		{"a 1\nb", "a 1  \nb\n\n", false, true},
		{"a 1", "a 2", false, false},
		{"a", "a\nb", false, false},
		{"", "a warning", false, false},
		{"a", "", false, false},
		{"run (sha256 19d1)", "run (sha256 fe5c)", false, true},
		{"at 11 257 bytes", "at 4041 bytes", true, true},
		{"a\n...\nd", "a\nb\nc\nd", false, true},
		{"a\n...\nd", "a\nd\ne", false, false},
		{"...\nc\n...\nb\n...", "a\nb\nc\nd", false, false},
		{"8 B   990 ns  1.2 GB/s", "1 KiB 1.01 µs 900 MB/s", true, true},
		{"head\n1 s\n2 s", "head\n1 s\n2 s\n3 s", true, true},
		{"head\n1 s", "head", true, false},
		{"1 s", "2 s\npongfit: warning: a poor fit", true, true},
		{"1 s", "2 s\npongfit: no data", true, false},
		{"latency 1 µs", "bandwidth 1 µs", true, false},
		{"1 µs  2 µs", "1 µs", true, false},
		{"3 sizes", "3 samples", true, false},
	} {
		step := Step{Shown: Lines(c.shown), Varies: c.varies}
		if got := step.Matches(Lines(c.output)); got != c.want {
			t.Errorf("%q against %q, varying %v: %v", c.shown, c.output, c.varies, got)
		}
	}
}

func TestShortenKeepsThePagesGaps(t *testing.T) {
	output := Lines("title\na 1\nb 2\nc 3\nend")
	for shown, want := range map[string]string{
		"":                              "title\na 1\nb 2\nc 3\nend",
		"x\nx\n...":                     "title\na 1\n...",
		"...\nx":                        "...\nend",
		"x\n...\nb 7\n...\nx":           "title\n...\nb 2\n...\nend",
		"x\nx\nx\nx\n...\nx\n...\nx\nx": "title\na 1\nb 2\nc 3\n...\nend",
	} {
		got := Step{Shown: Lines(shown)}.Shorten(output)
		if !slices.Equal(got, Lines(want)) || !(Step{Shown: got}).Matches(output) {
			t.Errorf("%q became %q, want %q", shown, got, want)
		}
	}
}
