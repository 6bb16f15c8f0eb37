package health

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/internal/units"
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

// reading is one measured time, which the summaries have too.
type reading struct {
	pair  int32
	value float64 // seconds; for a tail the 95th percentile over the median
	words string  // the time or the rate, and where it was measured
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
			found.Evidence += "; so on every night compared"
		}
	}
	if c.shape == uplink && !a.layout.isSupplied && !slices.ContainsFunc(c.seenIn, isChange) {
		found.Evidence += "; if they are only farther away, say so with --topology"
	}
	found.confirm = a.command(size, observed.pair, expected.pair)
	return found
}

func isChange(r *residuals) bool { return r.isChange }

// newReport fills in all of a report but its words.
func (a *attribution) newReport(c *cause, size int64, observed, expected reading) *report {
	var names []string
	for _, h := range c.hosts {
		names = append(names, a.hosts[h])
	}
	found := &report{judged: a, pairs: c.pairs, launches: 1, isWhole: c.shape == wholeNode || c.shape == wholeGroup}
	found.quoted = a.quote(c, observed.pair, size)
	found.Finding = table.Finding{
		Kind: c.shape.kind(), Hosts: strings.Join(names, ","), Metric: a.metricAt(size), Unit: "s",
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

func (a *attribution) isRate() bool {
	return ops.IsRate(&table.Key{Op: a.sweep.op, Metric: a.sweep.metric})
}

func (a *attribution) metricAt(size int64) string {
	if size >= largeFrom || a.isRate() && size > 0 {
		return bandwidthMetric
	}
	return latencyMetric
}

// tellingSize returns the size at which to quote times.
// It is one of the band's at which the cause is as slow as in all of it.
func (a *attribution) tellingSize(c *cause, r *residuals) int64 {
	sizes := slices.Clone(a.bands[r.band].sizes)
	if sizes == nil {
		return a.sweep.sizes[0]
	}
	if a.metricAt(sizes[len(sizes)-1]) == bandwidthMetric {
		slices.Reverse(sizes)
	} else if at := slices.Index(sizes, 8); at > 0 { // the size that people quote
		sizes[0], sizes[at] = sizes[at], sizes[0]
	}
	usual, measured := medianOf(a.byBand[r.band], c.pairs), sizes[0]
	for _, size := range sizes {
		var scores []float64
		for _, p := range c.pairs {
			scores = appendKnown(scores, float32(math.Log(float64(a.time(p, size)/a.centres[size]))))
		}
		isShared := !r.isChange || slices.ContainsFunc(a.history.nights, func(old *earlierNight) bool {
			return old.sweep.columns[size] != nil
		})
		if isShared && quantileInPlace(scores, 0.5) >= usual-r.least/3 {
			return size
		}
		if scores != nil {
			measured = size
		}
	}
	return measured
}

// readings returns a typical one of a cause's pairs, and what it is held against.
func (a *attribution) readings(c *cause, r *residuals, size int64) (observed, expected reading) {
	if c.shape == uneven {
		pairs := a.inCommonestClass(a.byTime(c.pairs, r.band, size))
		observed, expected = a.read(pairs[len(pairs)*9/10], r.band, size), a.read(pairs[len(pairs)/10], r.band, size)
		observed.words, expected.words = "a tenth are no better than "+observed.words, expected.words+" for the best tenth"
		return observed, expected
	}
	own := a.byTime(c.pairs, r.band, size)
	if c.shape == wholeNode { // rather not a pair whose other end is slow too
		if withCore := filter(own, func(p int32) bool { return r.isCore[a.partner(p, c.hosts[0])] }); withCore != nil {
			own = withCore
		}
	}
	if r.isChange {
		if observed, expected, found := a.readChange(c, own, r.band, size); found {
			return observed, expected
		}
	}
	pairs := a.inCommonestClass(own)
	observed = a.read(pairs[len(pairs)/2], r.band, size)
	expected = a.read(a.usualPair(a.classes[observed.pair], r.band, size), r.band, size)
	expected.words += " for similar nodes"
	return observed, expected
}

func (a *attribution) inCommonestClass(pairs []int32) []int32 {
	counts := make([]int, a.layout.classCount())
	for _, p := range pairs {
		counts[a.classes[p]]++
	}
	commonest := int32(slices.Index(counts, slices.Max(counts)))
	return filter(pairs, func(p int32) bool { return a.classes[p] == commonest })
}

// valueOf returns a pair's time at a size or, in the band of the tail, its tail.
func (a *attribution) valueOf(p int32, band int, size int64) float32 {
	if a.bands[band].isTail() {
		return a.byBand[band][p]
	}
	return a.time(p, size)
}

// byTime sorts pairs from the quickest. Those without a value are dropped, unless that would leave none.
func (a *attribution) byTime(pairs []int32, band int, size int64) []int32 {
	sorted := filter(pairs, func(p int32) bool { return known(a.valueOf(p, band, size)) })
	if sorted == nil {
		return pairs
	}
	slices.SortStableFunc(sorted, func(p, q int32) int {
		return cmp.Compare(a.valueOf(p, band, size), a.valueOf(q, band, size))
	})
	return sorted
}

// usualPair returns the median one of a class's unblamed pairs or, if it has none, of the nearest class that has.
func (a *attribution) usualPair(class int32, band int, size int64) int32 {
	key := [3]int64{int64(class), int64(band), size}
	if p, isKnown := a.usualPairs[key]; isKnown {
		return p
	}
	pairs := upTo(len(a.pairs), func(p int32) bool { return !a.isBlamed[p] && known(a.valueOf(p, band, size)) })
	if pairs == nil {
		pairs = upTo(len(a.pairs), func(int32) bool { return true })
	}
	distance := func(p int32) int32 { return max(a.classes[p]-class, 2*(class-a.classes[p])) }
	nearest := a.classes[slices.MinFunc(pairs, func(p, q int32) int { return int(distance(p) - distance(q)) })]
	pairs = a.byTime(filter(pairs, func(p int32) bool { return a.classes[p] == nearest }), band, size)
	a.usualPairs[key] = pairs[(len(pairs)-1)/2]
	return a.usualPairs[key]
}

func (a *attribution) read(p int32, band int, size int64) reading {
	found := a.readRow(a.sweep, a.rows[p], band, size)
	found.pair = p
	found.words += " (" + a.pairName(p) + ")"
	return found
}

func (a *attribution) readRow(s *sweep, row int32, band int, size int64) reading {
	if a.bands[band].isTail() {
		own := s.rows[row].typical
		p95, median := seconds(own.p95), seconds(own.median)
		return reading{value: p95 / median, words: fmt.Sprintf("a 95th percentile of %s beside a median of %s%s",
			units.Seconds(p95), units.Seconds(median), atSize(own.size))}
	}
	time := seconds(s.time(row, size))
	return reading{value: time, words: a.speed(time, size) + atSize(size)}
}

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

// readChange returns the pair whose change is typical, tonight and on its median night before the cause began.
func (a *attribution) readChange(
	c *cause, pairs []int32, band int, size int64,
) (observed, expected reading, found bool) {
	before := a.history.nights[:max(a.sinceOf(c), 1)]
	valueOn := func(old *earlierNight, p int32) float32 {
		if a.bands[band].isTail() {
			return old.score(band, p)
		}
		return old.time(p, size)
	}
	type change struct {
		pair  int32
		night *earlierNight
		size  float32
	}
	var changes []change
	for _, p := range pairs {
		nights := slices.DeleteFunc(slices.Clone(before), func(old *earlierNight) bool { return !known(valueOn(old, p)) })
		slices.SortStableFunc(nights, func(x, y *earlierNight) int { return cmp.Compare(valueOn(x, p), valueOn(y, p)) })
		if len(nights) > 0 && known(a.valueOf(p, band, size)) {
			night := nights[(len(nights)-1)/2]
			changes = append(changes, change{p, night, a.byBand[band][p] - night.score(band, p)})
		}
	}
	if changes == nil {
		return observed, expected, false
	}
	slices.SortStableFunc(changes, func(x, y change) int { return cmp.Compare(x.size, y.size) })
	typical := changes[len(changes)/2]
	expected = a.readRow(typical.night.sweep, typical.night.rows[typical.night.own[typical.pair]], band, size)
	expected.pair = typical.pair
	expected.words += " for the same pair on " + cmp.Or(typical.night.Name, "an earlier night")
	return a.read(typical.pair, band, size), expected, true
}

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
		words = append(words, strings.TrimSpace(a.sweep.op+" "+a.sweep.variant))
	}
	if run := a.sweep.runs[a.row(pairs[0]).run]; len(a.sweep.launches) > 1 && len(a.sweep.runs) > 1 && run != "" {
		words = append(words, "run "+run)
	}
	if words == nil {
		return ""
	}
	return "in " + strings.Join(words, ", ") + ", "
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
	return "from " + units.Size(max(smallest, 0)) + " to " + units.Size(largest)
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

// confirmation says how to measure a cause again.
func (a *attribution) confirmation(c *cause) string {
	r := a.mainView(c)
	size := a.tellingSize(c, r)
	observed, expected := a.readings(c, r, size)
	return strings.TrimPrefix(confirmMark, "; ") + a.command(size, observed.pair, expected.pair)
}

// unevenWords mark the evidence of an uneven network, for which a findings table has no kind or column of its own.
const unevenWords = "similar pairs differ widely and in no pattern"

// confirmMark stands in a finding's evidence before the command that would confirm it.
const confirmMark = "; to confirm: "

// command returns the shell command that measures some pairs again, one at a time, and prints their times.
func (a *attribution) command(size int64, pairs ...int32) string {
	var hosts []string
	for _, p := range pairs {
		for _, h := range a.pairs[p] {
			if host := a.hosts[h]; a.isWithinNode(p) || !slices.Contains(hosts, host) {
				hosts = append(hosts, host)
			}
		}
	}
	launcher := "mpirun --host " + shellWord(strings.Join(hosts, ","))
	if a.isOfRanks {
		launcher = "mpirun -np " + strconv.Itoa(len(a.hosts))
	}
	collector := table.OpPingPong
	if a.isRate() {
		collector = ops.Stream
	} else if a.isDirected { // a ping-pong would show half of a slowdown in one direction
		collector = "oneway"
	}
	if size == noSize {
		size = 8
	}
	sizes := strings.ReplaceAll(strings.TrimSuffix(units.Size(size), " B"), " ", "")
	return fmt.Sprintf("%s pongfit collect %s --serial --sizes %s -o confirm && pongfit clean confirm",
		launcher, collector, sizes)
}

var plainWord = regexp.MustCompile(`^[\w.,:@%+=/-]+$`)

// shellWord quotes a text so that a shell takes it as one word.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
