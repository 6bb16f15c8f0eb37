package emit

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/models"
	"github.com/pongfit/pongfit/table"
)

// fit is a pair's model and its time by size.
type fit struct {
	*table.Model
	Curve    models.Curve
	From, To int // nodes of the network
}

// network is one model for each pair of nodes. A node is a host, or a
// host:rank where hosts alone would not tell the pairs apart.
type network struct {
	Nodes  []string
	Fits   []*fit // by From, then To
	Chosen *fit
}

// pairFits returns the fitted pairs among all, and the one that the options choose.
func pairFits(all []table.Model, o *Options) (fits []*fit, chosen *fit, err error) {
	var failure error
	for i := range all {
		c, err := models.CurveOf(&all[i])
		switch {
		case err == nil:
			fits = append(fits, &fit{Model: &all[i], Curve: c})
		case all[i].Status != table.Failed:
			return nil, nil, err
		case o.Pair == "" || all[i].IsPair(o.Pair):
			failure = cmp.Or(failure, err)
		}
	}
	candidates := fits
	if o.Pair != "" {
		candidates = slices.DeleteFunc(slices.Clone(fits), func(f *fit) bool { return !f.IsPair(o.Pair) })
	}
	if len(candidates) == 0 {
		var some []table.Key
		for _, m := range all[:min(len(all), 10)] {
			some = append(some, m.Key)
		}
		return nil, nil, cmp.Or(failure, schema.NoSuchPair(o.Pair, some))
	}
	candidates = prefer(candidates, func(f *fit) bool { return f.Op == table.OpPingPong })
	candidates = prefer(candidates, func(f *fit) bool { return f.Variant == "" })
	candidates = prefer(candidates, func(f *fit) bool { return f.SrcHost != "" })
	candidates = prefer(candidates, func(f *fit) bool { return f.SrcHost != f.DstHost })
	candidates = prefer(candidates, func(f *fit) bool { return f.Label() == o.Pair })
	chosen = typical(latest(candidates))
	if chosen.Warning != "" {
		o.warn("%s: %s", chosen.Label(), chosen.Warning)
	}
	return fits, chosen, nil
}

// prefer returns the fits that are good, or all if none is.
func prefer(fits []*fit, good func(*fit) bool) []*fit {
	if !slices.ContainsFunc(fits, good) {
		return fits
	}
	return slices.DeleteFunc(slices.Clone(fits), func(f *fit) bool { return !good(f) })
}

// latest keeps each pair's last fit in table order: its newest night, run and attempt.
func latest(fits []*fit) []*fit {
	last := map[string]*fit{}
	for _, f := range fits {
		last[f.Label()] = f
	}
	return slices.DeleteFunc(slices.Clone(fits), func(f *fit) bool { return last[f.Label()] != f })
}

// probeSizes spans the sizes that a fit was made from, a doubling at a time.
func probeSizes(m *table.Model) []int64 {
	hi := cmp.Or(m.MaxSize.N, 1<<20)
	var sizes []int64
	for size := m.MinSize.N; size < hi; size = max(2*size, 1) {
		sizes = append(sizes, size)
	}
	return append(sizes, hi)
}

// typical returns the fit that lies closest to the median of all, over all sizes.
func typical(fits []*fit) *fit {
	distance, logs := make([]float64, len(fits)), make([]float64, len(fits))
	for _, size := range probeSizes(fits[0].Model) {
		for i, f := range fits {
			logs[i] = math.Log(max(f.Curve.Time(size), 1e-12))
		}
		median := stats.Median(logs)
		for i := range fits {
			distance[i] += math.Abs(logs[i] - median)
		}
	}
	return fits[slices.Index(distance, slices.Min(distance))]
}

func networkOf(src Source, o *Options) (*network, error) {
	all, err := modelsOfOneKind(src, o)
	if err != nil {
		return nil, err
	}
	fits, chosen, err := pairFits(all, o)
	if err != nil {
		return nil, err
	}
	if chosen.Metric != table.MetricHalfRTT {
		return nil, errors.New("the input has no ping-pong, and only a ping-pong gives a pair's one-way time; measure one with collect pingpong")
	}
	fits = slices.DeleteFunc(fits, func(f *fit) bool {
		return f.Op != chosen.Op || f.Metric != chosen.Metric || f.Variant != chosen.Variant
	})
	total := len(fits)
	fits = slices.DeleteFunc(latest(fits), func(f *fit) bool { return f != chosen && (f.SrcHost == "" || chosen.SrcHost == "") })

	n := &network{Chosen: chosen}
	n.place(fits)
	if left := total - len(n.Fits); left > 0 {
		o.warn("%s left out: each pair of hosts has one model, from its latest run, and tables without hosts make no network", units.Count(left, "model"))
	}
	return n, nil
}

// place names the nodes, and keeps one fit for each two of them.
func (n *network) place(fits []*fit) {
	oneHost := !slices.ContainsFunc(fits, func(f *fit) bool { return f.SrcHost != n.Chosen.SrcHost || f.DstHost != f.SrcHost })
	names := func(f *fit) [2]string {
		switch {
		case f.SrcHost == "":
			return [2]string{"host0", "host1"}
		case oneHost:
			return [2]string{f.Src().String(), f.Dst().String()}
		}
		return [2]string{f.SrcHost, f.DstHost}
	}
	byNames, index := map[[2]string]*fit{}, map[string]int{}
	for _, f := range append([]*fit{n.Chosen}, fits...) {
		if ends := names(f); byNames[ends] == nil {
			byNames[ends], index[ends[0]], index[ends[1]] = f, 0, 0
		}
	}
	n.Nodes = slices.SortedFunc(maps.Keys(index), schema.CompareNames)
	for i, name := range n.Nodes {
		index[name] = i
	}
	for ends, f := range byNames {
		f.From, f.To = index[ends[0]], index[ends[1]]
		n.Fits = append(n.Fits, f)
	}
	slices.SortFunc(n.Fits, func(a, b *fit) int { return cmp.Or(a.From-b.From, a.To-b.To) })
}

// account says how an output was made, and how good the chosen fit is.
func account(src Source, chosen *fit) []string {
	m := chosen.Model
	lines := append(src.Origin(), "Model: "+m.Name, "Pair: "+m.Label())
	if m.Source == "synth" {
		lines = append(lines, "SYNTHETIC: made from invented samples, not from measurements")
	}
	if m.Night != "" {
		lines = append(lines, "Night: "+m.Night)
	}
	if m.MaxSize.Known {
		lines = append(lines, fmt.Sprintf("Sizes measured: %d to %d bytes; beyond them the model extrapolates", m.MinSize.N, m.MaxSize.N))
	}
	if m.NOutliers.Known {
		lines = append(lines, fmt.Sprintf("Outliers: %d", m.NOutliers.N))
	}
	if !math.IsNaN(m.RelErr) {
		lines = append(lines, "Median error at held-out sizes: "+units.Percent(m.RelErr))
	}
	if m.Warning != "" {
		lines = append(lines, "Warning: "+m.Warning)
	}
	return lines
}

// expression returns a curve as a gnuplot function of x.
func expression(c models.Curve) string {
	var s string
	for i := len(c) - 1; i >= 0; i-- {
		if i > 0 {
			s += fmt.Sprintf("x >= %s ? ", number(float64(c[i].From)))
		}
		if s += number(c[i].Intercept) + " + " + number(c[i].Slope) + "*x"; i > 0 {
			s += " : "
		}
	}
	return s
}
