package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/pongfit/pongfit/internal/flags"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/pipelines"
)

const defaultRecipe = "pongfit.toml"

// executable is this program, by the name it was found under if that still leads here, so that an upgrade by symbolic link reaches a crontab.
func executable() string {
	self, err := os.Executable()
	if err != nil {
		return "pongfit"
	}
	found, _ := exec.LookPath(os.Args[0]) // what is not found is not the same file
	found, _ = filepath.Abs(found)
	a, errA := os.Stat(found)
	b, errB := os.Stat(self)
	if errA == nil && errB == nil && os.SameFile(a, b) {
		return found
	}
	return self
}

// readRecipe reads the one named, or a folder's, or this folder's, and tries its collectors' flags.
func (a *app) readRecipe(args []string) (*pipelines.Recipe, error) {
	path := append(args, defaultRecipe)[0]
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, defaultRecipe)
	}
	recipe, err := pipelines.ReadRecipe(path)
	if err != nil {
		return nil, err
	}
	return recipe, recipe.CheckCollectors(func(collector string, flags []string) error {
		cmd, _, err := a.collectCommand().Find([]string{collector})
		if err == nil {
			err = cmd.ParseFlags(flags)
		}
		if err == nil && cmd.Flags().NArg() > 0 {
			err = fmt.Errorf("%q is no flag's value; give each word as a string of its own", cmd.Flags().Arg(0))
		}
		return err
	})
}

func (a *app) runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [RECIPE]",
		Short: "Carry out a recipe for one night: measure, clean, fit, check and emit",
		Long: `Carry out a recipe (default pongfit.toml) for one night: measure, import, clean, fit, check,
emit, and move latest. Only what is missing or out of date is done. It prints nothing
when all is well; findings give exit 4, and a second run at once gives 75.`,
		Example: `  pongfit run --dry-run
  pongfit run --from 2026-01-01 --to 2026-01-31 --results refit
  pongfit run --from 2026-01-01 --array 8`,
		Args: cobra.MaximumNArgs(1),
	}
	var how pipelines.Run
	f := cmd.Flags()
	f.SortFlags = false
	f.StringVar(&how.Night, "night", "", "the `DATE` to file the night under, YYYY-MM-DD (default today)")
	f.BoolVar(&how.DryRun, "dry-run", false, "print the plan, and change nothing")
	f.StringVar(&how.From, "from", "", "measure nothing, and process the stored nights from `DATE`")
	f.StringVar(&how.To, "to", "", "and up to `DATE`")
	f.StringVar(&how.Results, "results", "", "put the results in `DIR`, and leave the data folder's alone")
	flags.Count(f, &how.Array, "array", "clean and fit in a Slurm job array, with `N` tasks a night")
	f.StringVar(&how.Task, "task", "", "")
	_ = f.MarkHidden("task") // it has just been added
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		recipe, err := a.readRecipe(args)
		if err != nil {
			return err
		}
		steps := 0
		how.Executable, how.Workers, how.Log = executable(), a.workers, a.console.log()
		how.Plan = func(step string) {
			if steps++; how.DryRun {
				fmt.Fprintln(a.stdout, text.Printable(step))
			} else {
				a.console.aside("%s", step)
			}
		}
		ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
		defer stop()
		outcome, err := recipe.Run(ctx, how)
		if steps == 0 && err == nil {
			how.Plan("nothing to do")
		}
		if a.degraded = len(outcome.Findings) > 0; a.degraded {
			a.console.say("%s has %s; see %s", outcome.Night, units.Count(len(outcome.Findings), "finding"), filepath.Join(outcome.Results, "report.html"))
		}
		for i := range outcome.Findings {
			tellFinding(a.console.out, &outcome.Findings[i])
		}
		return err
	}
	return cmd
}
