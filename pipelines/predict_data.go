package pipelines

import (
	"errors"
	"maps"
	"slices"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/models/predict"
	"github.com/pongfit/pongfit/table"
)

// machineData gathers what the job's inputs say of a machine. With onlyKernels it passes the network over.
func (j *Job) machineData(distributions, onlyKernels bool) (data predict.Data, err error) {
	if len(j.Inputs) == 0 {
		return data, nil
	}
	w, err := j.open()
	if err != nil {
		return data, err
	}
	defer w.close()
	if len(w.holding(store.Samples, store.Summaries)) > 0 {
		if err := w.readKernelsAndLimits(&data); err != nil {
			return data, err
		}
	}
	var tree *topology.Tree
	if !onlyKernels {
		if tree, err = w.readPairModels(&data); err != nil {
			return data, err
		}
	}
	if !distributions || len(w.holding(store.Samples, store.Histograms)) == 0 {
		return data, nil
	}
	// Pairs are pooled by class, and everything but kernels over launches.
	type pool struct {
		table.Key
		level int
	}
	pools := map[pool]*table.Histogram{}
	err = w.eachHistogram(func(h *table.Histogram) error {
		p := pool{table.Key{
			Op: h.Op, Metric: h.Metric, Variant: h.Variant, NProcs: h.NProcs, PPN: h.PPN, Concurrency: h.Concurrency, Flops: h.Flops, SizeBytes: h.SizeBytes, Msgs: h.Msgs,
		}, tree.LevelOf(h.SrcHost, h.DstHost)}
		if h.Op != table.OpKernel && (onlyKernels || h.ProblemSize.Known || h.Op == table.OpBisect || h.Op == table.OpPLogP) {
			return nil
		}
		if h.Op == table.OpKernel {
			p.RunID = h.RunID
		}
		if pools[p] == nil {
			pools[p] = &table.Histogram{Key: p.Key}
		}
		pools[p].Add(h)
		return nil
	})
	for _, p := range slices.SortedFunc(maps.Keys(pools), func(a, b pool) int { return 2*schema.CompareKeys(&a.Key, &b.Key) + min(max(a.level-b.level, -1), 1) }) {
		data.Messages = append(data.Messages, predict.Messages{Histogram: *pools[p], Level: p.level})
	}
	if errors.Is(err, errNoDistribution) {
		w.Log.say(Info, "the inputs hold only means, so each message takes its model's time and the prediction has no range")
		return data, nil
	}
	return data, err
}

func (w *work) readKernelsAndLimits(data *predict.Data) error {
	var last table.Summary
	return w.eachSummary(func(s *table.Summary) error {
		switch {
		case s.Op == table.OpKernel:
			data.Kernels = append(data.Kernels, *s)
		case s.Metric == table.MetricUnmatchedSend && last.Metric == s.Metric && last.N > 0 && s.N == 0 && s.SizeBytes.N == last.SizeBytes.N+1:
			data.EagerLimits[min((*topology.Tree)(nil).LevelOf(s.SrcHost, s.DstHost), 1)] = float64(last.SizeBytes.N)
		}
		last = *s
		return nil
	})
}

// readPairModels keeps the models of classes, of process counts, and of some pairs, which stand in where there are no classes.
func (w *work) readPairModels(data *predict.Data) (tree *topology.Tree, err error) {
	const mostPairs = 1000
	err = w.allModels(w.Models, func(m *table.Model) error {
		if m.DstHost == "" || len(data.Models) < mostPairs {
			data.Models = append(data.Models, *m)
		}
		return nil
	})
	tree = w.supplied
	for _, h := range w.hierarchies {
		if h.Tree != nil {
			tree = h.Tree
		}
	}
	if slices.ContainsFunc(data.Models, func(m table.Model) bool { return m.Source == "synth" }) {
		w.Log.say(Warning, "the network is synthetic: its samples were invented, not measured")
	}
	if tree != nil {
		data.Topology = tree.Rows("", "", false)
	}
	return tree, err
}
