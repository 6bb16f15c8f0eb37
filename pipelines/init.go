package pipelines

import (
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"text/template"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/pongfit/pongfit/internal/launch"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/topology"
)

//go:embed starter
var starter embed.FS

// localLauncher returns this machine's mpirun, with the flags without which Open MPI refuses root, or two ranks on one core.
func localLauncher(ctx context.Context) []string {
	path, err := exec.LookPath("mpirun")
	if err != nil {
		return []string{"mpirun"}
	}
	words := []string{path}
	result, _ := launch.Run(ctx, launch.Command{Args: []string{path, "--version"}, Overdue: launch.After(10 * time.Second)}) // one that fails gets no flags
	if strings.Contains(result.Output, "open-mpi") || strings.Contains(result.Output, "Open MPI") {
		if words = append(words, "--oversubscribe"); os.Geteuid() == 0 {
			words = append(words, "--allow-run-as-root")
		}
	}
	return words
}

// Init writes a recipe, a Makefile, a batch script and a crontab line into dir, for this machine's MPI and this
// executable, and returns their paths. Hosts is a Slurm host list, or empty for this machine alone. It replaces no file.
func Init(ctx context.Context, dir, executable, hosts string) (paths []string, err error) {
	names, err := hostList(hosts)
	if err != nil {
		return nil, recipeError{fmt.Errorf("--hosts: %w", err)}
	}
	home, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	for _, path := range []string{home, executable} {
		if !utf8.ValidString(path) || strings.ContainsFunc(path, func(c rune) bool { return c == '\\' || unicode.IsControl(c) }) {
			return nil, recipeError{fmt.Errorf("%q has a backslash or a control character, which a crontab cannot hold; choose another path", path)}
		}
	}
	r, _ := parseRecipe("", nil) // an empty recipe is valid
	r.Launch.Mpirun = localLauncher(ctx)
	srun := []string{"srun", "--mpi=pmi2"}
	if len(r.Launch.Mpirun) > 1 { // Open MPI
		srun[1] = "--mpi=pmix"
	}
	l := launcher{running: &running{recipe: r}, hosts: names}
	command := l.on(names, l.ranksPerNode()).Args
	data := map[string]any{
		"Executable": executable, "Recipe": filepath.Join(home, "pongfit.toml"), "Mpirun": r.Launch.Mpirun, "Srun": srun, "Launcher": launch.Quote(command[:len(command)-1]...),
		"Hosts": topology.Compress(names), "Nodes": max(len(names), 2), "Libraries": os.Getenv("LD_LIBRARY_PATH"),
	}
	t, err := template.New("").Funcs(template.FuncMap{
		"shell": launch.Quote, "make": strings.NewReplacer("$", "$$", "#", `\#`).Replace, "cron": strings.NewReplacer("%", `\%`).Replace, "toml": asTOML,
	}).ParseFS(starter, "starter/*")
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"pongfit.toml", "Makefile", "pongfit.sbatch", "crontab"} {
		if paths = append(paths, filepath.Join(dir, name)); exists(filepath.Join(dir, name)) {
			return nil, fmt.Errorf("%s exists, and init replaces nothing; name another folder", filepath.Join(dir, name))
		}
	}
	err = store.MakeFolder(dir)
	for i := 0; err == nil && i < len(paths); i++ {
		err = store.WriteFile(paths[i], func(w io.Writer) error { return t.ExecuteTemplate(w, filepath.Base(paths[i])+".tmpl", data) })
	}
	return paths, err
}

// asTOML writes a text or a list of them, which JSON spells as TOML does.
func asTOML(v any) (string, error) {
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	err := enc.Encode(v)
	return strings.TrimSpace(b.String()), err
}
