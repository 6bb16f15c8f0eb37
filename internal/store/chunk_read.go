package store

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"sync"

	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/compress"
	"github.com/apache/arrow/go/v15/parquet/file"
)

// cells holds values of one physical type, widened to 64 bits.
type cells struct {
	texts  []string
	ints   []int64
	floats []float64
}

func (c *cells) len() int { return len(c.texts) + len(c.ints) + len(c.floats) }

func (c *cells) reset() { c.texts, c.ints, c.floats = c.texts[:0], c.ints[:0], c.floats[:0] }

// chunk decodes one column of one row group, a page at a time.
type chunk struct {
	physical parquet.Type
	optional bool
	pages    file.PageReader
	values   file.ColumnChunkReader // in place of pages, for the encodings that are left to Arrow

	// The page. Its rows are runs of places in cells, with -1 for null; without runs, row i is cell i.
	rows  int32
	runs  runs
	cells *cells

	dictionary, plain cells
	levels, indices   runs
	merged            runs
	in                *bufio.Reader
	slab              slab
}

var chunks = sync.Pool{New: func() any { return &chunk{in: bufio.NewReaderSize(nil, 1<<16)} }}

// maxPage bounds a page's bytes, and maxPageRows its rows.
const maxPage, maxPageRows = 1 << 30, 1 << 30

// slab gives Arrow the same memory for each page, and refuses what a damaged header asks for.
type slab struct{ bytes []byte }

func (s *slab) Allocate(size int) []byte {
	if size > maxPage {
		panic("a page claims more than 1 GiB")
	}
	s.bytes = slices.Grow(s.bytes[:0], size)[:size]
	return s.bytes
}

func (s *slab) Reallocate(size int, b []byte) []byte {
	return append(s.Allocate(size)[:0], b...)[:size]
}

func (*slab) Free([]byte) {}

func (c *chunk) open(f *File, group *file.RowGroupReader, index int) error {
	meta, err := group.MetaData().ColumnChunk(index)
	if err != nil {
		return err
	}
	const lz4Raw, byteStreamSplit = compress.Compression(7), parquet.Encoding(9)
	e := parquet.Encodings
	switch codec := meta.Compression(); {
	case codec == compress.Codecs.Lz4 || codec == lz4Raw:
		return typeError{errors.New("it is compressed with LZ4, which pongfit cannot read; write it with zstd or snappy")}
	case slices.Contains(meta.Encodings(), byteStreamSplit):
		return typeError{errors.New("it is encoded as BYTE_STREAM_SPLIT, which pongfit cannot read; write it as Parquet version 1")}
	case meta.NumValues() != group.NumRows():
		return fmt.Errorf("it has %d of %d rows", meta.NumValues(), group.NumRows())
	}
	c.physical, c.optional, c.values = meta.Type(), f.parquet.MetaData().Schema.Column(index).MaxDefinitionLevel() > 0, nil
	if c.physical != f.parquet.MetaData().Schema.Column(index).PhysicalType() {
		return errors.New("its type differs from the schema's")
	}
	c.dictionary.reset()
	isDelta := slices.ContainsFunc(meta.Encodings(), func(one parquet.Encoding) bool {
		return one == e.DeltaBinaryPacked || one == e.DeltaByteArray || one == e.DeltaLengthByteArray
	})
	if isDelta || c.physical == parquet.Types.Boolean {
		c.values, err = group.Column(index)
		return err
	}
	start := meta.DataPageOffset()
	if at := meta.DictionaryPageOffset(); meta.HasDictionaryPage() && at > 0 {
		start = min(start, at)
	}
	c.in.Reset(io.NewSectionReader(f.os, start, meta.TotalCompressedSize()))
	if c.pages == nil {
		c.pages, err = file.NewPageReader(c.in, meta.NumValues(), meta.Compression(), &c.slab, nil)
		return err
	}
	c.pages.Reset(c.in, meta.NumValues(), meta.Compression(), nil)
	return c.pages.Err()
}

// next decodes the following page.
func (c *chunk) next() (err error) {
	if c.values != nil {
		return c.nextByArrow()
	}
	for c.pages.Next() {
		page := c.pages.Page()
		data, n := page.Data(), page.NumValues()
		var levels []byte
		switch p := page.(type) {
		case *file.DictionaryPage:
			if err := c.decodePlain(&c.dictionary, data, int(n)); err != nil {
				return err
			}
			continue
		case *file.DataPageV2:
			levels, data = data[p.RepetitionLevelByteLen():][:p.DefinitionLevelByteLen()], data[p.RepetitionLevelByteLen()+p.DefinitionLevelByteLen():]
		case *file.DataPageV1:
			if c.optional {
				if p.DefinitionLevelEncoding() != parquet.Encodings.RLE {
					return typeError{errors.New("its nulls are in Parquet's withdrawn BIT_PACKED encoding; write it with a newer library")}
				}
				size := binary.LittleEndian.Uint32(data)
				levels, data = data[4:len(data):len(data)][:size], data[4+size:]
			}
		}
		if c.rows, c.levels = n, append(c.levels[:0], run{1, n}); n > maxPageRows {
			return errors.New("a page claims more than 2³⁰ rows")
		} else if n == 0 {
			continue
		}
		if c.optional {
			if c.levels, err = decodeHybrid(c.levels, levels, 1, n); err != nil {
				return err
			}
		}
		return c.decodeValues(parquet.Encoding(page.Encoding()), data)
	}
	return errors.Join(c.pages.Err(), io.ErrUnexpectedEOF)
}

