package main

import (
	_ "embed"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pongfit/pongfit/internal/flags"
)

//go:embed usage.tmpl
var usageTemplate string

const helpWidth = 100

// verbGroups orders the verbs by what a user wants done. A verb that is not named here is listed last.
var verbGroups = []struct {
	title string
	verbs []string
}{
	{"Get measurements", []string{"collect", "import", "trace", "synth"}},
	{"Look at them", []string{"show", "check", "compare", "report"}},
	{"Make and use models", []string{"clean", "histogram", "fit", "eval", "emit", "predict"}},
	{"Do it every night", []string{"init", "doctor", "run"}},
}

// arrangeHelp groups the root's verbs, and has every verb list its own flags before those that it shares.
func arrangeHelp(root *cobra.Command) {
	cobra.AddTemplateFunc("flagSections", flagSections)
	root.SetUsageTemplate(usageTemplate)
	for _, group := range verbGroups {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, verb := range root.Commands() {
			if slices.Contains(group.verbs, verb.Name()) {
				verb.GroupID = group.title
			}
		}
	}
}

// flagSection is the flags under one heading.
type flagSection struct {
	Heading string
	flags   *pflag.FlagSet
}

// Usages lists the flags for a terminal.
func (s flagSection) Usages() string {
	// pflag adds [=true|false] to a value that has the method IsBoolFlag, so switches are shown without that method.
	plain := flags.NewSet()
	s.flags.VisitAll(func(flag *pflag.Flag) {
		shown := *flag
		if flag.Value.Type() == "bool" {
			shown.Value = struct{ pflag.Value }{flag.Value}
		}
		plain.AddFlag(&shown)
	})
	return plain.FlagUsagesWrapped(helpWidth)
}

// flagSections returns a verb's own flags, then each group of shared ones, and last those of every verb.
func flagSections(cmd *cobra.Command) []flagSection {
	sections := []flagSection{{"Flags", flags.NewSet()}}
	everyVerb := flagSection{"Flags of every verb", flags.NewSet()}
	everyVerb.flags.AddFlagSet(cmd.InheritedFlags())
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		heading := flags.Heading(flag)
		switch {
		case flag.Name == "help" && cmd.HasParent():
			everyVerb.flags.AddFlag(flag)
		case heading == "":
			sections[0].flags.AddFlag(flag)
		default:
			at := slices.IndexFunc(sections, func(s flagSection) bool { return s.Heading == heading })
			if at < 0 {
				at = len(sections)
				sections = append(sections, flagSection{heading, flags.NewSet()})
			}
			sections[at].flags.AddFlag(flag)
		}
	})
	sections = append(sections, everyVerb)
	return slices.DeleteFunc(sections, func(s flagSection) bool { return !s.flags.HasAvailableFlags() })
}
