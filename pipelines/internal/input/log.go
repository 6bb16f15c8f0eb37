package input

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/pongfit/pongfit/ingest"
	"github.com/pongfit/pongfit/internal/columns"
	"github.com/pongfit/pongfit/internal/options"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/pipelines/internal/notice"
	"github.com/pongfit/pongfit/table"
)

// hostListSuffix names the file that says who the numbered hosts of an archive or a table are.
const hostListSuffix = ".hosts"

// Log is another program's output, with the options that it is read with.
type Log struct {
	opener   opener
	folders  columns.Folders
	flags    string // those options, spelled
	path     string
	id       store.InputID
	spool    *os.File       // of a pipe
	hostList []byte         // beside a file of foreign models
	result   *ingest.Result // nil until it has been read
}

// openLog identifies another program's output by its unpacked content.
func (o opener) openLog(in *Input, spool *os.File) error {
	log := &Log{opener: o, folders: in.place.folders, flags: options.SpellImport(o.Ingest), path: in.Path, spool: spool}
	head, digest, err := log.scan()
	if err != nil {
		return err
	}
	if bytes.HasPrefix(head, []byte("PAR1")) {
		return fmt.Errorf("%s is Parquet, which cannot be read from a pipe or through gzip or zstd; "+
			"save it as it is, and name that", in.Path)
	}
	in.ID.SHA256 = digest
	log.id = in.ID
	in.Log = log
	if ingest.HoldsModels(head, o.Ingest) {
		in.Table = ImportedModels
		log.hostList, err = store.ReadSmall(in.Path + hostListSuffix)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if o.KeepGoing {
		return log.try(in.Table)
	}
	return nil
}

// scan returns the start of the unpacked content, and the digest of all of it.
func (l *Log) scan() (head []byte, digest string, err error) {
	const headBytes = 1 << 13
	hash := sha256.New()
	err = l.withContent(func(content io.ReadSeeker) (err error) {
		head, err = io.ReadAll(io.LimitReader(io.TeeReader(content, hash), headBytes))
		if err == nil {
			_, err = io.Copy(hash, content)
		}
		if err != nil {
			return fmt.Errorf("cannot read %s: %w", l.path, err)
		}
		return nil
	})
	return head, fmt.Sprintf("%x", hash.Sum(nil)), err
}

// try reads the whole log in silence, since a fault may lie deep in it, and its earlier rows could not be taken back.
func (l *Log) try(holds string) error {
	trial := *l
	trial.opener.Log = notice.Log{}
	trial.opener.repeats = newRepeats()
	if holds == ImportedModels {
		_, err := trial.readModels()
		return err
	}
	return trial.ReadRows(func(*Rows) error { return nil })
}

// ImportID is the same for two imports that give the same samples: of one content with the same options, and under
// the same name if that supplies hosts or labels.
func (l *Log) ImportID() string {
	o := &l.opener.Ingest
	fromName := strings.Join(o.HostsInName(l.path), ",") + o.LabelsInName(l.path)
	identity := l.id.SHA256 + l.flags + string(l.hostList) + fromName
	for _, folder := range l.folders {
		identity += folder.Name + "=" + folder.Value
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(identity)))[:16]
}

func (l *Log) runID() string { return l.id.Name + "@" + l.ImportID()[:8] }

// ReadRows reads the log's samples, in batches that are each's to keep.
func (l *Log) ReadRows(each func(*Rows) error) error {
	const batchRows = 1 << 12
	batch := &Rows{}
	add := func(s *table.Series) error {
		batch.add(s)
		if len(batch.rows) < batchRows {
			return nil
		}
		full := batch
		batch = &Rows{rows: make([]row, 0, batchRows), keys: make([]table.Key, 0, len(full.keys)+1)}
		return each(full)
	}
	var result ingest.Result
	err := l.withContent(func(content io.ReadSeeker) (err error) {
		result, err = ingest.Read(l.path, l.runID(), content, l.opener.Ingest, placedRows(l.folders, add))
		return err
	})
	if err != nil && result.Rows == 0 {
		return l.opener.withHint(l.path, err)
	}
	if err != nil {
		return err
	}
	l.report(result)
	return each(batch)
}

