package pipelines

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/provenance"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/table"
)

// runs returns what the inputs say of the runs behind them.
func (w *work) runs() (all []table.Run) {
	for _, in := range w.inputs {
		switch {
		case in.manifest != nil:
			all = append(all, runOf(in.manifest))
		case in.result != nil:
			all = append(all, table.Run{ID: w.runID(in), Cluster: w.Ingest.Cluster, Night: w.Ingest.Night})
			all[len(all)-1].TransportWarnings = in.result.TransportWarnings
			for _, warning := range in.result.Warnings {
				all[len(all)-1].Warnings = append(all[len(all)-1].Warnings, strings.Replace(warning, in.path, in.id.Name, 1))
			}
		case in.table == store.Summaries:
			all = append(all, in.origin.Runs...)
		}
	}
	return all
}

func runOf(m *store.Manifest) table.Run {
	r := table.Run{ID: m.RunID, Cluster: m.Cluster, Night: m.Night, Warnings: m.Warnings}
	if c := m.Coverage; c != nil {
		r.Unit, r.Planned, r.Measured = c.Unit, c.Planned, c.Measured
	}
	if m.Synthetic {
		r.Warnings = append(slices.Clone(r.Warnings), "invented by pongfit synth, not measured")
	}
	r.Setup, r.TransportWarnings = provenance.Parse(m.Provenance).Setup(m.Version), m.TransportWarnings
	if m.Status != store.Complete {
		r.Stopped = cmp.Or(m.Reason, "it is still running, or was killed")
		r.Hosts = m.Hosts()
	}
	return r
}
