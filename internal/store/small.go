package store

import (
	"fmt"
	"io"
	"os"
)

// maxSmall bounds a file that is read whole, such as a list of pairs.
const maxSmall = 256 << 20

// ReadSmall reads a whole file of settings.
func ReadSmall(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, ReadError(path, err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxSmall+1))
	if err != nil {
		return nil, ReadError(path, err)
	}
	if len(data) > maxSmall {
		return nil, fmt.Errorf("%s is larger than %d MiB; check that it is the right file", path, maxSmall>>20)
	}
	return data, nil
}
