package store

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"slices"

	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/table"
)

// Every footer and run.json names the oldest format that holds its content. A release that knows nothing of labels
// then goes on reading what has none, and refuses what it would pool.
const (
	formatPlain    = 1
	formatLabelled = 2

	// FormatVersion is the newest format. Files of a later one are refused.
	FormatVersion = formatLabelled
)

// The columns that are more than values to the store.
const labelsColumn, nightColumn = "labels", "night"

// The tables' names, as footers give them.
const (
	Samples    = "samples"
	Summaries  = "summaries"
	Models     = "models"
	Topology   = "topology"
	Histograms = "histograms"
	Findings   = "findings"
	Calls      = "calls" // one rank's, in a trace
)

const (
	keyTable    = "pongfit.table"
	keyVersion  = "pongfit.format_version"
	keyOrigin   = "pongfit.made_from"
	keyChecksum = "pongfit.checksum"

	createdBy = "pongfit"
	magic     = "PAR1"
)

// Origin says what a file was made from. It holds nothing that differs between
// two runs on the same input, such as a time or an absolute path.
type Origin struct {
	Stage   string            `json:"stage,omitempty"` // of a run's part: collect, import or synth
	Inputs  []InputID         `json:"inputs,omitempty"`
	Options map[string]string `json:"options,omitempty"`
	// Topology is the tree that the user supplied, so that later stages need not be given it again.
	Topology *topology.Tree `json:"topology,omitempty"`
	// Runs lets a table of summaries stand for its runs once their samples are gone.
	Runs []table.Run `json:"runs,omitempty"`
}

// InputID names an input by its content.
type InputID struct {
	Name   string `json:"name"`
	SHA256 string `json:"sha256"`
}

// footer returns a table's key-value metadata. The checksum comes last, so
// that it is the last text of its shape in the file.
func footer(tableName string, origin Origin, hasLabels bool) [][2]string {
	made, _ := json.Marshal(origin) // strings always marshal
	version := formatPlain
	if hasLabels || slices.ContainsFunc(origin.Runs, func(run table.Run) bool { return run.Labels != "" }) {
		version = formatLabelled
	}
	return [][2]string{
		{keyTable, tableName},
		{keyVersion, fmt.Sprint(version)},
		{keyOrigin, string(made)},
		{keyChecksum, blankChecksum},
	}
}

// Neither Parquet library checks page checksums, and none covers the footer.
// So each file carries a CRC-32C of all its bytes, taken with the checksum's
// own digits set to zero.
const (
	checksumPrefix = "crc32c:"
	blankChecksum  = checksumPrefix + "00000000"
)

var (
	errChecksum = errors.New("its checksum does not match")
	castagnoli  = crc32.MakeTable(crc32.Castagnoli)
)

// checksum returns the file's checksum as it should be, as it is, and where it stands.
func checksum(f *os.File) (want, have []byte, offset int64, err error) {
	info, err := f.Stat()
	if err != nil {
		return nil, nil, 0, err
	}
	var end [8]byte
	if _, err := f.ReadAt(end[:], info.Size()-8); err != nil {
		return nil, nil, 0, err
	}
	tail := make([]byte, min(int64(binary.LittleEndian.Uint32(end[:]))+8, info.Size()))
	start := info.Size() - int64(len(tail))
	if _, err := f.ReadAt(tail, start); err != nil {
		return nil, nil, 0, err
	}
	at := bytes.LastIndex(tail, []byte(checksumPrefix))
	if at < 0 || at+len(blankChecksum) > len(tail) {
		return nil, nil, 0, errChecksum
	}
	have = bytes.Clone(tail[at : at+len(blankChecksum)])
	copy(tail[at:], blankChecksum)
	sum := crc32.New(castagnoli)
	if _, err := io.Copy(sum, io.MultiReader(io.NewSectionReader(f, 0, start), bytes.NewReader(tail))); err != nil {
		return nil, nil, 0, err
	}
	return fmt.Appendf(nil, "%s%08x", checksumPrefix, sum.Sum32()), have, start + int64(at), nil
}

// seal fills in a finished Parquet file's checksum and publishes it.
func (p *pending) seal() error {
	if err := p.Flush(); err != nil {
		return writeError(p.path, err)
	}
	sum, _, offset, err := checksum(p.file.File)
	if err == nil {
		_, err = p.file.WriteAt(sum, offset)
	}
	if err != nil {
		return writeError(p.path, err)
	}
	return p.commit()
}

func verifyChecksum(f *os.File) error {
	want, have, _, err := checksum(f)
	if err == nil && !bytes.Equal(want, have) {
		return errChecksum
	}
	return err
}

// guard runs a call into a Parquet library, which reports some faults by panicking.
func guard(call func() error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("%v", r)
		}
	}()
	return call()
}
