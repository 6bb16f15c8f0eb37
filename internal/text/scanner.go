// Package text turns files into lines of text, and words lists for messages.
package text

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxLine is the longest line read, in bytes.
const MaxLine = 1 << 20

// Accepted says, for messages, what counts as text.
const Accepted = "text is UTF-8, or UTF-16 with a byte-order mark"

// NewReader returns r's content as UTF-8 without a byte-order mark. The content is UTF-8, unless such a mark says that
// it is UTF-16. Each byte that is not valid becomes U+FFFD.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
}

// Scanner yields the lines of NewReader's text, and knows their numbers.
type Scanner struct {
	name  string
	lines *bufio.Scanner
	line  int
	text  string
	ended bool // the current line had its line end
	again bool
}

// NewScanner reads r, which errors call name.
func NewScanner(name string, r io.Reader) *Scanner {
	s := &Scanner{name: name, lines: bufio.NewScanner(NewReader(r))}
	s.lines.Buffer(make([]byte, 1<<16), MaxLine)
	s.lines.Split(s.split)
	return s
}

// split ends a line at LF, CRLF or CR. A CRLF that was converted twice is one end too.
func (s *Scanner) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	at := slices.IndexFunc(data, func(b byte) bool { return b == '\n' || b == '\r' })
	s.ended = at >= 0
	if at < 0 {
		return bufio.ScanLines(data, atEOF)
	}
	if data[at] == '\n' {
		return at + 1, data[:at], nil
	}
	if len(data)-at < len("\r\r\n") && !atEOF { // the rest of the end may follow
		return 0, nil, nil
	}
	for _, end := range []string{"\r\n", "\r\r\n"} {
		if bytes.HasPrefix(data[at:], []byte(end)) {
			return at + len(end), data[:at], nil
		}
	}
	return at + 1, data[:at], nil
}

// Scan moves to the next line, and reports whether there is one.
func (s *Scanner) Scan() bool {
	if s.again {
		s.again = false
		return true
	}
	if !s.lines.Scan() {
		return false
	}
	s.line++
	s.text = s.lines.Text()
	return true
}

// Unscan makes the next Scan yield the current line again.
func (s *Scanner) Unscan() { s.again = true }

// Text returns the current line, without its end.
func (s *Scanner) Text() string { return s.text }

// Line returns the current line's number, from 1.
func (s *Scanner) Line() int { return s.line }

// Ended reports whether the current line had a line end, which the last of a cut file lacks.
func (s *Scanner) Ended() bool { return s.ended }

// Err returns the error that ended the scan, if any.
func (s *Scanner) Err() error {
	err := s.lines.Err()
	switch {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("%s:%d: the line is longer than %d MiB; %s", s.name, s.line+1, MaxLine>>20, Accepted)
	case err != nil:
		return fmt.Errorf("cannot read %s after line %d: %w", s.name, s.line, err)
	}
	return nil
}

// Errorf returns an error that names the file and the current line.
func (s *Scanner) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", s.name, s.line, fmt.Errorf(format, args...))
}
