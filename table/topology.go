package table

// Membership is a row of the topology table: the group that a host is in at one level.
//
// Level 1 has the smallest groups, such as the hosts of one switch, and the last
// has all hosts in one. Level 0, where pairs within a node were measured, is the host itself.
type Membership struct {
	Cluster, Night string
	Labels         string // as in Key
	Host           string
	Level          int64
	Group          string
}
