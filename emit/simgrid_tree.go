package emit

import (
	"strconv"

	"github.com/pongfit/pongfit/internal/topology"
)

// simEdge joins a host or a router to the router above it.
type simEdge struct {
	Below, Above       string
	Latency, Bandwidth float64
	Card               *simHost   // if Below is a host
	Out, In            *simUplink // if Below is a switch whose uplink is shared
}

func routerOf(level, group int) string {
	return "level" + strconv.Itoa(level) + "/" + strconv.Itoa(group)
}

// connectTree hangs the hosts from a tree of routers, whose size grows only with their number.
// The links up to a level add up to half its class's latency, and the last of them has its bandwidth.
// They are not shared, since no ping-pong shows what an uplink can carry. The chosen pair keeps a route of its own.
func (p *platform) connectTree(n *network, sim simulation, o *Options) {
	below := make([]string, len(p.Hosts))
	for h := range below {
		below[h] = p.Hosts[h].ID
	}
	reached, worst := 0.0, 0.0
	for level := 1; level < len(n.Classes); level++ {
		class := n.Classes[level]
		if class == nil {
			class = n.Chosen
			o.warn("no pair of class %s was measured, so it got the link of %s", topology.Class(level), class.Label())
		}
		latency, transfer, err := sim.scales(class)
		step, bandwidth := max(latency*sim.route.Latency()/2-reached, 0), sim.route.Bandwidth/transfer
		reached, worst = reached+step, max(worst, err)
		names, of := n.Tree.Groups(level)
		for group := range names {
			p.Routers = append(p.Routers, routerOf(level, group))
		}
		joined := map[string]bool{}
		for h, group := range of {
			e := simEdge{Below: below[h], Above: routerOf(level, group), Latency: step, Bandwidth: bandwidth}
			if level == 1 {
				e.Card, p.Hosts[h].Bandwidth = &p.Hosts[h], max(bandwidth, sim.route.Bandwidth)
			}
			if below[h] = e.Above; !joined[e.Below] {
				joined[e.Below], p.Edges = true, append(p.Edges, e)
			}
		}
	}
	p.Account = append(p.Account, otherPairs("classes of pair", worst))
	within := n.Classes[0]
	if chosen := n.Chosen; chosen.From == chosen.To {
		within = chosen
	} else {
		p.Links = []simLink{{
			From: &p.Hosts[chosen.From], To: &p.Hosts[chosen.To], BothWays: true,
			Latency: sim.route.Latency(), Bandwidth: sim.route.Bandwidth,
		}}
	}
	if within != nil {
		latency, transfer, _ := sim.scales(within)
		p.Loopback = &simLink{Latency: latency * sim.route.Latency(), Bandwidth: sim.route.Bandwidth / transfer}
	}
}
