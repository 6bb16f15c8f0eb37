package recipe

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pongfit/pongfit/internal/labels"
)

// applyDefaults fills in what the text left out, and makes paths absolute.
func (r *Recipe) applyDefaults() {
	r.Data = r.resolve(cmp.Or(r.Data, "data"))
	r.Topology = r.resolve(r.Topology)

	l := &r.Launch
	l.Launcher = r.launcherOr(l.Launcher, Launcher{With: WithAuto, Mpirun: []string{"mpirun"}, Srun: []string{"srun"}})
	l.Sbatch = r.commandOr(l.Sbatch, []string{"sbatch"})
	l.StallLimit = cmp.Or(l.StallLimit, 2*time.Minute)
	l.QueueLimit = cmp.Or(l.QueueLimit, 12*time.Hour)

	for _, c := range r.Collect {
		if c.Name == "" {
			c.Name = defaultName(c)
		}
		c.Labels = labels.Merge(r.Labels, c.Labels)
		c.Launches = max(c.Launches, 1)
		if c.Launcher.With == "" {
			c.Launcher.With = impliedWay(c.Launcher)
		}
		c.Launcher = r.launcherOr(c.Launcher, l.Launcher)
	}
	for i, in := range r.Import {
		name := "import"
		if i > 0 {
			name += "-" + strconv.Itoa(i+1)
		}
		in.Name = cmp.Or(in.Name, name)
		in.Options.Labels = labels.Merge(r.Labels, in.Options.Labels)
		in.Options.Cluster = r.Cluster
	}
}

// impliedWay returns the launcher of a collector that names just one of its own, or "". Otherwise, in an allocation,
// two collectors that differ only in their mpirun would both be started by the same srun.
func impliedWay(own Launcher) string {
	switch {
	case len(own.Mpirun) > 0 && len(own.Srun) == 0:
		return WithMpirun
	case len(own.Srun) > 0 && len(own.Mpirun) == 0:
		return WithSrun
	}
	return ""
}

func (r *Recipe) launcherOr(l, otherwise Launcher) Launcher {
	return Launcher{
		With:   cmp.Or(l.With, otherwise.With),
		Mpirun: r.commandOr(l.Mpirun, otherwise.Mpirun),
		Srun:   r.commandOr(l.Srun, otherwise.Srun),
	}
}

// commandOr returns a command whose program, if it is named by a path, is named by an absolute one.
func (r *Recipe) commandOr(command, otherwise []string) []string {
	if len(command) == 0 {
		return otherwise
	}
	if strings.Contains(command[0], "/") {
		command[0] = r.resolve(command[0])
	}
	return command
}

var notPlain = regexp.MustCompile(`[^\w.-]+`)

// defaultName returns a collector's name followed by the values of its own labels, such as pingpong-mpich.
func defaultName(c *Collect) string {
	name, own := c.Collector, labels.Map(c.Labels)
	for _, label := range slices.Sorted(maps.Keys(own)) {
		name += "-" + notPlain.ReplaceAllString(own[label], "_")
	}
	return name
}
