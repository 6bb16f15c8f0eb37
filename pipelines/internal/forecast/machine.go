// Package forecast reads what a prediction needs from files and tables, and writes its pictures.
package forecast

import (
	"errors"
	"slices"

	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/models/predict"
	"github.com/pongfit/pongfit/pipelines/internal/derive"
	"github.com/pongfit/pongfit/pipelines/internal/notice"
	"github.com/pongfit/pongfit/table"
)

// Wanted says what is gathered beside the compute kernels.
type Wanted struct{ Network, Distributions bool }

// Gather collects what some tables say of a machine.
func Gather(tables *derive.Tables, wanted Wanted) (predict.Data, error) {
	inputs, log := tables.Inputs(), tables.Options().Log
	from := predict.Tables{OnlyKernels: !wanted.Network}
	if inputs.Has(store.Samples, store.Summaries) {
		from.Summaries = tables.EachSummary
	}
	if wanted.Network {
		network := &network{tables: tables}
		from.Models, from.Topology = network.eachModel, network.topology
	}
	if wanted.Distributions && inputs.Has(store.Samples, store.Histograms) {
		from.Histograms = tables.EachHistogram
	}
	data, err := predict.Gather(from)
	if slices.ContainsFunc(data.Models, func(m table.Model) bool { return m.Source == "synth" }) {
		log.Say(notice.Warning, "the network is synthetic: its samples were invented, not measured")
	}
	if errors.Is(err, derive.ErrNoDistribution) {
		log.Say(notice.Info, "the inputs hold only means, "+
			"so each message takes its model's time and the prediction has no range")
		return data, nil
	}
	return data, err
}

// network gives the models, and afterwards the last tree that they showed, or else the supplied one.
type network struct {
	tables *derive.Tables
	rows   []table.Membership
}

func (n *network) eachModel(each func(*table.Model) error) error {
	hierarchies, err := n.tables.Models().Each(each)
	tree := n.tables.Inputs().Topology()
	for _, h := range hierarchies {
		if h.Tree != nil {
			tree = h.Tree
		}
	}
	if tree != nil {
		n.rows = tree.Rows("", "", false)
	}
	return err
}

func (n *network) topology() []table.Membership { return n.rows }
