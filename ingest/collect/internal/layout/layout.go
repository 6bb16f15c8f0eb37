// Package layout says which ranks of a launch run where.
package layout

import (
	"slices"

	"github.com/pongfit/pongfit/ingest/collect/internal/devices"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/table"
)

// Layout is the places of a launch's ranks.
type Layout struct {
	Places []Place          // by rank
	Hosts  []string         // in natural order
	Ranks  map[string][]int // by host, ascending
}

// New returns the layout of places, which are listed by rank.
func New(places []Place) *Layout {
	l := &Layout{Places: places, Ranks: map[string][]int{}}
	for rank, p := range places {
		if l.Ranks[p.Host] == nil {
			l.Hosts = append(l.Hosts, p.Host)
		}
		l.Ranks[p.Host] = append(l.Ranks[p.Host], rank)
	}
	slices.SortFunc(l.Hosts, schema.CompareNames)
	return l
}

// Host returns a rank's host.
func (l *Layout) Host(rank int) string { return l.Places[rank].Host }

// Nodes returns the ranks of each host. On one machine, each rank stands for a node.
func (l *Layout) Nodes() [][]int {
	if len(l.Hosts) == 1 {
		return slices.Collect(slices.Chunk(l.Ranks[l.Hosts[0]], 1))
	}
	var nodes [][]int
	for _, host := range l.Hosts {
		nodes = append(nodes, l.Ranks[host])
	}
	return nodes
}

// End returns a rank with its host.
func (l *Layout) End(rank int) table.End {
	return table.End{Host: l.Host(rank), Rank: table.Some(rank)}
}

// PPN returns the most ranks that any host has.
func (l *Layout) PPN() int {
	most := 0
	for _, ranks := range l.Ranks {
		most = max(most, len(ranks))
	}
	return most
}

// PPNOf returns the most of some ranks that any host has.
func (l *Layout) PPNOf(ranks []int) int {
	most, counts := 0, map[string]int{}
	for _, rank := range ranks {
		counts[l.Host(rank)]++
		most = max(most, counts[l.Host(rank)])
	}
	return most
}

// Cores counts the CPUs that some of one machine's ranks have between them. It is 0 if they are unknown.
func (l *Layout) Cores(ranks []int) int {
	var all []int
	for _, rank := range ranks {
		all = append(all, l.Places[rank].CPUs...)
	}
	slices.Sort(all)
	return len(slices.Compact(all))
}

// UsualBinding returns the commonest list of CPUs among the hosts' first ranks.
func (l *Layout) UsualBinding() string {
	usual, counts := "", map[string]int{}
	for _, host := range l.Hosts {
		list := l.Places[l.Ranks[host][0]].CPUList()
		counts[list]++
		if counts[list] > counts[usual] {
			usual = list
		}
	}
	return usual
}

// Devices returns each host's network devices.
func (l *Layout) Devices() map[string][]devices.Device {
	byHost := map[string][]devices.Device{}
	for host, ranks := range l.Ranks {
		byHost[host] = l.Places[ranks[0]].Devices
	}
	return byHost
}

// CrowdedWarning tells the user what IsCrowded has found.
const CrowdedWarning = "more ranks were measuring at once than their machine has cores, " +
	"so small messages' times include waits for a core"

// IsCrowded reports whether some machine has fewer cores than it has of the given ranks.
func (l *Layout) IsCrowded(ranks []int) bool {
	byMachine := map[string][]int{}
	for _, rank := range ranks {
		if p := l.Places[rank]; p.Machine != "" && p.CPUs != nil {
			byMachine[p.Machine] = append(byMachine[p.Machine], rank)
		}
	}
	for _, neighbours := range byMachine {
		if len(neighbours) > 1 && l.Cores(neighbours) < len(neighbours) {
			return true
		}
	}
	return false
}

// Pair is two ranks. A leads and holds the clock or, where messages go one way, sends.
type Pair struct{ A, B int }

// Reversed returns the pair with its roles swapped.
func (p Pair) Reversed() Pair { return Pair{p.B, p.A} }

// RanksOf returns the ranks of some pairs, ascending and once each.
func RanksOf(pairs []Pair) []int {
	var ranks []int
	for _, p := range pairs {
		ranks = append(ranks, p.A, p.B)
	}
	slices.Sort(ranks)
	return slices.Compact(ranks)
}

// IsWithinNode reports whether a pair's ranks share a host.
func (l *Layout) IsWithinNode(p Pair) bool { return l.Host(p.A) == l.Host(p.B) }

// WithPair returns a key with a pair's hosts and ranks filled in.
func (l *Layout) WithPair(key table.Key, p Pair) table.Key {
	key.SrcHost, key.SrcRank = l.Host(p.A), table.Some(p.A)
	key.DstHost, key.DstRank = l.Host(p.B), table.Some(p.B)
	return key
}

// Name returns what a pair is called in messages.
func (l *Layout) Name(p Pair) string {
	key := l.WithPair(table.Key{}, p)
	return key.Label()
}
