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

// seriesCodec packs sample after sample, so two packed pieces put end to end are one longer piece.
// A sample is its time, a byte of flags, and those of its rep, count and start that it has.
type seriesCodec struct{ row table.Series }

// The flags hold the status in three bits, the stat in two, and then a bit for each of the three optional columns.
const (
	statusMask    = 1<<3 - 1
	statShift     = 3
	statMask      = 1<<2 - 1
	firstOptional = 1 << 5
)

func newSeriesCodec() codec[table.Series] { return &seriesCodec{} }

func (*seriesCodec) key(s *table.Series) *table.Key { return &s.Key }

func (*seriesCodec) pack(b []byte, s *table.Series) []byte {
	for i, t := range s.Times {
		b = binary.LittleEndian.AppendUint64(b, math.Float64bits(t))
		b = append(b, byte(s.StatusAt(i))|byte(s.StatAt(i))<<statShift)
		flagsAt := len(b) - 1
		for j, column := range [...][]int64{s.Reps, s.Counts, s.Starts} {
			if column != nil {
				b[flagsAt] |= firstOptional << j
				b = binary.AppendVarint(b, column[i])
			}
		}
	}
	return b
}

// unpack gives the series new slices, so a copy of the row may be kept.
func (c *seriesCodec) unpack(b []byte) *table.Series {
	c.row = table.Series{Key: c.row.Key}
	sample := table.Series{Times: []float64{0}, Status: []table.Status{0}, Stats: []table.Stat{0}}
	var optional [3][1]int64
	for len(b) > 0 {
		sample.Times[0] = math.Float64frombits(binary.LittleEndian.Uint64(b))
		flags := b[8]
		b = b[9:]
		sample.Status[0] = table.Status(flags & statusMask)
		sample.Stats[0] = table.Stat(flags >> statShift & statMask)
		for j, column := range [...]*[]int64{&sample.Reps, &sample.Counts, &sample.Starts} {
			*column = nil
			if flags&(firstOptional<<j) != 0 {
				value, width := binary.Varint(b)
				optional[j][0] = value
				*column = optional[j][:]
				b = b[width:]
			}
		}
		c.row.Append(&sample)
	}
	return &c.row
}
