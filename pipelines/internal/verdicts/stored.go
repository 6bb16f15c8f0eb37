package verdicts

import (
	"fmt"
	"path/filepath"

	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/models/health"
	"github.com/pongfit/pongfit/pipelines/internal/input"
	"github.com/pongfit/pongfit/table"
)

// doubtIfRunFoundMore keeps a verdict without findings from being an all-clear, if the night's results folder has some.
// The recipe may have had limits that these options lack.
func doubtIfRunFoundMore(v *health.Verdict, inputs input.Set) {
	if len(v.Findings) > 0 {
		return
	}
	for _, in := range inputs.All() {
		if !in.HasResult(store.Findings) {
			continue
		}
		if name := filepath.Base(in.ResultsFolder()); table.IsNight(name) && name != v.Night {
			continue
		}
		count := 0
		err := in.ReadFindings(func(f *table.Finding) error {
			if f.Cluster == v.Cluster && f.Night == v.Night && f.Labels == v.Labels {
				count++
			}
			return nil
		})
		if err != nil {
			v.Doubts = append(v.Doubts, fmt.Sprintf("what run found with the recipe's settings is unknown: %v", err))
		} else if count > 0 {
			v.Doubts = append(v.Doubts, fmt.Sprintf(
				"run had %s on this night with the recipe's settings, which are not read here; see pongfit show %s",
				units.Count(count, "finding"), in.ResultPath(store.Findings)))
		}
	}
}
