package input

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/pongfit/pongfit/internal/provenance"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/table"
)

const inventedWarning = "invented by pongfit synth, not measured"

func openRun(in *Input) error {
	m, err := store.ReadManifest(in.Path)
	if err != nil {
		return err
	}
	info := in.info
	*in = *OfRun(in.Path, m)
	in.info = info
	switch {
	case in.Rows == 0 && m.Models != "":
		in.Table = ImportedModels
	case m.Dropped != nil:
		return fmt.Errorf("%s had its samples dropped on %s; name its night's results instead",
			in.Path, m.DroppedAt.Format(time.DateOnly))
	case in.Rows == 0:
		return fmt.Errorf("%s holds no samples (it is %s); measure again", in.Path, DescribeStatus(m))
	}
	return nil
}

// OfRun returns the samples of a run whose run.json has been read, however few they are.
func OfRun(path string, m *store.Manifest) *Input {
	// What later stages need of the provenance travels on in the footers.
	record := provenance.Parse(m.Provenance)
	in := &Input{
		Path: path, ID: store.InputID{Name: filepath.Base(path), SHA256: m.Digest()}, Table: store.Samples, Manifest: m,
		Origin:  store.Origin{Options: map[string]string{}, Topology: record.Topology},
		OnClock: record.Collector == "oneway" || record.Collector == "collective",
	}
	for _, part := range m.Parts {
		in.Rows += part.Rows
	}
	if record.Confidence() != 0 {
		in.Origin.Options[OptionConfidence] = fmt.Sprint(record.Confidence())
	}
	if in.OnClock {
		in.Origin.Options[OptionClockBound] = strconv.FormatFloat(record.Clock.Bound, 'g', -1, 64)
	}
	return in
}

// ModelsOfRun returns the models that were imported into a run, without its samples.
func ModelsOfRun(path string, m *store.Manifest) *Input {
	id := store.InputID{Name: filepath.Base(path), SHA256: m.Digest()}
	return &Input{Path: path, ID: id, Table: ImportedModels, Manifest: m}
}

// RunOf returns what later stages know of a run.
func RunOf(m *store.Manifest) table.Run {
	record := provenance.Parse(m.Provenance)
	run := table.Run{
		ID: m.RunID, Cluster: m.Cluster, Night: m.Night, Labels: m.Labels,
		Setup:    record.Setup(m.Version),
		Warnings: m.Warnings, TransportWarnings: m.TransportWarnings, Absent: m.Absent, Missing: m.Missing,
		Algorithms: record.Algorithms,
	}
	if c := m.Coverage; c != nil {
		run.Unit, run.Planned, run.Measured = c.Unit, c.Planned, c.Measured
	}
	if m.Synthetic {
		run.Warnings = append(slices.Clone(run.Warnings), inventedWarning)
	}
	if m.Status != store.Complete {
		run.Stopped = cmp.Or(m.Reason, "it is still running, or was killed")
		run.Hosts = m.Hosts()
	}
	return run
}

// DescribeStatus says how far a run has come, to follow "it is".
func DescribeStatus(m *store.Manifest) string {
	status := m.Status
	switch {
	case m.Status == store.Running:
		status = "unfinished: still running, or killed"
	case m.Reason != "":
		status += ": " + m.Reason
	}
	if c := m.Coverage; c != nil {
		status += fmt.Sprintf("; %d of %d %ss measured", c.Measured, c.Planned, c.Unit)
	}
	return status
}
