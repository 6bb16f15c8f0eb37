package emit

import (
	"math"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/loaded"
	"github.com/pongfit/pongfit/internal/plogp"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// simUplink is one direction of a switch's uplink, which all messages that cross it share.
type simUplink struct {
	ID        string
	Bandwidth float64
}

// platformModels returns what modelsOfOneKind does, and those of uplinks and of overheads if there are any.
func platformModels(src Source, o *Options) (ofPairs, others []table.Model, err error) {
	extras := []string{loaded.UplinkModel, plogp.Name, "loggp"}
	for _, name := range extras {
		if o.Model != "" && o.Model != name {
			more, _ := src.Models(name) // most inputs have none
			others = append(others, more...)
		}
	}
	all, err := src.Models(strings.Fields(o.Model)...)
	if err != nil {
		return nil, nil, err
	}
	for _, m := range all {
		if slices.Contains(extras, m.Name) {
			others = append(others, m)
		}
	}
	all, err = ofOneSetting(all, o)
	return ofBestKind(all), others, err
}

// sharedUplinks has, by router, the link out of it and that into it. Either is nil if it was not seen to be full.
type sharedUplinks struct {
	tree     *topology.Tree
	byRouter map[string][2]*simUplink
}

// shareUplinks gives the platform a link for each direction of an uplink that was full.
func (p *platform) shareUplinks(all []table.Model, n *network, sim simulation, o *Options) sharedUplinks {
	setting := schema.Setting(&n.Chosen.Key)
	all = slices.DeleteFunc(all, func(m table.Model) bool { return schema.Setting(&m.Key) != setting })
	links, unplaced := loaded.FullLinks(all, n.Tree)
	if len(unplaced) > 0 {
		o.warn("the topology has no switch %s, so its measured uplink is not shared; name the one that "+
			"it was measured with", text.Few(unplaced))
	}
	shared := sharedUplinks{n.Tree, map[string][2]*simUplink{}}
	for _, l := range links {
		router := routerOf(l.Level, l.Group)
		add := func(direction string, capacity float64) *simUplink {
			if math.IsInf(capacity, 1) {
				return nil
			}
			// SimGrid scales what a message gets of every link by the factor of its size.
			u := &simUplink{router + "/" + direction, capacity / sim.factorAt(l.Size).Bandwidth}
			p.Uplinks = append(p.Uplinks, u)
			return u
		}
		shared.byRouter[router] = [2]*simUplink{add("out", l.Out), add("in", l.In)}
	}
	if len(links) > 0 {
		p.Account = append(p.Account, "Shared, with the capacity measured under load: "+units.Count(len(links), "uplink"))
	}
	return shared
}

// route puts the uplinks on the platform's routes.
func (s sharedUplinks) route(p *platform) {
	if len(s.byRouter) == 0 {
		return
	}
	for i := range p.Edges {
		e := &p.Edges[i]
		e.Out, e.In = s.byRouter[e.Below][0], s.byRouter[e.Below][1]
	}
	var groups [][]int
	for level := 1; level < len(s.tree.Levels); level++ {
		_, of := s.tree.Groups(level)
		groups = append(groups, of)
	}
	for i := range p.Links {
		l := &p.Links[i]
		from, _ := s.tree.Index(l.From.Name)
		to, _ := s.tree.Index(l.To.Name)
		l.Forth, l.Back = s.crossed(groups, from, to), s.crossed(groups, to, from)
	}
}

func (s sharedUplinks) crossed(groups [][]int, from, to int) (links []*simUplink) {
	for level, of := range groups {
		if of[from] != of[to] {
			links = append(links, s.byRouter[routerOf(level+1, of[from])][0], s.byRouter[routerOf(level+1, of[to])][1])
		}
	}
	return slices.DeleteFunc(links, func(u *simUplink) bool { return u == nil })
}
