package store

import (
	"bufio"
	"bytes"
	"cmp"
	"container/heap"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
)

// recordSorter orders records by key in bounded memory, spilling sorted stretches to
// one unnamed file under TMPDIR. Equal keys keep the order they were added in.
type recordSorter struct {
	budget int
	count  int64
	recordList
	spill *os.File
	ends  []int64 // of the stretches in spill
}

type record struct{ at, keyLen, valueLen int }

// newRecordSorter returns a recordSorter that holds about budget bytes in memory. Close it after use.
func newRecordSorter(budget int) *recordSorter { return &recordSorter{budget: budget} }

// Close releases the scratch file.
func (s *recordSorter) Close() {
	if s.spill != nil {
		_ = s.spill.Close()
	}
}

// Len returns the number of records.
func (s *recordSorter) Len() int64 { return s.count }

// recordList are keys and values that wait for a recordSorter.
type recordList struct {
	arena   []byte
	records []record
}

// Add copies a record in.
func (r *recordList) Add(key, value []byte) {
	r.records = append(r.records, record{len(r.arena), len(key), len(value)})
	r.arena = append(append(r.arena, key...), value...)
}

// Expect makes room for n records like those so far.
func (r *recordList) Expect(n int) {
	if have := len(r.records); have > 0 {
		r.arena = slices.Grow(r.arena, len(r.arena)/have*n*9/8)
		r.records = slices.Grow(r.records, n)
	}
}

// AddAll copies records in.
func (s *recordSorter) AddAll(more *recordList) error {
	for _, r := range more.records {
		if err := s.Add(more.arena[r.at:][:r.keyLen], more.arena[r.at+r.keyLen:][:r.valueLen]); err != nil {
			return err
		}
	}
	return nil
}

// Add copies a record in.
func (s *recordSorter) Add(key, value []byte) error {
	size := len(key) + len(value)
	if len(s.arena)+size > s.budget && len(s.records) > 0 {
		if err := s.flush(); err != nil {
			return scratchError(err)
		}
	}
	if len(s.arena)+size > cap(s.arena) && len(s.arena) > 1<<20 {
		s.arena = slices.Grow(s.arena, s.budget-len(s.arena)) // in one step, leaving no garbage of like size
	}
	s.count++
	s.recordList.Add(key, value)
	return nil
}

func scratchError(err error) error {
	return fmt.Errorf("scratch space in %s: %w; set TMPDIR to a folder with room", os.TempDir(), cause(err))
}

func (s *recordSorter) key(r record) []byte { return s.arena[r.at : r.at+r.keyLen] }

func (s *recordSorter) eachInMemory(each func(key, value []byte) error) error {
	slices.SortFunc(s.records, func(a, b record) int {
		return cmp.Or(bytes.Compare(s.key(a), s.key(b)), a.at-b.at)
	})
	for _, r := range s.records {
		if err := each(s.key(r), s.arena[r.at+r.keyLen:][:r.valueLen]); err != nil {
			return err
		}
	}
	return nil
}

func (s *recordSorter) flush() (err error) {
	if s.spill == nil {
		s.spill, err = scratchFile()
		if err != nil {
			return err
		}
	}
	w := bufio.NewWriterSize(s.spill, 1<<20)
	var head, previous []byte
	err = s.eachInMemory(func(key, value []byte) error {
		shared := 0
		for shared < min(len(key), len(previous)) && key[shared] == previous[shared] {
			shared++
		}
		head, previous = head[:0], key
		for _, n := range [...]int{shared, len(key), len(value)} {
			head = binary.AppendUvarint(head, uint64(n))
		}
		head = append(head, key[shared:]...)
		_, _ = w.Write(head) // the writer's errors stick
		_, err := w.Write(value)
		return err
	})
	if err := errors.Join(err, w.Flush()); err != nil {
		return err
	}
	end, err := s.spill.Seek(0, io.SeekCurrent)
	s.ends, s.arena, s.records = append(s.ends, end), s.arena[:0], s.records[:0]
	return err
}

// Each calls each with every record in order; the slices last until it returns. It may be called again.
func (s *recordSorter) Each(each func(key, value []byte) error) error {
	if s.spill == nil {
		return s.eachInMemory(each)
	}
	if len(s.records) > 0 {
		if err := s.flush(); err != nil {
			return scratchError(err)
		}
		s.arena, s.records = nil, nil
	}
	var open stretches
	var start int64
	for i, end := range s.ends {
		st := &stretch{order: i, in: bufio.NewReaderSize(io.NewSectionReader(s.spill, start, end-start), 1<<16)}
		if err := st.next(); err != nil {
			return scratchError(err)
		}
		open, start = append(open, st), end
	}
	heap.Init(&open)
	for len(open) > 0 {
		if err := each(open[0].key, open[0].value); err != nil {
			return err
		}
		switch err := open[0].next(); {
		case errors.Is(err, io.EOF):
			heap.Pop(&open)
		case err != nil:
			return scratchError(err)
		default:
			heap.Fix(&open, 0)
		}
	}
	return nil
}

// stretch reads one sorted part of the scratch file.
// There a key omits the start that it shares with the one before.
type stretch struct {
	order           int
	in              *bufio.Reader
	buf, key, value []byte
}

func (s *stretch) next() (err error) {
	var shared, keyLen, valueLen uint64
	for _, n := range [...]*uint64{&shared, &keyLen, &valueLen} {
		*n, err = binary.ReadUvarint(s.in)
		if err != nil {
			return err
		}
	}
	s.buf = slices.Grow(s.buf[:shared], int(keyLen+valueLen))[:keyLen+valueLen]
	s.key, s.value = s.buf[:keyLen], s.buf[keyLen:]
	_, err = io.ReadFull(s.in, s.buf[shared:])
	return err
}

// stretches is a heap by each stretch's current key.
type stretches []*stretch

func (h *stretches) Len() int      { return len(*h) }
func (h *stretches) Swap(i, j int) { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }
func (h *stretches) Push(x any)    { *h = append(*h, x.(*stretch)) }

func (h *stretches) Less(i, j int) bool {
	a, b := (*h)[i], (*h)[j]
	return cmp.Or(bytes.Compare(a.key, b.key), a.order-b.order) < 0
}

func (h *stretches) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
