// Package loaded reads the models of a network under load, for the stages that use or show them.
package loaded

import (
	"cmp"
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/table"
)

// The models.
const (
	BisectionModel  = "bisection"
	UplinkModel     = "uplink"
	CongestionModel = "congestion"
)

// Their parameters.
const (
	Rate      = "rate"      // of the mean stream while all nodes exchange: the effective bisection bandwidth
	Bandwidth = "bandwidth" // of all streams from one half of the nodes to the other

	Capacity         = "capacity"         // what an uplink carried when all its nodes sent
	Demand           = "demand"           // the sum of their rates alone
	Oversubscription = "oversubscription" // demand over capacity

	QuietTime    = "quiet"
	LoudTime     = "loud"
	Slowdown     = "slowdown"
	TailSlowdown = "slowdown_p99"
)

// IsModel reports whether a model is one of these, which have no time by size.
func IsModel(m *table.Model) bool {
	return m.Name == BisectionModel || m.Name == UplinkModel || m.Name == CongestionModel
}

// FullFrom is the oversubscription from which an uplink is what held its streams back. Below it, the nodes' cards did,
// and the uplink may carry more than was measured.
const FullFrom = 1.1

// Param returns a model's parameter, which is NaN if it lacks it.
func Param(m *table.Model, name string) table.Param {
	if at := slices.IndexFunc(m.Params, func(p table.Param) bool { return p.Name == name }); at >= 0 {
		return m.Params[at]
	}
	return table.Param{Value: math.NaN(), CILo: math.NaN(), CIHi: math.NaN()}
}

func isFull(uplink *table.Model) bool {
	over := Param(uplink, Oversubscription)
	return over.Value >= FullFrom && !(over.CILo <= 1)
}

// Link is a switch's uplink that was seen to be full.
type Link struct {
	Name    string
	Level   int     // of the switch
	Group   int     // its place among the level's groups
	Out, In float64 // bytes a second, or +Inf for a direction that was not full
	Size    int64   // of the messages that filled it
}

// FullLinks returns those of a tree, by the uplink models among some in table order: the last, at the largest size.
// It also names the switches that have a full uplink and are not in the tree, which may be nil.
func FullLinks(all []table.Model, tree *topology.Tree) (links []Link, unplaced []string) {
	last := map[string]*table.Model{}
	for i := range all {
		if m := &all[i]; m.Name == UplinkModel && m.Status == table.Fitted {
			last[m.Variant] = m
		}
	}
	capacity := func(l *Link, isOutward bool) float64 {
		variant := ops.UplinkVariant(l.Name, isOutward)
		m := last[variant]
		delete(last, variant)
		if m == nil || !isFull(m) || !(m.Value(Capacity) > 0) {
			return math.Inf(1)
		}
		l.Size = m.SizeBytes.N
		return m.Value(Capacity)
	}
	for level := 1; tree != nil && level < len(tree.Levels); level++ {
		names, _ := tree.Groups(level)
		for group, name := range names {
			l := Link{Name: name, Level: level, Group: group}
			l.Out = capacity(&l, true)
			l.In = capacity(&l, false)
			if !math.IsInf(min(l.Out, l.In), 1) {
				links = append(links, l)
			}
		}
	}
	for variant, m := range last {
		if name, _ := ops.UplinkOf(variant); isFull(m) {
			unplaced = append(unplaced, name)
		}
	}
	slices.SortFunc(unplaced, cmp.Compare)
	return links, slices.Compact(unplaced)
}
