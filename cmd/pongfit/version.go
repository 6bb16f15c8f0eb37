package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/pipelines"
)

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version, and how it was built", Args: cobra.NoArgs,
		Run: func(*cobra.Command, []string) {
			fmt.Fprintln(a.stdout, "pongfit", pipelines.Version())
			settings := map[string]string{}
			if info, ok := debug.ReadBuildInfo(); ok {
				for _, s := range info.Settings {
					settings[s.Key] = s.Value
				}
			}
			if revision := settings["vcs.revision"]; revision != "" {
				fmt.Fprintf(a.stdout, "commit %s of %s\n", revision, settings["vcs.time"])
			}
			mpi := "loads MPI at run time"
			if settings["CGO_ENABLED"] == "0" {
				mpi = "without cgo, so it cannot collect"
			}
			fmt.Fprintf(a.stdout, "%s for %s/%s; %s\nformat version %d\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, mpi, store.FormatVersion)
		},
	}
}
