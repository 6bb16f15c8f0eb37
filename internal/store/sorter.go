package store

import (
	"bytes"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/table"
)

// sortBudget is the memory of one sorter, in bytes.
const sortBudget = 32 << 20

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
func NewHistogramSorter() *Sorter[table.Histogram] { return newSorter(sortBudget/2, newHistogramCodec) }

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

// Regrouper puts the scattered pieces of series together. Close it after use.
type Regrouper struct {
	sorter *Sorter[table.Series]
	// Pieces are first gathered by key in memory, since a piece may be a single sample, far smaller than its key.
	gathered map[string]*[]byte
	size     int
	key      []byte
}

// NewRegrouper returns an empty Regrouper.
func NewRegrouper() *Regrouper {
	return &Regrouper{sorter: newSorter(sortBudget, newSeriesCodec), gathered: map[string]*[]byte{}}
}

// Close releases the scratch file.
func (r *Regrouper) Close() { r.sorter.Close() }

// Add copies a piece in.
func (r *Regrouper) Add(piece *table.Series) error {
	const mapEntryBytes = 100
	r.key = schema.AppendKey(r.key[:0], &piece.Key)
	samples := r.gathered[string(r.key)]
	if samples == nil {
		samples = new([]byte)
		r.gathered[string(r.key)] = samples
		r.size += len(r.key) + mapEntryBytes
	}
	r.size -= cap(*samples)
	*samples = r.sorter.codec.pack(*samples, piece)
	r.size += cap(*samples)
	if r.size > sortBudget {
		return r.spill()
	}
	return nil
}

func (r *Regrouper) spill() error {
	for key, samples := range r.gathered {
		if err := r.sorter.records.Add([]byte(key), *samples); err != nil {
			return err
		}
	}
	clear(r.gathered)
	r.size = 0
	return nil
}

// Each hands on the whole series in table order, in batches that are each's to keep.
func (r *Regrouper) Each(each func([]table.Series) error) error {
	const batchSamples, batchSeries = 1 << 15, 1 << 10
	if err := r.spill(); err != nil {
		return err
	}
	var batch []table.Series
	samples := 0
	err := r.sorter.Each(func(piece *table.Series, isRepeat bool) error {
		if isRepeat {
			batch[len(batch)-1].Append(piece)
			samples += len(piece.Times)
			return nil
		}
		if samples >= batchSamples || len(batch) >= batchSeries {
			if err := each(batch); err != nil {
				return err
			}
			batch, samples = nil, 0
		}
		batch = append(batch, *piece)
		samples += len(piece.Times)
		return nil
	})
	if err != nil {
		return err
	}
	return each(batch)
}
