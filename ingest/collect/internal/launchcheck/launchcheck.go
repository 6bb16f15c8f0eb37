// Package launchcheck finds where a launch is not what the user takes it for. Launchers fall back in silence:
// to fewer hosts, to another library, or to TCP. The times would be right, and yet be of the wrong thing.
package launchcheck

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/ingest/collect/internal/layout"
	"github.com/pongfit/pongfit/ingest/collect/internal/usage"
	"github.com/pongfit/pongfit/internal/mpi"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/internal/units"
)

// Names fails if several machines go by one name, since their pairs would pass for pairs within a node.
func Names(l *layout.Layout) error {
	for _, host := range l.Hosts {
		first := l.Ranks[host][0]
		for _, rank := range l.Ranks[host] {
			a, b := l.Places[first].Machine, l.Places[rank].Machine
			if a != b && a != "" && b != "" {
				return fmt.Errorf("ranks %d and %d run on different machines that are both called %s; give each machine "+
					"a host name of its own, and let the launcher pass no SLURMD_NODENAME on", first, rank, host)
			}
		}
	}
	return nil
}

// Expected fails unless the launch has the hosts, and ppn ranks on each. Nil and 0 allow any.
//
// The user may know the hosts by aliases or addresses, so names count only if some of them are the launch's.
func Expected(l *layout.Layout, hosts []string, ppn int) error {
	const advice = "check the launcher's hosts and its ranks a node"
	hosts = slices.Compact(slices.Sorted(slices.Values(hosts)))
	missing, someMatch := compareNames(l, hosts)
	if someMatch && missing != nil {
		return usage.Errorf("the launch lacks %s, and has %s; %s", text.Few(missing), text.Few(l.Hosts), advice)
	}
	if len(hosts) > 0 && len(hosts) != len(l.Hosts) {
		return usage.Errorf("the launch has %s (%s), and should have %d; %s",
			units.Count(len(l.Hosts), "host"), text.Few(l.Hosts), len(hosts), advice)
	}
	for _, host := range l.Hosts {
		if n := len(l.Ranks[host]); ppn > 0 && n != ppn {
			return usage.Errorf("the launch has %s on %s, and should have %d; %s",
				units.Count(n, "rank"), host, ppn, advice)
		}
	}
	return nil
}

// compareNames returns the names that no host of the launch has, whatever its domain, and whether any does have one.
func compareNames(l *layout.Layout, names []string) (missing []string, someMatch bool) {
	short := func(name string) string { return strings.ToLower(topology.ShortName(name)) }
	launched := map[string]bool{}
	for _, host := range l.Hosts {
		launched[short(host)] = true
	}
	for _, name := range names {
		_, err := netip.ParseAddr(name)
		switch {
		case err == nil || short(name) == "localhost":
		case launched[short(name)]:
			someMatch = true
		default:
			missing = append(missing, name)
		}
	}
	return missing, someMatch
}

// Libraries returns warnings about the MPI libraries that the ranks have loaded.
func Libraries(l *layout.Layout, byRank []mpi.Info) []string {
	var warnings []string
	if rank := slices.IndexFunc(byRank, func(info mpi.Info) bool { return info.Bypassed != "" }); rank >= 0 {
		warnings = append(warnings, fmt.Sprintf("%s has no MPI library beside it, so the system's %s was measured; "+
			"if you meant another, name it with --mpi-library", byRank[rank].Bypassed, byRank[rank].Library))
	}
	var others []string
	var example mpi.Info
	for _, host := range l.Hosts {
		differs := func(rank int) bool { return byRank[rank].Version != byRank[0].Version }
		if i := slices.IndexFunc(l.Ranks[host], differs); i >= 0 {
			others, example = append(others, host), byRank[l.Ranks[host][i]]
		}
	}
	if others != nil {
		warnings = append(warnings, fmt.Sprintf("ranks on %s loaded another MPI than rank 0, such as %s (%s); "+
			"install the same on all hosts", text.Few(others), example.Library, example.Version))
	}
	return warnings
}
