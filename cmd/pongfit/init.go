package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/pipelines"
)

func (a *app) initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "init [DIR]",
		Short:   "Write a recipe, a Makefile, a Slurm batch script and a crontab line",
		Example: `  pongfit init nightly --hosts 'n[001-064]'`,
		Args:    cobra.MaximumNArgs(1),
	}
	hosts := cmd.Flags().String("hosts", "", "the `HOSTS` to measure, such as n[001-064] (default this machine, or the allocation)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		paths, err := pipelines.Init(cmd.Context(), append(args, ".")[0], executable(), *hosts)
		if err != nil {
			return err
		}
		for _, path := range paths {
			fmt.Fprintln(a.stdout, text.Printable(path))
		}
		a.console.notice(pipelines.Info, "next: edit the recipe, then pongfit doctor and pongfit run")
		return nil
	}
	return cmd
}
