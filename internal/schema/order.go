package schema

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/pongfit/pongfit/table"
)

// Tables are sorted by where the data came from, then by who took part, then
// by what was timed, so that all a fit needs lies together. Keys are encoded
// so that bytes.Compare gives that order, with n2 before n10.

// AppendKey appends k's sortable encoding.
func AppendKey(b []byte, k *table.Key) []byte {
	inOrder(k, func(s *string) { b = appendText(b, *s) }, func(n *table.Int) { b = appendNumber(b, *n) })
	return b
}

// DecodeKey sets k from AppendKey's output, keeping the strings that k already has right.
func DecodeKey(b []byte, k *table.Key) {
	var buf [128]byte
	inOrder(k, func(s *string) {
		text := buf[:0]
		for ; b[0] != textEnd; b = b[1:] {
			switch b[0] {
			case escape:
				b = b[1:]
				text = append(text, b[0])
			case digits:
				text = append(text, b[2:2+int(b[1])]...)
				b = b[1+int(b[1]):]
			default:
				text = append(text, b[0])
			}
		}
		if b = b[1:]; *s != string(text) {
			*s = string(text)
		}
	}, func(n *table.Int) { *n, b = decodeNumber(b) })
}

func decodeNumber(b []byte) (n table.Int, rest []byte) {
	width := max(int(b[0])-1, 0)
	var word [8]byte
	copy(word[8-width:], b[1:1+width])
	return table.Int{N: int64(binary.BigEndian.Uint64(word[:])), Known: b[0] > 0}, b[1+width:]
}

// KeyCoder encodes and decodes as AppendKey and DecodeKey do. It is quicker where a key differs from the one before
// only in its size, which comes last in the encoding.
type KeyCoder struct {
	last     table.Key
	encoding []byte // of last
	sizeAt   int    // where in that the size starts
}

// Encode returns k's encoding, which lasts until the next call.
func (c *KeyCoder) Encode(k *table.Key) []byte {
	c.last.SizeBytes = k.SizeBytes
	if c.encoding != nil && c.last == *k {
		c.encoding = appendNumber(c.encoding[:c.sizeAt], k.SizeBytes)
		return c.encoding
	}
	c.last, c.encoding = *k, AppendKey(c.encoding[:0], k)
	c.findSize()
	return c.encoding
}

// Decode returns the key of an encoding, which lasts until the next call.
func (c *KeyCoder) Decode(b []byte) *table.Key {
	if c.encoding != nil && bytes.HasPrefix(b, c.encoding[:c.sizeAt]) {
		c.last.SizeBytes, _ = decodeNumber(b[c.sizeAt:])
		return &c.last
	}
	DecodeKey(b, &c.last)
	c.encoding = append(c.encoding[:0], b...)
	c.findSize()
	return &c.last
}

func (c *KeyCoder) findSize() {
	var space [9]byte
	c.sizeAt = len(c.encoding) - len(appendNumber(space[:0], c.last.SizeBytes))
}

// CompareKeys orders keys as tables do.
func CompareKeys(a, b *table.Key) int {
	var x, y [256]byte
	return bytes.Compare(AppendKey(x[:0], a), AppendKey(y[:0], b))
}

// SortByKey puts rows in table order. It encodes each key once, where a sort by CompareKeys would do so many times.
func SortByKey[T any](rows []T, keyOf func(*T) *table.Key) {
	keys, order := make([][]byte, len(rows)), make([]int, len(rows))
	var coder KeyCoder
	for i := range rows {
		keys[i], order[i] = bytes.Clone(coder.Encode(keyOf(&rows[i]))), i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Or(bytes.Compare(keys[i], keys[j]), i-j) })
	unsorted := slices.Clone(rows)
	for to, from := range order {
		rows[to] = unsorted[from]
	}
}

// CompareNames orders host names as tables do.
func CompareNames(a, b string) int {
	var x, y [64]byte
	return bytes.Compare(appendText(x[:0], a), appendText(y[:0], b))
}

const (
	textEnd = 0
	escape  = 1   // precedes a byte that would read as textEnd or escape
	digits  = '0' // precedes a run of digits and its length
)

func appendText(b []byte, s string) []byte {
	for i := 0; i < len(s); {
		n := 0
		for i+n < len(s) && n < 255 && s[i+n]-'0' < 10 {
			n++
		}
		switch {
		case n > 0:
			b = append(append(b, digits, byte(n)), s[i:i+n]...)
		case s[i] <= escape:
			b = append(b, escape, s[i])
		default:
			b = append(b, s[i])
		}
		i += max(n, 1)
	}
	return append(b, textEnd)
}

func appendNumber(b []byte, n table.Int) []byte {
	if !n.Known {
		return append(b, 0)
	}
	var word [8]byte
	binary.BigEndian.PutUint64(word[:], uint64(n.N))
	width := (bits.Len64(uint64(n.N)) + 7) / 8
	return append(append(b, byte(width+1)), word[8-width:]...)
}
