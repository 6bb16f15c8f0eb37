// Package provenance says how a run came to be and why it ended: what a later
// reader needs to tell a change in the network from a change in the set-up.
package provenance

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/internal/units"
)

// Record describes one launch of a collector. It is the "provenance" of run.json.
type Record struct {
	Collector string            `json:"collector"`
	Settings  map[string]any    `json:"settings"`
	MPI       MPI               `json:"mpi"`
	Transport map[string]string `json:"transport_settings"`
	JobID     string            `json:"job_id,omitempty"`
	Kernel    string            `json:"kernel,omitempty"`
	Go        string            `json:"go"`
	Timer     Timer             `json:"timer"`
	Clock     Clock             `json:"clock,omitzero"`
	// Switches has the first size of each new protocol, by kind of pair.
	Switches  map[string][]int64 `json:"protocol_switches_bytes,omitempty"`
	Placement []Place            `json:"placement"` // by rank
	// Binding has the CPUs that the first rank of most hosts may use.
	Binding string   `json:"binding,omitempty"`
	Devices []Device `json:"network_devices,omitempty"`
	Rail    string   `json:"rail,omitempty"` // the one device to which MPI was confined
	// Algorithms is a tuning.Library, where the launch tried the library's algorithms.
	Algorithms json.RawMessage `json:"collective_algorithms,omitempty"`
	// Writers has the ranks that stored the samples, unless rank 0 did.
	Writers []int `json:"writer_ranks,omitempty"`
	// AllPairsTime is what all pairs would have taken, where the time limit made the launch sample partners instead.
	AllPairsTime float64 `json:"all_pairs_s,omitempty"`
	// ResultError is the furthest that a program's result lay from the serial one.
	ResultError float64        `json:"result_error,omitempty"`
	Topology    *topology.Tree `json:"topology,omitempty"`
}

// MPI is the library that was measured.
type MPI struct {
	Library string `json:"library"` // its file
	ABI     string `json:"abi"`
	Version string `json:"version"` // in its own words
}

// Timer is rank 0's clock.
type Timer struct {
	Source     string  `json:"source,omitempty"`
	Resolution float64 `json:"resolution_s"`
	Cost       float64 `json:"read_cost_s"`
}

// Clock says how well the ranks' clocks were compared.
type Clock struct {
	Bound       float64 `json:"error_bound_s"` // the most that any time between two ranks' clocks can be off
	Comparisons int     `json:"comparisons"`
}

// Place is where a rank ran.
type Place struct {
	Host string `json:"host"`
	CPUs string `json:"cpus"` // those it may use, such as 0-3,8
}

// Device is a network port that was up, on some hosts that all have it alike.
type Device struct {
	Name     string `json:"name"` // such as mlx5_0:1 or eth0
	Rate     string `json:"rate,omitempty"`
	Firmware string `json:"firmware,omitempty"`
	Hosts    string `json:"hosts"` // as a host list, such as n[01-16]
}

// Parse reads the provenance of a run. The record is empty if no collector made the run.
func Parse(raw json.RawMessage) *Record {
	var r Record
	// An import has no provenance, and an invented run has one of another shape.
	_ = json.Unmarshal(raw, &r)
	return &r
}

// Hosts lists the launch's hosts, sorted, once each.
func (r *Record) Hosts() []string {
	var hosts []string
	for _, place := range r.Placement {
		hosts = append(hosts, place.Host)
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

// MPIName returns the library's name and version, such as "Open MPI v4.1.4".
func (r *Record) MPIName() string {
	name, _, _ := strings.Cut(r.MPI.Version, ",")
	name, _, _ = strings.Cut(name, "\n")
	return strings.Join(strings.Fields(name), " ")
}

// Confidence returns the level of intervals that the collector was asked for, or 0.
func (r *Record) Confidence() float64 {
	level, _ := r.Settings["confidence"].(float64)
	return level
}

// WhySampled says why a launch chose to measure only some partners of each node, or is empty if it did not.
func (r *Record) WhySampled() string {
	if r.AllPairsTime == 0 {
		return ""
	}
	return fmt.Sprintf("all pairs would take about %s, which the time limit does not allow, "+
		"so each node was measured with about %v partners", units.Roughly(units.Span(r.AllPairsTime)), r.Settings["partners"])
}

// RailSetting is the name under which Setup gives the rail's device.
const RailSetting = "rail"

// Setup returns by name all that could explain a change in the times, or nil if no collector made the run.
func (r *Record) Setup(pongfitVersion string) map[string]string {
	if r.Placement == nil {
		return nil
	}
	setup := map[string]string{
		"MPI":         r.MPIName(),
		"MPI library": r.MPI.Library,
		"kernel":      r.Kernel,
		"clock":       r.Timer.Source,
		"pongfit":     pongfitVersion,
	}
	maps.Copy(setup, r.Transport)
	if r.Rail != "" {
		setup[RailSetting] = r.Rail
	}
	if r.Binding != "" {
		setup["binding"] = "CPUs " + r.Binding
	}
	// A device's commonest state is listed first. It goes without its hosts, so that a node that is away changes nothing.
	for _, device := range r.Devices {
		name := "device " + device.Name
		if setup[name] == "" {
			setup[name] = device.state()
		} else {
			setup[name] += "; on " + device.Hosts + " " + device.state()
		}
	}
	return setup
}

func (d Device) state() string {
	state := cmp.Or(d.Rate, "up")
	if d.Firmware != "" {
		state += ", firmware " + d.Firmware
	}
	return state
}
