package table

// Values of Finding.Kind.
const (
	FindingNode     = "node"
	FindingLink     = "link"
	FindingGroup    = "group" // a switch, or its uplink
	FindingCluster  = "cluster"
	FindingCoverage = "coverage" // expected, and not measured
)

// Finding is one cause of slow or missing pairs.
type Finding struct {
	Cluster, Night string
	Labels         string // as in Key
	Since          string // the first of the nights in a row that show it
	Changed        string // what changed in the provenance on that night

	Kind  string
	Hosts string // with commas between; none for the whole cluster

	Metric             string  // latency, bandwidth, tail or coverage: where it shows most
	Ratio              float64 // Observed over Expected. Bandwidth too is judged by time, so half the rate is 2.
	Observed, Expected float64
	Unit               string
	Evidence           string
}
