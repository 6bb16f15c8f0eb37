package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pongfit/pongfit/internal/provenance"

	"github.com/pongfit/pongfit/table"
)

// partRows is the size at which a part ends without being asked to.
const partRows = 1 << 23

// Run is a run folder being written. Changes to its Manifest reach the disk with the next Publish.
type Run struct {
	Manifest

	dir  string
	lock *Held
	part *SampleWriter

	isNew, madeFolder    bool
	oldParts, oldSources int
}

// CreateRun starts a run in a folder that is new or empty. A run of imports
// may also be added to: its own manifest then stands in place of m. Close it after use.
func CreateRun(dir string, m Manifest) (*Run, error) {
	r := &Run{Manifest: m, dir: dir}
	r.FormatVersion, r.Status, r.Parts = formatPlain, Running, []Part{}
	_, missing := os.Stat(dir)
	r.madeFolder = missing != nil
	if err := MakeFolder(dir); err != nil {
		return nil, err
	}
	// Looked at before locking too, so that a folder of other files is left untouched.
	if !IsRun(dir) {
		if err := requireEmpty(dir); err != nil {
			return nil, err
		}
	}
	var err error
	if r.lock, err = Lock(dir); err != nil {
		return nil, err
	}
	if r.isNew = !IsRun(dir); r.isNew {
		RemoveLeftovers(dir)
		err = r.Publish()
	} else {
		err = r.reopen()
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// OpenRun opens a run that exists, to change it. Close it after use.
func OpenRun(dir string) (*Run, error) {
	lock, err := Lock(dir)
	if err != nil {
		return nil, err
	}
	r := &Run{dir: dir, lock: lock}
	m, err := ReadManifest(dir)
	if err != nil {
		r.Close()
		return nil, err
	}
	r.Manifest, r.oldParts, r.oldSources = *m, len(m.Parts), len(m.Sources)
	RemoveLeftovers(dir)
	return r, nil
}

// Drop deletes the run's samples, once run.json says that they are gone.
func (r *Run) Drop(now time.Time) error {
	if len(r.Parts) > 0 {
		if r.Dropped, r.Parts, r.DroppedAt = append(r.Dropped, r.Parts...), []Part{}, now; r.Status == Running {
			r.Status, r.Reason, r.StopCode = Partial, "it was killed", provenance.Killed
		}
		if err := r.Publish(); err != nil {
			return err
		}
	}
	for _, p := range r.Dropped {
		if err := os.Remove(filepath.Join(r.dir, p.File)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return writeError(filepath.Join(r.dir, p.File), err)
		}
	}
	return nil
}

func requireEmpty(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return writeError(dir, err)
	}
	for _, e := range entries {
		if e.Name() != ".lock" && !strings.HasPrefix(e.Name(), "."+ManifestName) {
			return fmt.Errorf("%s exists and is not empty; choose a new folder with -o", dir)
		}
	}
	return nil
}

func (r *Run) reopen() error {
	old, err := ReadManifest(r.dir)
	if err != nil {
		return err
	}
	if old.Kind != Imported || r.Kind != Imported {
		return fmt.Errorf("%s exists and already holds a run, and samples are never overwritten; choose a new folder with -o, or for a collector --resume", r.dir)
	} else if old.Dropped != nil {
		return fmt.Errorf("%s has had its samples dropped; choose a new folder with -o", r.dir)
	}
	RemoveLeftovers(r.dir)
	RemoveLeftovers(filepath.Join(r.dir, "source"))
	r.Manifest, r.oldParts, r.oldSources = *old, len(old.Parts), len(old.Sources)
	return nil
}

// Close drops whatever was not published, and releases the folder.
func (r *Run) Close() {
	if r.part != nil {
		r.part.Discard()
	}
	_ = r.lock.Close()
}

// Abandon takes back the parts and originals added since the run was opened, none of which has been published, and a new run altogether.
// What cannot be removed does no harm, since run.json does not list it.
func (r *Run) Abandon() {
	if r.part != nil {
		r.part.Discard()
	}
	var names []string
	for _, p := range r.Parts[r.oldParts:] {
		names = append(names, p.File)
	}
	for _, s := range r.Sources[r.oldSources:] {
		if !slices.ContainsFunc(r.Sources[:r.oldSources], func(old Source) bool { return old.File == s.File }) {
			names = append(names, s.File)
		}
	}
	if r.isNew {
		names = append(names, "source", r.Models, ManifestName, ".lock")
	}
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return name == "" }) {
		_ = os.Remove(filepath.Join(r.dir, name))
	}
	if r.madeFolder {
		_ = os.Remove(r.dir)
	}
}

