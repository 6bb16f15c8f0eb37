package health

import (
	"slices"

	"github.com/pongfit/pongfit/internal/retest"
	"github.com/pongfit/pongfit/table"
)

// Columns names the columns of the summaries that a verdict needs.
func Columns() []string {
	return []string{
		"cluster", "night", "run_id", "op", "metric", "variant", "src_host", "dst_host", "src_rank", "dst_rank",
		"attempt", "size_bytes", "n", "time_s", "median_s", "p95_s", "p99_s",
	}
}

// Gatherer sorts summaries, which come in table order, into nights.
type Gatherer struct {
	// Earlier is how many nights of each cluster are kept before its last.
	Earlier int
	// Wanted, if set, chooses the nights. It is asked once for each.
	Wanted func(cluster, night string) bool

	clusters [][]*Night
	current  *Night
	isWanted bool
	counted  retest.Filter
}

// Add takes in a summary.
func (g *Gatherer) Add(s *table.Summary) {
	if g.current == nil || s.Night != g.current.Name || s.Cluster != g.current.Cluster {
		g.begin(s.Cluster, s.Night)
	}
	if g.isWanted {
		_ = g.counted.Add(s) // adding to a night cannot fail
	}
}

func (g *Gatherer) begin(cluster, name string) {
	_ = g.counted.Flush()
	night := &Night{Cluster: cluster, Name: name}
	g.current, g.isWanted = night, g.Wanted == nil || g.Wanted(cluster, name)
	g.counted.Each = func(s *table.Summary) error {
		night.Add(s)
		return nil
	}
	if !g.isWanted {
		return
	}
	last := len(g.clusters) - 1
	if last < 0 || g.clusters[last][0].Cluster != cluster {
		g.clusters = append(g.clusters, []*Night{night})
		return
	}
	earlier := g.clusters[last]
	earlier[len(earlier)-1].Shrink()
	g.clusters[last] = append(slices.Clone(earlier[max(len(earlier)-g.Earlier, 0):]), night)
}

// Nights ends the adding. It returns each cluster's nights, oldest first, each with those of the runs that are its own.
func (g *Gatherer) Nights(runs []table.Run) [][]*Night {
	_ = g.counted.Flush()
	for _, night := range slices.Concat(g.clusters...) {
		for _, run := range runs {
			if run.Cluster == night.Cluster && run.Night == night.Name {
				night.Runs = append(night.Runs, run)
			}
		}
	}
	return g.clusters
}
