package mpi

import (
	"errors"
	"os"
	"path/filepath"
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

// install makes an MPI's folder with an mpirun and a library, and returns both files.
func install(t *testing.T, library string) (mpirun, file string) {
	t.Helper()
	prefix := t.TempDir()
	mpirun, file = filepath.Join(prefix, "bin", "mpirun"), filepath.Join(prefix, library)
	for _, path := range []string{mpirun, file} {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return mpirun, file
}

func TestTheUsersLibraryComesBeforeTheSystems(t *testing.T) {
	mvapichRun, mvapich := install(t, "lib/libmpi.so.0")
	intelRun, intel := install(t, "lib/release/libmpi.so.12")
	openRun, open := install(t, "lib64/libmpi.so.40")
	_, cray := install(t, "lib/libmpi_gnu_123.so.12")
	bareRun, _ := install(t, "lib/libmpi_mpifh.so.40")
	dir := filepath.Dir
	hydra := launcher{program: "/usr/bin/hydra_pmi_proxy", family: mpichFamily}
	for _, c := range []struct {
		name           string
		started        launcher
		settings       []string
		want, bypassed string
	}{
		{"MVAPICH's mpirun", launcher{program: mvapichRun, family: mpichFamily}, nil, mvapich, ""},
		{"Intel MPI under srun's PMIx", launcher{}, []string{"PATH=" + dir(intelRun)}, intel, ""},
		{"Open MPI under srun's PMI-2", launcher{}, []string{"PATH=" + dir(openRun), "PMI_SIZE=2"}, open, ""},
		{"on the library path", launcher{}, []string{"LD_LIBRARY_PATH=/none::" + dir(open), "PMI_SIZE=2"}, open, ""},
		{"Cray", launcher{}, []string{"CRAY_MPICH_DIR=" + dir(dir(cray))}, cray, ""},
		{"a daemon apart", launcher{program: bareRun, family: openMPIFamily}, []string{"PATH=" + dir(openRun)}, open, ""},
		{"the system's mpirun", hydra, []string{"PATH=" + dir(intelRun)}, "libmpi.so.12", ""},
		{"another family loaded", hydra, []string{"LD_LIBRARY_PATH=" + dir(open)}, "libmpi.so.12", ""},
		{"srun's PMI-2 alone", launcher{}, []string{"PMI_SIZE=2"}, "libmpi.so.12", ""},
		{"srun's PMIx alone", launcher{}, nil, "libmpi.so.40", ""},
		{"no library beside it", launcher{program: bareRun, family: openMPIFamily}, nil, "libmpi.so.40", bareRun},
	} {
		t.Run(c.name, func(t *testing.T) {
			cleared := []string{"PATH=", "LD_LIBRARY_PATH=", "CRAY_MPICH_DIR=", "PMI_SIZE="}
			for _, setting := range append(cleared, c.settings...) {
				name, value, _ := strings.Cut(setting, "=")
				t.Setenv(name, value)
			}
			got := choose(c.started)
			if got.own == "" {
				got.own = got.system[0]
			}
			if got.own != c.want || got.bypassed != c.bypassed {
				t.Errorf("got %s, bypassing %q; want %s, bypassing %q", got.own, got.bypassed, c.want, c.bypassed)
			}
		})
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
