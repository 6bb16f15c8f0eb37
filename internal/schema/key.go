package schema

import (
	"slices"

	"github.com/pongfit/pongfit/table"
)

// Key lists the columns that samples, summaries, histograms and models share.
var Key = []Column[table.Key]{
	{"cluster", func(k *table.Key) any { return &k.Cluster }},
	{"night", func(k *table.Key) any { return &k.Night }},
	{"run_id", func(k *table.Key) any { return &k.RunID }},
	{"source", func(k *table.Key) any { return &k.Source }},
	{"op", func(k *table.Key) any { return &k.Op }},
	{"metric", func(k *table.Key) any { return &k.Metric }},
	{"variant", func(k *table.Key) any { return &k.Variant }},
	{"labels", func(k *table.Key) any { return &k.Labels }},
	{"src_host", func(k *table.Key) any { return &k.SrcHost }},
	{"dst_host", func(k *table.Key) any { return &k.DstHost }},
	{"src_rank", func(k *table.Key) any { return &k.SrcRank }},
	{"dst_rank", func(k *table.Key) any { return &k.DstRank }},
	{"nprocs", func(k *table.Key) any { return &k.NProcs }},
	{"ppn", func(k *table.Key) any { return &k.PPN }},
	{"concurrency", func(k *table.Key) any { return &k.Concurrency }},
	{"attempt", func(k *table.Key) any { return &k.Attempt }},
	{"problem_size", func(k *table.Key) any { return &k.ProblemSize }},
	{"flops", func(k *table.Key) any { return &k.Flops }},
	{"size_bytes", func(k *table.Key) any { return &k.SizeBytes }},
	{"msgs", func(k *table.Key) any { return &k.Msgs }},
}

// KeyColumn returns the key's column of some name, if it has one.
func KeyColumn(name string) (Column[table.Key], bool) {
	at := slices.IndexFunc(Key, func(c Column[table.Key]) bool { return c.Name == name })
	if at < 0 {
		return Column[table.Key]{}, false
	}
	return Key[at], true
}

// inOrder visits the fields of k in the order by which tables are sorted. KeyCoder needs the size to come last.
func inOrder(k *table.Key, text func(*string), number func(*table.Int)) {
	for _, s := range [...]*string{&k.Cluster, &k.Night, &k.Labels, &k.RunID, &k.Source, &k.SrcHost, &k.DstHost} {
		text(s)
	}
	for _, n := range [...]*table.Int{&k.SrcRank, &k.DstRank, &k.NProcs, &k.PPN, &k.Attempt} {
		number(n)
	}
	text(&k.Op)
	text(&k.Variant)
	number(&k.Concurrency)
	text(&k.Metric)
	for _, n := range [...]*table.Int{&k.ProblemSize, &k.Flops, &k.Msgs, &k.SizeBytes} {
		number(n)
	}
}
