package health

import (
	"strings"

	"github.com/pongfit/pongfit/internal/topology"
)

// roster finds tonight's hosts by the names that other nights and options have for them.
// A name with a domain and the same name without one are one host, unless that could be either of two.
type roster struct {
	hosts   []string
	exact   map[string]int32
	byShort map[string]int32 // -1 where several hosts share it
}

func newRoster(hosts []string) *roster {
	r := &roster{hosts: hosts, exact: map[string]int32{}, byShort: map[string]int32{}}
	for h, host := range hosts {
		r.exact[host] = int32(h)
		if _, isTaken := r.byShort[shortName(host)]; isTaken {
			h = -1
		}
		r.byShort[shortName(host)] = int32(h)
	}
	return r
}

// shortName drops a host's domain and its capitals. An address stays whole.
func shortName(host string) string {
	return strings.ToLower(topology.ShortName(host))
}

// place returns a host's place among tonight's, or -1.
func (r *roster) place(name string) int32 {
	if h, isKnown := r.exact[name]; isKnown {
		return h
	}
	h, isKnown := r.byShort[shortName(name)]
	if !isKnown || h < 0 {
		return -1
	}
	own, other := strings.ToLower(r.hosts[h])+".", strings.ToLower(name)+"."
	if !strings.HasPrefix(own, other) && !strings.HasPrefix(other, own) { // n01.ib is not n01.eth
		return -1
	}
	return h
}

// placesOf returns the places of another night's hosts. No two of them share one.
func (r *roster) placesOf(names []string) []int32 {
	places, claims := make([]int32, len(names)), map[int32]int{}
	for i, name := range names {
		places[i] = r.place(name)
		claims[places[i]]++
	}
	for i, h := range places {
		if h >= 0 && claims[h] > 1 && r.hosts[h] != names[i] {
			places[i] = -1
		}
	}
	return places
}
