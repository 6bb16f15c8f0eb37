package store

import (
	"encoding/binary"
	"math"
	"math/bits"
	"time"

	"github.com/apache/arrow/go/v15/parquet/metadata"
	xparquet "github.com/xitongsys/parquet-go/parquet"

	"github.com/pongfit/pongfit/table"
)

// columnWriter encodes one column of a row group into compressed pages. A value that repeats costs no more than one.
type columnWriter struct {
	field
	dictionaryPage, pages pageList
	rows, nulls           int64 // the rows are those of the pages

	levels, indices runs   // of the open page; a level is 1 for a value and 0 for a null
	data            []byte // its plain values
	scratch         []byte

	// The dictionary, and the last text and some recent numbers with their places in it.
	texts      map[string]int32
	words      map[uint64]int32
	dictionary []byte
	lastText   string
	lastPlace  int32
	recent     [256]struct {
		word  uint64
		place int32 // plus one
	}

	any                bool // the bounds hold a value
	minText, maxText   string
	minInt, maxInt     int64
	minFloat, maxFloat float64
}

// pageCells is how many plain values, or runs, end a page.
const pageCells = 1 << 16

func (c *columnWriter) reset(f field) {
	*c = columnWriter{
		field: f, levels: c.levels[:0], indices: c.indices[:0], data: c.data[:0], scratch: c.scratch, dictionary: c.dictionary[:0],
		dictionaryPage: pageList{bytes: c.dictionaryPage.bytes[:0]}, pages: pageList{bytes: c.pages.bytes[:0]},
		texts: map[string]int32{}, words: map[uint64]int32{},
		minInt: math.MaxInt64, maxInt: math.MinInt64, minFloat: math.Inf(1), maxFloat: math.Inf(-1),
	}
}

// cell writes one of schema's field pointers n times.
func (c *columnWriter) cell(field any, n int) {
	switch v := field.(type) {
	case *float64:
		c.float(*v, n)
	case *string:
		c.text(*v, n)
	case *table.Int:
		c.int(v.N, v.Known, n)
	case *int64:
		c.int(*v, true, n)
	case *time.Time:
		c.int(v.UnixMicro(), !v.IsZero(), n)
	}
}

func (c *columnWriter) null(n int) {
	if n > 0 {
		c.levels.add(0, int32(n))
		c.nulls += int64(n)
	}
}

func (c *columnWriter) text(s string, n int) {
	if s == "" || n == 0 {
		c.null(n)
		return
	}
	if s != c.lastText {
		place, known := c.texts[s]
		if !known {
			place = int32(len(c.texts))
			c.texts[s], c.dictionary = place, append(binary.LittleEndian.AppendUint32(c.dictionary, uint32(len(s))), s...)
			if c.maxText = max(c.maxText, s); !c.any || s < c.minText {
				c.minText, c.any = s, true
			}
		}
		c.lastText, c.lastPlace = s, place
	}
	c.place(c.lastPlace, n)
}

func (c *columnWriter) int(v int64, known bool, n int) {
	if !known || n == 0 {
		c.null(n)
		return
	}
	c.minInt, c.maxInt = min(c.minInt, v), max(c.maxInt, v)
	c.word(uint64(v), n)
}

func (c *columnWriter) float(v float64, n int) {
	if math.IsNaN(v) || n == 0 {
		c.null(n)
		return
	}
	if v < c.minFloat {
		c.minFloat = v
	}
	if v > c.maxFloat {
		c.maxFloat = v
	}
	c.word(math.Float64bits(v), n)
}

func (c *columnWriter) word(w uint64, n int) {
	if c.any = true; c.plain {
		for range n {
			c.data = binary.LittleEndian.AppendUint64(c.data, w)
		}
		if c.levels.add(1, int32(n)); len(c.data) >= 8*pageCells {
			c.endPage()
		}
		return
	}
	slot := &c.recent[w*0x9e3779b97f4a7c15>>56]
	if slot.word != w || slot.place == 0 {
		place, known := c.words[w]
		if !known {
			place = int32(len(c.words))
			c.words[w], c.dictionary = place, binary.LittleEndian.AppendUint64(c.dictionary, w)
		}
		slot.word, slot.place = w, place+1
	}
	c.place(slot.place-1, n)
}

