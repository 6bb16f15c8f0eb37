package store

import (
	"fmt"
	"math"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/table"
)

// The options under which a footer records that its table holds only some of its inputs' series.
const (
	OptionPair  = "pair"
	OptionWhere = "where"
)

// WithFile opens a Parquet file for as long as use runs.
func WithFile(path string, use func(*File) error) error {
	f, err := Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return use(f)
}

// ReadOrigin returns what a table's footer says that it was made from.
func ReadOrigin(path string) (origin Origin, err error) {
	err = WithFile(path, func(f *File) error {
		origin = f.Origin
		return nil
	})
	return origin, err
}

// readTable calls each with the rows of a file, all in one variable.
func readTable[T any](r *Reading, columns []schema.Column[T], required []string, each func(*T) error) error {
	return r.With(func(f *File) error {
		var row T
		return ReadRows(f, columns, required, &row, func(bool) error { return each(&row) })
	})
}

// ReadSummaries calls each with some columns of a file's summaries. It must copy what it keeps.
func (r *Reading) ReadSummaries(columns []schema.Column[table.Summary], each func(*table.Summary) error) error {
	return readTable(r, columns, []string{"op", "metric", "size_bytes", "n", "time_s"}, each)
}

// ReadFindings calls each with a file's findings. It must copy what it keeps.
func (r *Reading) ReadFindings(each func(*table.Finding) error) error {
	return readTable(r, schema.Findings, []string{"kind"}, each)
}

// ReadMemberships calls each with the rows of a topology table. It must copy what it keeps.
func ReadMemberships(path string, each func(*table.Membership) error) error {
	return readTable(AsStored(path), schema.Topology, []string{"host", "level", "group_name"}, each)
}

// ReadHistograms calls each with every stretch of rising bins that have one key, unless all of them are empty.
// It must copy what it keeps.
func (r *Reading) ReadHistograms(each func(*table.Histogram) error) error {
	var h table.Histogram
	flush := func() error {
		if len(h.Bins) == 0 {
			return nil
		}
		return each(&h)
	}
	var row schema.BinRow
	add := func(hasNewKey bool) error {
		bin := table.Bin{Index: table.BinOf(row.Hi / 1.01), N: row.N}
		isOnGrid := math.Abs(row.Hi/bin.Hi()-1) < 1e-6
		if !isOnGrid || row.N < 0 {
			return fmt.Errorf("%s: a bin of %d that ends at %v s is not on pongfit's grid; make the histograms again",
				r.Path, row.N, row.Hi)
		}
		goesBack := len(h.Bins) > 0 && bin.Index <= h.Bins[len(h.Bins)-1].Index
		if goesBack || row.SizeBytes != h.SizeBytes || hasNewKey && row.Key != h.Key {
			if err := flush(); err != nil {
				return err
			}
			h.Key, h.Bins = row.Key, h.Bins[:0]
		}
		if row.N > 0 {
			h.Bins = append(h.Bins, bin)
		}
		return nil
	}
	required := []string{"op", "metric", "size_bytes", "bin_hi_s", "n"}
	err := r.With(func(f *File) error { return ReadRows(f, schema.Histograms, required, &row, add) })
	if err != nil {
		return err
	}
	return flush()
}
