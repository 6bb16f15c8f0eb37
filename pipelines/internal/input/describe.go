package input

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
	"github.com/pongfit/pongfit/table"
)

// facts is names and values, for people.
type facts [][2]string

// add leaves an empty value out.
func (f *facts) add(name, format string, args ...any) {
	if value := fmt.Sprintf(format, args...); value != "" {
		*f = append(*f, [2]string{name, value})
	}
}

// Facts says what the input is, from its run.json or its footer.
func (in *Input) Facts() [][2]string {
	var f facts
	if in.Rows > 0 {
		f.add("holds", "%s of %s", units.Count(in.Rows, "row"), in.Table)
	}
	for _, from := range in.Origin.Inputs {
		f.add("made from", "%s (sha256 %.12s)", from.Name, from.SHA256)
	}
	for _, name := range slices.Sorted(maps.Keys(in.Origin.Options)) {
		value := in.Origin.Options[name]
		bound, err := strconv.ParseFloat(value, 64)
		if name == OptionClockBound && err == nil {
			f.add("clock", "times between ranks are within %s of the truth", units.Seconds(bound))
		} else {
			f.add(name, "%s", value)
		}
	}
	if in.Manifest != nil {
		f.addRun(in.Manifest)
	}
	return f
}

func (f *facts) addRun(m *store.Manifest) {
	f.add("status", "%s", DescribeStatus(m))
	if m.Synthetic {
		f.add("synthetic", inventedWarning)
	}
	f.add("run", "%s", m.RunID)
	f.add("cluster", "%s", m.Cluster)
	f.add("night", "%s", m.Night)
	f.add("labels", "%s", m.Labels)
	for _, launch := range m.Earlier {
		f.add("resumed", "after a launch at %s that was %s", launch.Started.Format(time.RFC3339), launch.Ended)
	}
	f.add("command", "%s", strings.Join(m.Command, " "))
	f.addProvenance(provenance.Parse(m.Provenance))
	for _, source := range m.Sources {
		f.add("source", "%s: %s", source.File, cmp.Or(strings.Join(source.Rules, "; "), source.Format))
	}
	for _, group := range provenance.GroupTransport(m.TransportWarnings) {
		f.add("warning", "%s", group)
	}
	for _, warning := range m.Warnings {
		isOfTransport := func(w table.TransportWarning) bool { return strings.HasSuffix(warning, w.Text) }
		if !slices.ContainsFunc(m.TransportWarnings, isOfTransport) {
			f.add("warning", "%s", warning)
		}
	}
}

func (f *facts) addProvenance(record *provenance.Record) {
	if record.Placement != nil {
		version, _, _ := strings.Cut(record.MPI.Version, ",")
		f.add("MPI", "%s (%s)", version, record.MPI.Library)
		f.add("placement", "%s on %s", units.Count(len(record.Placement), "rank"), units.Count(len(record.Hosts()), "host"))
	}
	f.add("sampled", "%s", record.WhySampled())
	for _, kind := range slices.Sorted(maps.Keys(record.Switches)) {
		sizes := strings.Trim(fmt.Sprint(record.Switches[kind]), "[]")
		f.add("switches", "%s: at %s bytes", strings.ReplaceAll(kind, "_", " "), sizes)
	}
}
