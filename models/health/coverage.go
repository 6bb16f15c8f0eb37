package health

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// coverage returns findings for the nodes, and for the pairs, that were expected and not measured.
func coverage(tonight *Night, earlier []*Night, main *survey, o *Options) (findings []table.Finding) {
	measured := make([]int, len(main.hosts))
	has := map[[2]int32]bool{}
	for p, ends := range main.pairs {
		if known(main.tonight[latency][p]) || known(main.tonight[bandwidth][p]) {
			has[ends], measured[ends[0]], measured[ends[1]] = true, measured[ends[0]]+1, measured[ends[1]]+1
		}
	}
	var present []string
	for h, host := range main.hosts {
		if measured[h] > 0 {
			present = append(present, host)
		}
	}
	isPresent := func(host string) bool {
		_, found := slices.BinarySearchFunc(present, host, schema.CompareNames)
		return found
	}
	regulars, since := regularsOf(present, earlier)
	expected, complete, stopped := slices.Concat(o.Expect, main.hosts, regulars), false, ""
	for _, r := range tonight.Runs {
		if r.Unit == "pair" {
			expected, complete = append(expected, r.Hosts...), complete || r.Stopped == ""
		}
		if r.Unit == "pair" && r.Stopped != "" {
			stopped = fmt.Sprintf("%s measured %d of %d pairs: %s", r.ID, r.Measured, r.Planned, r.Stopped)
		}
	}
	slices.SortFunc(expected, schema.CompareNames)
	expected = slices.DeleteFunc(slices.Compact(expected), func(host string) bool {
		return !isPresent(host) && slices.ContainsFunc(present, func(p string) bool { return strings.HasPrefix(p, host+":") || strings.HasPrefix(p, host+".") })
	})
	add := func(hosts []string, unit string, have, want int, evidence string) {
		if stopped != "" {
			evidence += "; " + stopped
		}
		findings = append(findings, table.Finding{
			Kind: table.FindingCoverage, Hosts: strings.Join(hosts, ","), Metric: "coverage", Unit: unit,
			Observed: float64(have), Expected: float64(want), Ratio: float64(have) / float64(want), Evidence: evidence,
		})
	}
	if absent := slices.DeleteFunc(slices.Clone(expected), isPresent); len(absent) > 0 {
		add(absent, "nodes", len(expected)-len(absent), len(expected), fmt.Sprintf("%d of %d expected nodes had no pair measured", len(absent), len(expected)))
		findings[0].Since = since[absent[0]]
	}
	// All pairs are expected unless a complete run says that fewer were planned, or so few are there that they were plainly chosen.
	all, gaps := len(present)*(len(present)-1)/2, 0
	var named []string
	counts := make([]int, len(main.hosts))
	for a := 0; 5*len(has) >= 4*all && (!complete || stopped != "") && a < len(main.hosts); a++ {
		for b := a + 1; b < len(main.hosts); b++ {
			if measured[a] > 0 && measured[b] > 0 && !has[[2]int32{int32(a), int32(b)}] {
				if gaps, counts[a], counts[b] = gaps+1, counts[a]+1, counts[b]+1; len(named) < 100 {
					named = append(named, main.hosts[a]+","+main.hosts[b])
				}
			}
		}
	}
	switch {
	case gaps > 0:
		var hosts []string // those with the most gaps
		for h, n := range counts {
			if 2*n > slices.Max(counts) && len(hosts) < 64 {
				hosts = append(hosts, main.hosts[h])
			}
		}
		add(hosts, "pairs", all-gaps, all, fmt.Sprintf("%s of %d not measured, such as %s", units.Count(gaps, "pair"), all, text.Few(named[:min(len(named), 3)])))
	case stopped != "" && findings == nil:
		for _, r := range tonight.Runs {
			if r.Unit == "pair" && r.Measured < r.Planned && findings == nil {
				add(nil, "pairs", r.Measured, r.Planned, "not all pairs were measured")
			}
		}
	}
	return findings
}

// regularsOf returns the hosts that were measured every night until some night, and the first on which each was not.
// Where the scheduler hands out other nodes each night, there are none.
func regularsOf(present []string, earlier []*Night) (regulars []string, since map[string]string) {
	if len(earlier) == 0 {
		return nil, nil
	}
	since, nights := map[string]string{}, map[string]int{}
	for i, night := range earlier {
		hosts := night.hosts()
		for _, host := range hosts {
			if nights[host] == i {
				if nights[host], since[host] = i+1, ""; i+1 < len(earlier) {
					since[host] = earlier[i+1].Name
				}
			}
		}
	}
	steady := 0
	for _, host := range present {
		if nights[host] > 0 {
			steady++
		}
	}
	for host, n := range nights {
		if n >= min(2, len(earlier)) && 10*steady >= 9*len(present) {
			regulars = append(regulars, host)
		}
	}
	return regulars, since
}
