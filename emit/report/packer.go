package report

import (
	"bytes"
	"compress/gzip"
	"math"
)

// The page holds numbers in columns of 16 bits, each as its low bytes and then its high ones, and all gzipped.
// A positive value is stored as its logarithm, in steps of 1/logSteps from e^-leastLog; 0 stands for none.
const logSteps, leastLog = 500, 45

// changeSteps is the coarser step of a ratio to earlier nights, which is stored around noChange.
const changeSteps, noChange = 100, 1<<15 + 1<<7

// noColumn stands for a column that there is no data for.
const noColumn = -1

func level(log float64) uint16 {
	if !(log > -leastLog) {
		return 0
	}
	return uint16(min(math.Round((log+leastLog)*logSteps), math.MaxUint16))
}

type packer struct {
	bytes.Buffer
	zip     *gzip.Writer
	lengths []int
}

func newPacker() *packer {
	k := &packer{}
	k.zip, _ = gzip.NewWriterLevel(k, 3) // the level is valid
	return k
}

// add appends a column, and returns its number.
func (k *packer) add(n int, at func(i int) uint16) int {
	planes := make([]byte, 2*n)
	for i := range n {
		v := at(i)
		planes[i], planes[n+i] = byte(v), byte(v>>8)
	}
	_, _ = k.zip.Write(planes) // a Buffer does not fail
	k.lengths = append(k.lengths, n)
	return len(k.lengths) - 1
}

// whole adds exact numbers of 32 bits as two columns, and returns the number of the first.
func (k *packer) whole(n int, at func(i int) int64) int {
	low := k.add(n, func(i int) uint16 { return uint16(at(i)) })
	k.add(n, func(i int) uint16 { return uint16(at(i) >> 16) })
	return low
}

func (k *packer) logs(values []float32) int {
	return k.add(len(values), func(i int) uint16 { return level(float64(values[i])) })
}

// changes adds the ratios of tonight's times to earlier ones, which pack far tighter than those times would.
func (k *packer) changes(now, before []float32) int {
	if before == nil {
		return noColumn
	}
	return k.add(len(now), func(i int) uint16 {
		change := float64(now[i] - before[i])
		if !(math.Abs(change) < leastLog) {
			return 0
		}
		return uint16(noChange + math.Round(change*changeSteps))
	})
}

// finish puts the columns, and what it takes to read them, into the page's data.
func (k *packer) finish(data map[string]any) {
	_ = k.zip.Close() // a Buffer does not fail
	data["packed"] = map[string]any{
		"bytes": k.Bytes(), "lengths": k.lengths,
		"logSteps": logSteps, "leastLog": leastLog, "changeSteps": changeSteps, "noChange": noChange,
	}
}
