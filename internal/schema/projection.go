package schema

import "github.com/pongfit/pongfit/table"

// Projection says across which columns of a key rows are taken together. Projections combine with |.
//
// A projection blanks columns and never picks them, so a new column keeps rows apart until one is told to blank it.
// None blanks the labels.
type Projection uint

// The projections.
const (
	AcrossClusters Projection = 1 << iota
	AcrossNights
	AcrossRuns     // run_id
	AcrossSources  // the program that measured
	AcrossAttempts // a measurement and its retests
	AcrossPairs    // hosts and ranks
	AcrossLayouts  // nprocs and ppn
	AcrossLoads    // concurrency
	AcrossOps      // op and variant
	AcrossMetrics
	AcrossProblems // problem_size and flops
	AcrossSizes
	AcrossMsgs

	// AcrossLaunches takes together all measurements of one thing on one night.
	AcrossLaunches = AcrossRuns | AcrossSources | AcrossAttempts

	acrossAmounts = AcrossLoads | AcrossProblems | AcrossSizes | AcrossMsgs
)

// Of returns k with the projection's columns blank.
func (p Projection) Of(key *table.Key) table.Key {
	k := *key
	blank(p&AcrossClusters, &k.Cluster)
	blank(p&AcrossNights, &k.Night)
	blank(p&AcrossRuns, &k.RunID)
	blank(p&AcrossSources, &k.Source)
	blank(p&AcrossAttempts, &k.Attempt)
	blank(p&AcrossPairs, &k.SrcHost, &k.DstHost)
	blank(p&AcrossPairs, &k.SrcRank, &k.DstRank)
	blank(p&AcrossLayouts, &k.NProcs, &k.PPN)
	blank(p&AcrossLoads, &k.Concurrency)
	blank(p&AcrossOps, &k.Op, &k.Variant)
	blank(p&AcrossMetrics, &k.Metric)
	blank(p&AcrossProblems, &k.ProblemSize, &k.Flops)
	blank(p&AcrossSizes, &k.SizeBytes)
	blank(p&AcrossMsgs, &k.Msgs)
	return k
}

func blank[T any](chosen Projection, fields ...*T) {
	if chosen == 0 {
		return
	}
	var unknown T
	for _, field := range fields {
		*field = unknown
	}
}

// SameButForSize reports whether two keys differ in size at most, as most neighbours in a table do.
func SameButForSize(a, b *table.Key) bool {
	resized := *a
	resized.SizeBytes = b.SizeBytes
	return resized == *b
}

// Scope returns the part of k that has a hierarchy, classes and a verdict of its own:
// one set of labels on one night of one cluster. A scope's rows lie together in a table.
func Scope(k *table.Key) table.Key {
	return (AcrossLaunches | AcrossPairs | AcrossLayouts | AcrossOps | AcrossMetrics | acrossAmounts).Of(k)
}

// ScopeOfMember returns the scope whose hierarchy a row of the topology table belongs to.
func ScopeOfMember(m *table.Membership) table.Key {
	return table.Key{Cluster: m.Cluster, Night: m.Night, Labels: m.Labels}
}

// Setting returns the scope of k over all nights: its cluster and its labels.
func Setting(k *table.Key) table.Key {
	scope := Scope(k)
	return AcrossNights.Of(&scope)
}

// Subject returns the part of k that a fit works on: one pair, or one process count, in one run of a scope.
// A subject's rows lie together in a table.
func Subject(k *table.Key) table.Key { return (AcrossOps | AcrossMetrics | acrossAmounts).Of(k) }

// Kind returns what must be equal for two pairs' times to be comparable: the cluster, the labels, and what was timed.
func Kind(k *table.Key) table.Key {
	return (AcrossNights | AcrossLaunches | AcrossPairs | AcrossLayouts | acrossAmounts).Of(k)
}
