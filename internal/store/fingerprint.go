package store

import (
	"fmt"
	"hash/crc32"
	"io"
	"os"
)

// Fingerprint identifies a file's content, or is empty if it cannot be read.
// It reads the whole file: a table's footer stays the same when a page is damaged.
func Fingerprint(path string) string {
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	sum := crc32.NewIEEE()
	size, err := io.Copy(sum, f)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%d-%08x", size, sum.Sum32())
}
