package topology

import (
	"slices"

	"github.com/pongfit/pongfit/internal/schema"
)

// cabledSwitch is a switch of which only the cables are known, and not which of them lead up.
type cabledSwitch struct {
	id, name   string
	line       int
	hosts      []string
	neighbours []*cabledSwitch
}

func (s *cabledSwitch) connect(other *cabledSwitch) {
	s.neighbours = append(s.neighbours, other)
	other.neighbours = append(other.neighbours, s)
}

// tiersOf gives each switch as children its neighbours that are one cable nearer to the leaves.
// Cables within a tier, such as those between a dragonfly's groups, make no level: their pairs fall to the top one.
func tiersOf(switches []*cabledSwitch) []*netSwitch {
	slices.SortStableFunc(switches, func(a, b *cabledSwitch) int { return schema.CompareNames(a.name, b.name) })
	for _, s := range switches {
		slices.Sort(s.hosts)
		s.hosts = slices.Compact(s.hosts)
	}
	leaves := leavesOf(switches)
	keepHostsInOneGroup(switches, leaves)
	_, tier := distancesFrom(leaves)

	var all []*netSwitch
	for _, s := range switches {
		if _, reached := tier[s]; !reached {
			continue
		}
		own := &netSwitch{name: s.name, line: s.line, hosts: s.hosts}
		for _, other := range s.neighbours {
			if tier[other] == tier[s]-1 {
				own.switches = append(own.switches, other.name)
			}
		}
		all = append(all, own)
	}
	return all
}

// distancesFrom returns the switches that the sources reach, nearest first, and how many cables away each is.
func distancesFrom(sources []*cabledSwitch) ([]*cabledSwitch, map[*cabledSwitch]int) {
	order := slices.Clone(sources)
	distance := map[*cabledSwitch]int{}
	for _, s := range sources {
		distance[s] = 0
	}
	for i := 0; i < len(order); i++ {
		for _, other := range order[i].neighbours {
			if _, seen := distance[other]; !seen {
				distance[other] = distance[order[i]] + 1
				order = append(order, other)
			}
		}
	}
	return order, distance
}

// leavesOf returns the switches that have hosts, but for spines with a server or two plugged in.
// Such a spine lies on a shortest path from the fullest leaf to another with more than twice its hosts.
func leavesOf(switches []*cabledSwitch) []*cabledSwitch {
	fullest := slices.MaxFunc(switches, func(a, b *cabledSwitch) int { return len(a.hosts) - len(b.hosts) })
	order, distance := distancesFrom([]*cabledSwitch{fullest})
	mostBeyond := map[*cabledSwitch]int{}
	for _, s := range slices.Backward(order) {
		for _, other := range s.neighbours {
			if distance[other] == distance[s]+1 {
				mostBeyond[s] = max(mostBeyond[s], mostBeyond[other], len(other.hosts))
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(switches), func(s *cabledSwitch) bool {
		return len(s.hosts) == 0 || mostBeyond[s] > 2*len(s.hosts)
	})
}

// keepHostsInOneGroup stops a server that is cabled to two racks from making them one group.
// Leaves that share most of their hosts are rails of one group. A host stays only on the leaves of its first group.
func keepHostsInOneGroup(switches, leaves []*cabledSwitch) {
	leavesOfHost := map[string][]*cabledSwitch{}
	for _, leaf := range leaves {
		for _, host := range leaf.hosts {
			leavesOfHost[host] = append(leavesOfHost[host], leaf)
		}
	}
	rails := unionFind{}
	for _, leaf := range leaves {
		shared := map[*cabledSwitch]int{}
		for _, host := range leaf.hosts {
			for _, other := range leavesOfHost[host] {
				shared[other]++
			}
		}
		for other, n := range shared {
			a, b := rails.find(leaf.id), rails.find(other.id)
			if a != b && 2*n > max(len(leaf.hosts), len(other.hosts)) {
				rails[a] = b
			}
		}
	}
	groupOf := map[string]string{}
	for _, s := range slices.Concat(leaves, switches) {
		s.hosts = slices.DeleteFunc(s.hosts, func(host string) bool {
			if groupOf[host] == "" {
				groupOf[host] = rails.find(s.id)
			}
			return groupOf[host] != rails.find(s.id)
		})
	}
}
