package pipelines

import (
	"cmp"
	"hash/fnv"
	"maps"
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/models"
	"github.com/pongfit/pongfit/table"
)

// hierarchy is one night's tree, and the models of its classes of pair.
type hierarchy struct {
	cluster, night string
	tree           *topology.Tree // nil if too few pairs were measured to tell
	withNodes      bool           // pairs within a node were measured
	classes        []table.Model
}

func (h *hierarchy) rows() []table.Membership {
	if h.tree == nil {
		return nil
	}
	return h.tree.Rows(h.cluster, h.night, h.withNodes)
}

// classifier watches one night's pair models go by. It keeps a few times of every
// pair, from which the tree is found, and a bounded sample of whole models, from which the classes are.
type classifier struct {
	hierarchy
	hosts map[string]int32
	kinds map[modelKind]*kindOfPairs
}

// modelKind is what models must share to be pooled.
type modelKind struct{ name, op, metric, variant string }

type kindOfPairs struct {
	sizes  []int64 // at which times are compared
	times  []pairTimes
	sample map[[2]int32]*table.Model
	params int    // in the sample
	bound  uint64 // the sample has the pairs whose hash is at most this,
	// and each host's nearest pair and the one within it, so that no small class goes without.
	nearest map[int32]pairTimes
}

// pairTimes has the logarithms of a pair's time for the smallest size, on average, and for the largest.
type pairTimes struct {
	ends [2]int32
	logs [3]float32
}

const sampleParams = 200_000

func newClassifier(k *table.Key) *classifier {
	return &classifier{hierarchy{cluster: k.Cluster, night: k.Night}, map[string]int32{}, map[modelKind]*kindOfPairs{}}
}

func (c *classifier) add(m *table.Model) {
	if m.SrcHost == "" || m.DstHost == "" || m.Class != "" || !models.IsOneWay(m) {
		return
	}
	curve, err := models.CurveOf(m)
	if err != nil {
		return // a failed fit has been reported
	}
	id := modelKind{m.Name, m.Op, m.Metric, m.Variant}
	if c.kinds[id] == nil {
		c.kinds[id] = &kindOfPairs{sizes: models.Span(m), sample: map[[2]int32]*table.Model{}, bound: math.MaxUint64, nearest: map[int32]pairTimes{}}
	}
	k, a, b := c.kinds[id], c.number(m.SrcHost), c.number(m.DstHost)
	p := pairTimes{ends: [2]int32{min(a, b), max(a, b)}}
	for i, size := range k.sizes {
		p.logs[2] = float32(math.Log(max(curve.Time(size), 1e-12)))
		if p.logs[1] += p.logs[2] / float32(len(k.sizes)); i == 0 {
			p.logs[0] = p.logs[2]
		}
	}
	if a == b { // on one machine there are many, which only their ranks tell apart
		c.withNodes, p.ends = true, [2]int32{-1 - a, int32(m.SrcRank.N<<16 + m.DstRank.N)}
	} else {
		k.times = append(k.times, p)
	}
	k.offer(p, m)
}

func (c *classifier) number(host string) int32 {
	if _, known := c.hosts[host]; !known {
		c.hosts[host] = int32(len(c.hosts))
	}
	return c.hosts[host]
}

func (k *kindOfPairs) offer(p pairTimes, m *table.Model) {
	for _, end := range p.ends {
		if old, has := k.nearest[end]; p.ends[0] >= 0 && (!has || p.logs[1] < old.logs[1]) {
			k.nearest[end] = p
		}
	}
	keeps := func(ends [2]int32, m *table.Model) bool {
		hash := fnv.New64a()
		hash.Write([]byte(m.Label() + " mixes the last characters"))
		return ends[0] < 0 || hash.Sum64() <= k.bound || k.nearest[ends[0]].ends == ends || k.nearest[ends[1]].ends == ends
	}
	if !keeps(p.ends, m) {
		return
	}
	k.sample[p.ends] = new(*m)
	if k.params += len(m.Params); k.params > sampleParams {
		k.bound, k.params = k.bound/2, sampleParams/2
		maps.DeleteFunc(k.sample, func(ends [2]int32, m *table.Model) bool { return !keeps(ends, m) })
	}
}

// finish finds the tree, unless one is supplied, and pools each class's models.
func (c *classifier) finish(supplied *topology.Tree, log Log) (*hierarchy, error) {
	hosts := slices.SortedFunc(maps.Keys(c.hosts), schema.CompareNames)
	kinds := slices.SortedFunc(maps.Keys(c.kinds), func(a, b modelKind) int {
		return cmp.Or(len(c.kinds[b].times)-len(c.kinds[a].times), slices.Index(models.Names(), a.name)-slices.Index(models.Names(), b.name),
			cmp.Compare(a.op, b.op), cmp.Compare(a.metric, b.metric), cmp.Compare(a.variant, b.variant))
	})
	switch {
	case len(hosts) == 0:
		return &c.hierarchy, nil
	case supplied != nil:
		var strangers []string
		if c.tree, strangers = supplied.Including(hosts); strangers != nil {
			log.say(Warning, "the topology does not name %s, each of which counts as a switch of its own", text.Few(strangers))
		}
	default:
		c.tree = c.infer(hosts, c.kinds[kinds[0]].times)
	}
	for _, id := range kinds {
		byLevel := map[int][]*table.Model{}
		for _, m := range c.kinds[id].sample {
			if m.SrcHost == m.DstHost {
				byLevel[0] = append(byLevel[0], m)
			} else if c.tree != nil {
				a, _ := c.tree.Index(m.SrcHost)
				b, _ := c.tree.Index(m.DstHost)
				byLevel[c.tree.Level(a, b)] = append(byLevel[c.tree.Level(a, b)], m)
			}
		}
		// A class of one pair only repeats it, unless it also stands for pairs that were not measured.
		if len(c.kinds[id].sample) < 2 && supplied == nil {
			continue
		}
		for _, level := range slices.Sorted(maps.Keys(byLevel)) {
			pairs := byLevel[level]
			slices.SortFunc(pairs, func(a, b *table.Model) int { return schema.CompareKeys(&a.Key, &b.Key) })
			pooled, err := models.Pool(topology.Class(level), pairs)
			if err != nil {
				return nil, err
			}
			c.classes = append(c.classes, pooled)
		}
	}
	return &c.hierarchy, nil
}

// infer finds the tree, if at least half of the pairs were measured.
func (c *classifier) infer(hosts []string, times []pairTimes) *topology.Tree {
	n := len(hosts)
	if 4*len(times) < n*(n-1) {
		return nil
	}
	place := make([]int, n)
	for i, host := range hosts {
		place[c.hosts[host]] = i
	}
	return topology.Deepest(hosts, 3, func(which int, d *topology.Matrix) {
		for _, p := range times {
			d.Set(place[p.ends[0]], place[p.ends[1]], float64(p.logs[which]))
		}
	})
}
