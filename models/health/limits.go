package health

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// limit is the most seconds that a pair may take at one size.
type limit struct {
	size    int64
	seconds float64
	words   string // the flag that asks for it
	breach  string // what it finds
}

func (o *Options) limits() (words []string) {
	if o.MaxLatency > 0 {
		words = append(words, "a latency of at most "+units.Seconds(o.MaxLatency))
	}
	if o.MinBandwidth > 0 {
		words = append(words, "a bandwidth of at least "+units.Rate(o.MinBandwidth))
	}
	if len(o.Expect) > 0 {
		words = append(words, "the nodes "+topology.Compress(o.Expect)+" measured")
	}
	return words
}

// smallUpTo is the largest size whose time can stand for latency.
const smallUpTo = 1 << 10

// applyLimits holds every launch against the acceptance limits.
func (j *judging) applyLimits() {
	if most := j.options.MaxLatency; most > 0 {
		suits := func(a *attribution) bool { return a.isOneWay() && a.sweep.sizes[0] <= smallUpTo }
		for _, a := range j.launchesOfBest(suits) {
			j.applyLimit(a, limit{
				size: a.sweep.sizes[0], seconds: most,
				words: "--max-latency " + units.Seconds(most), breach: "a latency over " + units.Seconds(most),
			})
		}
		if !slices.ContainsFunc(j.judged, suits) {
			j.doubt("--max-latency was not applied, since it takes ping-pongs of 1 KiB or less; measure with --sizes 8")
		}
	}
	if least := j.options.MinBandwidth; least > 0 {
		suits := func(a *attribution) bool { return a.isRate() && slices.Max(a.sweep.sizes) > 0 }
		if !slices.ContainsFunc(j.judged, suits) { // a ping-pong reaches less than a stream, so it comes second
			suits = func(a *attribution) bool { return a.isOneWay() && slices.Max(a.sweep.sizes) >= largeFrom }
		}
		for _, a := range j.launchesOfBest(suits) {
			size := a.peakSize()
			j.applyLimit(a, limit{
				size: size, seconds: float64(size) / least,
				words: "--min-bandwidth " + units.Rate(least), breach: "a bandwidth under " + units.Rate(least),
			})
		}
		if !slices.ContainsFunc(j.judged, suits) {
			j.doubt("--min-bandwidth was not applied, since it takes streams, or ping-pongs of 32 KiB or more; " +
				"measure with --sizes 4MiB")
		}
	}
}

func (a *attribution) isOneWay() bool {
	return a.sweep.metric != table.MetricRTT && !a.isRate() && ops.Of(a.sweep.op).Pairwise
}

// launchesOfBest returns the launches of the sweeps that suit, of the best operation that does.
func (j *judging) launchesOfBest(suits func(*attribution) bool) []*attribution {
	var launches []*attribution
	for _, a := range j.judged {
		if suits(a) && (launches == nil || a.sweep.op == launches[0].sweep.op) {
			launches = append(launches, a)
		}
	}
	return launches
}

// peakSize returns the size at which the median pair has its highest rate.
func (a *attribution) peakSize() int64 {
	var peak int64
	highest := math.Inf(-1)
	for _, size := range a.sweep.sizes {
		if rate := float64(size) / float64(a.centres[size]); rate >= highest && (size >= largeFrom || a.isRate()) {
			peak, highest = size, rate
		}
	}
	return peak
}

// breaches finds the fewest causes of the pairs that miss a limit.
type breaches struct {
	*attribution
	limit
	isOpen []bool // by pair: it was measured, and no cause has taken it yet
	causes []*cause
}

func (j *judging) applyLimit(a *attribution, l limit) {
	b := &breaches{attribution: a, limit: l, isOpen: make([]bool, len(a.pairs))}
	for p := range int32(len(a.pairs)) {
		b.isOpen[p] = known(a.time(p, l.size)) && !a.isWithinNode(p)
	}
	all := b.open(upTo(len(a.pairs), func(int32) bool { return true }))
	if len(all) == 0 {
		j.doubt("%s was not applied, since no pair of two nodes was measured", l.words)
		return
	}
	j.applied = appendNew(j.applied, "%s", l.breach)
	b.blameGroups()
	b.blameNodes()
	rest := b.missing(b.open(all))
	if len(rest) > a.few() || len(rest) > 1 && 2*len(rest) > len(all) {
		b.take(&cause{shape: everyPair, pairs: b.open(all)})
	} else {
		for _, p := range rest {
			b.take(&cause{shape: onePair, hosts: new(undirected(a.pairs[p]))[:], pairs: []int32{p}})
		}
	}
	for _, c := range b.causes {
		j.add(b.report(c))
	}
}

func (b *breaches) open(pairs []int32) []int32 {
	return filter(pairs, func(p int32) bool { return b.isOpen[p] })
}

func (b *breaches) missing(pairs []int32) []int32 {
	return filter(pairs, func(p int32) bool { return b.time(p, b.size) > float32(b.seconds) })
}

// shareMissing is NaN for no pairs.
func (b *breaches) shareMissing(pairs []int32) float64 {
	open := b.open(pairs)
	return float64(len(b.missing(open))) / float64(len(open))
}

