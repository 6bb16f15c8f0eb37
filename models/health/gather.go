package health

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/table"
)

// Columns names the columns of the summaries that a verdict needs.
func Columns() []string {
	return []string{
		"cluster", "night", "labels", "run_id", "op", "metric", "variant", "src_host", "dst_host",
		"src_rank", "dst_rank", "ppn", "concurrency", "attempt", "size_bytes", "n", "time_s", "median_s", "p95_s", "p99_s",
	}
}

// Gatherer sorts summaries, which come in table order, into nights: one for each cluster, date and set of labels.
type Gatherer struct {
	// Earlier is how many nights of each cluster and set of labels are kept before its last.
	Earlier int
	// Wanted, if set, chooses the nights. It is asked once for each.
	Wanted func(cluster, night string) bool

	nights   map[setting][]*Night
	current  *Night
	isWanted bool
}

// setting is what nights must share to be compared.
type setting struct{ cluster, labels string }

// Add takes in a summary.
func (g *Gatherer) Add(s *table.Summary) {
	if n := g.current; n == nil || s.Night != n.Name || s.Cluster != n.Cluster || s.Labels != n.Labels {
		g.begin(&Night{Cluster: s.Cluster, Name: s.Night, Labels: s.Labels})
	}
	if g.isWanted {
		g.current.Add(s)
	}
}

func (g *Gatherer) begin(night *Night) {
	g.current, g.isWanted = night, g.Wanted == nil || g.Wanted(night.Cluster, night.Name)
	if !g.isWanted {
		return
	}
	if g.nights == nil {
		g.nights = map[setting][]*Night{}
	}
	own := setting{night.Cluster, night.Labels}
	earlier := g.nights[own]
	if len(earlier) > 0 {
		earlier[len(earlier)-1].Shrink()
	}
	g.nights[own] = append(slices.Clone(earlier[max(len(earlier)-g.Earlier, 0):]), night)
}

// Nights ends the adding. It returns the nights of each cluster and set of labels, oldest first.
// Each night is given those of the runs that are its own.
func (g *Gatherer) Nights(runs []table.Run) [][]*Night {
	all := slices.SortedFunc(maps.Values(g.nights), func(a, b []*Night) int {
		return cmp.Or(cmp.Compare(a[0].Cluster, b[0].Cluster), cmp.Compare(a[0].Labels, b[0].Labels))
	})
	isStated := map[[2]string]bool{}
	for _, run := range runs {
		isStated[[2]string{run.ID, run.Night}] = true
	}
	for _, night := range slices.Concat(all...) {
		for _, run := range runs {
			// Runs of several nights may have one id, as invented ones do.
			isOfAnother := run.Night != "" && run.Night != night.Name && isStated[[2]string{run.ID, night.Name}]
			if night.owns(&run) && !isOfAnother {
				night.Runs = append(night.Runs, run)
			}
		}
	}
	return all
}

// owns reports whether a run has a part in the night. A log's rows may state a cluster and a night that its run lacks.
func (n *Night) owns(run *table.Run) bool {
	if !labels.Contains(n.Labels, run.Labels) {
		return false
	}
	if slices.ContainsFunc(n.uplinks, func(u uplinkLoad) bool { return u.run == run.ID }) {
		return true
	}
	return run.Cluster == n.Cluster && run.Night == n.Name || slices.ContainsFunc(n.sweeps, func(s *sweep) bool {
		_, isOwn := s.runOf[run.ID]
		return isOwn
	})
}
