package rounds

import (
	"slices"

	"github.com/pongfit/pongfit/ingest/collect/internal/comm"
	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/table"
)

// result is an outcome at its writer. Its Series are those of both directions, with whole keys.
type result struct {
	Task Task
	Outcome
}

// deliver passes each outcome from its leader to its writer, and returns those that have come to this rank.
// All ranks go through the tasks in the same order, so no two can wait for each other.
func (p *Player) deliver(order *Order, mine Outcome) (received []result, err error) {
	for _, task := range order.Tasks {
		if p.Comm.Rank != task.Pair.A && p.Comm.Rank != task.Writer {
			continue
		}
		p.Comm.Dog.Doing("handing over the samples of "+task.name(), task.Pair.A, task.Writer)
		outcome, err := comm.Pass(p.Comm, task.Pair.A, task.Writer, mine)
		if err != nil {
			return nil, err
		}
		if p.Comm.Rank == task.Writer {
			outcome.Series = append(order.keyed(task, outcome.Series), order.keyed(task.reversed(), outcome.Back)...)
			outcome.Back = nil
			received = append(received, result{task, outcome})
		}
	}
	return received, nil
}

// keyed completes the keys of a pair's series.
func (o *Order) keyed(task Task, series []table.Series) []table.Series {
	for i := range series {
		s := &series[i]
		s.Key = task.withPair(InRun(s.Key, o.Run))
		s.Concurrency, s.Attempt = table.Some(len(o.Tasks)), table.Some(o.Attempt)
	}
	return series
}

// InRun completes a collector's own columns with the run's. A number of ranks that it has set stays.
func InRun(own, run table.Key) table.Key {
	own.Cluster, own.Night, own.Labels, own.RunID = run.Cluster, run.Night, run.Labels, run.RunID
	own.Source, own.Attempt = run.Source, run.Attempt
	if !own.NProcs.Known {
		own.NProcs, own.PPN = run.NProcs, run.PPN
	}
	return own
}

// keeps reports whether a result is stored. A pair that the time limit cut short is mostly left for --resume.
func (o *Order) keeps(r *result) bool { return r.Finished || o.Scouting || o.KeepsUnfinished }

// counts reports whether a result adds to the pairs measured.
func (o *Order) counts(r *result) bool { return r.Finished && o.Attempt == 0 && !o.Scouting }

// digest returns a result with all that rank 0 needs of its samples: each op's medians at its first and last size.
func (r result) digest() result {
	first, last := map[string]table.Int{}, map[string]table.Int{}
	for _, s := range r.Series {
		last[s.Op] = s.SizeBytes
	}
	for _, s := range slices.Backward(r.Series) {
		first[s.Op] = s.SizeBytes
	}
	var medians []table.Series
	for _, s := range r.Series {
		if len(s.Times) > 0 && (s.SizeBytes == first[s.Op] || s.SizeBytes == last[s.Op]) {
			key := table.Key{Op: s.Op, SizeBytes: s.SizeBytes}
			medians = append(medians, table.Series{Key: key, Times: []float64{stats.Median(s.Times)}})
		}
	}
	r.Series = medians
	return r
}
