// Package setup writes a new cluster's starter files, and checks what a night needs.
package setup

import (
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"text/template"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/pongfit/pongfit/internal/launch"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/pipelines/internal/datadir"
	"github.com/pongfit/pongfit/pipelines/internal/measure"
	"github.com/pongfit/pongfit/pipelines/internal/recipe"
	"github.com/pongfit/pongfit/pipelines/internal/slurm"
)

//go:embed starter
var starter embed.FS

const recipeName = "pongfit.toml"

// starterValues is what the templates are filled with.
type starterValues struct {
	Executable, Recipe string
	Mpirun, Srun       []string
	Launcher           string // the whole command before the program, for a shell
	Hosts              string
	Sbatch             []string // nil without Slurm
	Nodes, LeastNodes  int
	OtherNodes         string // Slurm's, beside the hosts
	Libraries          string
}

// Init writes the starter files into dir, and returns their paths. It replaces no file.
func Init(ctx context.Context, dir, executable, hostList string) ([]string, error) {
	values, err := findValues(ctx, dir, executable, hostList)
	if err != nil {
		return nil, err
	}
	templates, err := template.New("").Funcs(template.FuncMap{
		"shell": launch.Quote,
		"make":  strings.NewReplacer("$", "$$", "#", `\#`).Replace,
		"cron":  strings.NewReplacer("%", `\%`).Replace,
		"toml":  asTOML,
	}).ParseFS(starter, "starter/*")
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, name := range []string{recipeName, "Makefile", "pongfit.sbatch", "crontab"} {
		path := filepath.Join(dir, name)
		if datadir.Exists(path) {
			return nil, fmt.Errorf("%s exists, and init replaces nothing; name another folder", path)
		}
		paths = append(paths, path)
	}
	if err := store.MakeFolder(dir); err != nil {
		return nil, err
	}
	for _, path := range paths {
		fill := func(w io.Writer) error { return templates.ExecuteTemplate(w, filepath.Base(path)+".tmpl", values) }
		if err := store.WriteFile(path, fill); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

func findValues(ctx context.Context, dir, executable, hostList string) (*starterValues, error) {
	hosts, err := recipe.HostList(hostList)
	if err != nil {
		return nil, recipe.Bad(fmt.Errorf("--hosts: %w", err))
	}
	home, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	for _, path := range []string{home, executable} {
		isUnfit := func(c rune) bool { return c == '\\' || unicode.IsControl(c) }
		if !utf8.ValidString(path) || strings.ContainsFunc(path, isUnfit) {
			return nil, recipe.Bad(fmt.Errorf(
				"%q has a backslash or a control character, which a crontab cannot hold; choose another path", path))
		}
	}
	mpirun, plugin := localMpirun(ctx)
	r := &recipe.Recipe{Launch: recipe.Launch{Launcher: recipe.Launcher{With: recipe.WithMpirun, Mpirun: mpirun}}}
	launcher := measure.NewLauncher(r, measure.Placement{Hosts: hosts}, executable)
	values := &starterValues{
		Executable: executable,
		Recipe:     filepath.Join(home, recipeName),
		Mpirun:     mpirun,
		Launcher:   launch.Quote(launcher.Words(hosts, launcher.RanksPerNode())...),
		Hosts:      topology.Compress(hosts),
		Nodes:      max(len(hosts), 2),
		Libraries:  os.Getenv("LD_LIBRARY_PATH"),
	}
	// The drain list never holds more than a quarter of the nodes, so acting on it cannot hold up the batch script.
	values.LeastNodes = max(values.Nodes-values.Nodes/4, 2)
	values.addSlurm(ctx, hosts, plugin)
	return values, nil
}

// addSlurm fills in srun, and where this machine is part of a Slurm cluster, sbatch and the nodes that are not wanted.
// Paths are whole, since cron has a bare PATH.
func (v *starterValues) addSlurm(ctx context.Context, hosts []string, plugin string) {
	v.Srun = []string{"srun"}
	if sbatch := slurm.FindSbatch(); sbatch != "" {
		client := slurm.Client{Sbatch: []string{sbatch}}
		v.Srun = []string{client.Program("srun")}
		v.Sbatch = []string{sbatch, "--exclusive", "--time=60"}
		if hosts == nil {
			v.Sbatch = append(v.Sbatch, "--nodes=2")
		} else {
			nodes, _ := client.Nodes(ctx) // without them the script excludes none, and says so
			v.OtherNodes = topology.Compress(measure.Without(slices.SortedFunc(maps.Keys(nodes), schema.CompareNames), hosts))
		}
		if !client.HasMPIPlugin(ctx, plugin) {
			plugin = ""
		}
	}
	if plugin != "" {
		v.Srun = append(v.Srun, "--mpi="+plugin)
	}
}

// localMpirun returns this machine's mpirun, with the flags without which Open MPI refuses root, or two ranks on one
// core. It also returns srun's plug-in for that library, or "" to leave it to the site, as on a Cray.
func localMpirun(ctx context.Context) (command []string, plugin string) {
	path, err := exec.LookPath("mpirun")
	if err != nil {
		return []string{"mpirun"}, ""
	}
	ask := launch.Command{Args: []string{path, "--version"}, Overdue: launch.After(10 * time.Second)}
	answer, _ := launch.Run(ctx, ask) // one that fails gets no flags
	command = []string{path}
	switch {
	case strings.Contains(answer.Output, "open-mpi") || strings.Contains(answer.Output, "Open MPI"):
		command, plugin = append(command, "--oversubscribe"), "pmix"
		if os.Geteuid() == 0 {
			command = append(command, "--allow-run-as-root")
		}
	case strings.Contains(answer.Output, "HYDRA"):
		plugin = "pmi2"
	}
	if os.Getenv("CRAY_MPICH_DIR") != "" {
		plugin = ""
	}
	return command, plugin
}

// asTOML writes a text or a list of them, which JSON spells as TOML does.
func asTOML(v any) (string, error) {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return strings.TrimSpace(b.String()), err
}
