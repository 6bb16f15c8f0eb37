// Command pongfit measures MPI networks and turns the measurements into models.
package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"

	"github.com/pongfit/pongfit/ingest/collect"
	"github.com/pongfit/pongfit/pipelines"
)

const (
	exitDone     = 0
	exitFailed   = 1
	exitUsage    = 2
	exitPartial  = 3
	exitDegraded = 4
	exitLocked   = 75
)

func main() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(60) // the heap is mostly numbers, which cost the collector little
	}
	// Never touched, so it costs little memory. It keeps a small heap from being collected every few milliseconds.
	ballast := make([]byte, 48<<20)
	code := run(os.Args[1:], os.Stdout, os.Stderr)
	runtime.KeepAlive(ballast)
	collect.Exit(code)
}

// app is what the verbs share.
type app struct {
	stdout      *bufio.Writer
	console     *console
	workers     int
	started     bool // the command line was understood
	degraded    bool // there are findings
	programCode int  // the exit code of a traced program
}

// usageError is a fault in the command line that shows only once a verb has started.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func run(args []string, stdout, stderr io.Writer) int {
	a := &app{stdout: bufio.NewWriter(stdout), console: newConsole(stderr)}
	root := a.root()
	root.SetArgs(args)
	root.SetOut(a.stdout)
	root.SetErr(stderr)
	verb, err := root.ExecuteC()
	if err != nil && verb == root {
		err = explainUnknownVerb(root, err)
	}
	a.console.endProgress()
	if flushErr := a.stdout.Flush(); err == nil && flushErr != nil {
		err = fmt.Errorf("cannot write the result: %w", flushErr)
	}
	a.console.release()

	_, isUsage := errors.AsType[usageError](err)
	switch {
	case a.programCode != 0:
		if err != nil {
			a.console.say("%v", err)
		}
		return a.programCode
	case err == nil && a.degraded:
		return exitDegraded
	case err == nil && a.console.partial:
		return exitPartial
	case err == nil:
		return exitDone
	case isUsage || !a.started || errors.Is(err, collect.ErrUsage) || errors.Is(err, pipelines.ErrRecipe):
		// Every rank finds the same fault. Rank 0 reports it, and needs a moment before the launcher ends the job.
		if len(args) > 0 && args[0] == "collect" && !collect.Speaks() {
			time.Sleep(500 * time.Millisecond)
		} else {
			a.console.say("%v", err)
			a.console.say("see %s --help", verb.CommandPath())
		}
		return exitUsage
	}
	if a.console.say("%v", err); errors.Is(err, pipelines.ErrLocked) {
		return exitLocked
	}
	return exitFailed
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "pongfit",
		Short: "Measure an MPI network pair by pair, and turn the measurements into models",
		Long: `Measure an MPI network pair by pair, and turn the measurements into models.

An INPUT is any earlier product: a benchmark's output, a run folder or a Parquet
file. A verb runs the stages before it, and takes their flags.

Exit codes: 0 done, 1 failed, 2 bad usage, 3 usable but partial, 4 degraded, 75 locked.`,
		Example: `  mpirun pongfit collect pingpong -o run
  pongfit fit run
  pongfit emit simgrid run -o platform`,
		Version:       pipelines.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			err := checkFlags(cmd)
			if a.workers < 0 {
				err = errors.New("-j cannot be negative")
			}
			a.started = err == nil
			return err
		},
		PersistentPostRun: func(cmd *cobra.Command, _ []string) { a.warnOfExtensions(cmd) },
	}
	root.PersistentFlags().IntVarP(&a.workers, "jobs", "j", 0, "work on `N` cores (default all)")
	root.PersistentFlags().BoolVarP(&a.console.verbose, "verbose", "v", false,
		"say how the work was done, also when stderr is no terminal")
	root.AddCommand(
		a.collectCommand(), a.importCommand(), a.cleanCommand(), a.histogramCommand(), a.fitCommand(), a.evalCommand(),
		a.emitCommand(), a.predictCommand(), a.checkCommand(), a.compareCommand(), a.reportCommand(), a.showCommand(),
		a.traceCommand(), a.synthCommand(), a.initCommand(), a.runCommand(), a.doctorCommand(), a.versionCommand(),
		manualCommand(),
	)
	arrangeHelp(root)
	return root
}
