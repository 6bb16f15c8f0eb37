package store

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// Limits on another program's output.
const (
	maxContent = 16 << 30
	// Beyond freeExpansion bytes, a compressed file may hold maxExpansion times its size. Logs reach about 20.
	freeExpansion, maxExpansion = 128 << 20, 250
)

// Content reads a file as it is, or unpacked if it is gzip or zstd. It can seek only to its start and its end.
type Content struct {
	file   *io.SectionReader
	unpack func(io.Reader) (io.ReadCloser, error) // nil for a plain file
	stream io.ReadCloser
	read   int64
}

// NewContent looks at a file's first bytes. Close it after use; that leaves the file open.
func NewContent(file *io.SectionReader) (*Content, error) {
	if file.Size() > maxContent {
		return nil, errTooLarge
	}
	c, head := &Content{file: file}, make([]byte, 6)
	_, _ = file.ReadAt(head, 0) // a shorter file is plain, and any error comes back when it is read
	switch {
	case bytes.HasPrefix(head, []byte{0x1f, 0x8b}):
		c.unpack = func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) }
	case bytes.HasPrefix(head, []byte{0x28, 0xb5, 0x2f, 0xfd}):
		c.unpack = func(r io.Reader) (io.ReadCloser, error) {
			d, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
			if err != nil {
				return nil, err
			}
			return d.IOReadCloser(), nil
		}
	case bytes.HasPrefix(head, []byte("\xfd7zXZ")), bytes.HasPrefix(head, []byte("PK\x03\x04")), bytes.HasPrefix(head, []byte("BZh9")):
		return nil, errors.New("it is packed with xz, zip or bzip2, or is a workbook; unpack it, or save it as CSV")
	}
	return c, nil
}

var errTooLarge = fmt.Errorf("it holds more than %d GiB; split it", maxContent>>30)

func (c *Content) Read(p []byte) (n int, err error) {
	if c.unpack == nil {
		return c.file.Read(p)
	}
	if c.stream == nil {
		stream, err := c.unpack(bufio.NewReaderSize(c.file, 1<<16))
		if err != nil {
			return 0, unpackError(err)
		}
		c.stream = stream
	}
	n, err = c.stream.Read(p)
	switch c.read += int64(n); {
	case c.read > maxContent:
		return 0, errTooLarge
	case c.read > max(freeExpansion, maxExpansion*c.file.Size()):
		return 0, fmt.Errorf("it unpacks to more than %d times its size, as no real log does; if it is one, unpack it first", maxExpansion)
	case err != nil && err != io.EOF:
		return n, unpackError(err)
	}
	return n, err
}

func unpackError(err error) error {
	return fmt.Errorf("it is cut short or damaged (%w); restore it, or unpack what is left and name that", err)
}

// Seek goes to the start or to the end.
func (c *Content) Seek(_ int64, whence int) (int64, error) {
	if c.unpack == nil {
		return c.file.Seek(0, whence)
	}
	if whence == io.SeekEnd {
		_, err := io.Copy(io.Discard, c)
		return c.read, err
	}
	c.Close()
	return c.file.Seek(0, io.SeekStart)
}

// Close releases the decompressor.
func (c *Content) Close() {
	if c.stream != nil {
		_ = c.stream.Close() // it only reads
	}
	c.stream, c.read = nil, 0
}

// Spool copies a stream, which can be read only once, into an unnamed file under TMPDIR.
func Spool(r io.Reader) (*os.File, error) {
	f, err := scratchFile()
	if err != nil {
		return nil, scratchError(err)
	}
	n, err := io.Copy(f, io.LimitReader(r, maxContent+1))
	if err != nil || n > maxContent {
		_ = f.Close() // it is dropped
		if err == nil {
			return nil, errTooLarge
		}
		return nil, scratchError(err)
	}
	return f, nil
}

// scratchFile is unlinked at once, so it cannot outlive a killed process.
func scratchFile() (*os.File, error) {
	f, err := os.CreateTemp("", "pongfit-")
	if err == nil {
		err = os.Remove(f.Name())
	}
	return f, err
}
