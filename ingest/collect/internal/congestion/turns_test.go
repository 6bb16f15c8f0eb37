package congestion

import (
	"slices"
	"testing"

	"github.com/pongfit/pongfit/ingest/collect/internal/layout"
)

func TestVictimsAreFewFarApartAndLeaveNeighbours(t *testing.T) {
	for count := LeastNodes; count < 100; count++ {
		var nodes [][]int
		for node := range count {
			nodes = append(nodes, []int{2 * node, 2*node + 1})
		}
		victims, members := Cast(nodes)
		ranks := layout.RanksOf(victims)
		isNear := func(p layout.Pair) bool { return (p.B-p.A)/2 < count/2 }
		if len(ranks) != 2*len(victims) || len(ranks) > max(count/5, 2) || slices.ContainsFunc(victims, isNear) ||
			len(members) != 2*count-len(ranks) || members[0] != 0 {
			t.Errorf("%d nodes: %v of %v", count, victims, members)
		}
	}
}
