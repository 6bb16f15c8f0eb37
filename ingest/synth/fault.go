package synth

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Fault is something planted in a cluster.
type Fault struct {
	// Kind is node; link; uplink or switch, of the lowest group that a host is in; cluster; or missing, for a node that is not measured.
	Kind   string   `json:"kind"`
	Hosts  []string `json:"hosts,omitempty"`
	Factor float64  `json:"factor,omitempty"` // by which times grow
	Metric string   `json:"metric,omitempty"` // latency, bandwidth, or tail for 15% of the messages; by default both of the first
	From   int      `json:"from,omitempty"`   // the first night, counted from 1; by default the last
}

var hostsOfFault = map[string]int{"node": 1, "link": 2, "uplink": 1, "switch": 1, "cluster": 0, "missing": 1}

// ParseFault reads KIND[:HOSTS][:FACTOR][:METRIC][@NIGHT], such as node:n042:2:bandwidth@5. The factor is 2 by default.
func ParseFault(s string) (Fault, error) {
	spec, night, hasNight := strings.Cut(s, "@")
	words := strings.Split(spec, ":")
	f := Fault{Kind: words[0], Factor: 2}
	hosts, ok := hostsOfFault[f.Kind]
	if words = words[1:]; hosts > 0 && len(words) > 0 {
		f.Hosts, words = strings.Split(words[0], ","), words[1:]
	}
	for _, word := range words {
		if factor, err := strconv.ParseFloat(word, 64); err == nil {
			f.Factor = factor
		} else {
			f.Metric, ok = word, ok && slices.Contains([]string{"latency", "bandwidth", "tail"}, word)
		}
	}
	if hasNight {
		f.From, _ = strconv.Atoi(night) // what is no number is 0, and is refused
	}
	if !ok || len(f.Hosts) != hosts || hasNight && f.From < 1 || !(f.Factor > 0 && f.Factor <= 1e6) {
		return f, errors.New("write node:HOST, link:HOST,HOST, uplink:HOST, switch:HOST, cluster or missing:HOST; " +
			"then perhaps :FACTOR, :latency, :bandwidth or :tail, and @NIGHT; such as node:n002:2:bandwidth@5")
	}
	return f, nil
}

func (c *Cluster) checkFaults() error {
	for _, f := range c.Options.Faults {
		switch hosts, known := hostsOfFault[f.Kind]; {
		case !known || len(f.Hosts) != hosts || slices.ContainsFunc(f.Hosts, func(host string) bool { return !slices.Contains(c.hosts, host) }):
			return fmt.Errorf("--fault %s:%s: the hosts are %s to %s", f.Kind, strings.Join(f.Hosts, ","), c.hosts[0], c.hosts[len(c.hosts)-1])
		case (f.Kind == "uplink" || f.Kind == "switch") && len(c.Options.Groups) == 0:
			return fmt.Errorf("--fault %s needs --groups", f.Kind)
		case f.From > c.Options.Nights:
			return fmt.Errorf("--fault %s starts on night %d of %d; raise --nights", f.Kind, f.From, c.Options.Nights)
		}
	}
	return nil
}

type factors struct{ latency, bandwidth, tail float64 }

// harm returns what the faults do to a pair on the cluster's night.
func (c *Cluster) harm(a, b int) (by factors, isMissing bool) {
	by = factors{1, 1, 1}
	for _, f := range c.Options.Faults {
		ends := 0
		for _, host := range []string{c.hosts[a], c.hosts[b]} {
			if slices.Contains(f.Hosts, host) || (f.Kind == "uplink" || f.Kind == "switch") && c.Places[host][0] == c.Places[f.Hosts[0]][0] {
				ends++
			}
		}
		if ends < len(f.Hosts) || f.Kind == "uplink" && ends == 2 || c.night < cmp.Or(f.From, c.Options.Nights) {
			continue
		}
		switch isMissing = isMissing || f.Kind == "missing"; f.Metric {
		case "latency":
			by.latency *= f.Factor
		case "bandwidth":
			by.bandwidth *= f.Factor
		case "tail":
			by.tail *= f.Factor
		default:
			by.latency, by.bandwidth = by.latency*f.Factor, by.bandwidth*f.Factor
		}
	}
	return by, isMissing
}
