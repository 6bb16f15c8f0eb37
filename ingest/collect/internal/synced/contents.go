package synced

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/pongfit/pongfit/ingest/collect/internal/verify"
)

// contents is what one rank gives to a collective whose root is rank 0, and what it must get.
type contents struct {
	op                string
	rank, procs, size int
}

// tile fills a buffer with repeats of a period, which is odd so that a misplaced block shows.
func tile(buffer []byte, word func(i int) uint32) []byte {
	var period []byte
	for i := range 61 {
		period = binary.LittleEndian.AppendUint32(period, word(i))
	}
	for n := copy(buffer, period); n < len(buffer); n *= 2 {
		copy(buffer[n:], buffer[:n])
	}
	return buffer
}

func message(buffer []byte, from, to int) []byte {
	return tile(buffer, func(i int) uint32 { return uint32(verify.Word(int64(from), int64(to<<6+i), 0)>>32) | 1 })
}

// addends fills a buffer with the sum of some ranks' floats, which are small enough to add up exactly in any order.
func addends(buffer []byte, lo, hi int) []byte {
	return tile(buffer, func(i int) uint32 {
		var sum float32
		for rank := lo; rank < hi; rank++ {
			sum += float32(1 + (rank+i)%7)
		}
		return math.Float32bits(sum)
	})
}

func (c contents) block(buffer []byte, i int) []byte { return buffer[i*c.size:][:c.size] }

func (c contents) load(out, in []byte) {
	clear(in)
	switch c.op {
	case "bcast":
		if c.rank == 0 {
			message(in, 0, 0)
		}
	case "reduce", "allreduce":
		addends(out, c.rank, c.rank+1)
	case "gather", "allgather":
		message(c.block(out, 0), c.rank, 0)
	case "scatter", "alltoall":
		for to := range c.procs {
			message(c.block(out, to), c.rank, to)
		}
	}
}

func (c contents) arrived(in []byte) bool {
	want, senders, to := make([]byte, c.size), c.procs, 0
	switch c.op {
	case "reduce", "allreduce":
		return c.op == "reduce" && c.rank > 0 || bytes.Equal(in, addends(want, 0, c.procs))
	case "bcast":
		senders = 1
	case "scatter":
		senders, to = 1, c.rank
	case "alltoall":
		to = c.rank
	}
	for from := 0; from < senders && (c.op != "gather" || c.rank == 0); from++ {
		if !bytes.Equal(c.block(in, from), message(want, from, to)) {
			return false
		}
	}
	return true
}
