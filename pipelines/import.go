package pipelines

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/ingest"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// Import reads the job's inputs, which are other programs' output, into a run
// folder, and keeps the originals there. What the run has already is passed over.
// If any input cannot be read, nothing is added.
func (j *Job) Import(dir string) error {
	w, err := j.open()
	if err != nil {
		return err
	}
	defer w.close()
	for _, in := range w.inputs {
		if !in.isLog {
			return fmt.Errorf("%s needs no import; give it to clean, fit or emit as it is", in.path)
		}
	}
	if store.IsRun(dir) {
		old, err := store.ReadManifest(dir)
		if err != nil {
			return err
		}
		if w.dropImported(old); len(w.inputs) == 0 {
			return nil
		}
	}

	// The folder is made only once every input has been read without an error.
	models, err := w.storedModels(nil)
	if err != nil {
		return err
	}
	var run *store.Run
	w.scattered = true // so that the first batch comes after the last line, and comes even if it is empty
	err = w.series(selection{inputs: w.holding(store.Samples), whole: true, stage: "importing"}, func(batch []table.Series) (err error) {
		if run == nil {
			run, err = store.CreateRun(dir, store.Manifest{Kind: store.Imported, Version: Version(), Cluster: j.Ingest.Cluster, Night: j.Ingest.Night})
			if err == nil && slices.ContainsFunc(w.inputs, func(in *input) bool { return w.isImported(in, &run.Manifest) }) {
				err = fmt.Errorf("%s: %w", dir, ErrLocked) // another import finished meanwhile
			}
		}
		for i := 0; err == nil && i < len(batch); i++ {
			err = run.Write(&batch[i])
		}
		return err
	})
	if run != nil {
		defer run.Close()
	}
	if err == nil && models != nil {
		err = run.AddModels(models)
	}
	for i := 0; err == nil && i < len(w.inputs); i++ {
		err = w.keepSource(run, w.inputs[i])
	}
	if err != nil {
		return err
	}
	run.Status = store.Complete
	return run.Publish()
}

func (w *work) dropImported(m *store.Manifest) {
	w.inputs = slices.DeleteFunc(w.inputs, func(in *input) bool {
		is := w.isImported(in, m)
		if is {
			w.Log.say(Info, "%s is in the run already", in.path)
		}
		return is
	})
}

func (w *work) isImported(in *input, m *store.Manifest) bool {
	return slices.ContainsFunc(m.Sources, func(s store.Source) bool { return s.ID == w.importID(in) })
}

// importID is the same for two imports that give the same samples: of one
// content with the same options, and under the same name if that supplies hosts.
func (w *work) importID(in *input) string {
	identity := in.id.SHA256 + w.importFlags() + string(in.hostList)
	if pattern := w.Ingest.HostPattern; pattern != nil {
		identity += pattern.FindString(in.id.Name)
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(identity)))[:16]
}

func (w *work) runID(in *input) string { return in.id.Name + "@" + w.importID(in)[:8] }

func (w *work) keepSource(run *store.Run, in *input) error {
	run.Warnings = slices.Concat(run.Warnings, in.result.Warnings, in.result.Skipped)
	if in.hostList != nil {
		list := store.Source{ID: w.importID(in), File: hostListOf(in.id.Name), SHA256: fmt.Sprintf("%x", sha256.Sum256(in.hostList)), Format: "hosts"}
		if err := run.KeepSource(list, bytes.NewReader(in.hostList)); err != nil {
			return err
		}
	}
	return in.reopen(func(content io.ReadSeeker) error {
		return run.KeepSource(store.Source{
			ID: w.importID(in), File: in.id.Name, SHA256: in.id.SHA256, Format: in.result.Format, Options: w.importFlags(), Rules: in.result.Rules,
		}, content)
	})
}

// importFlags spells the import options as flags.
func (w *work) importFlags() string {
	o := &w.Ingest
	pattern := ""
	if o.HostPattern != nil {
		pattern = o.HostPattern.String()
	}
	var flags []string
	for _, f := range [][2]string{
		{"format", o.Format}, {"cluster", o.Cluster}, {"night", o.Night}, {"hosts", strings.Join(o.Hosts, ",")}, {"host-pattern", pattern},
		{"columns", strings.Join(o.Columns, ",")}, {"size-unit", o.SizeUnit}, {"time-unit", o.TimeUnit}, {"decimal", o.Decimal},
	} {
		if f[1] != "" {
			flags = append(flags, "--"+f[0]+" "+f[1])
		}
	}
	if o.RoundTrip {
		flags = append(flags, "--round-trip")
	}
	return strings.Join(flags, " ")
}

// readLog reads the samples in another program's output.
func (w *work) readLog(in *input, each func([]table.Series) error) error {
	var (
		batch  []table.Series
		result ingest.Result
		rows   int
	)
	err := in.reopen(func(file io.ReadSeeker) (err error) {
		result, err = ingest.Read(in.path, w.runID(in), file, w.Ingest, func(s *table.Series) error {
			if n := len(batch); n == 0 || batch[n-1].Key != s.Key {
				batch = append(batch, table.Series{Key: s.Key})
			}
			batch[len(batch)-1].Append(s)
			if rows++; rows%(1<<10) != 0 {
				return nil
			}
			full := batch
			batch = nil
			return each(full)
		})
		return err
	})
	if err != nil {
		return err
	}
	w.reportLog(in, result)
	return each(batch)
}

// reportLog says how a file was read, the first time.
func (w *work) reportLog(in *input, r ingest.Result) {
	if in.result != nil {
		return
	}
	in.result = &r
	for _, rule := range r.Rules {
		w.Log.say(Info, "%s: %s", in.path, rule)
	}
	for _, text := range r.Warnings {
		w.Log.say(Warning, "%s", text)
	}
	for _, text := range r.Skipped {
		w.Log.say(Partial, "%s", text)
	}
	if r.NSkipped > 0 {
		w.Log.say(Partial, "%s: %s read, %d skipped", in.path, units.Count(r.Rows, "row"), r.NSkipped)
	}
}
