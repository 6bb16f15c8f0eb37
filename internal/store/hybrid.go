package store

import (
	"encoding/binary"
	"errors"
)

// Parquet stores nulls and dictionary indices in a hybrid of repeats and bit-packed groups of eight.
// Arrow expands them to a value per row. A key repeats for a whole series, so here they stay runs.
//
// That pays for this file, chunk_read.go and chunk_write.go. In CPU time on 11 million samples, Arrow v15's column
// readers made histogram take 2.1 times as long, and clean 1.8 times; its column writers made synth take 14 times as
// long, and histogram 2.9 times. Skipping the columns that the footer's statistics call constant brings the readers to
// 1.3 times, but trusts other programs' statistics, and clean is then less than 3 times as fast as DuckDB.

// run is a value, and the position after its last repeat.
type run struct{ value, end int32 }

type runs []run

func (r runs) length() int32 {
	if len(r) == 0 {
		return 0
	}
	return r[len(r)-1].end
}

func (r *runs) add(value, n int32) {
	if last := len(*r) - 1; last >= 0 && (*r)[last].value == value {
		(*r)[last].end += n
	} else {
		*r = append(*r, run{value, r.length() + n})
	}
}

var errHybrid = errors.New("a page's values are cut short")

// decodeHybrid reads n values of a width in bits.
func decodeHybrid(r runs, data []byte, width int, n int32) (runs, error) {
	if r = r[:0]; width > 31 {
		return r, errHybrid
	}
	for left := n; left > 0; left = n - r.length() {
		header, size := binary.Uvarint(data)
		if size <= 0 || header < 2 {
			return r, errHybrid
		}
		data = data[size:]
		count, need := min(header>>1, uint64(left)), (width+7)/8
		if header&1 == 1 {
			count = min(count*8, uint64(left))
			need = (int(count)*width + 7) / 8
		}
		if need > len(data) {
			return r, errHybrid
		}
		if header&1 == 0 || width == 0 {
			var word [4]byte
			copy(word[:], data[:need])
			r.add(int32(binary.LittleEndian.Uint32(word[:])&(1<<width-1)), int32(count))
		} else {
			r = unpack(r, data, width, int(count))
		}
		data = data[need:]
	}
	return r, nil
}

func unpack(r runs, data []byte, width, count int) runs {
	end, last := r.length(), int32(-1)
	if end > 0 {
		last = r[len(r)-1].value
	}
	for bit := 0; bit < count*width; bit += width {
		var word uint64
		if rest := data[bit>>3:]; len(rest) >= 8 {
			word = binary.LittleEndian.Uint64(rest)
		} else {
			var padded [8]byte
			copy(padded[:], rest)
			word = binary.LittleEndian.Uint64(padded[:])
		}
		value := int32(word >> (bit & 7) & (1<<(width&31) - 1))
		if end++; value == last {
			r[len(r)-1].end = end
		} else {
			r, last = append(r, run{value, end}), value
		}
	}
	return r
}

// appendHybrid is the inverse of decodeHybrid.
func appendHybrid(b []byte, r runs, width int) []byte {
	var group [8 * 63]int32 // so that its header is one byte
	held := 0
	flush := func() {
		if held == 0 {
			return
		}
		groups := (held + 7) / 8
		clear(group[held : groups*8])
		b = append(b, byte(groups<<1|1))
		var word uint64
		bits := 0
		for _, v := range group[:groups*8] {
			for word, bits = word|uint64(v)<<bits, bits+width; bits >= 8; bits -= 8 {
				b, word = append(b, byte(word)), word>>8
			}
		}
		held = 0
	}
	var start int32
	for _, one := range r {
		n := one.end - start
		for start = one.end; n > 0 && (held%8 != 0 || n < 8); n-- {
			group[held] = one.value
			if held++; held == len(group) {
				flush()
			}
		}
		if n > 0 {
			flush()
			b = binary.LittleEndian.AppendUint32(binary.AppendUvarint(b, uint64(n)<<1), uint32(one.value))
			b = b[:len(b)-4+(width+7)/8]
		}
	}
	flush()
	return b
}
