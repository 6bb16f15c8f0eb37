package health

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// unevenWords mark the evidence of an uneven network, for which a findings table has no kind or column of its own.
const unevenWords = "similar pairs differ widely and in no pattern"

// describePairs says which pairs a cause slows, as the subject of a sentence.
func (a *attribution) describePairs(c *cause, r *residuals) string {
	showing := a.countShowing(c, r)
	some := fmt.Sprintf("%d of the %d pairs", showing, len(c.pairs))
	var subject string
	switch c.shape {
	case wholeNode, someOfNode:
		subject = a.describeNodePairs(c, showing)
	case withinNode:
		subject = "the pair within it is slow"
	case onePair:
		subject = "this pair is slow"
		if a.isDirected && len(c.pairs) == 1 {
			subject = "the way from " + a.pairName(c.pairs[0]) + " is slow"
		}
	case uplink:
		subject = some + " through the uplink of " + cmp.Or(c.name, "these nodes") + " are slow"
	case wholeGroup:
		subject = some + " of the nodes of " + c.name + " are slow"
	case block:
		subject = some + " " + c.name + " are slow"
	case scattered:
		subject = fmt.Sprintf("%d of %d pairs, %s, are slow", len(c.pairs), len(a.pairs), c.name)
	case uneven:
		subject = unevenWords
	case everyPair:
		subject = strings.TrimSpace(some+" "+c.name) + " have slowed"
	}
	return a.describeSource(c.pairs) + subject
}

func (a *attribution) describeNodePairs(c *cause, showing int) string {
	host := c.hosts[0]
	sent := len(filter(c.pairs, func(p int32) bool { return a.hasRole(p, host, sender) }))
	switch {
	case c.shape == someOfNode:
		var partners []int32
		for _, p := range c.pairs {
			partners = append(partners, a.partner(p, host))
		}
		return fmt.Sprintf("%d of its %d pairs, those with %s, are slow", len(c.pairs), len(a.ofHost[host]),
			a.hostList(partners))
	case a.isDirected && sent == len(c.pairs):
		return fmt.Sprintf("%d of the %d pairs in which it sends are slow", showing, len(c.pairs))
	case a.isDirected && sent == 0:
		return fmt.Sprintf("%d of the %d pairs in which it receives are slow", showing, len(c.pairs))
	}
	return fmt.Sprintf("%d of its %d pairs are slow", showing, len(c.pairs))
}

// countShowing counts a cause's pairs that have at least half of its effect.
func (a *attribution) countShowing(c *cause, r *residuals) int {
	excesses := a.excesses(c, r)
	half, count := quantileInPlace(excesses, 0.5)/2, 0
	for _, excess := range excesses {
		if excess >= half {
			count++
		}
	}
	return count
}

// describeSource names the operation unless it is the ping-pong, and the run if the pairs were measured in several.
func (a *attribution) describeSource(pairs []int32) string {
	var words []string
	if a.sweep.op != table.OpPingPong || a.sweep.variant != "" {
		words = append(words, a.sweep.describe())
	}
	if run := a.sweep.runs[a.row(pairs[0]).run]; len(a.sweep.launches) > 1 && len(a.sweep.runs) > 1 && run != "" {
		words = append(words, "run "+run)
	}
	if words == nil {
		return ""
	}
	return "in " + strings.Join(words, ", ") + ", "
}

// opWords names an operation for people, in the plural.
func opWords(op string) string {
	switch op {
	case table.OpPingPong:
		return "ping-pongs"
	case table.OpSend:
		return "one-way sends"
	case table.OpPLogP:
		return "PLogP's round trips"
	case "pingping":
		return "PingPing exchanges"
	}
	words := strings.ReplaceAll(op, "_", " ")
	if call, isNCCL := strings.CutPrefix(words, "nccl "); isNCCL {
		return "NCCL's " + call + " calls"
	}
	return words + "s"
}

func (t timed) describe() string {
	if t.variant == "" {
		return opWords(t.op)
	}
	return opWords(t.op) + " (" + t.variant + ")"
}

// describeScope counts pairs, and the nodes or ranks that they are of.
func (a *attribution) describeScope(pairs, ends int) string {
	if a.isOfRanks {
		return units.Count(pairs, "pair") + " of " + units.Count(ends, "rank") + " on one machine"
	}
	return units.Count(pairs, "pair") + " of " + units.Count(ends, "node")
}

func (a *attribution) describeSizes(c *cause) string {
	lowest, highest := a.timeBands(), -1
	for _, r := range c.seenIn {
		if r.band < a.timeBands() {
			lowest, highest = min(lowest, r.band), max(highest, r.band)
		}
	}
	switch {
	case highest < 0:
		return " now and then"
	case len(a.sweep.sizes) == 1:
		return ""
	case lowest == 0 && highest == a.timeBands()-1:
		return " from the smallest size to the largest"
	}
	return " " + sizeRange(a.bands[lowest].sizes[0], slices.Max(a.bands[highest].sizes))
}

func sizeRange(smallest, largest int64) string {
	if smallest == largest {
		return strings.TrimSpace(atSize(smallest))
	}
	return units.SizeRange(smallest, largest)
}

func (a *attribution) pairName(p int32) string {
	ends := a.pairs[p]
	if a.isDirected {
		return a.hosts[ends[0]] + " to " + a.hosts[ends[1]]
	}
	return a.hosts[ends[0]] + "," + a.hosts[ends[1]]
}

func (a *attribution) hostList(hosts []int32) string { return hostList(a.hosts, hosts) }

func hostList(names []string, hosts []int32) string {
	var own []string
	for _, h := range hosts {
		own = append(own, names[h])
	}
	return topology.Compress(own)
}

// percent spells a logarithm as the percentage by which something is larger.
func percent(logRatio float64) string { return fmt.Sprintf("%.0f%%", 100*math.Expm1(logRatio)) }

// speed spells a time as people think of it at that size: as a latency, or as a rate.
func (a *attribution) speed(time float64, size int64) string {
	if a.metricAt(size) == bandwidthMetric {
		return units.Rate(float64(size) / time)
	}
	return units.Seconds(time)
}

func atSize(size int64) string {
	if size == noSize {
		return ""
	}
	return " at " + units.Size(size)
}
