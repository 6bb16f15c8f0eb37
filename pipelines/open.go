package pipelines

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pongfit/pongfit/ingest"
	"github.com/pongfit/pongfit/internal/provenance"
	"github.com/pongfit/pongfit/internal/store"
)

// open looks at the inputs. Close the work after use.
func (j *Job) open() (*work, error) {
	if len(j.Inputs) == 0 {
		return nil, errors.New("no input; name a run folder, a Parquet file or a benchmark's output")
	}
	w := &work{Job: j}
	paths, optional, err := j.expand()
	if err != nil {
		return nil, err
	}
	seen := map[string]string{}
	var first error
	for _, path := range paths {
		in, err := w.openInput(path)
		if first = cmp.Or(first, err); err != nil && j.KeepGoing {
			j.Log.say(Partial, "passed over: %v", err)
			continue
		} else if err != nil {
			return nil, w.withHint(err, len(paths))
		}
		// Samples read twice would seem surer than they are.
		identity := in.id.SHA256
		if in.isLog {
			identity = w.importID(in)
		}
		if other, twice := seen[identity]; twice {
			j.Log.say(Warning, "%s holds the same data as %s, which is read once", path, other)
			continue
		}
		seen[identity], in.optional = path, optional[path]
		if m := in.manifest; m != nil && m.Status != store.Complete {
			j.Log.say(Partial, "%s is %s", path, describeStatus(m))
		}
		w.inputs, w.scattered = append(w.inputs, in), w.scattered || in.isLog && in.table == store.Samples
	}
	if w.inputs == nil {
		return nil, fmt.Errorf("no input could be read; the first: %w", first)
	}
	return w, cmp.Or(w.checkParts(), w.findTopology())
}

func (w *work) withHint(err error, inputs int) error {
	if inputs > 1 && !w.KeepGoing {
		return fmt.Errorf("%w\n--keep-going carries on past such a file", err)
	}
	return err
}

// checkParts refuses a run's part beside the run itself.
func (w *work) checkParts() error {
	for _, in := range w.inputs {
		if in.isLog || in.manifest != nil || in.table != store.Samples {
			continue
		}
		dir, err := os.Stat(filepath.Dir(in.path))
		for _, run := range w.inputs {
			if err == nil && run.manifest != nil && os.SameFile(dir, run.info) &&
				slices.ContainsFunc(run.manifest.Parts, func(p store.Part) bool { return p.File == filepath.Base(in.path) }) {
				return fmt.Errorf("%s is a part of %s and would count twice; name only one of them", in.path, run.path)
			}
		}
	}
	return nil
}

func (w *work) openInput(path string) (in *input, err error) {
	in = &input{path: path, table: store.Samples, id: store.InputID{Name: filepath.Base(path)}}
	if path == "-" {
		in.path, in.id.Name = "stdin", "stdin"
	} else if in.info, err = os.Stat(path); err != nil {
		return nil, store.ReadError(path, err)
	}
	switch {
	case in.info != nil && in.info.IsDir():
		return in, in.openRun()
	case in.info != nil && in.info.Mode()&os.ModeCharDevice != 0:
		return nil, fmt.Errorf("%s is a device; name a file, or - for standard input", path)
	case in.info == nil || !in.info.Mode().IsRegular():
		if in.spool, err = w.spool(path); err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", in.path, err)
		}
		return in, w.openLog(in)
	}
	isParquet, err := store.IsParquet(path)
	if err != nil {
		return nil, err
	}
	if !isParquet {
		return in, w.openLog(in)
	}
	if in.id.SHA256, _, err = store.Digest(path); err != nil {
		return nil, err
	}
	return in, withFile(path, func(f *store.File) error {
		if in.table, in.rows, in.origin, in.sorted = f.Table, f.Rows, f.Origin, f.Ours; in.rows == 0 && in.table != store.Findings {
			return fmt.Errorf("%s has no rows; check the step that made it", path)
		}
		return nil
	})
}

