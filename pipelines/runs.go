package pipelines

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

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
	var p struct {
		MPI       struct{ Version, Library string }
		Transport map[string]string `json:"transport_settings"`
		Kernel    string
		Timer     struct{ Source string }
		Placement []struct{ Host string }
	}
	if json.Unmarshal(m.Provenance, &p) == nil && p.Placement != nil {
		version, _, _ := strings.Cut(p.MPI.Version, ",")
		version, _, _ = strings.Cut(version, "\n")
		r.Setup = map[string]string{
			"MPI": strings.Join(strings.Fields(version), " "), "MPI library": p.MPI.Library, "kernel": p.Kernel, "clock": p.Timer.Source, "pongfit": m.Version,
		}
		maps.Copy(r.Setup, p.Transport)
	}
	if m.Status != store.Complete {
		r.Stopped = cmp.Or(m.Reason, "it is still running, or was killed")
		r.Hosts = hostsOf(m)
	}
	return r
}

// hostsOf lists the hosts of all a run's launches.
func hostsOf(m *store.Manifest) (hosts []string) {
	for _, launch := range append(slices.Clone(m.Earlier), store.Launch{Provenance: m.Provenance}) {
		var p struct{ Placement []struct{ Host string } }
		_ = json.Unmarshal(launch.Provenance, &p) // an import has none
		for _, place := range p.Placement {
			hosts = append(hosts, place.Host)
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}
