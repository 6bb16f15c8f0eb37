package pipelines

import (
	"errors"

	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/models/predict"
	"github.com/pongfit/pongfit/table"
)

// machineData gathers what the job's inputs say of a machine. With onlyKernels it passes the network over.
func (j *Job) machineData(distributions, onlyKernels bool) (predict.Data, error) {
	if len(j.Inputs) == 0 {
		return predict.Data{}, nil
	}
	w, err := j.open()
	if err != nil {
		return predict.Data{}, err
	}
	defer w.close()
	tables := predict.Tables{OnlyKernels: onlyKernels}
	if len(w.holding(store.Samples, store.Summaries)) > 0 {
		tables.Summaries = w.eachSummary
	}
	if !onlyKernels {
		tables.Models = func(each func(*table.Model) error) error { return w.allModels(w.Models, each) }
		tables.Topology = w.lastTopology
	}
	if distributions && len(w.holding(store.Samples, store.Histograms)) > 0 {
		tables.Histograms = w.eachHistogram
	}
	data, err := predict.Gather(tables)
	if data.IsSynthetic() {
		w.Log.say(Warning, "the network is synthetic: its samples were invented, not measured")
	}
	if errors.Is(err, errNoDistribution) {
		w.Log.say(Info, "the inputs hold only means, so each message takes its model's time and the prediction has no range")
		return data, nil
	}
	return data, err
}

// lastTopology returns the last tree that allModels has found, or else the supplied one.
func (w *work) lastTopology() []table.Membership {
	tree := w.supplied
	for _, h := range w.hierarchies {
		if h != nil && h.Tree != nil {
			tree = h.Tree
		}
	}
	if tree == nil {
		return nil
	}
	return tree.Rows("", "", false)
}
