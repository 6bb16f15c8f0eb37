package hierarchy

import (
	"hash/fnv"
	"maps"
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/models"
	"github.com/pongfit/pongfit/table"
)

// mostParams bounds the parameters of the models in a sample.
const mostParams = 200_000

// pairSample has a few times of all pairs of one kind of model, and the whole models of some: those whose hash is
// at most a bound, and each host's nearest pair and the one within it, so that no small class goes without.
type pairSample struct {
	sizes []int64 // at which times are compared
	times []pairTimes

	models  map[[2]int32]*table.Model
	params  int // of those models
	bound   uint64
	nearest map[int32]pairTimes // by host
}

// pairTimes has the logarithms of a pair's time for the smallest size, on average, and for the largest.
// The first end of a pair within a node is negative.
type pairTimes struct {
	ends [2]int32
	logs [3]float32
}

func newPairSample(sizes []int64) *pairSample {
	return &pairSample{
		sizes: sizes, models: map[[2]int32]*table.Model{}, bound: math.MaxUint64, nearest: map[int32]pairTimes{},
	}
}

func (s *pairSample) offer(pair pairTimes, m *table.Model) {
	for _, end := range pair.ends {
		old, hasOne := s.nearest[end]
		if pair.ends[0] >= 0 && (!hasOne || pair.logs[1] < old.logs[1]) {
			s.nearest[end] = pair
		}
	}
	if !s.keeps(pair.ends, m) {
		return
	}
	s.models[pair.ends] = new(*m)
	s.params += len(m.Params)
	if s.params > mostParams {
		s.bound, s.params = s.bound/2, mostParams/2
		maps.DeleteFunc(s.models, func(ends [2]int32, m *table.Model) bool { return !s.keeps(ends, m) })
	}
}

func (s *pairSample) keeps(ends [2]int32, m *table.Model) bool {
	if ends[0] < 0 || s.nearest[ends[0]].ends == ends || s.nearest[ends[1]].ends == ends {
		return true
	}
	hash := fnv.New64a()
	hash.Write([]byte(m.Label() + " mixes the last characters"))
	return hash.Sum64() <= s.bound
}

// pool returns a model for each class that has pairs. Without a tree that is only the class within a node.
func (s *pairSample) pool(tree *topology.Tree) ([]table.Model, error) {
	byLevel := map[int][]*table.Model{}
	for _, m := range s.models {
		if m.SrcHost == m.DstHost || tree != nil {
			level := tree.LevelOf(m.SrcHost, m.DstHost)
			byLevel[level] = append(byLevel[level], m)
		}
	}
	var classes []table.Model
	for _, level := range slices.Sorted(maps.Keys(byLevel)) {
		pairs := byLevel[level]
		schema.SortByKey(pairs, func(m **table.Model) *table.Key { return &(*m).Key })
		pooled, err := models.Pool(topology.Class(level), pairs)
		if err != nil {
			return nil, err
		}
		classes = append(classes, pooled)
	}
	return classes, nil
}
