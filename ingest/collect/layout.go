package collect

import (
	"slices"

	"github.com/pongfit/pongfit/internal/schema"
)

// layout is which ranks run where.
type layout struct {
	places []place          // by rank
	hosts  []string         // in natural order
	ranks  map[string][]int // by host, ascending
}

func layoutOf(places []place) layout {
	l := layout{places: places, ranks: map[string][]int{}}
	for rank, p := range places {
		if l.ranks[p.Host] == nil {
			l.hosts = append(l.hosts, p.Host)
		}
		l.ranks[p.Host] = append(l.ranks[p.Host], rank)
	}
	slices.SortFunc(l.hosts, schema.CompareNames)
	return l
}

// ppn returns the most ranks that any host has.
func (l *layout) ppn() int {
	most := 0
	for _, ranks := range l.ranks {
		most = max(most, len(ranks))
	}
	return most
}

// ppnOf returns the most of some ranks that any host has.
func (l *layout) ppnOf(ranks []int) (most int) {
	counts := map[string]int{}
	for _, r := range ranks {
		counts[l.places[r].Host]++
		most = max(most, counts[l.places[r].Host])
	}
	return most
}

func (l *layout) isWithin(p pair) bool { return l.places[p.A].Host == l.places[p.B].Host }

// cores counts the CPUs that some of one machine's ranks have between them.
func (l *layout) cores(ranks []int) int {
	var all []int
	for _, r := range ranks {
		all = append(all, l.places[r].cpus()...)
	}
	slices.Sort(all)
	return len(slices.Compact(all))
}

const crowdedWarning = "more ranks were measuring at once than their machine has cores, so small messages' times include waits for a core"

// crowded reports whether some machine has fewer cores than it has of the given ranks.
func (l *layout) crowded(ranks []int) bool {
	byMachine := map[string][]int{}
	for _, r := range ranks {
		if p := l.places[r]; p.Machine != "" {
			byMachine[p.Machine] = append(byMachine[p.Machine], r)
		}
	}
	for _, r := range ranks {
		if together := byMachine[l.places[r].Machine]; len(together) > 1 && together[0] == r && l.cores(together) < len(together) {
			return true
		}
	}
	return false
}