func (c *columnWriter) place(place int32, n int) {
	c.levels.add(1, int32(n))
	if c.indices.add(place, int32(n)); len(c.indices) >= pageCells {
		c.endPage()
	}
}

func (c *columnWriter) bool(v bool) {
	at := c.levels.length()
	if c.levels.add(1, 1); at%8 == 0 {
		c.data = append(c.data, 0)
	}
	if v {
		c.data[at/8] |= 1 << (at % 8)
	}
}

func (c *columnWriter) endPage() {
	if len(c.levels) == 0 {
		return
	}
	b, encoding := appendHybrid(append(c.scratch[:0], 0, 0, 0, 0), c.levels, 1), xparquet.Encoding_PLAIN
	binary.LittleEndian.PutUint32(b, uint32(len(b)-4))
	if len(c.indices) > 0 {
		width := max(bits.Len(uint(len(c.texts)+len(c.words)-1)), 1)
		b, encoding = appendHybrid(append(b, byte(width)), c.indices, width), xparquet.Encoding_RLE_DICTIONARY
	}
	b = append(b, c.data...)
	c.pages.add(b, &xparquet.PageHeader{
		Type: xparquet.PageType_DATA_PAGE,
		DataPageHeader: &xparquet.DataPageHeader{
			NumValues: c.levels.length(), Encoding: encoding,
			DefinitionLevelEncoding: xparquet.Encoding_RLE, RepetitionLevelEncoding: xparquet.Encoding_RLE,
		},
	})
	c.rows += int64(c.levels.length())
	c.scratch, c.levels, c.indices, c.data = b, c.levels[:0], c.indices[:0], c.data[:0]
}

// end closes the last page, and makes the dictionary's.
func (c *columnWriter) end() {
	c.endPage()
	if entries := len(c.texts) + len(c.words); entries > 0 {
		c.dictionaryPage.add(c.dictionary, &xparquet.PageHeader{
			Type:                 xparquet.PageType_DICTIONARY_PAGE,
			DictionaryPageHeader: &xparquet.DictionaryPageHeader{NumValues: int32(entries), IsSorted: new(false)},
		})
	}
}

// writeTo writes the ended column, and returns its size before compression.
func (c *columnWriter) writeTo(out *countedWriter, meta *metadata.ColumnChunkMetaDataBuilder) (size int64, err error) {
	info := metadata.ChunkMetaInfo{
		NumValues:        c.rows,
		IndexPageOffset:  -1,
		DataPageOffset:   out.written + int64(len(c.dictionaryPage.bytes)),
		CompressedSize:   int64(len(c.dictionaryPage.bytes) + len(c.pages.bytes)),
		UncompressedSize: c.dictionaryPage.uncompressed + c.pages.uncompressed,
	}
	hasDictionary := len(c.dictionaryPage.bytes) > 0
	if hasDictionary {
		info.DictPageOffset = out.written
	}
	_, _ = out.Write(c.dictionaryPage.bytes) // the writer's errors stick
	_, _ = out.Write(c.pages.bytes)
	meta.SetStats(c.statistics())
	if err := meta.Finish(info, hasDictionary, false, metadata.EncodingStats{}, nil); err != nil {
		return 0, err
	}
	_, err = meta.WriteTo(out)
	return info.UncompressedSize, err
}

// statistics lets other programs pass over row groups.
func (c *columnWriter) statistics() metadata.EncodedStatistics {
	var s metadata.EncodedStatistics
	s.SetNullCount(c.nulls)
	word := func(w uint64) []byte { return binary.LittleEndian.AppendUint64(nil, w) }
	switch {
	case !c.any || len(c.minText)+len(c.maxText) > 1<<10:
	case c.kind == text:
		s.SetMin([]byte(c.minText)).SetMax([]byte(c.maxText))
	case c.kind == float:
		s.SetMin(word(math.Float64bits(c.minFloat))).SetMax(word(math.Float64bits(c.maxFloat)))
	default:
		s.SetMin(word(uint64(c.minInt))).SetMax(word(uint64(c.maxInt)))
	}
	return s
}
