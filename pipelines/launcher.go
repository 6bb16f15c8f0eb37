package pipelines

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pongfit/pongfit/internal/launch"
	"github.com/pongfit/pongfit/internal/topology"
)

// launcher starts ranks by mpirun or by srun.
type launcher struct {
	*running
	isSrun bool
	hosts  []string // nil if the launcher chooses
}

func (n *running) launcher() (l launcher, err error) {
	nodes := os.Getenv("SLURM_JOB_NODELIST")
	l = launcher{running: n, isSrun: n.Launch.With == "srun" || n.Launch.With != "mpirun" && nodes != ""}
	l.hosts, err = hostList(cmp.Or(nodes, n.Launch.Hosts))
	return l, err
}

func (n *running) command(args ...string) launch.Command {
	c := launch.Command{Args: args, Dir: n.dir}
	for name, value := range n.Launch.Env {
		c.Env = append(c.Env, name+"="+value)
	}
	return c
}

// on returns the command that starts pongfit on so many ranks of each host.
func (l *launcher) on(hosts []string, each int, args ...string) launch.Command {
	ranks := strconv.Itoa(len(hosts) * each)
	if hosts == nil {
		ranks = strconv.Itoa(cmp.Or(l.Launch.Ranks, 2))
	}
	words, slots := slices.Clone(l.Launch.Mpirun), ":"+strconv.Itoa(each)
	switch {
	case l.isSrun:
		words = append(slices.Clone(l.Launch.Srun), "--kill-on-bad-exit", "--ntasks="+ranks)
		if hosts != nil {
			words = append(words, "--nodelist="+topology.Compress(hosts), "--nodes="+strconv.Itoa(len(hosts)), "--ntasks-per-node="+strconv.Itoa(each))
		}
	case hosts != nil:
		words = append(words, "-host", strings.Join(hosts, slots+",")+slots, "-np", ranks)
	default:
		words = append(words, "-np", ranks)
	}
	return l.command(append(append(words, l.Executable), args...)...)
}

func (l *launcher) ranksPerNode() int {
	if len(l.hosts) == 1 {
		return cmp.Or(l.Launch.RanksPerNode, 2)
	}
	return cmp.Or(l.Launch.RanksPerNode, 1)
}

// probe returns the hosts on which the launcher cannot start pongfit.
func (l *launcher) probe(hosts []string) (dead []string) {
	alive := make([]bool, len(hosts))
	var pool errgroup.Group
	pool.SetLimit(32)
	for i := range hosts {
		pool.Go(func() error {
			c := l.on(hosts[i:i+1], 1, "version")
			c.Overdue = launch.After(min(max(l.Launch.StallLimit.Duration, 3*time.Second), 30*time.Second))
			result, err := launch.Run(l.ctx, c)
			alive[i] = err == nil && strings.Contains(result.Output, "pongfit "+Version())
			return nil
		})
	}
	_ = pool.Wait() // none fails
	for i, host := range hosts {
		if !alive[i] {
			dead = append(dead, host)
		}
	}
	return dead
}
