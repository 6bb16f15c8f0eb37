package table

import "encoding/json"

// Run is what later stages know of a run, beside its samples.
type Run struct {
	ID      string `json:"run_id,omitempty"`
	Cluster string `json:"cluster,omitempty"`
	Night   string `json:"night,omitempty"`
	Labels  string `json:"labels,omitempty"` // as in Key; its series may have more
	// Setup has what could explain a change in the times: the MPI version, transport settings and the like.
	Setup    map[string]string `json:"setup,omitempty"`
	Warnings []string          `json:"warnings,omitempty"`
	// Absent has the hosts that a recipe asked for and the run went without, each with the reason.
	Absent map[string]string `json:"absent_hosts,omitempty"`
	// TransportWarnings are those of the warnings that an MPI library printed into an imported log.
	TransportWarnings []TransportWarning `json:"transport_warnings,omitempty"`

	Unit     string   `json:"unit,omitempty"` // what Planned and Measured count
	Planned  int      `json:"planned,omitempty"`
	Measured int      `json:"measured,omitempty"`
	Stopped  string   `json:"stopped,omitempty"` // why it is not complete
	Hosts    []string `json:"hosts,omitempty"`   // of a run that is not: those it was launched on

	Missing []MissingPair `json:"missing,omitempty"`

	// Algorithms is what its MPI library said of its collective algorithms, as in run.json, if they were tried.
	Algorithms json.RawMessage `json:"collective_algorithms,omitempty"`
}

// MissingPair is a pair that an imported log names, and has no table of.
type MissingPair struct {
	Src    string `json:"src_host"`
	Dst    string `json:"dst_host"`
	Night  string `json:"night,omitempty"`
	Labels string `json:"labels,omitempty"`
}

// TransportWarning is a complaint of an MPI library or its transport.
type TransportWarning struct {
	Host  string `json:"host,omitempty"` // that it came from, if it says
	Count int    `json:"count"`
	Text  string `json:"text"`
}
