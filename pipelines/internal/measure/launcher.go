// Package measure launches a recipe's collectors, watches them, and tries again without the hosts that fail.
package measure

import (
	"cmp"
	"context"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pongfit/pongfit/internal/launch"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/internal/version"
	"github.com/pongfit/pongfit/pipelines/internal/datadir"
	"github.com/pongfit/pongfit/pipelines/internal/recipe"
)

// Launcher starts pongfit's ranks, by mpirun or by srun.
type Launcher struct {
	Hosts []string // nil if the launcher chooses

	isInJob    bool
	recipe     *recipe.Recipe
	way        recipe.Launcher
	rankEnv    []string // NAME=VALUE
	executable string
}

// NewLauncher returns the launcher of a recipe's [launch], for the hosts of a placement.
func NewLauncher(r *recipe.Recipe, p Placement, executable string) Launcher {
	return Launcher{Hosts: p.Hosts, isInJob: p.isInJob, recipe: r, way: r.Launch.Launcher, executable: executable}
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
	isSrun := l.way.With == recipe.WithSrun || l.way.With != recipe.WithMpirun && l.isInJob
	if isSrun {
		words := append(slices.Clone(l.way.Srun), "--kill-on-bad-exit", "--ntasks="+ranks)
		if !l.setsBinding() { // an unbound rank's distance from the network card would change from night to night
			words = append(words, "--cpu-bind=cores")
		}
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
	if hosts != nil && l.isIntel() { // it ignores the counts in -host, and fills the first node
		words = append(words, "-ppn", strconv.Itoa(ranksEach))
	}
	return append(words, "-np", ranks)
}

// setsBinding reports whether the recipe tells srun how to bind the ranks.
func (l Launcher) setsBinding() bool {
	return slices.ContainsFunc(slices.Concat(l.way.Srun, l.recipe.Launch.Env, l.rankEnv), func(word string) bool {
		return bindingWord.MatchString(word)
	})
}

var bindingWord = regexp.MustCompile(`^(--cpu[-_]bind|--hint|SLURM_CPU_BIND=|SLURM_HINT=)`)

// isIntel reports whether the mpirun is Intel MPI's, which alone comes with a bootstrap proxy.
func (l Launcher) isIntel() bool {
	path, err := exec.LookPath(l.way.Mpirun[0])
	if err != nil {
		return false
	}
	path, err = filepath.EvalSymlinks(path)
	return err == nil && datadir.Exists(filepath.Join(filepath.Dir(path), "hydra_bstrap_proxy"))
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
// A start can fail on a healthy host too, as when the machine is busy, so a host must fail twice.
func (l Launcher) Probe(ctx context.Context, hosts []string) (dead []string) {
	return l.probeOnce(ctx, l.probeOnce(ctx, hosts))
}

func (l Launcher) probeOnce(ctx context.Context, hosts []string) (dead []string) {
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
	exact, shortened := map[string]bool{}, map[string]bool{}
	for _, other := range others {
		exact[other] = true
		shortened[topology.ShortName(other)] = true
	}
	return slices.DeleteFunc(slices.Clone(hosts), func(host string) bool {
		return exact[host] || shortened[host] || exact[topology.ShortName(host)]
	})
}
