package store

import (
	"os"
	"slices"
)

// Each bucket holds up to bucketMemory bytes in memory, which is 32 MiB in all.
const bucketCount, bucketMemory = 1 << 10, 32 << 10

// buckets are lists of bytes that grow side by side, and spill to one unnamed file under TMPDIR.
type buckets struct {
	all     [bucketCount]bucket
	spill   *os.File
	spilled int64
}

type bucket struct {
	extents []extent // its start, in the scratch file
	rest    []byte
	size    int
}

type extent struct {
	at   int64
	size int
}

func (b *buckets) close() {
	if b.spill != nil {
		_ = b.spill.Close() // nothing in it is kept
	}
}

// add appends data to a bucket.
func (b *buckets) add(index int, data []byte) error {
	own := &b.all[index]
	own.size += len(data)
	if len(own.rest)+len(data) > bucketMemory {
		if err := b.write(own, own.rest); err != nil {
			return err
		}
		own.rest = own.rest[:0]
	}
	if len(data) > bucketMemory {
		return b.write(own, data)
	}
	own.rest = append(own.rest, data...)
	return nil
}

func (b *buckets) write(own *bucket, data []byte) (err error) {
	if b.spill == nil {
		b.spill, err = scratchFile()
	}
	if err == nil {
		_, err = b.spill.Write(data)
	}
	if err != nil {
		return scratchError(err)
	}
	own.extents = append(own.extents, extent{b.spilled, len(data)})
	b.spilled += int64(len(data))
	return nil
}

// read returns the bytes of some buckets, end to end. Once nothing more is added, it may run on several cores.
func (b *buckets) read(first, end int) ([]byte, error) {
	var data []byte
	for _, own := range b.all[first:end] {
		data = slices.Grow(data, own.size)
		for _, e := range own.extents {
			data = data[:len(data)+e.size]
			if _, err := b.spill.ReadAt(data[len(data)-e.size:], e.at); err != nil {
				return nil, scratchError(err)
			}
		}
		data = append(data, own.rest...)
	}
	return data, nil
}
