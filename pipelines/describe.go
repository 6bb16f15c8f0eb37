package pipelines

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pongfit/pongfit/internal/provenance"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/units"
)

// Description says what an input is, for people.
type Description struct {
	Path    string
	Table   string      // samples, summaries, histograms, models or topology
	OnClock bool        // it is a run of one-way times or collectives
	Facts   [][2]string // name and value
}

// Describe says what each input is, from its run.json or footer.
func (j *Job) Describe() ([]Description, error) {
	log := j.Log
	j.Log = Log{} // whatever is to be said of the inputs is said when they are read
	w, err := j.open()
	j.Log = log
	if err != nil {
		return nil, err
	}
	defer w.close()
	var all []Description
	for _, in := range w.inputs {
		d := Description{Path: in.path, Table: in.table, OnClock: in.onClock}
		if in.table == importedModels {
			d.Table = store.Models
		}
		if in.rows > 0 {
			d.add("holds", "%s of %s", units.Count(in.rows, "row"), in.table)
		}
		for _, from := range in.origin.Inputs {
			d.add("made from", "%s (sha256 %.12s)", from.Name, from.SHA256)
		}
		for _, name := range slices.Sorted(maps.Keys(in.origin.Options)) {
			if bound, err := strconv.ParseFloat(in.origin.Options[name], 64); name == clockBound && err == nil {
				d.add("clock", "times between ranks are within %s of the truth", units.Seconds(bound))
			} else {
				d.add(name, "%s", in.origin.Options[name])
			}
		}
		if in.manifest != nil {
			d.addRun(in.manifest)
		}
		all = append(all, d)
	}
	return all, nil
}

func (d *Description) add(name, format string, args ...any) {
	if value := fmt.Sprintf(format, args...); value != "" {
		d.Facts = append(d.Facts, [2]string{name, value})
	}
}

func (d *Description) addRun(m *store.Manifest) {
	d.add("status", "%s", describeStatus(m))
	if m.Synthetic {
		d.add("synthetic", "invented by pongfit synth, not measured")
	}
	d.add("run", "%s", m.RunID)
	d.add("cluster", "%s", m.Cluster)
	d.add("night", "%s", m.Night)
	for _, launch := range m.Earlier {
		d.add("resumed", "after a launch at %s that was %s", launch.Started.Format(time.RFC3339), launch.Ended)
	}
	d.add("command", "%s", strings.Join(m.Command, " "))
	p := provenance.Parse(m.Provenance)
	if p.Placement != nil {
		version, _, _ := strings.Cut(p.MPI.Version, ",")
		d.add("MPI", "%s (%s)", version, p.MPI.Library)
		d.add("placement", "%s on %s", units.Count(len(p.Placement), "rank"), units.Count(len(p.Hosts()), "host"))
	}
	for _, kind := range slices.Sorted(maps.Keys(p.Switches)) {
		d.add("switches", "%s: at %s bytes", strings.ReplaceAll(kind, "_", " "), strings.Trim(fmt.Sprint(p.Switches[kind]), "[]"))
	}
	for _, s := range m.Sources {
		d.add("source", "%s: %s", s.File, cmp.Or(strings.Join(s.Rules, "; "), s.Format))
	}
	for _, warning := range m.Warnings {
		d.add("warning", "%s", warning)
	}
}
