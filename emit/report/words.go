package report

import (
	"fmt"
	"strings"

	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

var opWords = map[string]string{
	table.OpPingPong: "ping-pong", table.OpPLogP: "PLogP", table.OpPRTT: "parametrised round trip",
	table.OpSend: "single message", ops.BidirectionalStream: "stream both ways", ops.MultiStream: "one of several streams",
	ops.CongestedPingPong: "ping-pong under congestion", ops.CongestedStream: "stream under congestion",
	ops.CongestedAllreduce: "allreduce under congestion",
}

var metricWords = map[string]string{
	table.MetricHalfRTT: "half the round trip", table.MetricRTT: "round trip", table.MetricOneWay: "one way",
	table.MetricRankMax: "slowest rank", table.MetricRankMean: "mean of the ranks", table.MetricRankTime: "each rank",
	table.MetricSpan: "first start to last end", table.MetricExchange: "communication", table.MetricGap: "each message",
	table.MetricOS: "the send call", table.MetricOR: "the receive call",
}

func inWords(name string, known map[string]string) string {
	if words, isKnown := known[name]; isKnown {
		return words
	}
	return strings.ReplaceAll(name, "_", " ")
}

// operation names an op and its variant for people.
func operation(op, variant string) string {
	words := inWords(op, opWords)
	if variant != "" {
		words += " (" + variant + ")"
	}
	return words
}

// measurement names what was timed, and from where to where.
func measurement(op, variant, metric string) string {
	if metric == "" {
		return operation(op, variant)
	}
	return operation(op, variant) + ", " + inWords(metric, metricWords)
}

// classWords names a class of pairs, such as level1.
func classWords(class string) string {
	if class == "node" {
		return "within a node"
	}
	return strings.Replace(class, "level", "level ", 1)
}

// conditions names the ranks and the transfers at once, where a key has them.
func conditions(k *table.Key) (words string) {
	if k.NProcs.Known {
		words += ", " + units.Count(k.NProcs.N, "rank")
	}
	if k.Concurrency.Known {
		words += fmt.Sprint(", ", k.Concurrency.N, " at once")
	}
	return words
}
