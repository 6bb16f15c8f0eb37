package predict

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/plogp"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/models"
	"github.com/pongfit/pongfit/table"
)

// defaultEager stands for an eager limit that was not measured.
const defaultEager = 65535

// fabric is a machine's network as one case sees it. Ranks fill the nodes in order, and the nodes the tree, switch by switch.
type fabric struct {
	ppn     int
	fixed   float64  // the quantile, where none is drawn
	classes []*class // by level
	groups  [][]int  // by level from 1, then by node
	uplinks uplinks

	collectives          map[string]*scale[bySize] // by log₂ of the ranks
	unplaced, ofMeanRank []string                  // as the predictor's
	bsp                  *bspMachine
}

func (f *fabric) classOf(a, b int32) *class {
	x, y := int(a)/f.ppn, int(b)/f.ppn
	if x == y {
		return f.classes[0]
	}
	for level, of := range f.groups {
		if max(x, y) < len(of) && of[x] == of[y] {
			return f.classes[level+1]
		}
	}
	return f.classes[len(f.classes)-1]
}

func (f *fabric) measures(name string, procs int) bool {
	if name == "sync" {
		return f.bsp != nil
	}
	s, ranks := f.collectives[name], math.Log2(float64(procs))
	return s != nil && ranks >= s.keys[0] && ranks <= s.last()
}

func (f *fabric) collective(name string, procs int, size, u float64, m *machine) float64 {
	s := f.collectives[name]
	at := func(size, u float64) float64 {
		return s.at(math.Log2(float64(procs)), func(b *bySize) float64 { return b.time(size, u) })
	}
	if name != "sync" {
		if most := s.values[0].largest(); size > most {
			m.say("extrapolated: " + name + " was measured only up to " + units.Size(int64(most)))
		}
		return at(size, u)
	}
	// The model knows what the puts cost, and the supersteps of blocks how times scatter about it.
	t := 1e9 * f.bsp.superstep(m.exchange.bytes, m.exchange.puts)
	if s != nil {
		t *= at(m.exchange.bytes, u) / at(m.exchange.bytes, theMedian)
	}
	return t
}

// readNetwork sorts the data into classes and collectives. One-way times go before ping-pongs, and those before models.
func (p *Predictor) readNetwork(data *Data) error {
	if tree, ok := topology.FromRows(data.Topology); ok {
		p.tree = tree
	}
	p.readUplinks(data.Models)
	p.mostRanks = data.mostRanks()
	p.collectives = map[string]*scale[bySize]{}
	for _, op := range []string{table.OpSend, table.OpPingPong} {
		had := slices.Clone(p.classes)
		for i := range data.Messages {
			if h := &data.Messages[i]; h.Op == op && p.o.Model == "" && (h.Level >= len(had) || had[h.Level] == nil) {
				p.addMessages(h)
			}
		}
		for level, c := range p.classes {
			if c != nil && c.oneWay.keys == nil {
				c.oneWay = c.bothWays
			}
			if c != nil && c.oneWay.keys == nil {
				p.classes[level] = nil
			}
		}
	}
	for i := range data.Messages {
		p.addCollective(&data.Messages[i].Histogram)
	}
	if p.o.Model == "" {
		p.addTypicalCollectives(data.collectives)
	}
	if err := p.addModels(data.Models); err != nil {
		return err
	}
	for level, c := range p.classes {
		if c != nil {
			c.eager = cmp.Or(p.o.EagerLimit, data.EagerLimits[min(level, 1)], c.eager, data.EagerLimits[1-min(level, 1)], defaultEager)
		}
	}
	return nil
}

// mostRanks returns the ranks of the largest launch. One that does not say had at least a pair.
func (d *Data) mostRanks() int {
	most := int64(2)
	for i := range d.Messages {
		most = max(most, d.Messages[i].NProcs.N)
	}
	for i := range d.Models {
		most = max(most, d.Models[i].NProcs.N)
	}
	return int(most)
}

func (p *Predictor) class(level int) *class {
	for level >= len(p.classes) {
		p.classes = append(p.classes, nil)
	}
	if p.classes[level] == nil {
		p.classes[level] = &class{}
	}
	return p.classes[level]
}

func (p *Predictor) addMessages(h *Messages) {
	c, all, route := p.class(h.Level), float64(max(h.Concurrency.N, 1)), float64(max(h.PPN.N, 1))
	if h.Level == 0 {
		route = 1
	}
	if h.Level > 0 {
		p.ppn = max(p.ppn, int(h.PPN.N))
	}
	var cell *bySize
	switch {
	case h.Op == table.OpPingPong:
		cell = c.oneWay.entry(1).entry(1)
	case h.Metric == table.MetricOS && all == 1:
		cell = &c.call
	case h.Metric != table.MetricOneWay:
		return
	case h.Variant == "sendrecv":
		cell = c.bothWays.entry(route).entry(all)
	case h.Variant == "fanout":
		cell = c.fanOut.entry(all)
	default:
		cell = c.oneWay.entry(min(route, all)).entry(all)
	}
	cell.add(float64(h.SizeBytes.N), &h.Histogram)
}

// add pools a histogram with any that the size has.
func (b *bySize) add(size float64, h *table.Histogram) {
	q, sum := b.entry(size), table.Histogram{Bins: h.Bins}
	if *q != nil {
		sum.Add(&table.Histogram{Bins: (*q).bins})
	}
	*q = quantilesOf(&sum)
}

