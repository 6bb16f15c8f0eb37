// Package text reads lines from files as people save them, and words lists for messages.
package text

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/width"
)

// MaxLine is the longest line read, in bytes.
const MaxLine = 1 << 20

// Scanner yields lines as UTF-8, whether the file is UTF-8, UTF-16 or
// Windows-1252, has a byte-order mark or not, and ends its lines with LF, CRLF or CR.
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
	s := &Scanner{name: name, lines: bufio.NewScanner(decoded(bufio.NewReaderSize(r, 1<<16)))}
	s.lines.Buffer(make([]byte, 1<<16), MaxLine)
	s.lines.Split(s.split)
	return s
}

func decoded(r *bufio.Reader) io.Reader {
	head, _ := r.Peek(4) // an error comes back at the first read
	wide := len(head) == 4
	switch {
	case bytes.HasPrefix(head, []byte{0xff, 0xfe}), wide && head[0] != 0 && head[1] == 0 && head[2] != 0 && head[3] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Reader(r)
	case bytes.HasPrefix(head, []byte{0xfe, 0xff}), wide && head[0] == 0 && head[1] != 0 && head[2] == 0 && head[3] != 0:
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewDecoder().Reader(r)
	}
	return r
}

func (s *Scanner) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	// A stretch at a time, so that a file with only one kind of line end is not searched to its end for the other.
	i := 0
	for found := false; !found && i < len(data); {
		stretch := data[i:min(i+256, len(data))]
		for _, end := range []byte{'\n', '\r'} {
			if at := bytes.IndexByte(stretch, end); at >= 0 {
				stretch, found = stretch[:at], true
			}
		}
		i += len(stretch)
	}
	next := i
	for next < len(data) && data[next] == '\r' {
		next++
	}
	switch s.ended = i < len(data); {
	case next == len(data) && (!atEOF || len(data) == 0):
		return 0, nil, nil
	case next < len(data) && data[next] == '\n':
		return next + 1, data[:i], nil
	}
	return min(i+1, len(data)), data[:i], nil
}

// invisible maps the spaces of typeset text to plain ones, and drops marks that have no width.
var invisible = strings.NewReplacer("\ufeff", "", "\u200b", "", "\u00a0", " ", "\u202f", " ", "\u2009", " ")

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
	s.text = strings.TrimSuffix(s.lines.Text(), "\x1a") // DOS's end-of-file mark
	if !isASCII(s.lines.Bytes()) {
		if !utf8.ValidString(s.text) {
			s.text, _ = charmap.Windows1252.NewDecoder().String(s.text) // every byte decodes
		}
		s.text = invisible.Replace(width.Fold.String(s.text))
	}
	return true
}

func isASCII(b []byte) bool {
	var all uint64
	for ; len(b) >= 8; b = b[8:] {
		all |= binary.LittleEndian.Uint64(b)
	}
	for _, c := range b {
		all |= uint64(c)
	}
	return all&0x8080808080808080 == 0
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
	switch err := s.lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("%s:%d: the line is longer than %d MiB; check that this is a text file", s.name, s.line+1, MaxLine>>20)
	case err != nil:
		return fmt.Errorf("cannot read %s after line %d: %w", s.name, s.line, err)
	}
	return nil
}

// Errorf returns an error that names the file and the current line.
func (s *Scanner) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", s.name, s.line, fmt.Errorf(format, args...))
}
