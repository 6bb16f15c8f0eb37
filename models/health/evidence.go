package health

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/table"
)

// Values of Finding.Metric.
const (
	latencyMetric   = "latency"
	bandwidthMetric = "bandwidth"
	tailMetric      = "tail"
	capacityMetric  = "capacity"
	coverageMetric  = "coverage"
)

// largeFrom is the size from which a message's time stands for bandwidth, and not for latency.
const largeFrom = 32 << 10

// report is a finding, with what it takes to merge it with others and to decide on draining.
type report struct {
	table.Finding
	confirm   string // the command that would confirm it
	spare     string // why its node is not to be drained, if it is not
	isOfLimit bool
	isWhole   bool // all pairs of its nodes are slow, as they would be on an older kind of node

	judged   *attribution
	pairs    []int32
	quoted   quotation
	launches int // of that sweep, in which it was found
}

func (a *attribution) report(c *cause) *report {
	r := a.mainView(c)
	size := a.tellingSize(c, r)
	observed, expected := a.readings(c, r, size)
	found := a.newReport(c, size, observed, expected)
	if a.bands[r.band].isTail() {
		found.Metric, found.Unit, found.spare = tailMetric, "ratio", "only its tail is slow"
	}
	found.Evidence = fmt.Sprintf("%s%s: %s, against %s", a.describePairs(c, r), a.describeSizes(c),
		observed.words, expected.words)
	if since := a.sinceOf(c); since < len(a.history.nights) {
		found.Since = a.history.nights[since].Name
		if since == 0 {
			found.Evidence += "; it was slow on all the earlier nights too"
		}
	}
	if c.shape == uplink && !a.layout.isSupplied && !slices.ContainsFunc(c.seenIn, isChange) {
		found.Evidence += "; if they are only farther away, say so with --topology"
	}
	found.confirm = a.command(c, size, observed.pair, expected.pair)
	return found
}

func isChange(r *residuals) bool { return r.isChange }

// newReport fills in all of a report but its words.
func (a *attribution) newReport(c *cause, size int64, observed, expected reading) *report {
	found := &report{judged: a, pairs: c.pairs, launches: 1, isWhole: c.shape == wholeNode || c.shape == wholeGroup}
	found.quoted = a.quote(c, observed.pair, size)
	found.Finding = table.Finding{
		Kind: c.shape.kind(), Hosts: a.hostsOf(c), Metric: a.metricAt(size), Unit: "s",
		Observed: observed.value, Expected: expected.value, Ratio: observed.value / expected.value,
	}
	if found.Kind != table.FindingNode {
		return found
	}
	host := c.hosts[0]
	partners, all := a.partnersIn(c.pairs, host), a.partnersIn(a.ofHost[host], host)
	switch {
	case c.shape == withinNode:
		found.spare = "only the pair within it is slow, which the placing of two ranks can cause"
	case c.shape == someOfNode && (partners < 5 || 4*partners < all):
		found.spare = "it is slow to only a few partners"
	case partners < 3:
		found.spare = "it was measured with fewer than three partners"
	}
	return found
}

// hostsOf returns a cause's hosts as a finding has them.
func (a *attribution) hostsOf(c *cause) string {
	var names []string
	for _, h := range c.hosts {
		names = append(names, a.hosts[h])
	}
	return strings.Join(names, ",")
}

func (a *attribution) isRate() bool {
	return ops.IsRate(&table.Key{Op: a.sweep.op, Metric: a.sweep.metric})
}

func (a *attribution) metricAt(size int64) string {
	if size >= largeFrom || a.isRate() && size > 0 {
		return bandwidthMetric
	}
	return latencyMetric
}
