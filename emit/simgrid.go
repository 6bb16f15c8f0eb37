package emit

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/loaded"
	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/models"
	"github.com/pongfit/pongfit/table"
)

// envelope is the header that SMPI adds to each message before it looks a factor up.
const envelope = 16

// SimGrid has one table of factors for the whole platform. It is made exact
// for the chosen pair; any other differs only by the latency and bandwidth of its link.

type platform struct {
	Account              []string
	Latencies, Bandwidth string // the factor tables
	Sends, Receives      string // the tables of overheads
	Threshold            int64  // the first size that waits for its receive; 0 if unknown
	Hosts                []simHost
	Links                []simLink // each of one pair
	Uplinks              []*simUplink

	// In a tree.
	Routers  []string
	Edges    []simEdge
	Loopback *simLink
}

type simHost struct {
	ID, Name  string
	Bandwidth float64 // of its network card, which its pairs share
}

type simLink struct {
	From, To           *simHost
	Latency, Bandwidth float64
	BothWays           bool
	Forth, Back        []*simUplink // that it crosses
}

func emitSimGrid(src Source, o *Options) ([]File, error) {
	all, others, err := platformModels(src, o)
	if err != nil {
		return nil, err
	}
	n, err := classifiedNetwork(src, all, o)
	if err != nil {
		return nil, err
	}
	calls, err := overheadsOf(src, n.Chosen, others, o)
	if err != nil {
		return nil, err
	}
	r := routeOf(n.Chosen.Curve, o)
	isTooLarge := func(f factor) bool { return f.From+envelope > math.MaxInt32 }
	factors := slices.DeleteFunc(factorsOf(calls.transfer, r, envelope), isTooLarge)
	p := &platform{
		Account: account(src, n.Chosen), Hosts: simHosts(n.Nodes),
		Sends: overheadTable(calls.send), Receives: overheadTable(calls.receive),
		Threshold: min(calls.threshold, math.MaxInt32),
	}
	if calls.send != nil {
		p.Threshold = cmp.Or(p.Threshold, simGridThreshold)
		warnOfQuickerPairs(n, calls, o)
	}
	p.Latencies = factorTable(factors, func(f factor) float64 { return f.Latency })
	p.Bandwidth = factorTable(factors, func(f factor) float64 { return f.Bandwidth })
	sim := simulation{n.Chosen, r, factors, calls}
	if worst := sim.worstError(); worst > 1e-3 {
		o.warn("SimGrid's factors cannot follow a time that falls with size or rises faster than it, and are up to %s off for %s; the piecewise model is exact",
			units.Percent(worst), n.Chosen.Label())
	}
	uplinks := slices.DeleteFunc(others, func(m table.Model) bool { return m.Name != loaded.UplinkModel })
	shared := p.shareUplinks(uplinks, n, sim, o)
	if n.Tree == nil && len(n.Nodes) > mostPerPair && !o.PerPair {
		o.warn("too few pairs were measured to tell near from far, so all are like the typical one; supply the tree with --topology")
		n.Tree, n.Classes = topology.Flat(n.Nodes), []*fit{nil, typical(prefer(n.Fits, func(f *fit) bool { return f.From != f.To }))}
	}
	if len(n.Nodes) > mostPerPair && !o.PerPair {
		p.connectTree(n, sim, o)
	} else {
		p.connect(n, sim, o)
	}
	shared.route(p)

	// The chosen pair comes first, so that it is ranks 0 and 1.
	order := []string{p.Hosts[n.Chosen.From].ID, p.Hosts[n.Chosen.To].ID}
	for i, h := range p.Hosts {
		if i != n.Chosen.From && i != n.Chosen.To {
			order = append(order, h.ID)
		}
	}
	return []File{fromTemplate("platform.xml", "platform.xml.tmpl", p), {"hostfile", func(w io.Writer) error {
		_, err := io.WriteString(w, strings.Join(order, "\n")+"\n")
		return err
	}}}, nil
}

// factorTable writes bound:factor entries. One applies when size + envelope is above its bound, which must be a plain integer.
func factorTable(factors []factor, value func(factor) float64) string {
	var entries []string
	for _, f := range factors {
		bound := f.From + envelope - 1
		if f.From == 0 {
			bound = 0
		}
		entries = append(entries, fmt.Sprintf("%d:%s", bound, number(value(f))))
	}
	return strings.Join(entries, ";")
}

var notInHostID = regexp.MustCompile(`[^A-Za-z0-9._-]|^[.-]`)

