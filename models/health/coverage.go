package health

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// census is which nodes and pairs were measured tonight.
type census struct {
	*judging
	isMeasured map[[2]int32]bool // of two nodes, in either direction
	present    []int32

	named   [][2]string // pairs that a log names and that were not measured
	stopped string      // says which run was cut short, and why
	isWhole bool        // a run measured all the pairs that it planned
}

// coverage returns findings for the nodes, and for the pairs, that were expected and not measured.
func (j *judging) coverage() []table.Finding {
	c := &census{judging: j, isMeasured: map[[2]int32]bool{}}
	isPresent := make([]bool, len(j.tonight.hosts))
	for _, s := range j.tonight.sweeps {
		for _, row := range s.launches[0] {
			ends := s.rows[row].ends
			isPresent[ends[0]], isPresent[ends[1]] = true, true
			if ends[0] != ends[1] {
				c.isMeasured[undirected(ends)] = true
			}
		}
	}
	c.present = upTo(len(isPresent), func(h int32) bool { return isPresent[h] })
	for _, run := range j.tonight.Runs {
		c.addRun(run)
	}
	findings := c.missingNodes()
	if pairs := c.missingPairs(); pairs != nil {
		return append(findings, c.withLostNodes(*pairs))
	}
	for _, run := range j.tonight.Runs {
		if findings == nil && run.Unit == "pair" && run.Stopped != "" && run.Measured < run.Planned {
			pairs := c.finding(nil, "pairs", run.Measured, run.Planned, "not all pairs were measured")
			findings = append(findings, c.withLostNodes(pairs))
		}
	}
	return findings
}

// withLostNodes puts missing pairs down to the nodes that failed after some of their pairs were measured, if any did.
func (c *census) withLostNodes(pairs table.Finding) table.Finding {
	reasons := map[string]string{}
	for _, run := range c.tonight.Runs {
		maps.Copy(reasons, run.Absent)
	}
	maps.DeleteFunc(reasons, func(host, _ string) bool { return !c.isPresent(host) })
	if len(reasons) > 0 {
		pairs.Hosts = strings.Join(slices.SortedFunc(maps.Keys(reasons), schema.CompareNames), ",")
		pairs.Evidence += "; lost during the night: " + topology.DescribeByReason(reasons)
	}
	return pairs
}

func (c *census) addRun(run table.Run) {
	if run.Unit == "pair" && run.Stopped != "" {
		c.stopped = fmt.Sprintf("%s measured %d of %d pairs: %s", run.ID, run.Measured, run.Planned, run.Stopped)
	}
	c.isWhole = c.isWhole || run.Unit == "pair" && run.Stopped == ""
	for _, pair := range run.Missing {
		ends := undirected([2]int32{c.roster.place(pair.Src), c.roster.place(pair.Dst)})
		isTonight := pair.Labels == c.tonight.Labels && (pair.Night == "" || pair.Night == c.tonight.Name)
		if isTonight && !c.isMeasured[ends] {
			c.named = append(c.named, [2]string{min(pair.Src, pair.Dst), max(pair.Src, pair.Dst)})
		}
	}
}

func (c *census) isPresent(host string) bool {
	if c.tonight.ofRanks {
		return slices.ContainsFunc(c.tonight.hosts, func(rank string) bool {
			return rank == host || strings.HasPrefix(rank, host+":") || strings.HasPrefix(rank, host+".")
		})
	}
	_, isPresent := slices.BinarySearch(c.present, c.roster.place(host))
	return isPresent
}

func (c *census) finding(hosts []string, unit string, have, want int, evidence string) table.Finding {
	if c.stopped != "" {
		evidence += "; " + c.stopped
	}
	return table.Finding{
		Kind: table.FindingCoverage, Hosts: strings.Join(hosts, ","), Metric: coverageMetric, Unit: unit,
		Observed: float64(have), Expected: float64(want), Ratio: float64(have) / float64(want), Evidence: evidence,
	}
}

