package store

import (
	"os"
	"slices"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/table"
)

// ReadPairs calls each with the pairs of a run's part, and so many rows of each. A pair may come more than once.
// It reads only those columns, and so cannot check the file: whoever reads the samples does.
func ReadPairs(path string, each func(src, dst table.End, rows int64)) error {
	osFile, err := os.Open(path)
	if err != nil {
		return ReadError(path, err)
	}
	f := &File{path: path, os: osFile, reading: AsStored(path), skipsChecksum: true}
	defer f.Close()
	if err := f.readFooter(); err != nil {
		return err
	}
	columns := slices.DeleteFunc(slices.Clone(schema.Key), func(c schema.Column[table.Key]) bool {
		return !slices.Contains([]string{"src_host", "dst_host", "src_rank", "dst_rank"}, c.Name)
	})
	for i := range f.starts {
		if err := f.readRuns(i, columns, func(k *table.Key, rows int64) { each(k.Src(), k.Dst(), rows) }); err != nil {
			return err
		}
	}
	return nil
}

// readRuns calls each once for every stretch of a row group in which some key columns stay the same.
func (f *File) readRuns(index int, columns []schema.Column[table.Key], each func(k *table.Key, rows int64)) error {
	var key table.Key
	g := f.openGroup(index, fieldsOf(columns, &key))
	defer g.close()
	for row := int64(0); row < g.rows && g.err == nil; {
		until := g.rows
		for i, c := range g.columns {
			if row >= c.until {
				c.seek(row)
				if err := c.store(columns[i].Field(&key)); err != nil {
					return g.failure(row, err)
				}
			}
			until = min(until, c.until)
		}
		each(&key, until-row)
		row = until
	}
	return g.failure(0, nil)
}
