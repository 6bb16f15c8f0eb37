package output

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/hierarchy"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/version"
	"github.com/pongfit/pongfit/models/health"
	"github.com/pongfit/pongfit/pipelines/internal/derive"
	"github.com/pongfit/pongfit/pipelines/internal/verdicts"
	"github.com/pongfit/pongfit/table"
)

// source is the emit.Source of some tables.
type source struct {
	tables      *derive.Tables
	judging     verdicts.Options
	hierarchies []*hierarchy.Hierarchy // of the models that were last asked for, so that the tree agrees with them
}

func (s *source) Models(names ...string) (all []table.Model, err error) {
	s.hierarchies, err = s.tables.Models().Named(names).EachChecked(func(m *table.Model) error {
		all = append(all, *m)
		return nil
	})
	return all, err
}

func (s *source) Topology() (_ []table.Membership, err error) {
	if s.hierarchies == nil {
		s.hierarchies, err = s.tables.Hierarchies()
		if err != nil {
			return nil, err
		}
	}
	return s.tables.Memberships(s.hierarchies)
}

func (s *source) Histograms(each func(*table.Histogram)) error {
	if inputs := s.tables.Inputs(); !inputs.Has(store.Samples, store.Histograms) {
		return fmt.Errorf("%s; %w", inputs.Describe(), derive.ErrNoDistribution)
	}
	return s.tables.EachHistogram(func(h *table.Histogram) error {
		each(h)
		return nil
	})
}

func (s *source) Summaries(isWanted func(*table.Key) bool, each func(*table.Summary)) error {
	if !s.tables.Inputs().Has(store.Samples, store.Summaries) {
		return nil
	}
	return s.tables.EachSummary(func(summary *table.Summary) error {
		if isWanted(&summary.Key) {
			each(summary)
		}
		return nil
	})
}

func (s *source) Samples(isWanted func(*table.Key) bool, each func(*table.Series)) error {
	return s.tables.EachPiece(isWanted, each)
}

func (s *source) Verdicts() ([]*health.Verdict, error) { return verdicts.Judge(s.tables, s.judging) }

// Runs is beyond emit.Source. The outputs that tune a library ask for it.
func (s *source) Runs() []table.Run { return s.tables.Runs() }

func (s *source) Origin() []string { return OriginLines(s.tables) }

// OriginLines says what an output was made from, for a comment in it.
func OriginLines(tables *derive.Tables) []string {
	const mostInputs = 5
	origin := tables.Origin(store.Models)
	lines := []string{"Made by pongfit " + version.String() + "; do not edit."}
	var names []string
	digests := map[string][]string{}
	for _, in := range origin.Inputs {
		if digests[in.Name] == nil {
			names = append(names, in.Name)
		}
		digests[in.Name] = append(digests[in.Name], fmt.Sprintf("%.12s", in.SHA256))
	}
	for _, name := range names[:min(len(names), mostInputs)] {
		own := digests[name]
		if len(own) > 1 {
			name = fmt.Sprintf("%d named %s", len(own), name)
		}
		lines = append(lines, fmt.Sprintf("Input: %s (sha256 %s)", name, text.Few(own)))
	}
	if more := len(names) - mostInputs; more > 0 {
		lines = append(lines, fmt.Sprintf("Input: and %d more", more))
	}
	var options []string
	for _, name := range slices.Sorted(maps.Keys(origin.Options)) {
		options = append(options, name+" "+origin.Options[name])
	}
	if options != nil {
		lines = append(lines, "Options: "+strings.Join(options, ", "))
	}
	return lines
}
