package text

import (
	"strings"
	"testing"
)

func TestLinesAheadAreTheScannersLines(t *testing.T) {
	content := strings.Repeat("one\r\n\ntwo µs\r", 20_000) + strings.Repeat("x", MaxLine+1)
	want, ahead := NewScanner("f", strings.NewReader(content)), NewScanner("f", strings.NewReader(content)).ReadAhead()
	defer ahead.Close()
	for want.Scan() {
		if line, ok := ahead.Next(); !ok || line != want.Text() || ahead.Line() != want.Line() {
			t.Fatalf("line %d is %q, want %q", want.Line(), line, want.Text())
		}
	}
	if _, ok := ahead.Next(); ok || ahead.Err() == nil || ahead.Err().Error() != want.Err().Error() {
		t.Errorf("it ends with %v, want %v", ahead.Err(), want.Err())
	}
}

func TestLinesAheadCanBeLeftUnread(t *testing.T) {
	content := strings.NewReader(strings.Repeat("a line\n", 1_000_000))
	NewScanner("f", content).ReadAhead().Close()
	if content.Len() == 0 {
		t.Error("it read on to the end")
	}
}