func (b *breaches) take(c *cause) {
	c.pairs = b.open(c.pairs)
	for _, p := range c.pairs {
		b.isOpen[p] = false
	}
	if len(b.missing(c.pairs)) > 0 {
		b.causes = append(b.causes, c)
	}
}

// A node or group is to blame if most of its pairs miss the limit, and few of those like them.
const mostPairs, fewPairs = 0.75, 0.25

func (b *breaches) blameGroups() {
	for level := b.layout.top() - 1; level >= 1; level-- {
		names, members := b.layout.groups(level)
		for g, hosts := range members {
			leaving := b.pairsLeaving(hosts)
			if len(hosts) < 2 || !(b.shareMissing(leaving) >= mostPairs) {
				continue
			}
			inside := b.pairsInside(hosts)
			c := &cause{shape: uplink, hosts: hosts, name: names[g], pairs: leaving}
			if b.shareMissing(inside) >= mostPairs {
				c.shape, c.pairs = wholeGroup, slices.Concat(leaving, inside)
			}
			others := upTo(len(b.pairs), func(p int32) bool {
				ends, groupOf := b.pairs[p], b.layout.groupOf[level]
				return groupOf[ends[0]] != g && groupOf[ends[1]] != g && (c.shape == wholeGroup || b.layout.level(ends) > level)
			})
			if b.shareMissing(others) <= fewPairs && (c.shape == uplink || len(hosts) >= leastInSwitch) {
				b.take(c)
			}
		}
	}
}

func (b *breaches) blameNodes() {
	var suspects []*cause
	isSuspect := make([]bool, len(b.hosts))
	for h := range int32(len(b.hosts)) {
		for _, as := range b.roles() {
			pairs := b.open(filter(b.ofHost[h], func(p int32) bool { return b.hasRole(p, h, as) }))
			if len(pairs) >= 2 && b.shareMissing(pairs) >= mostPairs && !isSuspect[h] && !b.meetsLimitNearby(pairs) {
				suspects, isSuspect[h] = append(suspects, &cause{shape: wholeNode, hosts: []int32{h}, pairs: pairs}), true
			}
		}
	}
	others := upTo(len(b.pairs), func(p int32) bool { return !isSuspect[b.pairs[p][0]] && !isSuspect[b.pairs[p][1]] })
	if 2*len(suspects) > b.measuredHosts() || !(b.shareMissing(others) <= fewPairs) {
		return
	}
	b.causes = append(b.causes, suspects...)
	for _, c := range suspects {
		for _, p := range c.pairs {
			b.isOpen[p] = false
		}
	}
}

// meetsLimitNearby reports whether a node's pairs with its neighbours meet the limit, so that it is only far.
func (b *breaches) meetsLimitNearby(pairs []int32) bool {
	near := filter(pairs, func(p int32) bool { return b.layout.levelOfClass(b.classes[p]) < b.layout.top() })
	return b.shareMissing(near) <= fewPairs
}

func (b *breaches) report(c *cause) *report {
	band := slices.IndexFunc(b.bands, func(own band) bool { return slices.Contains(own.sizes, b.size) })
	missing := b.byTime(b.missing(c.pairs), band, b.size)
	observed := b.read(missing[len(missing)/2], band, b.size)
	found := b.newReport(c, b.size, observed, reading{value: b.seconds})
	subject := fmt.Sprintf("%d of its %d pairs miss", len(missing), len(c.pairs))
	switch {
	case len(c.pairs) == 1:
		subject = "this pair misses"
	case c.shape == uplink:
		subject = fmt.Sprintf("%d of the %d pairs through the uplink of %s miss", len(missing), len(c.pairs), c.name)
	}
	found.Evidence = fmt.Sprintf("%s%s %s: %s", b.describeSource(c.pairs), subject, b.words, observed.words)
	if len(missing) > 1 {
		found.Evidence += ", at worst " + b.read(missing[len(missing)-1], band, b.size).words
	}
	if math.Log(found.Ratio) < b.views[band].least && found.spare == "" {
		found.spare = "it misses the limit only narrowly"
	}
	if since := b.missingSince(missing); since < len(b.history.nights) {
		found.Since = b.history.nights[since].Name
	}
	found.confirm, found.isWhole, found.isOfLimit = b.command(c, b.size, observed.pair), false, true
	return found
}

var missedLimit = regexp.MustCompile(` miss(es)? --(max-latency|min-bandwidth) `)

// isOfLimit reports whether a finding's expected value is a limit. The findings table has no column for that.
func isOfLimit(f *table.Finding) bool {
	first, _, _ := strings.Cut(f.Evidence, ". Also ")
	return missedLimit.MatchString(first)
}

// missingSince returns the first of the earlier nights in a row on which most of some pairs missed the limit.
func (b *breaches) missingSince(pairs []int32) int {
	since := len(b.history.nights)
	for i, old := range slices.Backward(b.history.nights) {
		var times []float64
		for _, p := range pairs {
			times = appendKnown(times, old.time(p, b.size))
		}
		if quantileInPlace(times, 0.5) <= b.seconds {
			break
		}
		if len(times) > 0 {
			since = i
		}
	}
	return since
}
