package hierarchy

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/models"
	"github.com/pongfit/pongfit/table"
)

// classifier takes in one night's pair models. It keeps a few times of every pair, from which
// the tree is found, and a bounded sample of whole models, from which the classes are.
type classifier struct {
	Hierarchy
	hosts map[string]int32 // numbered as they come
	kinds map[modelKind]*pairSample
}

// modelKind is what models must share to be pooled.
type modelKind struct{ name, op, metric, variant string }

func newClassifier(k *table.Key) *classifier {
	return &classifier{
		Hierarchy: Hierarchy{Cluster: k.Cluster, Night: k.Night, Labels: k.Labels},
		hosts:     map[string]int32{},
		kinds:     map[modelKind]*pairSample{},
	}
}

func (c *classifier) add(m *table.Model) {
	if m.SrcHost == "" || m.DstHost == "" || m.Class != "" || !models.IsOneWay(m) {
		return
	}
	curve, err := models.CurveOf(m)
	if err != nil {
		return // a failed fit has been reported
	}
	kind := modelKind{m.Name, m.Op, m.Metric, m.Variant}
	if c.kinds[kind] == nil {
		c.kinds[kind] = newPairSample(models.Span(m))
	}
	sample := c.kinds[kind]
	a, b := c.number(m.SrcHost), c.number(m.DstHost)
	pair := pairTimes{ends: [2]int32{min(a, b), max(a, b)}, logs: logTimes(curve, sample.sizes)}
	if a == b { // on one machine there are many, which only their ranks tell apart
		c.withNodes = true
		pair.ends = [2]int32{-1 - a, int32(m.SrcRank.N<<16 + m.DstRank.N)}
	} else {
		sample.times = append(sample.times, pair)
	}
	sample.offer(pair, m)
}

// logTimes returns the logarithms of a curve's time at the first size, on average, and at the last size.
func logTimes(curve models.Curve, sizes []int64) (logs [3]float32) {
	for i, size := range sizes {
		logTime := float32(math.Log(max(curve.Time(size), 1e-12)))
		if i == 0 {
			logs[0] = logTime
		}
		logs[1] += logTime / float32(len(sizes))
		logs[2] = logTime
	}
	return logs
}

func (c *classifier) number(host string) int32 {
	if _, known := c.hosts[host]; !known {
		c.hosts[host] = int32(len(c.hosts))
	}
	return c.hosts[host]
}

// finish finds the tree, unless one is supplied, and pools each class's models.
func (c *classifier) finish(supplied *topology.Tree) (*Hierarchy, error) {
	found := c.Hierarchy
	hosts := slices.SortedFunc(maps.Keys(c.hosts), schema.CompareNames)
	if len(hosts) == 0 {
		return &found, nil
	}
	kinds := slices.SortedFunc(maps.Keys(c.kinds), c.compareKinds)
	if supplied != nil {
		found.Tree, found.Strangers = supplied.Including(hosts)
	} else {
		found.Tree = c.infer(hosts, c.kinds[kinds[0]].times)
	}
	for _, kind := range kinds {
		// A class of one pair only repeats it, unless it also stands for pairs that were not measured.
		if len(c.kinds[kind].models) < 2 && supplied == nil {
			continue
		}
		classes, err := c.kinds[kind].pool(found.Tree)
		if err != nil {
			return nil, err
		}
		found.Classes = append(found.Classes, classes...)
	}
	return &found, nil
}

// compareKinds puts the kind with the most pairs first, and then the preferred model.
func (c *classifier) compareKinds(a, b modelKind) int {
	if more := len(c.kinds[b].times) - len(c.kinds[a].times); more != 0 {
		return more
	}
	if a.name != b.name {
		return slices.Index(models.Names(), a.name) - slices.Index(models.Names(), b.name)
	}
	return cmp.Compare(a.op+"\x00"+a.metric+"\x00"+a.variant, b.op+"\x00"+b.metric+"\x00"+b.variant)
}

// infer finds the tree, if at least half of the pairs were measured.
func (c *classifier) infer(hosts []string, times []pairTimes) *topology.Tree {
	place := make([]int32, len(hosts))
	for i, host := range hosts {
		place[c.hosts[host]] = int32(i)
	}
	distances := make([]topology.Distance, len(times))
	for i, pair := range times {
		distances[i] = topology.Distance{Ends: [2]int32{place[pair.ends[0]], place[pair.ends[1]]}, Logs: pair.logs}
	}
	return topology.Find(hosts, distances)
}
