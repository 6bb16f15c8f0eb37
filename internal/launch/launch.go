// Package launch starts a launcher or a scheduler's command, and makes sure that it ends.
package launch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/pongfit/pongfit/internal/text"
)

// Command is a program with its arguments, which reach it as they are.
type Command struct {
	Args  []string
	Env   []string // added to this process's
	Unset []string // the names of variables that it does not inherit
	Dir   string
	Input string
	// Overdue is asked a few times a second whether to end it.
	Overdue func() bool
}

func (c Command) environment() []string {
	inherited := slices.DeleteFunc(os.Environ(), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return slices.Contains(c.Unset, name)
	})
	return append(inherited, c.Env...)
}

// Result is how a command ended.
type Result struct {
	Code   int    // -1 if a signal ended it
	Output string // the start of both streams
	Ended  bool   // by Run
}

// patience is how long a launcher gets to end its ranks, who have their last samples to write.
const patience = 3 * time.Second

// Run runs a command in a process group of its own. If this process is killed, the command gets SIGTERM.
func Run(ctx context.Context, c Command) (Result, error) {
	// That signal comes when the thread that started it ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var out output
	cmd := exec.Command(c.Args[0], c.Args[1:]...)
	cmd.Dir, cmd.Env = c.Dir, c.environment()
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &out, &out, time.Second
	if cmd.SysProcAttr = (&syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}); c.Input != "" {
		cmd.Stdin = strings.NewReader(c.Input)
	}
	if err := cmd.Start(); err != nil {
		return Result{}, fmt.Errorf("cannot start %s: %w; install it, or give its full path in the recipe", c.Args[0], errors.Unwrap(err))
	}
	done, tick := make(chan struct{}), time.NewTicker(100*time.Millisecond)
	defer tick.Stop()
	go func() {
		_ = cmd.Wait() // its state says how it ended
		close(done)
	}()
	for ctx.Err() == nil && (c.Overdue == nil || !c.Overdue()) {
		select {
		case <-done:
			return Result{Code: cmd.ProcessState.ExitCode(), Output: out.String()}, nil
		case <-tick.C:
		case <-ctx.Done():
		}
	}
	// Launchers put their ranks in groups of their own, and leave them behind when they are killed.
	family := Descendants(cmd.Process.Pid)
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM)
	select {
	case <-done:
	case <-time.After(patience):
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
	}
	for _, p := range family {
		_ = p.Kill() // most have gone; a handle cannot reach another process with the same number
	}
	<-done
	return Result{Code: cmd.ProcessState.ExitCode(), Output: out.String(), Ended: true}, nil
}

// Descendants returns the processes that one has started, and theirs.
func Descendants(root int) (family []*os.Process) {
	children := map[int][]int{}
	paths, _ := filepath.Glob("/proc/[0-9]*/stat") // the pattern is valid
	for _, path := range paths {
		stat, _ := os.ReadFile(path) // it may have just ended
		if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > 1 {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			parent, _ := strconv.Atoi(string(fields[1]))
			children[parent] = append(children[parent], pid)
		}
	}
	for open := children[root]; len(open) > 0; open = append(open[1:], children[open[0]]...) {
		if p, err := os.FindProcess(open[0]); err == nil {
			family = append(family, p)
		}
	}
	return family
}

// output keeps the start of what a command prints.
type output struct {
	mu   sync.Mutex
	text []byte
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.text = append(o.text, p[:min(len(p), 1<<16-len(o.text))]...)
	return len(p), nil
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return string(o.text)
}

// Gist returns the lines of the output that say most: pongfit's own, or else the first few.
func (r Result) Gist() string {
	var own, others []string
	for line := range strings.Lines(r.Output) {
		if text, is := strings.CutPrefix(strings.TrimSpace(line), "pongfit: "); is && !strings.HasPrefix(text, "see ") {
			own = append(own, text)
		} else if strings.Trim(text, "-=* ") != "" {
			others = append(others, text)
		}
	}
	if own != nil {
		return strings.Join(own[:min(len(own), 3)], "; ")
	}
	return strings.Join(others[:min(len(others), 6)], " ")
}

// After returns an Overdue for a command that may take so long.
func After(limit time.Duration) func() bool {
	start := time.Now()
	return func() bool { return time.Since(start) > limit }
}

// Quote joins words for a shell, each as text.
func Quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = text.ShellWord(word)
	}
	return strings.Join(quoted, " ")
}
