package testkit

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/pongfit/pongfit/internal/launch"
)

// Started is a command that runs while its test goes on.
type Started struct {
	*exec.Cmd
	output bytes.Buffer
}

// Start starts a command as Exec would, and ends it and all that it started when the test does.
func Start(t testing.TB, dir string, args ...string) *Started {
	t.Helper()
	s := &Started{Cmd: exec.Command("env", args...)}
	s.Dir, s.Stdout, s.Stderr, s.WaitDelay = dir, &s.output, &s.output, time.Second
	if err := s.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if s.ProcessState == nil {
			s.KillAll()
		}
	})
	return s
}

// Result waits for the command's end, at most for Limit.
func (s *Started) Result() Result {
	defer time.AfterFunc(Limit, s.kill).Stop()
	_ = s.Wait() // its state says how it ended
	return Result{Args: s.Args, Stderr: s.output.String(), Code: s.ProcessState.ExitCode()}
}

func (s *Started) kill() {
	_ = s.Process.Signal(syscall.SIGSTOP) // so that it starts no more
	for _, p := range append(launch.Descendants(s.Process.Pid), s.Process) {
		_ = p.Kill() // it may have ended
	}
}

// KillAll sends SIGKILL to the command and to all that it started.
func (s *Started) KillAll() {
	s.kill()
	s.Result()
}

// Await waits until a file exists.
func Await(t testing.TB, path string) {
	t.Helper()
	for overdue := launch.After(time.Minute); ; time.Sleep(5 * time.Millisecond) {
		if _, err := os.Stat(path); err == nil {
			return
		} else if overdue() {
			t.Fatal(err)
		}
	}
}

// Files returns the content of every file below a folder, by its path there.
func Files(t testing.TB, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && d.Type().IsRegular() && d.Name() != ".lock" {
			files[name] = Read(t, dir, name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// SameFiles fails unless a folder has just these files.
func SameFiles(t testing.TB, dir string, want map[string]string) {
	t.Helper()
	got := Files(t, dir)
	all := maps.Clone(got)
	maps.Copy(all, want)
	for name := range all {
		if _, has := got[name]; got[name] != want[name] || len(got) != len(want) && !has {
			t.Errorf("%s has %d bytes that differ from the %d wanted", filepath.Join(dir, name), len(got[name]), len(want[name]))
		}
	}
}

// NeedSlurm returns the words that put a command on a Slurm of four nodes, which lasts as long as the test.
func NeedSlurm(t testing.TB) []string {
	t.Helper()
	Slow(t)
	Need(t, "sbatch", "slurmctld", "slurmd", "munged", "ip")
	if os.Geteuid() != 0 {
		Missing(t, "root, to run Slurm")
	}
	dir, err := os.MkdirTemp("", "slurm")
	if err = errors.Join(err, os.Chmod(dir, 0o755)); err != nil {
		t.Fatal(err)
	}
	script := filepath.Join(Root(), "scripts", "slurm")
	t.Cleanup(func() {
		Exec("", script, "stop", dir)
		_ = os.RemoveAll(dir)
	})
	Run(t, "", script, "start", dir)
	return []string{script, "in", dir}
}
