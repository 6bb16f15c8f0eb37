package mpi

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
)

var (
	openMPINames = []string{"libmpi.so.40"}
	mpichNames   = []string{"libmpi.so.12", "libmpich.so.12", "libmpi_cray.so.12"}
)

// Launch is what the launcher told this process through its environment.
type Launch struct {
	Rank, Size int    // Size is 0 without a known launcher
	Variable   string // that gave Size
}

// Launched reads the launcher's variables. A launcher's own come before
// Slurm's, which mpirun's daemons inherit when they run inside an allocation.
func Launched() Launch {
	for _, names := range [][2]string{
		{"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"}, {"PMI_SIZE", "PMI_RANK"}, {"SLURM_STEP_NUM_TASKS", "SLURM_PROCID"},
	} {
		if size, err := strconv.Atoi(os.Getenv(names[0])); err == nil {
			rank, _ := strconv.Atoi(os.Getenv(names[1])) // without one, this process speaks as rank 0
			return Launch{rank, size, names[0]}
		}
	}
	return Launch{}
}

// Candidates lists the libraries to try, in order: the launcher's family before
// the other, and within a family the copy installed with the launcher before the system's.
func Candidates() []string {
	families := [][]string{openMPINames, mpichNames}
	if Launched().Variable == "PMI_SIZE" {
		slices.Reverse(families)
	}
	var list []string
	launcher := launcherFolder()
	for _, names := range families {
		for _, name := range names {
			for _, lib := range []string{"lib", "lib64", "lib/release"} {
				path := filepath.Join(launcher, "..", lib, name)
				if _, err := os.Stat(path); launcher != "" && err == nil {
					list = append(list, path)
				}
			}
		}
		list = append(list, names...)
	}
	return list
}

// launcherFolder returns the folder of the launcher or daemon that started this
// process, or else that of the mpirun on PATH.
func launcherFolder() string {
	launchers := []string{"orted", "orterun", "prte", "prted", "prterun", "hydra_pmi_proxy", "mpiexec.hydra"}
	for pid := os.Getppid(); pid > 1; pid = parentOf(pid) {
		if exe, err := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid)); err == nil && slices.Contains(launchers, filepath.Base(exe)) {
			return filepath.Dir(exe)
		}
	}
	if path, err := exec.LookPath("mpirun"); err == nil {
		return filepath.Dir(path)
	}
	return ""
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

// Check fails if the library found fewer ranks than the launcher started. Under
// the other family's launcher, every process believes itself rank 0 of 1.
func (l Launch) Check(info Info) error {
	switch {
	case l.Size > 1 && info.Size == 1:
		return fmt.Errorf("wrong launcher: it started %d ranks (%s), but %s sees only one; "+
			"use that library's own mpirun (under srun, the matching --mpi=), or name the launcher's library with --mpi-library",
			l.Size, l.Variable, info.Library)
	case info.Size == 1:
		return ErrOneRank
	}
	return nil
}
