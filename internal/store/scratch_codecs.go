package store

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/table"
)

// codec packs what a row has beside its key, for scratch space. Nothing that it packs outlives the process.
type codec[T any] interface {
	key(row *T) *table.Key
	pack(b []byte, row *T) []byte
	// unpack returns the codec's own row, with the key that the row had before.
	unpack(b []byte) *T
}

// summaryCodec packs a word for each column.
type summaryCodec struct {
	row   table.Summary
	cells []any // pointers into row
}

func newSummaryCodec() codec[table.Summary] {
	c := &summaryCodec{}
	for _, column := range schema.Summaries[len(schema.Key):] {
		c.cells = append(c.cells, column.Field(&c.row))
	}
	return c
}

func (*summaryCodec) key(s *table.Summary) *table.Key { return &s.Key }

func (c *summaryCodec) pack(b []byte, s *table.Summary) []byte {
	c.row = *s
	for _, cell := range c.cells {
		var word uint64
		switch v := cell.(type) {
		case *float64:
			word = math.Float64bits(*v)
		case *int64:
			word = uint64(*v)
		case *time.Time:
			word = uint64(v.UnixMicro())
		}
		b = binary.LittleEndian.AppendUint64(b, word)
	}
	return b
}

func (c *summaryCodec) unpack(b []byte) *table.Summary {
	for i, cell := range c.cells {
		word := binary.LittleEndian.Uint64(b[8*i:])
		switch v := cell.(type) {
		case *float64:
			*v = math.Float64frombits(word)
		case *int64:
			*v = int64(word)
		case *time.Time:
			*v = time.UnixMicro(int64(word)).UTC()
		}
	}
	return &c.row
}

// histogramCodec packs the index and the count of each bin.
type histogramCodec struct{ row table.Histogram }

func newHistogramCodec() codec[table.Histogram] { return &histogramCodec{} }

func (*histogramCodec) key(h *table.Histogram) *table.Key { return &h.Key }

func (*histogramCodec) pack(b []byte, h *table.Histogram) []byte {
	for _, bin := range h.Bins {
		b = binary.AppendUvarint(b, uint64(bin.Index))
		b = binary.AppendUvarint(b, uint64(bin.N))
	}
	return b
}

func (c *histogramCodec) unpack(b []byte) *table.Histogram {
	c.row.Bins = c.row.Bins[:0]
	for len(b) > 0 {
		index, indexWidth := binary.Uvarint(b)
		n, countWidth := binary.Uvarint(b[indexWidth:])
		c.row.Bins = append(c.row.Bins, table.Bin{Index: int(index), N: int64(n)})
		b = b[indexWidth+countWidth:]
	}
	return &c.row
}