func (p *Predictor) addCollective(h *table.Histogram) {
	name, size := h.Op, float64(h.SizeBytes.N)
	if h.Op == table.OpSuperstep && h.SizeBytes.N != 8 {
		name, size = "sync", size*float64(h.Msgs.N)
	} else if h.Metric != table.MetricSpan {
		return
	}
	if h.NProcs.N < 2 || p.o.Model != "" {
		return
	}
	if p.collectives[name] == nil {
		p.collectives[name] = &scale[bySize]{}
	}
	p.collectives[name].entry(math.Log2(float64(h.NProcs.N))).add(size, h)
}

// addModels gives each class without distributions its fitted model: the class's own, or else its typical pair's.
func (p *Predictor) addModels(all []table.Model) error {
	best := map[int][]*table.Model{}
	rank := func(m *table.Model) int { return 2*slices.Index(models.Names(), m.Name) + 1 - min(len(m.Class), 1) }
	for i := range all {
		m := &all[i]
		if m.Status == table.Failed || !models.IsOneWay(m) {
			continue
		}
		level := p.levelOf(m)
		if len(best[level]) > 0 && rank(m) < rank(best[level][0]) {
			best[level] = nil
		}
		if len(best[level]) == 0 || rank(m) == rank(best[level][0]) {
			best[level] = append(best[level], m)
		}
	}
	for level := range 1 + maxLevels {
		if best[level] == nil || level < len(p.classes) && p.classes[level] != nil {
			continue
		}
		m, err := models.Pool("", best[level])
		if err != nil {
			return err
		}
		curve, _ := models.CurveOf(&m) // Pool has read them
		c := p.class(level)
		*c.oneWay.entry(1).entry(1) = bySize{curve: curve, maxSize: float64(cmp.Or(m.MaxSize.N, units.MaxSize))}
		if rows, err := plogp.FromParams(m.Params); m.Name == plogp.Name && err == nil {
			for _, r := range rows.Rows {
				*c.call.entry(float64(r.Size)) = &quantiles{fixed: [3]float64{2: 1e9 * r.Seconds[plogp.OS]}}
			}
			derived, _ := models.Derive("loggp", &m)
			if s := derived.Value("S"); s > 0 {
				c.eager = s
			}
		}
		if m.Name == "loggp" { // one set of parameters serves all ranks: the farthest class's
			p.logGP = &LogGP{m.Value("L"), m.Value("o"), m.Value("g"), m.Value("G"), m.Value("O"), defaultEager}
			if s := cmp.Or(p.o.EagerLimit, m.Value("S")); s >= 0 {
				p.logGP.EagerLimit = s
			}
		}
	}
	return nil
}

const maxLevels = 17

func (p *Predictor) levelOf(m *table.Model) int {
	for level := 0; m.Class != "" && level <= maxLevels; level++ {
		if m.Class == topology.Class(level) {
			return level
		}
	}
	return p.tree.LevelOf(m.SrcHost, m.DstHost)
}

var errNoNetwork = errors.New("nothing says how long a message takes; name a run of collect oneway or pingpong, or a model, with --from, or give --loggp")

func (p *Predictor) fabricFor(c Case) (*fabric, error) {
	f := &fabric{
		ppn: cmp.Or(p.o.PPN, c.PPN, p.ppn, 1), fixed: theMean,
		collectives: p.collectives, unplaced: p.unplaced, ofMeanRank: p.ofMeanRank,
	}
	if p.o.Mode == Min {
		f.fixed = theMin
	}
	if p.o.Change.isOfNetwork() { // a measured collective does not say how it depends on the network
		f.collectives = nil
	}
	if p.bsp != nil && !p.o.Change.isOfNetwork() && c.Procs >= p.bsp[0].Procs && c.Procs <= p.bsp[len(p.bsp)-1].Procs {
		f.bsp = new(p.bspMachine(c))
	}
	if !slices.ContainsFunc(p.classes, func(c *class) bool { return c != nil }) {
		return f, errNoNetwork
	}
	if len(p.classes) == 1 && p.o.PPN == 0 && c.PPN == 0 { // measured on one machine
		f.ppn = c.Procs
		if c.Procs > p.mostRanks {
			p.warn("extrapolated: only one machine was measured, with %d ranks, so all ranks are taken to share its "+
				"memory; for a cluster, measure between nodes", p.mostRanks)
		}
	}
	f.ppn = min(f.ppn, c.Procs)
	nodes, levels := (c.Procs+f.ppn-1)/f.ppn, 1
	if p.tree != nil {
		f.groups, levels, f.uplinks = p.tree.Packed(), len(p.tree.Levels), p.uplinks
		if nodes > len(p.tree.Hosts) && levels > 1 {
			p.warn("extrapolated: the tree has %s; any further ones count as far from all", units.Count(len(p.tree.Hosts), "node"))
		}
	}
	for level := range levels + 1 {
		nearest := -1
		for other, c := range p.classes {
			if distance := func(l int) int { return max(l-level, level-l) + 100*(1-min(l, 1))*min(level, 1) }; c != nil && (nearest < 0 || distance(other) <= distance(nearest)) {
				nearest = other
			}
		}
		if f.classes = append(f.classes, p.classes[nearest]); nearest != level && (level == 0 && f.ppn > 1 || level > 0 && nodes > 1) {
			p.warn("extrapolated: no pair of class %s was measured, so %s stands for it", topology.Class(level), topology.Class(nearest))
		}
	}
	return f, nil
}
