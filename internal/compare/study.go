package compare

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/numbering"
	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/table"
)

// Study gathers the summaries of the sides. It keeps a few numbers of each.
type Study struct {
	By string // the label or key column whose values are the sides; without it, inputs are

	sides      []*side
	launches   numbering.Of[launch]
	pairs      numbering.Of[pair]
	runs       map[string][]table.Run // by input
	settings   map[table.Key]bool     // what --by could tell apart
	unlabelled int                    // series without a value for By
}

// side is one input, or one value of By.
type side struct {
	name, value string // the name is the input's, or KEY=VALUE
	curves      map[curveKey][]observation
	probes      map[probeKey]*eagerLimit
	first, last time.Time // of its measurements, where known
}

// launch is one start of a program. Sides made by a label may share one.
type launch struct{ input, cluster, night, runID, source string }

// pair is two hosts, in order of name unless the direction matters. Either may be unknown.
type pair struct{ src, dst string }

// curveKey is what must be equal for times to be averaged over launches and pairs.
type curveKey struct {
	table.Key
	withinNode bool
}

// observation is one summary.
type observation struct {
	size         int64 // or noSize
	launch, pair int32
	logTime      float64
	halfWidth    float32 // of its interval in log time, if that comes from visits; else NaN
}

const noSize = -1

// AddInput records an input that has been added, even if it had no summary, and the runs behind it.
func (s *Study) AddInput(input string, runs []table.Run) {
	if s.By == "" {
		s.sideOf(input, nil)
	}
	if s.runs == nil {
		s.runs = map[string][]table.Run{}
	}
	s.runs[input] = append(s.runs[input], runs...)
}

// Add takes in a summary of an input. Of a pair and its retests, it should be given only those that count.
func (s *Study) Add(input string, sum *table.Summary) {
	key := sum.Key
	if s.settings == nil {
		s.settings = map[table.Key]bool{}
	}
	s.settings[(schema.AcrossPairs | schema.AcrossSizes).Of(&key)] = true
	traits := ops.Of(key.Op)
	isOfOneRank := key.Metric == table.MetricRankTime && key.SrcHost != ""
	if traits.Compute || isOfOneRank || traits.Probe && key.Metric != table.MetricUnmatchedSend {
		return
	}
	to := s.sideOf(input, &key)
	if to == nil {
		s.unlabelled++
		return
	}
	o := observation{size: noSize, logTime: math.Log(sum.Time), halfWidth: float32(math.NaN())}
	o.launch = s.launches.Number(launch{input, key.Cluster, key.Night, key.RunID, key.Source})
	withinNode := key.SrcHost != "" && key.SrcHost == key.DstHost
	if s.By != "" {
		labels.Clear(&key, s.By)
	}
	if key.Metric == table.MetricUnmatchedSend {
		to.addProbe(probeKey{o.launch, key.Labels, withinNode}, sum)
		return
	}
	if math.IsNaN(o.logTime) || math.IsInf(o.logTime, 0) {
		return
	}
	if key.SizeBytes.Known {
		o.size = key.SizeBytes.N
	}
	if !sum.MeasuredAt.IsZero() && sum.CILo > 0 {
		o.halfWidth = float32(math.Log(sum.CIHi/sum.CILo) / 2)
	}
	hosts := pair{key.SrcHost, key.DstHost}
	if !traits.Directed && hosts.dst < hosts.src {
		hosts = pair{hosts.dst, hosts.src}
	}
	o.pair = s.pairs.Number(hosts)

	across := schema.AcrossNights | schema.AcrossRuns | schema.AcrossAttempts | schema.AcrossPairs | schema.AcrossSizes
	if traits.Pairwise && !traits.Loaded {
		across |= schema.AcrossLayouts | schema.AcrossLoads
	}
	curve := curveKey{across.Of(&key), withinNode}
	to.curves[curve] = append(to.curves[curve], o)
	to.addTime(sum)
}

// sideOf returns the side that a key belongs to, or nil if it has no value for By.
func (s *Study) sideOf(input string, key *table.Key) *side {
	value, prefix := input, ""
	if s.By != "" {
		value, prefix = labels.Value(key, s.By), s.By+"="
		if value == "" {
			return nil
		}
	}
	for _, one := range slices.Backward(s.sides) {
		if one.value == value {
			return one
		}
	}
	added := &side{name: prefix + value, value: value}
	added.curves, added.probes = map[curveKey][]observation{}, map[probeKey]*eagerLimit{}
	s.sides = append(s.sides, added)
	return added
}

func (to *side) addTime(sum *table.Summary) {
	at := sum.MeasuredAt
	if at.IsZero() {
		return
	}
	if to.first.IsZero() || at.Before(to.first) {
		to.first = at
	}
	if at.After(to.last) {
		to.last = at
	}
}

// varying lists the labels and the columns that have several values and would make sensible sides.
func (s *Study) varying() []string {
	keys := slices.Collect(maps.Keys(s.settings))
	names := append(labelNames(keys), "cluster", "night", "source", "variant", "run_id")
	return slices.DeleteFunc(names, func(name string) bool {
		values := slices.DeleteFunc(valuesOf(keys, name), func(value string) bool { return value == "" })
		return len(values) < 2
	})
}

// labelNames returns the names of all labels among keys, sorted.
func labelNames(keys []table.Key) []string {
	var names []string
	for i := range keys {
		names = slices.AppendSeq(names, maps.Keys(labels.Map(keys[i].Labels)))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// valuesOf returns the values that a label or column has among keys, in table order.
func valuesOf(keys []table.Key, name string) []string {
	var values []string
	for i := range keys {
		values = append(values, labels.Value(&keys[i], name))
	}
	slices.SortFunc(values, schema.CompareNames)
	return slices.Compact(values)
}
