package health

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/table"
)

// Drain returns the nodes to take out of service, as a host list for Slurm. It has only nodes with strong evidence,
// and never over a quarter of them all; Spared says why others are not on it.
func (v *Verdict) Drain() string { return topology.Compress(v.toDrain()) }

func (v *Verdict) toDrain() []string {
	var hosts []string
	for _, f := range v.Findings {
		if f.Kind == table.FindingNode && !v.isSpared[f.Hosts] {
			hosts = append(hosts, f.Hosts)
		}
	}
	return hosts
}

// DrainAll joins the drain lists of one cluster's verdicts, such as those of its rails, and their reasons for sparing
// nodes. Together too they never drain over a quarter of the nodes.
func DrainAll(verdicts []*Verdict) (hosts, spared []string) {
	nodes := 0
	for _, v := range verdicts {
		hosts, spared, nodes = append(hosts, v.toDrain()...), append(spared, v.Spared...), max(nodes, v.Nodes)
	}
	slices.Sort(hosts)
	hosts = slices.Compact(hosts)
	if reason := tooMany(len(hosts), nodes); reason != "" {
		return nil, append(spared, topology.Compress(hosts)+": "+reason)
	}
	return hosts, spared
}

// tooMany says why so many nodes are not drained, if they are not.
func tooMany(drained, nodes int) string {
	if 4*drained <= nodes {
		return ""
	}
	return fmt.Sprintf("that would be %d of %d nodes, over a quarter of the cluster", drained, nodes)
}

// decideDrain says which of the nodes at fault are not to be drained, and why.
func (j *judging) decideDrain(v *Verdict) {
	nodes, alike := len(j.tonight.hosts), j.mayBeAnotherKind()
	var reasons []string
	hostsBy, drained := map[string][]string{}, 0
	for _, r := range j.reports {
		switch launches := len(r.judged.sweep.launches); {
		case r.Kind != table.FindingNode:
			continue
		case j.tonight.ofRanks:
			r.spare = "these are ranks of one machine"
		case alike != nil:
			r.spare = "slow nodes and another kind of node look the same on one night"
		case r.spare == "" && 2*r.launches < launches:
			r.spare = "most launches do not show it"
		}
		if r.spare == "" {
			drained++
		}
	}
	v.isSpared = map[string]bool{}
	for _, r := range j.reports {
		if r.spare == "" {
			r.spare = tooMany(drained, nodes)
		}
		if r.Kind == table.FindingNode && r.spare != "" {
			if hostsBy[r.spare] == nil {
				reasons = append(reasons, r.spare)
			}
			v.isSpared[r.Hosts], hostsBy[r.spare] = true, append(hostsBy[r.spare], r.Hosts)
		}
	}
	for _, reason := range reasons {
		v.Spared = append(v.Spared, topology.Compress(hostsBy[reason])+": "+reason)
	}
	if alike != nil {
		list := topology.Compress(alike)
		j.doubt("either these %d of the %d nodes are slow, or they are another kind of node, such as an older generation. "+
			"If they are, add --kind %s; if not, an earlier night (--history) will show it",
			len(alike), nodes, text.ShellWord("older="+list))
	}
}

// mayBeAnotherKind returns the slow nodes if they are so many that they may be a kind of node,
// and neither a declaration nor an earlier night says otherwise.
func (j *judging) mayBeAnotherKind() []string {
	var hosts []string
	for _, r := range j.reports {
		nights := r.judged.history.nights
		hasBegun := len(nights) > 0 && r.Since != nights[0].Name
		if r.isWhole && r.Metric != tailMetric && !hasBegun {
			hosts = append(hosts, strings.Split(r.Hosts, ",")...)
		}
	}
	if len(j.options.Kinds) > 0 || len(hosts) < 2 || 4*len(hosts) < len(j.tonight.hosts) {
		return nil
	}
	return hosts
}
