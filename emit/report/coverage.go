package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/models/health"
	"github.com/pongfit/pongfit/table"
)

// coverageOf says how much of a night's cluster was measured.
func coverageOf(v *health.Verdict, p *pairs) string {
	if p == nil || len(p.Pairs) == 0 {
		return ""
	}
	between, nodes := 0, len(p.hosts)
	for _, ends := range p.Pairs {
		if ends[0] != ends[1] {
			between++
		}
	}
	possible := nodes * (nodes - 1) / 2
	words := fmt.Sprintf("%d of the %s of %s", between, units.Count(possible, "pair"), units.Count(nodes, "node"))
	switch {
	case slices.ContainsFunc(v.Findings, func(f table.Finding) bool { return f.Kind == table.FindingCoverage }):
		return "Partial: " + words + ", and the findings say what is missing."
	case between < possible:
		return "A sample: " + words + "."
	}
	return "Measured: " + words + "."
}

func runTable(runs []table.Run) (body rows) {
	for i := range runs {
		r, measured := &runs[i], "-"
		if r.Unit != "" {
			measured = fmt.Sprintf("%d of %s", r.Measured, units.Count(r.Planned, r.Unit))
		}
		body = append(body, []string{cmp.Or(r.ID, "a file"), measured, statusOf(r), strings.Join(r.Warnings, "; ")})
	}
	return headed(body, "Run", "Measured", "Status", "Warnings")
}

// statusOf calls a run complete only if it says what it planned, and has all of that.
func statusOf(r *table.Run) string {
	switch {
	case r.Stopped != "":
		return "partial: " + r.Stopped
	case len(r.Absent) > 0:
		return "partial: without " + topology.Compress(slices.Sorted(maps.Keys(r.Absent)))
	case len(r.Missing) > 0:
		return "partial: no times for " + units.Count(len(r.Missing), "pair") + " that it names"
	case r.Unit == "":
		return "not known, since it does not say what was planned"
	case r.Measured < r.Planned:
		return "partial"
	}
	return "complete, as planned"
}
