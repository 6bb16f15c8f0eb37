// Package slurm asks Slurm about its nodes, and submits batch jobs to it.
package slurm

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pongfit/pongfit/internal/launch"
)

// Allocation returns the host list of the job that this process runs in, or "".
func Allocation() string { return os.Getenv("SLURM_JOB_NODELIST") }

// FindSbatch returns the path of sbatch if this machine is part of a Slurm cluster, or "". A client that is merely
// installed does not count, and is never run: without a configuration it would search DNS for a controller.
func FindSbatch() string {
	path, err := exec.LookPath("sbatch")
	if err != nil {
		return ""
	}
	if os.Getenv("SLURM_CONF") != "" || os.Getenv("SLURM_CONF_SERVER") != "" || Allocation() != "" {
		return path
	}
	besideBinary := filepath.Join(filepath.Dir(path), "..", "etc")
	for _, folder := range []string{"/etc/slurm", "/etc/slurm-llnl", "/run/slurm/conf", besideBinary} {
		_, err := os.Stat(filepath.Join(folder, "slurm.conf"))
		if err == nil {
			return path
		}
	}
	return ""
}

// Client runs Slurm's commands.
type Client struct {
	Sbatch []string // with its flags; the other commands are taken from its folder
	Dir    string
	Env    []string
}

// isPlain reports whether the command is sbatch itself. Of a site's wrapper we cannot tell which Slurm it reaches.
func (c Client) isPlain() bool { return filepath.Base(c.Sbatch[0]) == "sbatch" }

// Program returns the path of one of Slurm's commands.
func (c Client) Program(name string) string {
	folder, _ := filepath.Split(c.Sbatch[0])
	return folder + name
}

// ask runs a command that only reads, and returns all that it printed.
func (c Client) ask(ctx context.Context, program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, c.Program(program), args...)
	command.Dir, command.Env = c.Dir, slices.Concat(os.Environ(), c.Env)
	output, err := command.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", program, err, launch.Result{Output: string(output)}.Gist())
	}
	return string(output), nil
}

// HasMPIPlugin reports whether srun takes --mpi with a name.
func (c Client) HasMPIPlugin(ctx context.Context, name string) bool {
	list, err := c.ask(ctx, "srun", "--mpi=list")
	return err == nil && slices.Contains(strings.Fields(list), name)
}

// jobVariables lists the variables by which an enclosing job would shape a new one, such as its tasks and its memory.
func jobVariables() (names []string) {
	if Allocation() == "" {
		return nil
	}
	reachSlurm := []string{"SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_CLUSTERS", "SLURM_JWT", "SLURM_MPI_TYPE"}
	for _, setting := range os.Environ() {
		name, _, _ := strings.Cut(setting, "=")
		isSlurms := strings.HasPrefix(name, "SLURM_") || strings.HasPrefix(name, "SLURMD_")
		if isSlurms && !slices.Contains(reachSlurm, name) {
			names = append(names, name)
		}
	}
	return names
}
