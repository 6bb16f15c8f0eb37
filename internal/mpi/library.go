package mpi

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// The libraries' files, by family. MVAPICH 4's is libmpi.so.0, and Cray's are named after their compilers.
var (
	openMPIFile = regexp.MustCompile(`^libmpi\.so\.[2-9]0$`)
	mpichFile   = regexp.MustCompile(
		`^(libmpi\.so\.(0|12)|libmpich\.so\.12|libmpi_(cray|gnu|intel|nvidia|aocc|amd)(_\d+)?\.so\.12)$`)
)

// The names under which the system's libraries are asked for.
var (
	openMPINames = []string{"libmpi.so.40"}
	mpichNames   = []string{"libmpi.so.12", "libmpich.so.12", "libmpi_cray.so.12"}
)

// choice says which library is meant: the user's own or, if there is none, the first of the system's that loads.
type choice struct {
	own    string   // a file
	system []string // names for the dynamic loader
	// bypassed is a launcher outside the system's folders that has no library beside it.
	// The system's library may then not be the one that the user has in mind.
	bypassed string
}

// choose looks for the library of a launcher, which is the zero value under srun. What the user has loaded comes
// before what the system has. Slurm sets PMI's variables whatever the library, so they only order the system's.
func choose(started launcher) choice {
	var programs []string
	if started.program != "" {
		programs = append(programs, started.program)
	}
	// Open MPI 5's daemons may be installed apart from it.
	if mpirun, err := exec.LookPath("mpirun"); err == nil && !isSystemFile(started.program) {
		target, _ := filepath.EvalSymlinks(mpirun) // it has just been found
		programs = append(programs, mpirun, target)
	}
	programs = slices.DeleteFunc(programs, isSystemFile)

	var folders []string
	for _, program := range programs {
		for _, lib := range []string{"lib", "lib64", "lib/release"} {
			folders = append(folders, filepath.Join(filepath.Dir(program), "..", lib))
		}
	}
	folders = append(folders, filepath.SplitList(os.Getenv("LD_LIBRARY_PATH"))...)
	if cray := os.Getenv("CRAY_MPICH_DIR"); cray != "" {
		folders = append(folders, filepath.Join(cray, "lib"))
	}
	for _, folder := range folders {
		if file := libraryIn(folder, started.family); file != "" {
			return choice{own: file}
		}
	}

	c := choice{system: slices.Concat(openMPINames, mpichNames)}
	if started.family == mpichFamily || started.family == anyFamily && Launched().Variable == "PMI_SIZE" {
		c.system = slices.Concat(mpichNames, openMPINames)
	}
	if len(programs) > 0 {
		c.bypassed = programs[len(programs)-1]
	}
	return c
}

// libraryIn returns a folder's MPI library of a family, or "".
func libraryIn(folder string, wanted family) string {
	// A folder of the system's says nothing of what the user wants, and may hold both families.
	if isSystemFile(filepath.Join(folder, "library")) {
		return ""
	}
	entries, _ := os.ReadDir(folder) // search paths name folders that are not there
	for _, entry := range entries {
		name := entry.Name()
		if wanted != mpichFamily && openMPIFile.MatchString(name) || wanted != openMPIFamily && mpichFile.MatchString(name) {
			return filepath.Join(folder, name)
		}
	}
	return ""
}

// isSystemFile reports whether a program or library lies where the system finds it without being told.
func isSystemFile(path string) bool {
	folder := strings.TrimPrefix(filepath.Dir(path), "/usr")
	isMultiarch, _ := filepath.Match("/lib/*-linux-*", folder)
	return isMultiarch || slices.Contains([]string{"/bin", "/lib", "/lib64"}, folder)
}
