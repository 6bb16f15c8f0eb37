package collect

import (
	"cmp"
	"encoding/json"
	"hash/maphash"
	"maps"
	"reflect"
	"slices"

	"github.com/pongfit/pongfit/internal/provenance"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/table"
)

// earlier is what a resumed run has already.
type earlier struct {
	provenance.Record
	planned int
	series  map[uint64]bool
	sizes   map[[2]string][]int64 // by pair
}

var seriesSeed = maphash.MakeSeed()

func (e *earlier) has(k *table.Key) bool {
	return len(e.series) > 0 && e.series[maphash.Comparable(seriesSeed, *k)]
}

// pairID is the same in every launch: by host, since ranks shift when a node is left out, unless only ranks tell the pairs apart.
func (s *session) pairID(a, b table.End) [2]string {
	id := [2]string{a.Host, b.Host}
	if len(s.layout.hosts) == 1 || s.Pairs.Read != nil && len(s.earlier.Placement) == s.size {
		id = [2]string{a.String(), b.String()}
	}
	slices.Sort(id[:])
	return id
}

// resume takes over the names of the run that the sink has, if it has one.
func (s *session) resume() {
	e := earlier{series: map[uint64]bool{}, sizes: map[[2]string][]int64{}}
	byEnds := map[[2]table.End][]int64{}
	old, err := s.sink.Earlier(func(k *table.Key) {
		e.series[maphash.Comparable(seriesSeed, *k)] = true
		if ends := [2]table.End{k.Src(), k.Dst()}; k.Attempt.N == 0 && (k.Op == table.OpPingPong || k.Op == table.OpPLogP && k.Metric == table.MetricRTT) {
			byEnds[ends] = append(byEnds[ends], k.SizeBytes.N)
		}
	})
	if s.fail(err); old == nil || err != nil {
		return
	}
	if err := json.Unmarshal(old.Provenance, &e.Record); err != nil || e.Collector != s.provenance.Collector {
		s.fail(usagef("--resume: the run is one of collect %s; choose a new folder with -o", cmp.Or(e.Collector, "of another kind")))
	}
	e.planned = old.Planned
	s.earlier, s.provenance.Clock, s.provenance.Switches = e, e.Clock, e.Switches
	for ends, sizes := range byEnds {
		id := s.pairID(ends[0], ends[1])
		e.sizes[id] = append(e.sizes[id], sizes...)
	}
	s.report.RunID, s.report.Cluster, s.report.Night, s.report.Warnings = old.RunID, old.Cluster, old.Night, old.Warnings
}

// agrees fails if the settings would make the run's series unlike one another.
func (e *earlier) agrees(settings map[string]any) error {
	for _, name := range slices.Sorted(maps.Keys(e.Settings)) {
		var now any
		data, _ := json.Marshal(settings[name]) // numbers, words and lists of them
		_ = json.Unmarshal(data, &now)
		if !reflect.DeepEqual(now, e.Settings[name]) && !slices.Contains([]string{"rounds", "serial", "procs", "seed"}, name) {
			was, _ := json.Marshal(e.Settings[name])
			return usagef("--resume: the run was begun with %s = %s; give the same flags, or choose a new folder with -o", name, text.Excerpt(string(was)))
		}
	}
	return nil
}

func covers(have, wanted []int64) bool {
	return have != nil && !slices.ContainsFunc(wanted, func(size int64) bool { return !slices.Contains(have, size) })
}

func (s *session) isDone(p pair) bool {
	k := s.pairKey(p, 0, table.Key{})
	return covers(s.earlier.sizes[s.pairID(k.Src(), k.Dst())], s.Sizes)
}

func (e *earlier) pairsDone(sizes []int64) (n int) {
	for _, have := range e.sizes {
		if covers(have, sizes) {
			n++
		}
	}
	return n
}

// missing lists the hosts of the last launch that this one lacks.
func (e *earlier) missing(l *layout) []string {
	hosts := slices.SortedFunc(slices.Values(e.Hosts()), schema.CompareNames)
	return slices.DeleteFunc(hosts, func(host string) bool { return l.ranks[host] != nil })
}
