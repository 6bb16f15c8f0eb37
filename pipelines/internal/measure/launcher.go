// Package measure launches a recipe's collectors, watches them, and tries again without the hosts that fail.
package measure

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pongfit/pongfit/internal/launch"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/internal/version"
	"github.com/pongfit/pongfit/pipelines/internal/recipe"
)

// Launcher starts pongfit's ranks, by mpirun or by srun.
type Launcher struct {
	Hosts []string // those of the allocation, or else of the recipe; nil if the launcher chooses

	recipe     *recipe.Recipe
	way        recipe.Launcher
	rankEnv    []string // NAME=VALUE
	executable string
}

// NewLauncher returns the launcher of a recipe's [launch].
func NewLauncher(r *recipe.Recipe, executable string) (Launcher, error) {
	l := Launcher{Hosts: r.Launch.Hosts, recipe: r, way: r.Launch.Launcher, executable: executable}
	if allocatedNodes() == "" {
		return l, nil
	}
	hosts, err := recipe.HostList(allocatedNodes())
	l.Hosts = hosts
	return l, err
}

func allocatedNodes() string { return os.Getenv("SLURM_JOB_NODELIST") }

// NeedsBatchJob reports whether a recipe's collectors must be submitted to Slurm, rather than be started from here.
func NeedsBatchJob(r *recipe.Recipe) bool {
	return r.Launch.With == recipe.WithSbatch && os.Getenv("SLURM_JOB_ID") == ""
}

// For returns the launcher with a collector's own command and environment.
func (l Launcher) For(c *recipe.Collect) Launcher {
	l.way, l.rankEnv = c.Launcher, c.Env
	return l
}

// Command returns a command that runs in the recipe's folder and environment.
func Command(r *recipe.Recipe, args ...string) launch.Command {
	return launch.Command{Args: args, Dir: r.Dir, Env: r.Launch.Env}
}

// Words returns the launcher's command up to the program, for so many ranks on each host.
func (l Launcher) Words(hosts []string, ranksEach int) []string {
	ranks := strconv.Itoa(len(hosts) * ranksEach)
	if hosts == nil {
		ranks = strconv.Itoa(cmp.Or(l.recipe.Launch.Ranks, 2))
	}
	isSrun := l.way.With == recipe.WithSrun || l.way.With != recipe.WithMpirun && allocatedNodes() != ""
	if isSrun {
		words := append(slices.Clone(l.way.Srun), "--kill-on-bad-exit", "--ntasks="+ranks)
		if hosts == nil {
			return words
		}
		return append(words, "--nodelist="+topology.Compress(hosts), "--nodes="+strconv.Itoa(len(hosts)),
			"--ntasks-per-node="+strconv.Itoa(ranksEach))
	}
	words := slices.Clone(l.way.Mpirun)
	if hosts != nil {
		slots := ":" + strconv.Itoa(ranksEach)
		words = append(words, "-host", strings.Join(hosts, slots+",")+slots)
	}
	return append(words, "-np", ranks)
}

// On returns the command that starts pongfit on so many ranks of each host.
func (l Launcher) On(hosts []string, ranksEach int, args ...string) launch.Command {
	words := l.Words(hosts, ranksEach)
	if l.rankEnv != nil {
		// Open MPI hands only its own variables to other hosts. With env, every rank gets them under any launcher.
		words = slices.Concat(words, []string{"env"}, l.rankEnv)
	}
	c := Command(l.recipe, slices.Concat(words, []string{l.executable}, args)...)
	c.Env = slices.Concat(c.Env, l.rankEnv)
	return c
}

// RanksPerNode returns the recipe's number, or else one, or two where there is only one host to make a pair on.
func (l Launcher) RanksPerNode() int {
	if len(l.Hosts) == 1 {
		return cmp.Or(l.recipe.Launch.RanksPerNode, 2)
	}
	return cmp.Or(l.recipe.Launch.RanksPerNode, 1)
}

// Probe returns the hosts on which the launcher cannot start pongfit.
func (l Launcher) Probe(ctx context.Context, hosts []string) (dead []string) {
	const atOnce, leastWait, mostWait = 32, 3 * time.Second, 30 * time.Second
	isAlive := make([]bool, len(hosts))
	var pool errgroup.Group
	pool.SetLimit(atOnce)
	for i, host := range hosts {
		pool.Go(func() error {
			c := l.On([]string{host}, 1, "version")
			c.Overdue = launch.After(min(max(l.recipe.Launch.StallLimit, leastWait), mostWait))
			result, err := launch.Run(ctx, c)
			isAlive[i] = err == nil && strings.Contains(result.Output, "pongfit "+version.String())
			return nil
		})
	}
	_ = pool.Wait() // none fails
	for i, host := range hosts {
		if !isAlive[i] {
			dead = append(dead, host)
		}
	}
	return dead
}

// Without returns the hosts that are not among some others. One side's names may have a domain.
func Without(hosts []string, others []string) []string {
	return slices.DeleteFunc(slices.Clone(hosts), func(host string) bool {
		return slices.ContainsFunc(others, func(other string) bool {
			return other == host || strings.HasPrefix(other, host+".") || strings.HasPrefix(host, other+".")
		})
	})
}
