// Package ops says what each value of the op column means, so that no stage has to know operations by name.
package ops

import (
	"strings"

	"github.com/pongfit/pongfit/table"
)

// Operations that package table does not name. All are rates.
const (
	Stream              = "stream" // one sender's messages, back to back
	BidirectionalStream = "bidirectional_stream"
	MultiStream         = "multi_stream" // one of several streams at once, whose pairs are not named
	Bisection           = "bisection"    // the mean stream while all nodes exchange in random pairs
	Uplink              = "uplink"       // the mean stream across a switch's uplink; see UplinkVariant
)

// What the victims of congestion time. The variant is their neighbours' load.
const (
	CongestedPingPong  = "congested_pingpong"
	CongestedStream    = "congested_stream" // a rate
	CongestedAllreduce = "congested_allreduce"

	Quiet = "quiet" // the variant without load
	// MetricP99 is the 99th percentile of some turns' times, of which the op's other metric holds the single ones.
	MetricP99 = "p99"
)

const outOf, into = "out of ", "into "

// UplinkVariant names one direction of a switch's uplink.
func UplinkVariant(name string, isOutward bool) string {
	if isOutward {
		return outOf + name
	}
	return into + name
}

// UplinkOf undoes UplinkVariant.
func UplinkOf(variant string) (name string, isOutward bool) {
	if name, isOutward := strings.CutPrefix(variant, outOf); isOutward {
		return name, true
	}
	return strings.TrimPrefix(variant, into), false
}

// Traits is what the stages need to know of an operation. The zero value suits a collective or a program.
type Traits struct {
	Pairwise    bool // it runs between two ranks
	Directed    bool // A to B is another measurement than B to A
	Rate        bool // its time is that per message of one stream, so people want size over time
	GlobalClock bool // it is timed from one rank's start to another's end, and its distribution is the point
	Loaded      bool // concurrency and ppn are conditions that were chosen, and not an accident of the schedule
	Probe       bool // it only steers a collector, and is left out of overviews, plots and predictions
	LoneMessage bool // its models give the time of a lone message
	OwnModel    bool // it is measured for a model of its own, and gets no line in size
	Averaged    bool // some of its times are means by nature, so that no histogram of them is missed
	Compute     bool // it uses no network

	// Judged orders the operations by which check compares pairs, from 1 for the best. It is 0 for the others.
	Judged       int
	JudgedMetric string // the only metric that is judged, if not all
}

var traits = map[string]Traits{
	table.OpPingPong:  {Pairwise: true, LoneMessage: true, Judged: 1},
	"pingping":        {Pairwise: true, Judged: 2},
	table.OpBisect:    {Pairwise: true, Probe: true},
	table.OpSend:      {Pairwise: true, Directed: true, GlobalClock: true, Loaded: true, Judged: 4},
	table.OpPRTT:      {Pairwise: true, LoneMessage: true, OwnModel: true},
	table.OpSuperstep: {OwnModel: true},
	table.OpKernel:    {Compute: true},
	table.OpPLogP: {
		Pairwise: true, LoneMessage: true, OwnModel: true, Averaged: true, Judged: 3, JudgedMetric: table.MetricRTT,
	},
	Stream:              {Pairwise: true, Directed: true, Rate: true, Judged: 2},
	BidirectionalStream: {Pairwise: true, Rate: true, Judged: 2},
	MultiStream:         {Rate: true, Loaded: true},
	Bisection:           {Rate: true, Loaded: true, OwnModel: true},
	Uplink:              {Rate: true, Loaded: true, OwnModel: true},
	CongestedPingPong:   {Loaded: true, OwnModel: true},
	CongestedStream:     {Rate: true, Loaded: true, OwnModel: true},
	CongestedAllreduce:  {Loaded: true, OwnModel: true},
}

// Of returns an operation's traits. Readers coin names from their programs' titles, so some go by a part of the name.
func Of(op string) Traits {
	if listed, found := traits[op]; found {
		return listed
	}
	switch {
	case strings.HasPrefix(op, "nccl_"):
		return Traits{Judged: 2, JudgedMetric: table.MetricRankMean} // and not the time to launch it
	case strings.HasSuffix(op, "_stream"):
		return Traits{Pairwise: true, Directed: !strings.HasPrefix(op, "bidirectional_"), Rate: true, Judged: 2}
	}
	return Traits{}
}

// IsRate reports whether a key's time stands for a rate: size over time is one stream's bytes a second, and one over
// time its messages a second. The gaps of PLogP and Netgauge are a model's parameters, and stay times.
func IsRate(k *table.Key) bool {
	t := Of(k.Op)
	return t.Rate || k.Metric == table.MetricGap && !t.OwnModel
}

// IsOfLoadModel reports whether an operation is timed for a model of the network under load.
func IsOfLoadModel(op string) bool { return Of(op).Loaded && Of(op).OwnModel }

// JudgedRank returns Traits.Judged for one metric of an operation.
func JudgedRank(op, metric string) int {
	t := Of(op)
	if t.JudgedMetric != "" && metric != t.JudgedMetric {
		return 0
	}
	return t.Judged
}
