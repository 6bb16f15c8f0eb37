package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pongfit/pongfit/pipelines"
)

// knownExtensions promise a format. Any other is the user's own business.
var knownExtensions = strings.Fields(
	".csv .tsv .json .txt .md .xlsx .parquet .html .htm .pdf .png .svg .jpg .jpeg .gif .eps")

// fileFormat is what an output holds.
type fileFormat struct {
	name, advice string
	extensions   []string // those of the known ones that suit it
}

// formatOf returns what a verb writes to the file that a flag names. It is false for a folder, and for other flags.
func formatOf(cmd *cobra.Command, flag string) (fileFormat, bool) {
	verb, isOutput := strings.TrimPrefix(cmd.CommandPath(), "pongfit "), flag == "output"
	writesTable := slices.Contains([]string{"clean", "histogram", "fit", "check"}, verb)
	switch {
	case flag == "plot" || isOutput && verb == "emit gnuplot":
		const advice = "name it NAME.gp, and run gnuplot on it for the picture"
		return fileFormat{"a gnuplot script", advice, []string{".txt"}}, true
	case isOutput && writesTable:
		const advice = "name it NAME.parquet, or print the rows with --csv or --json"
		return fileFormat{"Parquet", advice, []string{".parquet"}}, true
	case writesTable && (flag == "samples" || flag == "save-topology"):
		return fileFormat{"Parquet", "name it NAME.parquet", []string{".parquet"}}, true
	case isOutput && verb == "report":
		return fileFormat{"HTML", "name it NAME.html; a browser can print it as PDF", []string{".html", ".htm"}}, true
	case isOutput && verb == "emit mpich-tuning":
		return fileFormat{"JSON", "name it NAME.json", []string{".json", ".txt"}}, true
	case isOutput && strings.HasPrefix(verb, "emit ") && verb != "emit simgrid":
		return fileFormat{"the output of " + verb, "give it another name", []string{".txt"}}, true
	}
	return fileFormat{}, false
}

// warnOfExtensions speaks up if a file was written whose name promises another format.
func (a *app) warnOfExtensions(cmd *cobra.Command) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		format, isFile := formatOf(cmd, flag.Name)
		extension := strings.ToLower(filepath.Ext(flag.Value.String()))
		if isFile && slices.Contains(knownExtensions, extension) && !slices.Contains(format.extensions, extension) {
			a.console.notice(pipelines.Warning,
				fmt.Sprintf("%s holds %s, whatever its name says; %s", flag.Value, format.name, format.advice))
		}
	})
}
