package mpi

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Launch is what the launcher told this process through its environment.
type Launch struct {
	Rank, Size int    // Size is 0 without a known launcher
	Variable   string // that gave Size
}

// Launched reads the launcher's variables. A launcher's own come before
// Slurm's, which mpirun's daemons inherit when they run inside an allocation.
func Launched() Launch {
	for _, names := range []struct{ size, rank string }{
		{"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"},
		{"PMI_SIZE", "PMI_RANK"},
		{"SLURM_STEP_NUM_TASKS", "SLURM_PROCID"},
	} {
		if size, err := strconv.Atoi(os.Getenv(names.size)); err == nil {
			rank, _ := strconv.Atoi(os.Getenv(names.rank)) // without one, this process speaks as rank 0
			return Launch{rank, size, names.size}
		}
	}
	return Launch{}
}

// Check fails if the library found fewer ranks than the launcher started. Under
// the other family's launcher, every process believes itself rank 0 of 1.
func (l Launch) Check(info Info) error {
	switch {
	case l.Size > 1 && info.Size == 1:
		return fmt.Errorf("wrong launcher: it started %d ranks (%s), but %s sees only one; use that library's own "+
			"mpirun (under srun, the matching --mpi=), or name the launcher's library with --mpi-library",
			l.Size, l.Variable, info.Library)
	case info.Size == 1:
		return ErrOneRank
	}
	return nil
}

// isUnderIntel reports whether Intel MPI's mpirun was used. That is a script, which runs the first Hydra on PATH.
func isUnderIntel() bool { return os.Getenv("I_MPI_MPIRUN") != "" }

// family is a binary interface, which libraries share with their launchers.
type family int

const (
	anyFamily family = iota
	openMPIFamily
	mpichFamily
)

var launcherFamilies = map[string]family{
	"orted": openMPIFamily, "orterun": openMPIFamily,
	"prte": openMPIFamily, "prted": openMPIFamily, "prterun": openMPIFamily,
	"hydra_pmi_proxy": mpichFamily, "mpiexec.hydra": mpichFamily,
}

// launcher is the mpirun, or its daemon on this host, that started this process. Under srun there is none.
type launcher struct {
	pid     int
	program string
	family  family
}

func findLauncher() launcher {
	for pid := os.Getppid(); pid > 1; pid = parentOf(pid) {
		program, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid)) // another user's cannot be read
		if family, known := launcherFamilies[filepath.Base(program)]; known {
			return launcher{pid, program, family}
		}
	}
	return launcher{}
}

func parentOf(pid int) int {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	// The fields after the name, which may itself hold brackets, are the state and the parent.
	if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > 1 {
		parent, _ := strconv.Atoi(string(fields[1]))
		return parent
	}
	return 0
}

// SlurmNodeName returns what Slurm calls this node, or "" if Slurm did not start anything of this launch here.
//
// Some mpiruns hand their own environment, with the batch node's name in it, to the ranks
// on all nodes. Their daemon here has the name that Slurm gave it, so that one counts.
func SlurmNodeName() string {
	const variable = "SLURMD_NODENAME"
	daemon := findLauncher()
	if daemon.pid == 0 {
		return os.Getenv(variable)
	}
	environment, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", daemon.pid)) // as readable as its program was
	for entry := range strings.SplitSeq(string(environment), "\x00") {
		if name, found := strings.CutPrefix(entry, variable+"="); found {
			return name
		}
	}
	return ""
}
