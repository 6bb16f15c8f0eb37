package trace

import (
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// Ending is how a traced program ended.
type Ending struct {
	Code  int   // its exit code, or 128 and the signal that killed it
	Ranks []int // of those among its processes that started MPI; -1 for one with an unknown library
}

// Run runs a command under the tracer's library, with this process's input, output and signals.
// The journals go into a folder, whose path is absolute.
func Run(library, folder string, command []string) (Ending, error) {
	receipt, err := os.CreateTemp("", "pongfit-trace-")
	if err != nil {
		return Ending{}, err
	}
	defer os.Remove(receipt.Name())
	defer receipt.Close()
	if strings.ContainsAny(library, " :") { // these separate the entries of LD_PRELOAD, and cannot be quoted
		file, err := os.Open(library)
		if err != nil {
			return Ending{}, err
		}
		defer file.Close()
		library = fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), file.Fd())
	}
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Env = append(os.Environ(), "PONGFIT_TRACE="+folder, "PONGFIT_TRACE_RECEIPT="+receipt.Name(),
		"LD_PRELOAD="+strings.TrimSpace(os.Getenv("LD_PRELOAD")+" "+library))
	ending := Ending{}
	ending.Code, err = runToEnd(cmd)
	if err != nil {
		return ending, fmt.Errorf("cannot run %s: %w", command[0], err)
	}
	lines, err := os.ReadFile(receipt.Name())
	for word := range strings.FieldsSeq(string(lines)) {
		rank, _ := strconv.Atoi(word) // the library has printed it
		ending.Ranks = append(ending.Ranks, rank)
	}
	return ending, err
}

func runToEnd(cmd *exec.Cmd) (code int, err error) {
	runtime.LockOSThread() // the signal below is sent when the thread that started the program ends
	defer runtime.UnlockOSThread()
	cmd.SysProcAttr = dieWithParent()
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR1,
		syscall.SIGUSR2)
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	go func() {
		for s := range signals {
			_ = cmd.Process.Signal(s) // it may have ended
		}
	}()
	err = cmd.Wait()
	if _, hasEnded := errors.AsType[*exec.ExitError](err); err != nil && !hasEnded {
		return 0, err
	}
	if status, _ := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return cmd.ProcessState.ExitCode(), nil
}

// IsStatic reports whether a program is linked so that no library can be preloaded into it.
func IsStatic(program string) bool {
	path, err := exec.LookPath(program)
	if err != nil {
		return false
	}
	file, err := elf.Open(path)
	if err != nil { // a script, perhaps
		return false
	}
	defer file.Close()
	return !slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
}
