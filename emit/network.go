package emit

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/models"
	"github.com/pongfit/pongfit/table"
)

// network is one model for each pair of nodes. A node is a host, or a
// host:rank where hosts alone would not tell the pairs apart.
type network struct {
	Nodes    []string
	Numbered bool   // the input names no hosts, and Nodes are host0, host1, ...
	Fits     []*fit // by From, then To
	Chosen   *fit

	// Where the hierarchy is known, the tree of Nodes, and by level from 0 the fit of each class that has one.
	Tree    *topology.Tree
	Classes []*fit
}

// mostPerPair is the most nodes for which an output has every pair's own model, unless asked.
const mostPerPair = 32

// networkOf returns the pairs that were measured in the same way as the chosen one.
func networkOf(all []table.Model, o *Options) (*network, error) {
	fits, chosen, err := pairFits(all, o)
	if err != nil {
		return nil, err
	}
	if !models.IsOneWay(chosen.Model) {
		return nil, errors.New("the input has no pair's one-way time; measure it with collect pingpong or collect plogp")
	}
	fits = slices.DeleteFunc(fits, func(f *fit) bool { return !isLike(f.Model, chosen.Model) })
	total := len(fits)
	isNamed := func(f *fit) bool { return f.Src() != table.End{} }
	fits = slices.DeleteFunc(latest(fits), func(f *fit) bool {
		return f != chosen && (!isNamed(f) || !isNamed(chosen) || (f.SrcHost == "") != (chosen.SrcHost == ""))
	})
	n := &network{Chosen: chosen, Numbered: chosen.SrcHost == ""}
	n.place(fits, nil)
	if left := total - len(n.Fits); left > 0 {
		o.warn("%s left out: each pair of hosts has one model, from its latest run, and tables without hosts make no network", units.Count(left, "model"))
	}
	return n, nil
}

func isLike(a, b *table.Model) bool {
	return schema.Kind(&a.Key) == schema.Kind(&b.Key) && models.IsOneWay(a) == models.IsOneWay(b)
}

// classifiedNetwork returns the network with its classes. In a large one they replace all pairs but the chosen.
func classifiedNetwork(src Source, all []table.Model, o *Options) (*network, error) {
	n, err := networkOf(all, o)
	if err != nil {
		return nil, err
	}
	rows, _ := src.Topology() // without one, the pairs are all there is
	scope := schema.Scope(&n.Chosen.Key)
	rows = slices.DeleteFunc(rows, func(r table.Membership) bool { return schema.ScopeOfMember(&r) != scope })
	tree, ok := topology.FromRows(rows)
	if !ok || len(tree.Hosts) < 2 || slices.ContainsFunc(n.Nodes, func(name string) bool { _, has := tree.Index(name); return !has }) {
		return n, nil
	}
	n.Tree, n.Classes = tree, classFits(all, n.Chosen.Model, tree)
	if len(tree.Hosts) > mostPerPair && !o.PerPair {
		n.Fits = nil
	}
	n.place(n.Fits, tree.Hosts)
	return n, nil
}

// classFits returns by level the fits of the classes, of the same night and kind as like.
func classFits(all []table.Model, like *table.Model, tree *topology.Tree) []*fit {
	fits := make([]*fit, len(tree.Levels)+1)
	for level := range fits {
		i := slices.IndexFunc(all, func(m table.Model) bool {
			return m.Class == topology.Class(level) && m.Night == like.Night && isLike(&m, like)
		})
		if i < 0 {
			continue
		}
		if c, err := models.CurveOf(&all[i]); err == nil {
			fits[level] = &fit{Model: &all[i], Curve: c}
		}
	}
	return fits
}

// place names the nodes, which include any given, and keeps one fit for each two of them.
func (n *network) place(fits []*fit, nodes []string) {
	oneHost := nodes == nil && !slices.ContainsFunc(fits, func(f *fit) bool { return f.SrcHost != n.Chosen.SrcHost || f.DstHost != f.SrcHost })
	numbered := func(rank int64) string { return "host" + strconv.FormatInt(rank, 10) }
	names := func(f *fit) [2]string {
		switch {
		case n.Numbered && !f.DstRank.Known:
			return [2]string{numbered(0), numbered(1)}
		case n.Numbered:
			return [2]string{numbered(f.SrcRank.N), numbered(f.DstRank.N)}
		case oneHost:
			return [2]string{f.Src().String(), f.Dst().String()}
		}
		return [2]string{f.SrcHost, f.DstHost}
	}
	byNames, index, highest := map[[2]string]*fit{}, map[string]int{}, int64(0)
	for _, name := range nodes {
		index[name] = 0
	}
	for _, f := range append([]*fit{n.Chosen}, fits...) {
		if ends := names(f); byNames[ends] == nil {
			byNames[ends], index[ends[0]], index[ends[1]] = f, 0, 0
		}
		highest = max(highest, f.SrcRank.N, f.DstRank.N)
	}
	// A number is a place in a list, which a missing one must not shift.
	for rank := int64(0); n.Numbered && rank < min(highest, mostListed); rank++ {
		index[numbered(rank)] = 0
	}
	n.Nodes, n.Fits = slices.SortedFunc(maps.Keys(index), schema.CompareNames), nil
	for i, name := range n.Nodes {
		index[name] = i
	}
	for ends, f := range byNames {
		f.From, f.To = index[ends[0]], index[ends[1]]
		n.Fits = append(n.Fits, f)
	}
	slices.SortFunc(n.Fits, func(a, b *fit) int { return cmp.Or(a.From-b.From, a.To-b.To) })
}

// between returns the fit of two nodes, in that order if there is one and else in the other; or nil.
func (n *network) between(a, b int) *fit {
	for _, ends := range [][2]int{{a, b}, {b, a}} {
		if i, ok := slices.BinarySearchFunc(n.Fits, ends, func(f *fit, e [2]int) int { return cmp.Or(f.From-e[0], f.To-e[1]) }); ok {
			return n.Fits[i]
		}
	}
	return nil
}