// spool keeps what a pipe gives for as long as the job lives, since one verb may open its inputs twice.
func (j *Job) spool(path string) (f *os.File, err error) {
	if f = j.spools[path]; f != nil {
		return f, nil
	}
	pipe := os.Stdin
	if path != "-" {
		if pipe, err = os.Open(path); err != nil {
			return nil, err
		}
		defer pipe.Close()
	}
	if f, err = store.Spool(pipe); j.spools == nil {
		j.spools = map[string]*os.File{}
	}
	j.spools[path] = f
	return f, err
}

// openLog identifies another program's output by its unpacked content.
func (w *work) openLog(in *input) error {
	in.isLog = true
	err := in.reopen(func(content io.ReadSeeker) error {
		hash := sha256.New()
		head, err := io.ReadAll(io.LimitReader(io.TeeReader(content, hash), 1<<13))
		if err == nil {
			_, err = io.Copy(hash, content)
		}
		switch in.id.SHA256 = fmt.Sprintf("%x", hash.Sum(nil)); {
		case err != nil:
			return fmt.Errorf("cannot read %s: %w", in.path, err)
		case strings.HasPrefix(string(head), "PAR1"):
			return fmt.Errorf("%s is Parquet, which cannot be read from a pipe or through gzip or zstd; save it as it is, and name that", in.path)
		case ingest.HoldsModels(head, w.Ingest):
			in.table = importedModels
			return in.readHostList()
		}
		return nil
	})
	if err != nil || !w.KeepGoing {
		return err
	}
	// A fault may lie deep in a file, whose earlier rows could not then be taken back.
	trial, dry := *in, &work{Job: &Job{Ingest: w.Ingest}}
	if in.table == importedModels {
		_, err = dry.readForeignModels(&trial)
		return err
	}
	return dry.readLog(&trial, func(*logRows) error { return nil })
}

func (in *input) openRun() (err error) {
	if in.manifest, err = store.ReadManifest(in.path); err != nil {
		return err
	}
	for _, p := range in.manifest.Parts {
		in.rows += p.Rows
	}
	// What later stages need of the provenance travels on in the footers.
	p := provenance.Parse(in.manifest.Provenance)
	in.origin = store.Origin{Options: map[string]string{}, Topology: p.Topology}
	if p.Confidence() != 0 {
		in.origin.Options["confidence"] = fmt.Sprint(p.Confidence())
	}
	if in.onClock = p.Collector == "oneway" || p.Collector == "collective"; in.onClock {
		in.origin.Options[clockBound] = strconv.FormatFloat(p.Clock.Bound, 'g', -1, 64)
	}
	if in.id.SHA256 = in.manifest.Digest(); in.rows == 0 && in.manifest.Models != "" {
		in.table = importedModels
	} else if in.manifest.Dropped != nil {
		return fmt.Errorf("%s had its samples dropped on %s; name its night's results instead", in.path, in.manifest.DroppedAt.Format(time.DateOnly))
	} else if in.rows == 0 {
		return fmt.Errorf("%s holds no samples (it is %s); measure again", in.path, describeStatus(in.manifest))
	}
	return nil
}

// original calls use with a file's bytes as they are.
func (in *input) original(use func(*io.SectionReader) error) (err error) {
	f := in.spool
	if f == nil {
		if f, err = os.Open(in.path); err != nil {
			return store.ReadError(in.path, err)
		}
		defer f.Close()
	}
	info, err := f.Stat()
	if err != nil {
		return store.ReadError(in.path, err)
	}
	return use(io.NewSectionReader(f, 0, info.Size()))
}

// reopen calls use with a file's unpacked content.
func (in *input) reopen(use func(io.ReadSeeker) error) error {
	return in.original(func(file *io.SectionReader) error {
		content, err := store.NewContent(file)
		if err != nil {
			return fmt.Errorf("cannot read %s: %w", in.path, err)
		}
		defer content.Close()
		return use(content)
	})
}