// simHosts gives each node an id that is safe in a hostfile, which smpirun passes through a shell and splits at colons.
func simHosts(names []string) []simHost {
	hosts, taken := make([]simHost, len(names)), map[string]bool{}
	for _, name := range names {
		taken[name] = true
	}
	for i, name := range names {
		id := notInHostID.ReplaceAllString(name, "_")
		for id != name && taken[id] {
			id += "_"
		}
		hosts[i], taken[id] = simHost{ID: id, Name: name}, true
	}
	return hosts
}

// simulation is SimGrid's arithmetic for a lone message.
type simulation struct {
	chosen  *fit
	route   route
	factors []factor
	calls   *overheads
}

// parts returns the seconds of latency and of transfer on the chosen pair's route.
func (s simulation) parts(size int64) (latency, transfer float64) {
	f := s.factorAt(size)
	return f.Latency * s.route.Latency(), float64(size+envelope) / (f.Bandwidth * s.route.Bandwidth)
}

func (s simulation) factorAt(size int64) factor {
	f := s.factors[0]
	for _, later := range s.factors {
		if size >= later.From {
			f = later
		}
	}
	return f
}

func (s simulation) worstError() (worst float64) {
	for _, f := range s.factors {
		if latency, transfer := s.parts(f.From); s.chosen.Curve.Time(f.From) > 0 {
			worst = max(worst, math.Abs((latency+transfer+s.calls.at(f.From))/s.chosen.Curve.Time(f.From)-1))
		}
	}
	return worst
}

// scales returns by how much another pair's link must stretch the chosen pair's
// latency and transfer times to come closest to its own model, and the median error that remains.
func (s simulation) scales(f *fit) (latency, transfer, typicalError float64) {
	if f == s.chosen {
		return 1, 1, 0
	}
	var rows [][]float64
	var shares []float64 // of its times that are not the calls'
	for _, size := range models.Span(f.Model) {
		l, t := s.parts(size)
		if want := f.Curve.Time(size); want > 0 {
			rows, shares = append(rows, []float64{l / want, t / want}), append(shares, 1-s.calls.at(size)/want)
		}
	}
	x := stats.NonNegative(rows, shares)
	if x == nil {
		return 1, 1, 0
	}
	errs := make([]float64, len(rows))
	for i, row := range rows {
		errs[i] = math.Abs(row[0]*x[0] + row[1]*x[1] - shares[i])
	}
	return x[0], max(x[1], 1e-3), stats.Median(errs)
}

func otherPairs(what string, worst float64) string {
	return "Other " + what + " differ by their links alone; the worst is off by " + units.Percent(worst) + " at its median size"
}

// connect gives every two hosts a link of their own: for a pair that was not measured, that of its class.
func (p *platform) connect(n *network, sim simulation, o *Options) {
	measured := map[[2]int]bool{}
	for _, f := range n.Fits {
		measured[[2]int{f.From, f.To}] = true
	}
	add := func(from, to int, f *fit) float64 {
		latency, transfer, err := sim.scales(f)
		l := simLink{
			From: &p.Hosts[from], To: &p.Hosts[to], BothWays: from != to && !measured[[2]int{to, from}],
			Latency: latency * sim.route.Latency(), Bandwidth: sim.route.Bandwidth / transfer,
		}
		if p.Links = append(p.Links, l); from != to {
			l.From.Bandwidth, l.To.Bandwidth = max(l.From.Bandwidth, l.Bandwidth), max(l.To.Bandwidth, l.Bandwidth)
		}
		return err
	}
	worst := 0.0
	for _, f := range n.Fits {
		worst = max(worst, add(f.From, f.To, f))
	}
	if len(n.Fits) > 1 {
		p.Account = append(p.Account, otherPairs("pairs", worst))
	}
	stand, missing := typical(prefer(n.Fits, func(f *fit) bool { return f.From != f.To })), 0
	for a := range n.Nodes {
		if n.Tree != nil && n.Classes[0] != nil && !measured[[2]int{a, a}] {
			add(a, a, n.Classes[0])
		}
		for b := a + 1; b < len(n.Nodes); b++ {
			switch {
			case measured[[2]int{a, b}] || measured[[2]int{b, a}]:
			case n.Tree != nil && n.Classes[n.Tree.Level(a, b)] != nil:
				add(a, b, n.Classes[n.Tree.Level(a, b)])
			default:
				add(a, b, stand)
				missing++
			}
		}
	}
	if missing > 0 {
		o.warn("%s without a model got the link of %s, since SimGrid needs a route for each", units.Count(missing, "pair"), stand.Label())
	}
}
