package topology

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pongfit/pongfit/internal/testkit"
)

// cluster is a generated one: sizes are the hosts in a group at each level below the top.
type cluster struct {
	hosts       int
	sizes       []int
	step, noise float64
	fault       func(a, b int) float64 // a factor, by seats
}

// recovered reports whether the inferred tree puts every pair at its true level.
func (c cluster) recovered(seed uint64) (bool, *Tree) {
	random := rand.New(rand.NewPCG(seed, 1))
	seats, unknown := random.Perm(c.hosts), float32(math.NaN())
	var distances []Distance
	level := func(a, b int) int {
		return 1 + slices.IndexFunc(append(slices.Clone(c.sizes), c.hosts), func(n int) bool { return seats[a]/n == seats[b]/n })
	}
	var names []string
	for a := range c.hosts {
		names = append(names, fmt.Sprint("n", a))
		for b := range a {
			t := math.Pow(c.step, float64(level(a, b))) * (1 + c.noise*random.NormFloat64())
			if c.fault != nil {
				t *= c.fault(min(seats[a], seats[b]), max(seats[a], seats[b]))
			}
			logs := [3]float32{float32(math.Log(t * 1e-6)), unknown, unknown}
			distances = append(distances, Distance{[2]int32{int32(a), int32(b)}, logs})
		}
	}
	tree := Find(names, distances)
	for a := range c.hosts {
		for b := range a {
			if tree.Level(a, b) != level(a, b) {
				return false, tree
			}
		}
	}
	return tree.IsSound() && len(tree.Levels) == len(c.sizes)+1, tree
}

func when(condition bool, factor float64) float64 {
	if condition {
		return factor
	}
	return 1
}

// slowSeats makes two in five hosts twice as slow. Two slow ends are no slower than one, unless they compound.
func slowSeats(compound bool) func(a, b int) float64 {
	return func(a, b int) float64 {
		if compound {
			return when(a%5 < 2, 2) * when(b%5 < 2, 2)
		}
		return when(a%5 < 2 || b%5 < 2, 2)
	}
}

func TestHierarchyIsRecoveredExactly(t *testing.T) {
	testkit.NotShort(t)
	for name, c := range map[string]cluster{
		"flat 8":          {8, nil, 1, 0.05, nil},
		"flat 64":         {64, nil, 1, 0.05, nil},
		"flat 256, noisy": {256, nil, 1, 0.15, nil},
		"flat 1024":       {1024, nil, 1, 0.05, nil},
		"4 in twos":       {4, []int{2}, 3, 0.05, nil},
		"64 in fours":     {64, []int{4}, 1.4, 0.05, nil},
		"64 in halves":    {64, []int{32}, 1.15, 0.05, nil},
		"64, three":       {64, []int{8, 32}, 1.2, 0.05, nil},
		"100, uneven":     {100, []int{18}, 1.2, 0.05, nil},
		"100, lone host":  {100, []int{11}, 1.3, 0.05, nil},
		"256, three":      {256, []int{16, 64}, 1.15, 0.05, nil},
		"256, four":       {256, []int{4, 16, 64}, 1.4, 0.05, nil},
		"1024, two":       {1024, []int{32}, 1.2, 0.05, nil},
		"1024, three":     {1024, []int{16, 128}, 1.2, 0.05, nil},
		"slow host":       {64, []int{8, 32}, 1.3, 0.05, func(a, _ int) float64 { return when(a == 0, 3) }},
		"slow link":       {64, []int{8}, 1.3, 0.05, func(a, b int) float64 { return when(a == 0 && b == 1 || a == 9 && b == 40, 100) }},
		"slow uplink":     {64, []int{16}, 1.3, 0.05, func(a, b int) float64 { return when(a < 16 && b >= 16, 2) }},
		"slow uplink, 3":  {256, []int{16, 64}, 1.3, 0.05, func(a, b int) float64 { return when(a < 16 && b >= 16, 2) }},
		"flat, slow host": {64, nil, 1, 0.05, func(a, b int) float64 { return when(a < 3, 1.5) * when(b < 3, 1.5) }},
		"flat, unequal":   {64, nil, 1, 0.05, func(a, b int) float64 { return (1 + float64(a)/200) * (1 + float64(b)/200) }},

		"many slow hosts":  {48, []int{12}, 1.4, 0.05, slowSeats(false)},
		"they compound":    {48, []int{12}, 1.4, 0.05, slowSeats(true)},
		"many slow, three": {128, []int{8, 32}, 1.3, 0.03, slowSeats(false)},
		"flat, many slow":  {48, nil, 1, 0.05, slowSeats(false)},
		"flat, compound":   {48, nil, 1, 0.05, slowSeats(true)},
		"slow switch":      {48, []int{12}, 1.4, 0.03, func(a, _ int) float64 { return when(a < 12, 2) }},
		"stray pairs":      {48, []int{12}, 1.3, 0.03, func(a, b int) float64 { return when((a*a*7+b*13)%19 == 0, 2) }},

		"a third missing": {128, []int{16}, 1.3, 0.05, func(a, b int) float64 { return when((a*7+b*b)%3 == 0, math.NaN()) }},
	} {
		for seed := range uint64(1 + 2000/c.hosts) {
			if ok, tree := c.recovered(seed); !ok {
				var groups []int
				for _, level := range tree.Levels {
					groups = append(groups, distinct(level))
				}
				t.Errorf("%s, seed %d: groups by level %v", name, seed, groups)
			}
		}
	}
}
