// Package resume knows what a run had before this launch, so that nothing is measured twice.
package resume

import (
	"encoding/json"
	"hash/maphash"
	"maps"
	"reflect"
	"slices"

	"github.com/pongfit/pongfit/ingest/collect/internal/layout"
	"github.com/pongfit/pongfit/ingest/collect/internal/usage"
	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/provenance"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/table"
)

// Earlier is what a run has already. The zero value is a new run.
type Earlier struct {
	Last    provenance.Record // of its last launch
	Planned int

	series map[uint64]bool          // by the hash of their keys
	sizes  map[[2]table.End][]int64 // of its pairs' first attempts
	pairs  map[[2]table.End]bool    // that have any series
}

var seriesSeed = maphash.MakeSeed()

// Add notes one of the run's series.
func (e *Earlier) Add(k *table.Key) {
	if e.series == nil {
		e.series, e.sizes, e.pairs = map[uint64]bool{}, map[[2]table.End][]int64{}, map[[2]table.End]bool{}
	}
	e.pairs[[2]table.End{k.Src(), k.Dst()}] = true
	e.series[maphash.Comparable(seriesSeed, *k)] = true
	if traits := ops.Of(k.Op); traits.Pairwise && !traits.Probe && !traits.Loaded && k.Attempt.N == 0 {
		ends := [2]table.End{k.Src(), k.Dst()}
		e.sizes[ends] = append(e.sizes[ends], k.SizeBytes.N)
	}
}

// Has reports whether the run has a series.
func (e *Earlier) Has(k *table.Key) bool {
	return len(e.series) > 0 && e.series[maphash.Comparable(seriesSeed, *k)]
}

// HasPartOf reports whether the run has any series between two ends.
func (e *Earlier) HasPartOf(a, b table.End) bool {
	return e.pairs[[2]table.End{a, b}] || e.pairs[[2]table.End{b, a}]
}

// mayDiffer lists the settings that a later launch may change.
var mayDiffer = []string{"rounds", "serial", "procs", "seed"}

// CheckSettings fails if the settings would make the run's series unlike one another.
func (e *Earlier) CheckSettings(settings map[string]any) error {
	for _, name := range slices.Sorted(maps.Keys(e.Last.Settings)) {
		before := e.Last.Settings[name]
		// The settings are numbers, words and lists of them, and are compared as JSON reads them back.
		var now any
		spelled, _ := json.Marshal(settings[name])
		_ = json.Unmarshal(spelled, &now)
		if !reflect.DeepEqual(now, before) && !slices.Contains(mayDiffer, name) {
			was, _ := json.Marshal(before)
			return usage.Errorf("--resume: the run was begun with %s = %s; "+
				"give the same flags, or choose a new folder with -o", name, text.Excerpt(string(was)))
		}
	}
	return nil
}

// Remaining returns the rounds without the pairs that the run has at all the sizes, and how many such pairs it has.
// Pairs go by their hosts, since ranks shift when a node is left out, unless only ranks tell them apart:
// on one host, or where the user has listed them and the launch is as large as before.
func (e *Earlier) Remaining(
	rounds [][]layout.Pair, l *layout.Layout, sizes []int64, listed bool,
) (remaining [][]layout.Pair, pairsDone int) {
	if len(e.sizes) == 0 {
		return rounds, 0
	}
	byRank := len(l.Hosts) == 1 || listed && len(e.Last.Placement) == len(l.Places)
	idOf := func(a, b table.End) [2]string {
		id := [2]string{a.Host, b.Host}
		if byRank {
			id = [2]string{a.String(), b.String()}
		}
		slices.Sort(id[:])
		return id
	}
	measured := map[[2]string][]int64{}
	for ends, have := range e.sizes {
		id := idOf(ends[0], ends[1])
		measured[id] = append(measured[id], have...)
	}
	done := map[[2]string]bool{}
	for id, have := range measured {
		if !slices.ContainsFunc(sizes, func(size int64) bool { return !slices.Contains(have, size) }) {
			done[id] = true
		}
	}
	for _, round := range rounds {
		round = slices.DeleteFunc(round, func(p layout.Pair) bool { return done[idOf(l.End(p.A), l.End(p.B))] })
		if len(round) > 0 {
			remaining = append(remaining, round)
		}
	}
	return remaining, len(done)
}

// MissingHosts lists the hosts of the last launch that this one lacks.
func (e *Earlier) MissingHosts(l *layout.Layout) []string {
	missing := slices.DeleteFunc(e.Last.Hosts(), func(host string) bool { return l.Ranks[host] != nil })
	slices.SortFunc(missing, schema.CompareNames)
	return missing
}
