package health

import (
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/internal/topology"
)

// survey scores the pairs of one sweep, tonight and on earlier nights.
// A score is the logarithm of a time over the whole cluster's median tonight, or NaN.
type survey struct {
	sweep   *sweep
	hosts   []string
	pairs   [][2]int32 // places in hosts, the lower first
	ofHost  [][]int32  // each host's pairs with others
	bands   [aspects][]int64
	centres map[int64]float64

	tonight  [aspects][]float32
	earlier  []scored           // oldest first
	baseline [aspects][]float32 // each pair's median over those

	tree    *topology.Tree // of hosts alone
	classes []int          // by pair: its level
	other   *topology.Tree // the tree that tonight shows, where the first is from earlier nights
}

type scored struct {
	night  *Night
	scores [aspects][]float32
}

func newSurvey(s *sweep, hosts []string, earlier []*Night) *survey {
	v := &survey{sweep: s, hosts: hosts, ofHost: make([][]int32, len(hosts)), bands: s.bands(), centres: map[int64]float64{}}
	places := map[string]int32{}
	for i, host := range hosts {
		places[host] = int32(i)
	}
	locate := func(e ends) (pair [2]int32, ok bool) {
		a, hasA := places[e[0]]
		b, hasB := places[e[1]]
		return [2]int32{min(a, b), max(a, b)}, hasA && hasB
	}
	for i, e := range s.pairs {
		p, _ := locate(e)
		if v.pairs = append(v.pairs, p); p[0] != p[1] {
			v.ofHost[p[0]], v.ofHost[p[1]] = append(v.ofHost[p[0]], int32(i)), append(v.ofHost[p[1]], int32(i))
		}
	}
	for _, size := range slices.Concat(v.bands[:]...) {
		v.centres[size] = stats.MedianInPlace(allKnown(s.bySize[size]))
	}
	v.tonight = v.score(s, func(pair int) int { return pair })
	for _, night := range earlier {
		at := slices.IndexFunc(night.sweeps, func(old *sweep) bool { return old.timed == s.timed })
		if at < 0 {
			continue
		}
		index := make(map[[2]int32]int, len(v.pairs))
		for i, e := range night.sweeps[at].pairs {
			if p, ok := locate(e); ok {
				index[p] = i + 1
			}
		}
		if len(index) > 0 {
			v.earlier = append(v.earlier, scored{night, v.score(night.sweeps[at], func(pair int) int { return index[v.pairs[pair]] - 1 })})
		}
	}
	for a := latency; a < aspects && v.earlier != nil; a++ {
		v.baseline[a] = make([]float32, len(v.pairs))
		var values []float64
		for p := range v.pairs {
			values = values[:0]
			for i := range v.earlier {
				values = appendKnown(values, v.earlier[i].scores[a][p])
			}
			v.baseline[a][p] = float32(stats.MedianInPlace(values))
		}
	}
	return v
}

func appendKnown(values []float64, v float32) []float64 {
	if known(v) {
		return append(values, float64(v))
	}
	return values
}

func allKnown(scores []float32) []float64 {
	values := make([]float64, 0, len(scores))
	for _, v := range scores {
		values = appendKnown(values, v)
	}
	return values
}

// knownOf returns the scores of some pairs.
func knownOf(scores []float32, pairs []int32) []float64 {
	values := make([]float64, 0, len(pairs))
	for _, p := range pairs {
		values = appendKnown(values, scores[p])
	}
	return values
}

// score gives each pair the level that most sizes of a band reach, so that one noisy size counts for nothing.
func (v *survey) score(s *sweep, place func(pair int) int) (scores [aspects][]float32) {
	var columns [aspects][][]float32
	var centres [aspects][]float32
	for a := range aspects {
		for _, size := range v.bands[a] {
			columns[a], centres[a] = append(columns[a], s.bySize[size]), append(centres[a], float32(v.centres[size]))
		}
		scores[a] = slices.Repeat([]float32{unknown}, len(v.pairs))
	}
	columns[tail], centres[tail] = [][]float32{s.tails}, []float32{0}
	var values []float64
	for p := range v.pairs {
		for a, at := latency, place(p); a < aspects && at >= 0; a++ {
			values = values[:0]
			for i, column := range columns[a] {
				if at < len(column) {
					values = appendKnown(values, column[at]-centres[a][i])
				}
			}
			if n := len(values); 2*n >= len(columns[a]) && n > 0 {
				slices.Sort(values)
				scores[a][p] = float32(values[(n-1)/2])
			}
		}
	}
	return scores
}

// classify settles the tree: the one supplied, or else that of the earlier nights, which tonight's faults cannot have bent.
func (v *survey) classify(supplied *topology.Tree) {
	if supplied != nil {
		v.tree = supplied.Only(v.hosts)
	} else if v.tree = v.infer(v.tonight); v.earlier != nil {
		usual := v.baseline
		// A host that is new tonight has only tonight's scores to be placed by.
		complete := !slices.ContainsFunc(v.ofHost, func(pairs []int32) bool {
			return len(pairs) > 0 && len(knownOf(usual[latency], pairs))+len(knownOf(usual[bandwidth], pairs)) == 0
		})
		if complete {
			v.tree, v.other = v.infer(usual), v.tree
		}
	}
	for _, p := range v.pairs {
		v.classes = append(v.classes, v.tree.Level(int(p[0]), int(p[1])))
	}
}

func (v *survey) infer(scores [aspects][]float32) *topology.Tree {
	if n := len(v.hosts); 4*len(v.pairs) < n*(n-1) {
		return topology.Flat(v.hosts)
	}
	return topology.Deepest(v.hosts, 3, func(which int, d *topology.Matrix) {
		for i, p := range v.pairs {
			small, large := float64(scores[latency][i]), float64(scores[bandwidth][i])
			if distance := [...]float64{small, (small + large) / 2, large}[which]; p[0] != p[1] && !math.IsNaN(distance) {
				d.Set(int(p[0]), int(p[1]), distance)
			}
		}
	})
}

// changeOf returns how far a night's scores lie from each pair's baseline.
func (v *survey) changeOf(a aspect, scores []float32) []float32 {
	change := slices.Clone(scores)
	for p := range change {
		change[p] -= v.baseline[a][p]
	}
	return change
}
