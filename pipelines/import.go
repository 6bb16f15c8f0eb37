package pipelines

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/store"
)

// Import reads the job's inputs, which are other programs' output, into a run
// folder, and keeps the originals there. What the run has already is passed over.
// If any input cannot be read, nothing is added, unless the job is to keep going.
func (j *Job) Import(dir string) error {
	j.output, _ = os.Stat(dir) // nil if it is new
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
	run, err := store.CreateRun(dir, store.Manifest{Kind: store.Imported, Version: Version(), Cluster: j.Ingest.Cluster, Night: j.Ingest.Night})
	if err != nil {
		return err
	}
	defer run.Close()
	if w.dropImported(&run.Manifest); len(w.inputs) == 0 {
		return nil
	}
	if err = w.importInto(run); err != nil {
		run.Abandon()
	}
	return err
}

func (w *work) importInto(run *store.Run) error {
	models, err := w.storedModels(nil)
	if err != nil {
		return err
	}
	// One core reads while another writes.
	err = inOrder(1, func(yield func(*logRows) error) (err error) {
		for i, in := range w.holding(store.Samples) {
			if w.Log.progress("importing", int64(i), int64(len(w.inputs))); err == nil {
				err = w.readLog(in, yield)
			}
		}
		return err
	}, func(b *logRows) *logRows { return b }, func(b *logRows) error { return b.each(run.Write) })
	for i := 0; err == nil && i < len(w.inputs); i++ {
		err = w.keepSource(run, w.inputs[i])
	}
	if err == nil && models != nil {
		err = run.AddModels(models)
	}
	if err != nil {
		return err
	}
	run.Status = store.Complete
	return run.Publish()
}

func (w *work) dropImported(m *store.Manifest) {
	has := map[string]bool{}
	for _, s := range m.Sources {
		has[s.ID] = true
	}
	w.inputs = slices.DeleteFunc(w.inputs, func(in *input) bool {
		if has[w.importID(in)] {
			w.Log.say(Info, "%s is in the run already", in.path)
		}
		return has[w.importID(in)]
	})
}

// importID is the same for two imports that give the same samples: of one
// content with the same options, and under the same name if that supplies hosts.
func (w *work) importID(in *input) string {
	identity := in.id.SHA256 + w.importFlags() + string(in.hostList)
	identity += strings.Join(w.Ingest.HostsInName(in.path), ",")
	return fmt.Sprintf("%x", sha256.Sum256([]byte(identity)))[:16]
}

func (w *work) runID(in *input) string { return in.id.Name + "@" + w.importID(in)[:8] }

func (w *work) keepSource(run *store.Run, in *input) error {
	run.Warnings = append(append(run.Warnings, in.result.Warnings...), in.result.Skipped...)
	run.TransportWarnings = append(run.TransportWarnings, in.result.TransportWarnings...)
	if in.hostList != nil {
		list := store.Source{ID: w.importID(in), File: hostListOf(in.id.Name), SHA256: fmt.Sprintf("%x", sha256.Sum256(in.hostList)), Format: "hosts"}
		if err := run.KeepSource(list, bytes.NewReader(in.hostList)); err != nil {
			return err
		}
	}
	return in.original(func(content *io.SectionReader) error {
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