// Write adds a series to the open part.
func (r *Run) Write(s *table.Series) (err error) {
	// A collector ends its parts between rounds, so that no pair is ever half there.
	if r.part != nil && r.part.rows >= partRows && r.Kind != Collected {
		if err := r.endPart(); err != nil {
			return err
		}
	}
	if r.part == nil {
		origin := Origin{Stage: r.Kind}
		if r.part, err = CreateSamples(filepath.Join(r.dir, partName(len(r.Parts))), origin, false); err != nil {
			return err
		}
	}
	r.noteLabels(s.Labels)
	return r.part.Write(s, nil)
}

// noteLabels raises the run's format once anything in it has labels.
func (r *Run) noteLabels(labels string) {
	if labels != "" {
		r.FormatVersion = max(r.FormatVersion, formatLabelled)
	}
}

func (r *Run) endPart() error {
	part := r.part
	if r.part = nil; part == nil {
		return nil
	}
	defer part.Discard()
	if err := part.Close(); err != nil {
		return err
	}
	p, err := describePart(r.dir, partName(len(r.Parts)))
	if err == nil {
		r.Parts = append(r.Parts, p)
	}
	return err
}

// Publish ends the open part and writes run.json. All that was written before is then safe.
func (r *Run) Publish() error {
	if err := r.endPart(); err != nil {
		return err
	}
	r.noteLabels(r.Labels)
	return WriteFile(filepath.Join(r.dir, ManifestName), func(w io.Writer) error {
		enc := json.NewEncoder(w)
		enc.SetIndent("", "  ")
		enc.SetEscapeHTML(false)
		return enc.Encode(&r.Manifest)
	})
}

// AddModels puts imported models beside those that the run has.
func (r *Run) AddModels(models []table.Model) error {
	path := filepath.Join(r.dir, modelsName)
	f, err := Open(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && r.Models == "":
	case err != nil:
		return err
	case f.Origin.Stage != Imported:
		f.Close()
		return fmt.Errorf("%s is in the way of the imported models; move it out of the run", path)
	default:
		old, err := f.ReadModels()
		if f.Close(); err != nil {
			return err
		}
		// An import that was killed before it published may have left the same ones.
		added := map[string]bool{}
		for i := range models {
			added[models[i].RunID] = true
		}
		models = append(slices.DeleteFunc(old, func(m table.Model) bool { return added[m.RunID] }), models...)
	}
	r.Models = modelsName
	return WriteModels(path, Origin{Stage: Imported}, func(write func(*table.Model) error) (err error) {
		for i := 0; err == nil && i < len(models); i++ {
			r.noteLabels(models[i].Labels)
			err = write(&models[i])
		}
		return err
	})
}

// Owns reports whether path is one of a run's own files, which no output may replace.
func Owns(path string) bool {
	dir, name := filepath.Split(path)
	if !IsRun(filepath.Join(dir, ".")) {
		return false
	}
	if name == modelsName {
		m, err := ReadManifest(filepath.Join(dir, "."))
		return err != nil || m.Models != ""
	}
	isPart, _ := filepath.Match("part-*.parquet", name)
	return isPart || name == ManifestName
}

// KeepSource copies an original into the run, under a name no other has, and lists it.
func (r *Run) KeepSource(s Source, content io.Reader) error {
	if err := MakeFolder(filepath.Join(r.dir, "source")); err != nil {
		return err
	}
	name := filepath.Base(s.File)
	s.File = "source/" + name
	for _, other := range r.Sources {
		if other.File == s.File && other.SHA256 != s.SHA256 {
			s.File = "source/" + s.SHA256[:12] + "-" + name
		}
	}
	err := WriteFile(filepath.Join(r.dir, s.File), func(w io.Writer) error {
		_, err := io.Copy(w, content)
		return err
	})
	if err == nil {
		r.Sources = append(r.Sources, s)
	}
	return err
}

// LockWarning is empty unless the run's folder could not be locked.
func (r *Run) LockWarning() string { return r.lock.Warning }
