package store

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/pongfit/pongfit/internal/provenance"
	"github.com/pongfit/pongfit/table"
)

// ManifestName is the file that makes a folder a run.
const ManifestName = "run.json"

const modelsName = "models.parquet"

// Values of Manifest.Status.
const (
	Running  = "running"
	Complete = "complete"
	Partial  = "partial"
)

// Values of Manifest.Kind.
const (
	Collected   = "collect"
	Imported    = "import"
	Synthesised = "synth"
)

// Manifest is the content of run.json.
type Manifest struct {
	FormatVersion int      `json:"format_version"`
	Kind          string   `json:"kind"`
	Status        string   `json:"status"`
	Reason        string   `json:"reason,omitempty"`      // for people
	StopCode      string   `json:"reason_code,omitempty"` // for programs, such as provenance.Stalled
	Stalled       []string `json:"stalled_hosts,omitempty"`
	Synthetic     bool     `json:"synthetic,omitempty"`

	RunID    string    `json:"run_id,omitempty"`
	Cluster  string    `json:"cluster,omitempty"`
	Night    string    `json:"night,omitempty"`
	Labels   string    `json:"labels,omitempty"` // of all its samples, as in their key
	Started  time.Time `json:"started_at,omitzero"`
	Finished time.Time `json:"finished_at,omitzero"`

	Version  string    `json:"pongfit_version"`
	Command  []string  `json:"command,omitempty"`
	Coverage *Coverage `json:"coverage,omitempty"`
	Warnings []string  `json:"warnings,omitempty"`

	TransportWarnings []table.TransportWarning `json:"transport_warnings,omitempty"`
	Missing           []table.MissingPair      `json:"missing_pairs,omitempty"`

	// Absent has the hosts that a recipe asked for and the run went without, each with the reason.
	Absent map[string]string `json:"absent_hosts,omitempty"`

	// Provenance is the collector's or the generator's own account of how the samples came to be.
	Provenance json.RawMessage `json:"provenance,omitempty"`

	// Earlier has the launches before the last, of a run that was resumed.
	Earlier []Launch `json:"earlier_launches,omitempty"`

	Sources []Source `json:"sources,omitempty"`
	Models  string   `json:"models,omitempty"` // the file of the models that sources held
	Parts   []Part   `json:"parts"`

	// Retention moves the parts here, and deletes their files.
	Dropped   []Part    `json:"dropped_parts,omitempty"`
	DroppedAt time.Time `json:"dropped_at,omitzero"`
}

// Launch is one start of a collector.
type Launch struct {
	Started    time.Time       `json:"started_at"`
	Ended      string          `json:"ended"` // why
	Parts      int             `json:"parts"` // that the run had by then
	Command    []string        `json:"command,omitempty"`
	Provenance json.RawMessage `json:"provenance,omitempty"`
}

// Coverage counts what a collector meant to measure and what it finished.
type Coverage struct {
	Unit     string `json:"unit"`
	Planned  int    `json:"planned"`
	Measured int    `json:"measured"`
}

// Source is an imported file, kept in the run.
type Source struct {
	ID      string   `json:"id"` // of its content and options
	File    string   `json:"file"`
	SHA256  string   `json:"sha256"` // of its unpacked content
	Format  string   `json:"format"`
	Options string   `json:"options,omitempty"`
	Rules   []string `json:"rules,omitempty"`
}

// Part is one samples file of a run. It never changes.
type Part struct {
	File   string `json:"file"`
	Rows   int64  `json:"rows"`
	Bytes  int64  `json:"bytes"`
	SHA256 string `json:"sha256"`
}

func partName(i int) string { return fmt.Sprintf("part-%05d.parquet", i) }

// IsRun reports whether dir is a run folder.
func IsRun(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, ManifestName))
	return err == nil
}

// ReadManifest reads a run's run.json, and checks that its parts are there.
func ReadManifest(dir string) (*Manifest, error) {
	path := filepath.Join(dir, ManifestName)
	data, err := ReadSmall(path)
	if err != nil {
		return nil, err
	}
	m, err := parseManifest(path, data)
	if err != nil {
		return nil, err
	}
	for _, p := range m.Parts {
		path := filepath.Join(dir, p.File)
		switch info, err := os.Stat(path); {
		case errors.Is(err, fs.ErrNotExist):
			return nil, fmt.Errorf("%s is listed in %s but missing; restore it, or name the remaining parts as inputs", path, ManifestName)
		case err != nil:
			return nil, ReadError(path, err)
		case info.Size() != p.Bytes:
			return nil, fmt.Errorf("%s is truncated or damaged: it has %d bytes, and %s says %d; restore it, or name the sound parts as inputs",
				path, info.Size(), ManifestName, p.Bytes)
		}
	}
	// A collector killed between publishing a part and listing it has not lost that part.
	for m.Kind == Collected && m.Status == Running {
		p, err := describePart(dir, partName(len(m.Parts)))
		if errors.Is(err, fs.ErrNotExist) {
			break
		} else if err != nil {
			return nil, err
		}
		m.Parts = append(m.Parts, p)
	}
	return m, nil
}

func parseManifest(path string, data []byte) (*Manifest, error) {
	var m Manifest
	err := json.Unmarshal(data, &m)
	if m.FormatVersion > FormatVersion {
		return nil, newerError(path, strconv.Itoa(m.FormatVersion))
	}
	if err == nil && m.FormatVersion < 1 {
		err = errors.New("it has no format_version")
	}
	if m.Models != "" && m.Models != modelsName {
		err = fmt.Errorf("its models are not in %s", modelsName)
	}
	for _, p := range slices.Concat(m.Dropped, m.Parts) {
		if !filepath.IsLocal(p.File) {
			err = fmt.Errorf("part %q lies outside the run", p.File)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged (%w); restore it, or name the run's part-*.parquet files as inputs", path, err)
	}
	if m.StopCode == "" && m.TransportWarnings == nil {
		m.StopCode, m.TransportWarnings = provenance.FromOldMessages(m.Reason, m.Warnings)
	}
	return &m, nil
}

// Hosts lists the hosts of all the run's launches, sorted.
func (m *Manifest) Hosts() []string {
	hosts := provenance.Parse(m.Provenance).Hosts()
	for _, launch := range m.Earlier {
		hosts = append(hosts, provenance.Parse(launch.Provenance).Hosts()...)
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

func describePart(dir, name string) (Part, error) {
	path := filepath.Join(dir, name)
	f, err := Open(path)
	if err != nil {
		return Part{}, err
	}
	f.Close()
	sum, size, err := Digest(path)
	return Part{File: name, Rows: f.Rows, Bytes: size, SHA256: sum}, err
}

// Digest returns a file's SHA-256 in hexadecimal, and its size.
func Digest(path string) (sum string, size int64, err error) {
	f, err := os.Open(path)
	if err != nil {
		return "", 0, ReadError(path, err)
	}
	defer f.Close()
	hash := sha256.New()
	if size, err = io.Copy(hash, f); err != nil {
		return "", 0, ReadError(path, err)
	}
	return hex.EncodeToString(hash.Sum(nil)), size, nil
}

// Digest identifies the run's samples and models by content.
func (m *Manifest) Digest() string {
	hash := sha256.New()
	for _, p := range slices.Concat(m.Dropped, m.Parts) {
		hash.Write([]byte(p.SHA256))
	}
	for i := 0; m.Models != "" && i < len(m.Sources); i++ {
		hash.Write([]byte(m.Sources[i].ID))
	}
	return hex.EncodeToString(hash.Sum(nil))
}
