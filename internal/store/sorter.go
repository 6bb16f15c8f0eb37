package store

import (
	"bytes"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/table"
)

// sortBudget is the memory of one sorter, in bytes.
const sortBudget = 16 << 20

// Sorter puts rows in table order, in bounded memory. Close it after use.
type Sorter[T any] struct {
	records  *recordSorter
	newCodec func() codec[T]
	codec    codec[T]
	keys     schema.KeyCoder
	value    []byte
}

// NewSummarySorter returns an empty sorter of summaries.
func NewSummarySorter() *Sorter[table.Summary] { return newSorter(sortBudget, newSummaryCodec) }

// NewHistogramSorter returns an empty sorter of histograms.
func NewHistogramSorter() *Sorter[table.Histogram] { return newSorter(sortBudget, newHistogramCodec) }

func newSorter[T any](budget int, newCodec func() codec[T]) *Sorter[T] {
	return &Sorter[T]{records: newRecordSorter(budget), newCodec: newCodec, codec: newCodec()}
}

// Close releases the scratch file. The sorter may be nil.
func (s *Sorter[T]) Close() {
	if s != nil {
		s.records.Close()
	}
}

// Len returns the number of rows.
func (s *Sorter[T]) Len() int64 { return s.records.Len() }

// Add copies a row in.
func (s *Sorter[T]) Add(row *T) error {
	s.value = s.codec.pack(s.value[:0], row)
	return s.records.Add(s.keys.Encode(s.codec.key(row)), s.value)
}

// Packed is rows that wait for a sorter, so that they can be packed on other cores.
type Packed[T any] struct {
	records  recordList
	codec    codec[T]
	expected int
	keys     schema.KeyCoder
	value    []byte
}

// NewPacked returns room for about so many rows. Unlike the other methods, it may be called on several cores at once.
func (s *Sorter[T]) NewPacked(expected int) *Packed[T] {
	return &Packed[T]{codec: s.newCodec(), expected: expected}
}

// Add copies a row in.
func (p *Packed[T]) Add(row *T) {
	p.value = p.codec.pack(p.value[:0], row)
	p.records.Add(p.keys.Encode(p.codec.key(row)), p.value)
	if len(p.records.records) == 1 {
		p.records.Expect(p.expected - 1)
	}
}

// AddPacked copies rows in.
func (s *Sorter[T]) AddPacked(rows *Packed[T]) error { return s.records.AddAll(&rows.records) }

// Each calls each with every row in order, and says whether its key is that of the row before. Rows with one key keep
// the order they were added in. A row lasts until each returns. Each may be called again.
func (s *Sorter[T]) Each(each func(row *T, isRepeat bool) error) error {
	codec := s.newCodec()
	var keys schema.KeyCoder
	var previous []byte
	return s.records.Each(func(key, value []byte) error {
		row := codec.unpack(value)
		isRepeat := bytes.Equal(key, previous)
		if !isRepeat {
			*codec.key(row) = *keys.Decode(key)
			previous = append(previous[:0], key...)
		}
		return each(row, isRepeat)
	})
}
