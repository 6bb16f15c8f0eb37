package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/file"
	"github.com/pongfit/pongfit/internal/provenance"
)

// File is an open Parquet table.
type File struct {
	Table  string // Samples, Summaries, ...
	Origin Origin
	Rows   int64
	Ours   bool // written by pongfit, and its checksum holds

	reading       *Reading
	namesItsTable bool // in its footer
	skipsChecksum bool
	arrowTypes    map[string]arrow.DataType

	path    string
	os      *os.File
	parquet *file.Reader
	starts  []int64      // the rows before each row group
	users   atomic.Int32 // beside whoever opened it
}

// IsParquet reports whether a file is meant to be Parquet: by its first bytes or, were those damaged, by its name.
func IsParquet(path string) (bool, error) {
	f, err := os.Open(path)
	if err != nil {
		return false, ReadError(path, err)
	}
	defer f.Close()
	var head [len(magic)]byte
	n, _ := io.ReadFull(f, head[:]) // a short file is no Parquet, and an error returns when it is read
	if n == 0 {
		return false, fmt.Errorf("%s is empty; check the step that made it", path)
	}
	return string(head[:]) == magic || strings.HasSuffix(path, ".parquet"), nil
}

// Open opens a table, and checks that it is whole and of a known version. A
// file from another program is told by its columns.
func Open(path string) (*File, error) {
	osFile, err := os.Open(path)
	if err != nil {
		return nil, ReadError(path, err)
	}
	f := &File{path: path, os: osFile, reading: AsStored(path)}
	if err := f.readFooter(); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// Close releases the file.
func (f *File) Close() {
	if f.users.Add(-1) < 0 {
		_ = f.os.Close()
	}
}

// ReadError explains why an input could not be read.
func ReadError(path string, err error) error {
	return fmt.Errorf("cannot read %s: %w; check the path", path, cause(err))
}

func (f *File) damaged(err error) error {
	return fmt.Errorf("%s: truncated or damaged Parquet (%w); restore it from a copy, or make it again", f.path, err)
}

// boundedAllocator refuses the huge buffers that a damaged page header asks for.
type boundedAllocator struct{ memory.GoAllocator }

func (a *boundedAllocator) Allocate(size int) []byte {
	if size > maxPage {
		panic("a page claims more than 1 GiB")
	}
	return a.GoAllocator.Allocate(size)
}

func (f *File) readFooter() error {
	err := guard(func() (err error) {
		props := parquet.NewReaderProperties(&boundedAllocator{})
		props.BufferedStreamEnabled, props.BufferSize = true, 1<<16
		if f.parquet, err = file.NewParquetReader(f.os, file.WithReadProps(props)); err != nil {
			return err
		}
		for i := range f.parquet.NumRowGroups() {
			rows := f.parquet.MetaData().RowGroup(i).NumRows()
			if f.starts, f.Rows = append(f.starts, f.Rows), f.Rows+rows; rows < 0 {
				return errors.New("a row group has fewer than no rows")
			}
		}
		if f.Rows != f.parquet.NumRows() {
			return errors.New("its row groups do not add up to its row count")
		}
		// A program that rewrites our file may carry the footer's keys over, but signs it with its own name.
		f.Ours = f.parquet.MetaData().GetCreatedBy() == createdBy
		if f.Ours && !f.skipsChecksum {
			return verifyChecksum(f.os)
		}
		return nil
	})
	if err != nil {
		return f.damaged(err)
	}
	meta := map[string]string{}
	for _, kv := range f.parquet.MetaData().KeyValueMetadata() {
		meta[kv.Key] = kv.GetValue()
	}
	if v, ok := meta[keyVersion]; ok {
		if n, err := strconv.Atoi(v); err != nil || n > FormatVersion {
			return newerError(f.path, v)
		}
	}
	_ = json.Unmarshal([]byte(meta[keyOrigin]), &f.Origin) // other programs write none
	for i, run := range f.Origin.Runs {
		if run.TransportWarnings == nil {
			_, f.Origin.Runs[i].TransportWarnings = provenance.FromOldMessages("", run.Warnings)
		}
	}
	if encoded := meta["ARROW:schema"]; encoded != "" {
		f.arrowTypes = arrowTypesIn(encoded)
	}
	f.Table, f.namesItsTable = meta[keyTable], meta[keyTable] != ""
	if !f.namesItsTable {
		f.Table = f.tableByColumns()
	}
	return nil
}

func newerError(path, version string) error {
	return fmt.Errorf("%s has format version %s, and this pongfit reads up to %d; use a newer pongfit", path, version, FormatVersion)
}

func (f *File) tableByColumns() string {
	switch {
	case f.has("param") && f.has("model"):
		return Models
	case f.has("kept_mean_s"):
		return Summaries
	case f.has("bin_hi_s"):
		return Histograms
	case f.has("since_night"):
		return Findings
	case f.has("group_name"):
		return Topology
	}
	return Samples
}

// has reports whether the file, or a folder that it lies in, has one of our columns.
func (f *File) has(column string) bool {
	_, isConstant := f.reading.constants[column]
	return isConstant || f.stores(f.reading.heading(column))
}

func (f *File) stores(heading string) bool {
	return f.parquet.MetaData().Schema.ColumnIndexByName(heading) >= 0
}

func (f *File) require(columns ...string) error {
	var missing []string
	for _, name := range columns {
		if !f.has(name) {
			missing = append(missing, name)
		}
	}
	if missing == nil {
		return nil
	}
	return fmt.Errorf("%s has no column %s; a table of %s needs %s", f.path,
		strings.Join(missing, " or "), f.Table, strings.Join(columns, ", "))
}
