package mpi

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pongfit/pongfit/internal/testkit"
)

func TestABIMatchesRealHeaders(t *testing.T) {
	for _, family := range testkit.Families {
		t.Run(string(family), func(t *testing.T) {
			testkit.Need(t, family.Compiler())
			program := filepath.Join(t.TempDir(), "abi")
			testkit.Run(t, "", family.Compiler(), "-Wall", "-Wextra", "-Werror", "testdata/abi.c", "-o", program)
			if out := testkit.Run(t, "", program).Stdout; !strings.HasSuffix(out, " checked\n") {
				t.Errorf("the check did not finish: %s", out)
			}
		})
	}
}

func TestLaunchersFamilyIsTriedFirst(t *testing.T) {
	before := func(a, b string) bool { return slices.Index(Candidates(), a) < slices.Index(Candidates(), b) }
	t.Setenv("PMI_SIZE", "2")
	if !before("libmpich.so.12", "libmpi.so.40") {
		t.Errorf("under Hydra: %v", Candidates())
	}
	t.Setenv("OMPI_COMM_WORLD_SIZE", "2")
	if !before("libmpi.so.40", "libmpich.so.12") {
		t.Errorf("under Open MPI: %v", Candidates())
	}
}

func TestCheckTellsWrongLauncherFromOneRank(t *testing.T) {
	if err := (Launch{Size: 4, Variable: "PMI_SIZE"}).Check(Info{Size: 1}); err == nil || errors.Is(err, ErrOneRank) {
		t.Errorf("4 started and 1 seen: %v", err)
	}
	if err := (Launch{}).Check(Info{Size: 1}); !errors.Is(err, ErrOneRank) {
		t.Errorf("no launcher: %v", err)
	}
	// Inside an allocation, Slurm counts mpirun's daemons and not the ranks.
	if err := (Launch{Size: 2, Variable: "SLURM_STEP_NUM_TASKS"}).Check(Info{Size: 8}); err != nil {
		t.Errorf("more ranks than tasks: %v", err)
	}
}
