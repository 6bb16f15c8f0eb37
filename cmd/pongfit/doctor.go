package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/pipelines"
)

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor [RECIPE]",
		Short: "Check MPI, the clock, the tools, the recipe and the stored data, and say how to fix them",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			problems := 0
			tell := func(d pipelines.Diagnosis) {
				mark := "ok"
				if d.Optional {
					mark = "note"
				} else if d.Remedy != "" {
					mark, problems = "PROBLEM", problems+1
				}
				if fmt.Fprintf(a.stdout, "%-8s %-10s %s\n", mark, d.Subject, text.Printable(d.Found)); d.Remedy != "" {
					fmt.Fprintf(a.stdout, "%19s to fix it: %s\n", "", text.Printable(d.Remedy))
				}
				_ = a.stdout.Flush() // its errors stick
			}
			recipe, err := a.readRecipe(args)
			switch _, missing := os.Stat(defaultRecipe); {
			case err == nil:
				tell(pipelines.Diagnosis{Subject: "recipe", Found: append(args, defaultRecipe)[0]})
			case len(args) == 0 && missing != nil:
				tell(pipelines.Diagnosis{Subject: "recipe", Found: "there is none here", Remedy: "pongfit init", Optional: true})
			default:
				recipe = nil
				tell(pipelines.Diagnosis{Subject: "recipe", Found: err.Error(), Remedy: "correct it; until then the rest is checked with the defaults"})
			}
			if pipelines.Doctor(cmd.Context(), recipe, executable(), tell); problems > 0 {
				return errors.New(units.Count(problems, "problem") + " to fix")
			}
			return nil
		},
	}
}
