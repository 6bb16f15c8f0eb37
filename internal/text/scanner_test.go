package text

import (
	"slices"
	"strings"
	"testing"
)

func TestLinesOfSavedFiles(t *testing.T) {
	for content, want := range map[string][]string{
		"a\r\rb\r\r\nc\r":                     {"a", "", "b", "c"},
		"µs\nb\n":                             {"µs", "b"},
		"\ufeffµs\r\nb":                       {"µs", "b"},
		"\xff\xfe\xb5\x00s\x00\r\x00\n\x00":   {"µs"},
		"\xfe\xff\x00\xb5\x00s\x00\n\x00b":    {"µs", "b"},
		"saved as Windows-1252: \xb5s\r\nb\n": {"saved as Windows-1252: \ufffds", "b"},
	} {
		var got []string
		lines := NewScanner("f", strings.NewReader(content))
		for lines.Scan() {
			got = append(got, lines.Text())
		}
		if !slices.Equal(got, want) || lines.Err() != nil {
			t.Errorf("%q gave %q, %v", content, got, lines.Err())
		}
	}
}

func TestOnlyACutLineHasNoEnd(t *testing.T) {
	lines := NewScanner("f", strings.NewReader("a\r\n\nb"))
	for _, want := range []bool{true, true, false} {
		if !lines.Scan() || lines.Ended() != want {
			t.Errorf("line %d: ended is %v", lines.Line(), lines.Ended())
		}
	}
}
