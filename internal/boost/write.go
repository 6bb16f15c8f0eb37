package boost

import (
	"bufio"
	"encoding/binary"
	"io"
	"math"
	"strconv"

	"github.com/pongfit/pongfit/internal/plogp"
)

// Write writes a vector of models, or else the first alone. Every value must be finite, and every size fit 32 bits.
func Write(w io.Writer, models []*plogp.Model, vector, asBinary bool) error {
	e := encoder{bufio.NewWriter(w), asBinary}
	if asBinary {
		e.put(binaryStart)
		e.int(version, 2)
		e.put(machine)
	} else {
		e.put([]byte(textStart))
		e.int(version, 2)
	}
	if vector {
		e.class()
		e.int(int64(len(models)), 8)
		e.int(0, 4)
	}
	for i, m := range models {
		if i == 0 {
			e.class()
		}
		e.int(int64(len(m.Rows)), 4)
		e.int(int64(len(m.Rows)), 4) // the class allocates this many rows as it loads
		e.float(m.L)
		for _, r := range m.Rows {
			e.int(r.Size, 4)
			e.int(r.Time, 8)
			for _, v := range r.Seconds {
				e.float(v)
			}
		}
	}
	if !asBinary {
		e.put([]byte{'\n'})
	}
	return e.out.Flush()
}

type encoder struct {
	out    *bufio.Writer
	binary bool
}

func (e encoder) put(b []byte) { _, _ = e.out.Write(b) } // errors stick until Flush

// class writes that a type is not tracked, and has version 0.
func (e encoder) class() {
	e.int(0, 1)
	e.int(0, 4)
}

func (e encoder) int(v int64, width int) {
	if b := e.out.AvailableBuffer(); e.binary {
		e.put(binary.LittleEndian.AppendUint64(b, uint64(v))[:width])
	} else {
		e.put(strconv.AppendInt(append(b, ' '), v, 10))
	}
}

func (e encoder) float(v float64) {
	if e.binary {
		e.int(int64(math.Float64bits(v)), 8)
	} else {
		e.put(strconv.AppendFloat(append(e.out.AvailableBuffer(), ' '), v, 'e', 17, 64))
	}
}