func (c *census) missingNodes() []table.Finding {
	since := c.regulars()
	absent := slices.Concat(c.options.Expect, c.tonight.hosts, slices.Collect(maps.Keys(since)))
	for _, run := range c.tonight.Runs {
		if run.Unit == "pair" {
			absent = append(absent, run.Hosts...)
		}
		absent = slices.AppendSeq(absent, maps.Keys(run.Absent))
	}
	for _, pair := range c.named {
		absent = append(absent, pair[:]...)
	}
	absent = slices.DeleteFunc(absent, c.isPresent)
	if len(absent) == 0 {
		return nil
	}
	slices.SortFunc(absent, schema.CompareNames)
	absent = slices.Compact(absent)
	expected := len(c.present) + len(absent)
	evidence := fmt.Sprintf("%d of %d expected nodes had no pair measured", len(absent), expected)
	if named := c.namedPairs(); len(named) > 0 {
		evidence += fmt.Sprintf("; %d of %d named pairs were measured", len(c.isMeasured), len(c.isMeasured)+len(named))
	}
	if reasons := c.reasonsFor(absent); len(reasons) > 0 {
		evidence += "; " + topology.DescribeByReason(reasons)
	}
	f := c.finding(absent, "nodes", len(c.present), expected, evidence)
	f.Since = since[absent[0]]
	return []table.Finding{f}
}

// reasonsFor returns why tonight's runs went without those of some hosts of which they know it.
func (c *census) reasonsFor(hosts []string) map[string]string {
	reasons := map[string]string{}
	for _, run := range c.tonight.Runs {
		for _, host := range hosts {
			if why, isKnown := run.Absent[host]; isKnown {
				reasons[host] = why
			}
		}
	}
	return reasons
}

func (c *census) namedPairs() [][2]string {
	slices.SortFunc(c.named, func(a, b [2]string) int { return slices.CompareFunc(a[:], b[:], schema.CompareNames) })
	c.named = slices.Compact(c.named)
	return c.named
}

// missingPairs returns the finding for pairs of measured nodes, or nil. Those that a log names are expected. So are all
// the others, unless a complete run planned fewer, or so few are there that they were plainly chosen.
func (c *census) missingPairs() *table.Finding {
	var gaps [][2]int32
	for _, pair := range c.namedPairs() {
		if c.isPresent(pair[0]) && c.isPresent(pair[1]) && !c.tonight.ofRanks {
			gaps = append(gaps, undirected([2]int32{c.roster.place(pair[0]), c.roster.place(pair[1])}))
		}
	}
	what, all := "named pair", len(c.present)*(len(c.present)-1)/2
	if gaps == nil && 5*len(c.isMeasured) >= 4*all && (!c.isWhole || c.stopped != "") {
		what = "pair"
		for i, a := range c.present {
			for _, b := range c.present[i+1:] {
				if !c.isMeasured[[2]int32{a, b}] {
					gaps = append(gaps, [2]int32{a, b})
				}
			}
		}
	}
	if gaps == nil {
		return nil
	}
	names, counts := c.tonight.hosts, make([]int, len(c.tonight.hosts))
	var examples, worst []string
	for _, ends := range gaps {
		counts[ends[0]]++
		counts[ends[1]]++
		if len(examples) < 3 {
			examples = append(examples, names[ends[0]]+","+names[ends[1]])
		}
	}
	most := slices.Max(counts)
	for h, count := range counts {
		if 2*count > most && len(worst) < 64 {
			worst = append(worst, names[h])
		}
	}
	expected := len(c.isMeasured) + len(gaps)
	evidence := fmt.Sprintf("%s of %d not measured, such as %s",
		units.Count(len(gaps), what), expected, text.Few(examples))
	return new(c.finding(worst, "pairs", len(c.isMeasured), expected, evidence))
}

// regulars returns the hosts that were measured every night until some night, with the first night on which each was
// not, if that is an earlier one. Where the scheduler hands out other nodes each night, there are none.
func (c *census) regulars() map[string]string {
	since, streaks, names := map[string]string{}, map[string]int{}, map[string]string{}
	for i, night := range c.earlier {
		for _, host := range night.hosts {
			name := shortName(host)
			if streaks[name] != i {
				continue
			}
			streaks[name], names[name], since[name] = i+1, host, ""
			if i+1 < len(c.earlier) {
				since[name] = c.earlier[i+1].Name
			}
		}
	}
	steady := filter(c.present, func(h int32) bool { return streaks[shortName(c.tonight.hosts[h])] > 0 })
	regulars := map[string]string{}
	for name, streak := range streaks {
		_, isKnownTonight := c.roster.byShort[name]
		if streak >= min(2, len(c.earlier)) && 10*len(steady) >= 9*len(c.present) && !isKnownTonight {
			regulars[names[name]] = since[name]
		}
	}
	return regulars
}
