package health

import (
	"math"
	"slices"
)

// Where few pairs were sampled and there is no tree, the nodes behind a slow uplink may never have met. Their names are
// then the only sign that they belong together. Hosts are numbered in the order of their names.

// rowsOf splits some hosts, which are ascending, into rows of neighbouring names.
func rowsOf(hosts []int32) (rows [][]int32) {
	for i, h := range hosts {
		if i == 0 || h != hosts[i-1]+1 {
			rows = append(rows, nil)
		}
		rows[len(rows)-1] = append(rows[len(rows)-1], h)
	}
	return rows
}

// isBeyondChance reports whether a row is too long to have formed among so many slow hosts by chance.
func isBeyondChance(row []int32, slow, all int) bool {
	elsewhere := float64(slow-len(row)+1) / float64(all)
	return len(row) >= leastInSwitch && float64(all)*math.Pow(elsewhere, float64(len(row))) <= falseAlarms
}

// inRowOf returns those strays that make one row with a group's members, or all of them if there is no such row.
func inRowOf(members, strays []int32, all int) []int32 {
	slow := slices.Sorted(slices.Values(slices.Concat(members, strays)))
	for _, row := range rowsOf(slow) {
		inRow := filter(strays, func(h int32) bool { return slices.Contains(row, h) })
		if len(inRow)+len(members) == len(row) && isBeyondChance(row, len(slow), all) {
			return inRow
		}
	}
	return strays
}

// joinRows makes one cause of each row of slow nodes that never met. They may all be healthy, so none is drained.
func (a *attribution) joinRows(causes []*cause) []*cause {
	if a.layout.isSupplied {
		return causes
	}
	var slow []int32
	for _, c := range causes {
		if c.shape == wholeNode {
			slow = append(slow, c.hosts[0])
		}
	}
	slices.Sort(slow)
	for _, row := range rowsOf(slow) {
		if !isBeyondChance(row, len(slow), len(a.hosts)) || len(a.pairsInside(row)) > 0 {
			continue
		}
		whole := &cause{shape: wholeGroup, hosts: row, name: "this row of names", pairs: a.pairsLeaving(row)}
		causes = slices.DeleteFunc(causes, func(c *cause) bool {
			isInRow := c.shape == wholeNode && slices.Contains(row, c.hosts[0])
			if isInRow {
				whole.seenIn = append(whole.seenIn, c.seenIn...)
			}
			return isInRow
		})
		causes = append(causes, whole)
		a.notes = append(a.notes, a.hostList(row)+" met none of each other, so the fault may be their uplink's or "+
			"their own; --topology tells")
	}
	return causes
}