func (l *Log) readModels() (models []table.Model, err error) {
	var result ingest.Result
	err = l.withContent(func(content io.ReadSeeker) (err error) {
		models, result, err = ingest.ReadModels(l.path, l.runID(), content, l.hostList, l.opener.Ingest)
		return err
	})
	if err != nil {
		return nil, err
	}
	l.report(result)
	return models, nil
}

// report says how the log was read, the first time.
func (l *Log) report(r ingest.Result) {
	if l.result != nil {
		return
	}
	l.result = &r
	log := l.opener.Log
	for _, rule := range r.Rules {
		log.Say(notice.Info, "%s: %s", l.path, rule)
	}
	l.opener.repeats.say(log, l.path, &r)
	for _, text := range r.Skipped {
		log.Say(notice.Partial, "%s", text)
	}
	if r.NSkipped > 0 {
		log.Say(notice.Partial, "%s: %s read, %d skipped", l.path, units.Count(r.Rows, "row"), r.NSkipped)
	}
}

// run describes a log that has been read.
// It names the file without its folder, so that a table does not depend on that.
func (l *Log) run() table.Run {
	o := &l.opener.Ingest
	run := table.Run{
		ID: l.runID(), Cluster: o.Cluster, Night: o.Night, Labels: o.Labels, TransportWarnings: l.result.TransportWarnings,
		Missing: l.missing(),
	}
	for _, warning := range l.result.Warnings {
		run.Warnings = append(run.Warnings, strings.Replace(warning, l.path, l.id.Name, 1))
	}
	return run
}

func (l *Log) missing() (pairs []table.MissingPair) {
	for _, k := range l.result.Missing {
		pairs = append(pairs, table.MissingPair{Src: k.SrcHost, Dst: k.DstHost, Night: k.Night, Labels: k.Labels})
	}
	return pairs
}

// KeepIn stores the original of a log that has been read in a run, with what there was to say about it.
func (l *Log) KeepIn(run *store.Run) error {
	run.Warnings = append(run.Warnings, l.result.Warnings...)
	run.Warnings = append(run.Warnings, l.result.Skipped...)
	run.TransportWarnings = append(run.TransportWarnings, l.result.TransportWarnings...)
	run.Missing = append(run.Missing, l.missing()...)
	if l.hostList != nil {
		list := store.Source{
			ID: l.ImportID(), File: l.id.Name + hostListSuffix, Format: "hosts",
			SHA256: fmt.Sprintf("%x", sha256.Sum256(l.hostList)),
		}
		if err := run.KeepSource(list, bytes.NewReader(l.hostList)); err != nil {
			return err
		}
	}
	source := store.Source{
		ID: l.ImportID(), File: l.id.Name, SHA256: l.id.SHA256,
		Format: l.result.Format, Options: l.flags, Rules: l.result.Rules,
	}
	return l.withOriginal(func(original *io.SectionReader) error { return run.KeepSource(source, original) })
}

// withOriginal calls use with the file's bytes as they are.
func (l *Log) withOriginal(use func(*io.SectionReader) error) error {
	file := l.spool
	if file == nil {
		opened, err := os.Open(l.path)
		if err != nil {
			return store.ReadError(l.path, err)
		}
		defer opened.Close()
		file = opened
	}
	info, err := file.Stat()
	if err != nil {
		return store.ReadError(l.path, err)
	}
	return use(io.NewSectionReader(file, 0, info.Size()))
}

// withContent calls use with the file's unpacked content.
func (l *Log) withContent(use func(io.ReadSeeker) error) error {
	return l.withOriginal(func(original *io.SectionReader) error {
		content, err := store.NewContent(original)
		if err != nil {
			return fmt.Errorf("cannot read %s: %w", l.path, err)
		}
		defer content.Close()
		return use(content)
	})
}
