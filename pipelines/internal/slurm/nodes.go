package slurm

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/topology"
)

// Nodes says of each node that Slurm has why it can take no job, or "" if it can, now or once it is free.
type Nodes map[string]string

// Nodes asks sinfo. It returns nil for a wrapper in place of sbatch.
func (c Client) Nodes(ctx context.Context) (Nodes, error) {
	if !c.isPlain() {
		return nil, nil
	}
	args := []string{"--noheader", "--all", "--format=%N|%T|%E"}
	for i, flag := range c.Sbatch {
		// The nodes are those of the cluster that the job goes to.
		if strings.HasPrefix(flag, "--clusters=") || strings.HasPrefix(flag, "-M") && flag != "-M" {
			args = append(args, flag)
		} else if (flag == "--clusters" || flag == "-M") && i+1 < len(c.Sbatch) {
			args = append(args, flag, c.Sbatch[i+1])
		}
	}
	listing, err := c.ask(ctx, "sinfo", args...)
	if err != nil {
		return nil, err
	}
	return parseNodes(listing)
}

// parseNodes reads lines of a host list, a state and a reason. It passes other lines over, such as warnings.
func parseNodes(listing string) (Nodes, error) {
	nodes := Nodes{}
	for line := range strings.Lines(listing) {
		cells := strings.SplitN(strings.TrimSpace(line), "|", 3)
		if len(cells) < 3 {
			continue
		}
		hosts, err := topology.Expand(cells[0])
		if err != nil {
			return nil, err
		}
		for _, host := range hosts {
			nodes[host] = whyUnusable(cells[1], cells[2])
		}
	}
	if len(nodes) == 0 {
		return nil, errors.New("sinfo lists no node")
	}
	return nodes, nil
}

// unusableStates are those of sinfo's long states that waiting does not end. A node that is busy, powered down or about
// to reboot will come by itself.
var unusableStates = []string{
	"down", "drain", "drained", "draining", "fail", "failing", "future", "inval", "maint", "unknown",
}

// whyUnusable reads a state with its marks, of which * is a node that does not respond, and $ one in maintenance.
func whyUnusable(state, reason string) string {
	state = strings.ToLower(state)
	name := strings.TrimRight(state, "*~#!%$@^-+")
	switch {
	case slices.Contains(unusableStates, name):
	case strings.Contains(state, "*"):
		name = "not responding"
	case strings.Contains(state, "$"):
		name = "maint"
	default:
		return ""
	}
	why := "Slurm lists it as " + name
	if reason != "" && reason != "none" {
		why += " (" + reason + ")"
	}
	return why
}

// Unusable returns the reason for each of some hosts that can take no job. Without a listing it finds none.
func (n Nodes) Unusable(hosts []string) map[string]string {
	reasons := map[string]string{}
	for _, host := range hosts {
		why, isKnown := n[host]
		if !isKnown {
			why, isKnown = n[topology.ShortName(host)]
		}
		if !isKnown && n != nil {
			why = "Slurm has no node of that name"
		}
		if why != "" {
			reasons[host] = why
		}
	}
	return reasons
}
