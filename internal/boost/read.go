package boost

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/pongfit/pongfit/internal/plogp"
	"github.com/pongfit/pongfit/internal/text"
)

// The fewest bytes that a row and a model take, in either kind of archive.
const leastRow, leastModel = 22, 6

// Read reads an archive of size bytes. An error names the byte it was found at.
func Read(r io.Reader, size int64) (models []*plogp.Model, vector bool, err error) {
	d := &decoder{in: bufio.NewReaderSize(r, 1<<16), size: size}
	d.header()
	d.class()
	// A vector goes on with its count and a 0; a lone model with its count of rows, and room for at least that many.
	count, room := d.int(4), d.int(4)
	if vector = room == 0 && count > 0 || count == 0 && d.err == nil && d.isEmptyVector(); !vector {
		models = append(models, d.model(count, room))
	} else {
		models = d.vector(count)
	}
	if d.end(); d.err != nil {
		return nil, false, d.err
	}
	return models, vector, nil
}

// decoder reads an archive's values. Its first error sticks, and values are then 0.
type decoder struct {
	in       *bufio.Reader
	at, size int64
	binary   bool
	last     string // the word read last
	unended  bool   // the file ended in it
	err      error
}

func (d *decoder) fail(format string, args ...any) {
	if d.err == nil {
		d.err = fmt.Errorf("byte %d: %s", d.at, fmt.Sprintf(format, args...))
	}
}

const truncated = "the archive ends early"

func (d *decoder) header() {
	head, _ := d.in.Peek(len(binaryStart)) // a short file fails below
	if d.binary = bytes.Equal(head, binaryStart); d.binary {
		d.bytes(len(binaryStart))
	} else if strings.TrimPrefix(d.word(), "\ufeff")+" "+d.word() != textStart {
		d.err = errors.New("it is neither a text archive nor a binary one from a 64-bit little-endian machine")
	}
	// Before version 8, counts and class versions had other widths.
	if v := d.int(2); v < 4 || d.binary && v < 8 {
		d.fail("archive version %d is older than any that pongfit reads", v)
	}
	if d.binary && !bytes.Equal(d.bytes(len(machine)), machine) {
		d.fail("it was written on another kind of machine, whose binary archives do not travel")
	}
}

func (d *decoder) class() {
	if tracked, v := d.int(1), d.int(4); tracked != 0 || v != 0 {
		d.fail("it holds something other than a plogp_p2p_model or a std::vector of them")
	}
}

func (d *decoder) isEmptyVector() bool { return d.size-d.at <= 4 }

func (d *decoder) vector(count int64) (models []*plogp.Model) {
	if d.binary {
		d.int(4) // the count took both words so far; this is the item version
	}
	if count > (d.size-d.at)/leastModel {
		d.fail("it claims %d models, more than its %d bytes can hold", count, d.size)
	}
	for i := int64(0); i < count && d.err == nil; i++ {
		if i == 0 {
			d.class()
		}
		models = append(models, d.model(d.int(4), d.int(4)))
	}
	return models
}

func (d *decoder) model(rows, room int64) *plogp.Model {
	m := &plogp.Model{L: d.float()}
	switch {
	case rows < 0 || rows > (d.size-d.at)/leastRow:
		d.fail("it claims %d rows, more than its %d bytes can hold", rows, d.size)
	case room < rows:
		d.fail("it claims %d rows, and room for %d", rows, room)
	}
	for i := int64(0); i < rows && d.err == nil; i++ {
		r := plogp.Row{Size: d.int(4), Time: d.int(8)}
		for f := range r.Seconds {
			r.Seconds[f] = d.float()
		}
		m.Rows = append(m.Rows, r)
	}
	if err := m.Check(); err != nil {
		d.fail("in the model that ends here, %v", err)
	}
	return m
}

// end requires that nothing follows, which Boost itself does not: more data means that the fields were misread.
func (d *decoder) end() {
	if d.err != nil {
		return
	}
	if d.binary && d.at != d.size || !d.binary && d.nextWord() != "" {
		d.fail("more follows the last model")
	}
}

func (d *decoder) bytes(n int) []byte {
	b, err := d.in.Peek(n)
	if d.err != nil || err != nil {
		d.fail(truncated)
		return make([]byte, n)
	}
	_, _ = d.in.Discard(n) // they are buffered
	d.at += int64(n)
	return b
}

func (d *decoder) nextWord() string {
	var word []byte
	for d.err == nil && len(word) < 100 {
		c, err := d.in.ReadByte()
		if d.unended = err != nil; d.unended {
			break
		}
		if d.at++; c > ' ' {
			word = append(word, c)
		} else if word != nil {
			break
		}
	}
	return string(word)
}

func (d *decoder) word() string {
	if d.last = d.nextWord(); d.last == "" {
		d.fail(truncated)
	}
	return d.last
}

func (d *decoder) int(width int) int64 {
	if d.binary {
		var word [8]byte
		copy(word[8-width:], d.bytes(width))
		return int64(binary.LittleEndian.Uint64(word[:])) >> (64 - 8*width)
	}
	v, err := strconv.ParseInt(d.word(), 10, 64)
	if err != nil {
		d.fail("%q stands where a whole number should", text.Excerpt(d.last))
		return 0
	}
	return v
}

func (d *decoder) float() float64 {
	if d.binary {
		return math.Float64frombits(uint64(d.int(8)))
	}
	v, err := strconv.ParseFloat(d.word(), 64)
	// Boost gives every double an exponent of two digits, or else ends the file with a line end. A cut number would read as another.
	if _, exponent, _ := strings.Cut(d.last, "e"); d.unended && len(exponent) < 3 {
		d.fail(truncated)
	} else if err != nil {
		d.fail("%q stands where a number should", text.Excerpt(d.last))
	}
	return v
}
