package synth

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pongfit/pongfit/internal/units"
)

// Fault is something planted in a cluster.
type Fault struct {
	// Kind is node, for one host or several; link; uplink or switch, of the lowest group that a host is in; cluster;
	// or missing, for a node that is not measured.
	Kind   string   `json:"kind"`
	Hosts  []string `json:"hosts,omitempty"`
	Factor float64  `json:"factor,omitempty"` // by which times grow
	// Metric is latency, bandwidth, or tail for 15% of the messages; by default both of the first.
	Metric string `json:"metric,omitempty"`
	From   int    `json:"from,omitempty"` // the first night, counted from 1; by default the last

	// It slows only the sizes from MinSize to MaxSize, unless MaxSize is 0.
	MinSize int64 `json:"min_size_bytes,omitempty"`
	MaxSize int64 `json:"max_size_bytes,omitempty"`
	// Direction is send or receive, for a node that is slow only in that.
	Direction string `json:"direction,omitempty"`
	// Partners is the share of its partners to which a node is slow; by default all.
	Partners float64 `json:"partners,omitempty"`
}

var hostsOfFault = map[string]int{"node": 1, "link": 2, "uplink": 1, "switch": 1, "cluster": 0, "missing": 1}

var errFaultSyntax = errors.New(
	"write node:HOSTS, link:HOST,HOST, uplink:HOST, switch:HOST, cluster or missing:HOST; " +
		"then perhaps :FACTOR, :latency, :bandwidth or :tail, sizes such as :256-16KiB, for a node :send, :receive or " +
		"a share of its partners such as :30%, and @NIGHT; such as node:n002:2:bandwidth@5")

// ParseFault reads KIND[:HOSTS][:FACTOR][:METRIC][:SIZE-SIZE][:DIRECTION][:SHARE%][@NIGHT],
// such as node:n042:2:bandwidth@5. The factor is 2 by default.
func ParseFault(s string) (Fault, error) {
	spec, night, hasNight := strings.Cut(s, "@")
	words := strings.Split(spec, ":")
	f := Fault{Kind: words[0], Factor: 2}
	words = words[1:]
	if hostsOfFault[f.Kind] > 0 && len(words) > 0 {
		f.Hosts, words = strings.Split(words[0], ","), words[1:]
	}
	for _, word := range words {
		if !f.take(word) {
			return f, errFaultSyntax
		}
	}
	if hasNight {
		f.From, _ = strconv.Atoi(night) // what is no number is 0, and is refused
	}
	isOfNode := f.Direction != "" || f.Partners > 0
	if !f.hasItsHosts() || hasNight && f.From < 1 || !(f.Factor > 0 && f.Factor <= 1e6) || isOfNode && f.Kind != "node" {
		return f, errFaultSyntax
	}
	return f, nil
}

// take sets what one word of a fault says, and reports whether it is one.
func (f *Fault) take(word string) bool {
	if factor, err := strconv.ParseFloat(word, 64); err == nil {
		f.Factor = factor
		return true
	}
	if number, isShare := strings.CutSuffix(word, "%"); isShare {
		percent, err := strconv.ParseFloat(number, 64)
		f.Partners = percent / 100
		return err == nil && percent > 0 && percent <= 100
	}
	if from, to, isRange := strings.Cut(word, "-"); isRange {
		smallest, fromErr := units.ParseSize(from)
		largest, toErr := units.ParseSize(to)
		f.MinSize, f.MaxSize = smallest, largest
		return fromErr == nil && toErr == nil && smallest <= largest && largest > 0
	}
	switch word {
	case "latency", "bandwidth", "tail":
		f.Metric = word
	case "send", "receive":
		f.Direction = word
	default:
		return false
	}
	return true
}

func (f *Fault) hasItsHosts() bool {
	hosts, isKnown := hostsOfFault[f.Kind]
	return isKnown && (len(f.Hosts) == hosts || f.Kind == "node" && len(f.Hosts) > 1)
}

func (f *Fault) isOfGroup() bool { return f.Kind == "uplink" || f.Kind == "switch" }

func (c *Cluster) checkFaults() error {
	isStranger := func(host string) bool { return !slices.Contains(c.hosts, host) }
	for _, f := range c.Options.Faults {
		switch {
		case !f.hasItsHosts() || slices.ContainsFunc(f.Hosts, isStranger):
			return fmt.Errorf("--fault %s:%s: the hosts are %s to %s",
				f.Kind, strings.Join(f.Hosts, ","), c.hosts[0], c.hosts[len(c.hosts)-1])
		case f.isOfGroup() && len(c.Places) == 0:
			return fmt.Errorf("--fault %s needs --groups or --switches", f.Kind)
		case f.Direction != "" && !c.Options.BothWays:
			return fmt.Errorf("--fault %s:%s:%s needs --both-ways", f.Kind, strings.Join(f.Hosts, ","), f.Direction)
		case f.From > c.Options.Nights:
			return fmt.Errorf("--fault %s starts on night %d of %d; raise --nights", f.Kind, f.From, c.Options.Nights)
		}
	}
	return nil
}

// faultsOf returns the faults that touch the pair in which a sends to b, on the cluster's night.
func (c *Cluster) faultsOf(a, b int) []Fault {
	var faults []Fault
	for _, f := range c.Options.Faults {
		if c.night >= cmp.Or(f.From, c.Options.Nights) && c.touches(&f, a, b) {
			faults = append(faults, f)
		}
	}
	return faults
}

func (c *Cluster) touches(f *Fault, a, b int) bool {
	has := func(h int) bool {
		if f.isOfGroup() {
			return c.Places[c.hosts[h]][0] == c.Places[f.Hosts[0]][0]
		}
		return slices.Contains(f.Hosts, c.hosts[h])
	}
	switch {
	case f.Kind == "cluster":
		return true
	case f.Kind == "link":
		return has(a) && has(b)
	case f.Kind == "uplink":
		return has(a) != has(b)
	case f.Partners > 0 && c.draw(partnerStream, 0, pairNumber(a, b)).Float64() >= f.Partners:
		return false
	}
	return has(a) && f.Direction != "receive" || has(b) && f.Direction != "send"
}

type factors struct{ latency, bandwidth, tail float64 }

// harm returns what some faults do to one size.
func harm(faults []Fault, size int64) factors {
	by := factors{1, 1, 1}
	for _, f := range faults {
		if f.MaxSize > 0 && (size < f.MinSize || size > f.MaxSize) {
			continue
		}
		switch f.Metric {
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
	return by
}