func (c *chunk) decodeValues(encoding parquet.Encoding, data []byte) (err error) {
	var n, start int32
	for _, r := range c.levels {
		n, start = n+r.value*(r.end-start), r.end
	}
	switch c.indices = c.indices[:0]; {
	case n == 0:
	case encoding == parquet.Encodings.Plain:
		c.cells, err = &c.plain, c.decodePlain(&c.plain, data, int(n))
		c.indexPlain()
	case encoding == parquet.Encodings.PlainDict || encoding == parquet.Encodings.RLEDict:
		c.cells = &c.dictionary
		c.indices, err = decodeHybrid(c.indices, data[1:], int(data[0]), n)
		if size := int32(c.dictionary.len()); slices.ContainsFunc(c.indices, func(r run) bool { return r.value >= size }) {
			err = errors.New("a page refers to a value that its dictionary lacks")
		}
	default:
		err = fmt.Errorf("a page has the encoding %v, which the footer does not list", encoding)
	}
	if err == nil {
		c.placeNulls()
	}
	return err
}

// indexPlain makes runs of the plain values, unless they are floats without a null, which are read in bulk.
func (c *chunk) indexPlain() {
	p, first := &c.plain, int32(0)
	if c.indices = c.indices[:0]; len(p.floats) == int(c.rows) {
		return
	}
	for i := range int32(p.len()) {
		if same := len(p.ints) > 0 && p.ints[i] == p.ints[first] || len(p.texts) > 0 && p.texts[i] == p.texts[first]; !same {
			first = i
		}
		c.indices.add(first, 1)
	}
}

// placeNulls spreads the indices over the rows that have values.
func (c *chunk) placeNulls() {
	if len(c.levels) == 1 && c.levels[0].value == 1 {
		c.runs = c.indices
		return
	}
	var row, used int32
	indices := c.indices
	c.merged = c.merged[:0]
	for _, level := range c.levels {
		for row < level.end {
			value, n := int32(-1), level.end-row
			if level.value == 1 {
				value, n = indices[0].value, min(n, indices[0].end-used)
				if used += n; used == indices[0].end {
					indices = indices[1:]
				}
			}
			c.merged.add(value, n)
			row += n
		}
	}
	c.runs = c.merged
}

func (c *chunk) decodePlain(to *cells, data []byte, n int) error {
	to.reset()
	size := 4
	if c.physical == parquet.Types.Int64 || c.physical == parquet.Types.Double {
		size = 8
	}
	if len(data) < n*size {
		return errHybrid
	}
	if c.physical == parquet.Types.Double {
		to.floats = slices.Grow(to.floats, n)[:n]
		for i := range to.floats {
			to.floats[i] = math.Float64frombits(binary.LittleEndian.Uint64(data[8*i:]))
		}
		return nil
	}
	for ; n > 0; n-- {
		switch word := binary.LittleEndian.Uint32(data); c.physical {
		case parquet.Types.Int64:
			to.ints = append(to.ints, int64(binary.LittleEndian.Uint64(data)))
		case parquet.Types.Int32:
			to.ints = append(to.ints, int64(int32(word)))
		case parquet.Types.Float:
			to.floats = append(to.floats, float64(math.Float32frombits(word)))
		default:
			if size = 4 + int(word); size > len(data) {
				return errHybrid
			}
			to.texts = appendText(to.texts, data[4:size])
		}
		data = data[size:]
	}
	return nil
}

// appendText shares the last text's memory if this one is the same.
func appendText(texts []string, b []byte) []string {
	if n := len(texts); n > 0 && texts[n-1] == string(b) {
		return append(texts, texts[n-1])
	}
	return append(texts, string(b))
}

func (c *chunk) nextByArrow() (err error) {
	p := &c.plain
	p.reset()
	switch r := c.values.(type) {
	case *file.ByteArrayColumnChunkReader:
		err = readBatch(c, r.ReadBatch, func(v parquet.ByteArray) { p.texts = appendText(p.texts, v) })
	case *file.Int64ColumnChunkReader:
		err = readBatch(c, r.ReadBatch, func(v int64) { p.ints = append(p.ints, v) })
	case *file.Int32ColumnChunkReader:
		err = readBatch(c, r.ReadBatch, func(v int32) { p.ints = append(p.ints, int64(v)) })
	case *file.BooleanColumnChunkReader:
		err = readBatch(c, r.ReadBatch, func(v bool) {
			p.ints = append(p.ints, 0)
			if v {
				p.ints[len(p.ints)-1] = 1
			}
		})
	default:
		err = errors.New("its encoding does not suit its type")
	}
	if err == nil {
		c.cells = p
		c.indexPlain()
		c.placeNulls()
	}
	return err
}

func readBatch[T any](c *chunk, read func(int64, []T, []int16, []int16) (int64, int, error), add func(T)) error {
	const n = 1 << 12
	values, levels := make([]T, n), slices.Repeat([]int16{1}, n)
	rows, known, err := read(n, values, levels, nil)
	if err = errors.Join(err, c.values.Err()); err != nil || rows == 0 {
		return errors.Join(err, io.ErrUnexpectedEOF)
	}
	c.rows, c.levels = int32(rows), c.levels[:0]
	for _, level := range levels[:rows] {
		c.levels.add(int32(level), 1)
	}
	for _, v := range values[:known] {
		add(v)
	}
	return nil
}
