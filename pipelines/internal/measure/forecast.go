package measure

import (
	"fmt"
	"io"
	"slices"

	"github.com/spf13/pflag"

	"github.com/pongfit/pongfit/ingest/collect"
	"github.com/pongfit/pongfit/internal/flags"
	"github.com/pongfit/pongfit/internal/provenance"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/pipelines/internal/recipe"
)

// ownOptions returns what a recipe's flags set of a collector's own options, and the set of those flags.
func ownOptions(c *recipe.Collect) (collect.Options, *pflag.FlagSet) {
	var o collect.Options
	f := flags.NewSet()
	f.SetOutput(io.Discard)
	f.ParseErrorsAllowlist.UnknownFlags = true // those that all collectors have
	finish := collect.Commands()[slices.Index(collect.Names(), c.Collector)].AddFlags(f, &o, store.ReadSmall)
	_ = f.Parse(c.Flags) // a flag that is wrong is for the collector to report
	finish()
	return o, f
}

// maySample reports whether a collector would measure all pairs only because the recipe says nothing else.
func maySample(c *recipe.Collect) bool {
	_, f := ownOptions(c)
	return f.Lookup("partners") != nil && !slices.ContainsFunc([]string{"partners", "pairs", "topology"}, f.Changed)
}

// forecast says what a collector's launches take: by the last night on as many hosts, or else by their plan.
func (n Night) forecast(c *recipe.Collect, l Launcher) string {
	each := ""
	if c.Launches > 1 {
		each = fmt.Sprintf(", in each of %d launches", c.Launches)
	}
	if last := n.lastLike(c, len(l.Hosts)); last != nil {
		var bytes float64
		for _, part := range slices.Concat(last.Parts, last.Dropped) {
			bytes += float64(part.Bytes)
		}
		said := fmt.Sprintf("%s took %s and %s of disk on %s%s",
			c.Name, units.Roughly(last.Finished.Sub(last.Started)), units.Disk(bytes), last.Night, each)
		if why := provenance.Parse(last.Provenance).WhySampled(); why != "" {
			said += "; " + why
		}
		return said
	}
	nodes, ranksEach := len(l.Hosts), l.RanksPerNode()
	if nodes == 0 {
		nodes, ranksEach = 1, max(n.Recipe.Launch.Ranks, 2)
	}
	o, _ := ownOptions(c)
	cost, err := collect.Estimate(c.Collector, o, nodes, ranksEach)
	if err != nil {
		return fmt.Sprintf("%s will fail: %v", c.Name, err)
	}
	said := fmt.Sprintf("%s takes %v%s", c.Name, cost, each)
	switch limit := n.Recipe.Launch.TimeLimit; {
	case limit == 0 || cost.Slow <= limit:
		return said
	case maySample(c) && nodes > 1:
		return fmt.Sprintf("%s; if all pairs do not fit the time limit of %v, it measures fewer partners a node", said, limit)
	default:
		return fmt.Sprintf("%s; it stops at the time limit of %v", said, limit)
	}
}

// lastLike returns a run of the last week that had the same flags, and was completed in one launch on so many hosts.
func (n Night) lastLike(c *recipe.Collect, hosts int) *store.Manifest {
	const week = 7
	today := withoutLaunchFlags(append([]string{"collect", c.Collector}, n.ownFlags(c)...))
	nights := n.data().Nights()
	for _, night := range slices.Backward(nights[max(len(nights)-week, 0):]) {
		m, err := store.ReadManifest(n.data().RunPath(night, c.Name))
		if err != nil || m.Status != store.Complete || m.Earlier != nil || m.Finished.IsZero() || len(m.Command) == 0 {
			continue
		}
		if slices.Equal(withoutLaunchFlags(m.Command[1:]), today) && len(m.Hosts()) == max(hosts, 1) {
			return m
		}
	}
	return nil
}
