package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/pongfit/pongfit/emit"
	"github.com/pongfit/pongfit/internal/options"
	"github.com/pongfit/pongfit/pipelines"
)

func (a *app) emitCommand() *cobra.Command {
	var subs []*cobra.Command
	for _, format := range emit.Formats() {
		subs = append(subs, a.emitFormatCommand(format))
	}
	return group("emit OUTPUT", "Write models out for compilers, plotters and simulators", "output", subs...)
}

func (a *app) emitFormatCommand(format emit.Format) *cobra.Command {
	cmd := &cobra.Command{Use: format.Name + " INPUT... -o PATH", Short: "Write " + format.About}
	var out *string
	if format.Folder {
		out = addOutputFlag(cmd, true, "the folder `PATH` to write into")
	} else {
		out = addTextOutputFlag(cmd)
	}
	var o emit.Options
	options.Emit(cmd.Flags(), format, &o)
	job := a.withJob(cmd, fitting, func(job *pipelines.Job) error {
		if err := o.Check(); err != nil {
			return usageError{err}
		}
		if len(job.Models) > 1 {
			return usagef("emit takes one --model, not %s", strings.Join(job.Models, ","))
		}
		o.Model = strings.Join(job.Models, "")
		return job.Emit(format, o, *out, a.stdout)
	})
	if format.Judges {
		addCheckOptions(cmd.Flags(), job)
	}
	return cmd
}
