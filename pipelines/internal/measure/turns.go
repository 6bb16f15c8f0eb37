package measure

import (
	"cmp"
	"crypto/sha256"
	"math/rand/v2"
	"slices"

	"github.com/pongfit/pongfit/pipelines/internal/recipe"
)

// turn is one launch of a collector, which makes one run.
type turn struct {
	*recipe.Collect
	run string // the name of its folder
}

// turns returns a night's launches in order. Collectors with one launch come first, as the recipe lists them. The
// others take turns, so that a drift of the machine falls on all alike: the k-th of a collector's n launches lies at a
// random point in the k-th n-th of the night. The order depends only on the seed, so a dry run shows it.
func turns(collectors []*recipe.Collect, seed string) []turn {
	random := rand.New(rand.NewChaCha8(sha256.Sum256([]byte(seed))))
	var all []turn
	position := map[string]float64{}
	for _, c := range collectors {
		for k := range c.Launches {
			t := turn{c, c.RunName(k + 1)}
			all = append(all, t)
			if c.Launches > 1 {
				position[t.run] = 1 + (float64(k)+random.Float64())/float64(c.Launches)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b turn) int { return cmp.Compare(position[a.run], position[b.run]) })
	return all
}
