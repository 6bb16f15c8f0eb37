package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"

	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/pipelines"
)

func manualCommand() *cobra.Command {
	return &cobra.Command{
		Use: "manual DIR", Short: "Write the manual pages into a folder", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := store.MakeFolder(args[0]); err != nil {
				return err
			}
			root := cmd.Root()
			root.DisableAutoGenTag = true
			moveFlagsIntoDescriptions(root)
			header := &doc.GenManHeader{Source: "pongfit " + pipelines.Version(), Manual: "pongfit"}
			return doc.GenManTree(root, header, args[0])
		},
	}
}

// moveFlagsIntoDescriptions gives manual pages the help's headings. Cobra would write all of a verb's flags as one
// list, so they are hidden from it, and added to the description, which it reads as Markdown.
func moveFlagsIntoDescriptions(cmd *cobra.Command) {
	cmd.InitDefaultHelpFlag()
	description := cmd.Long
	if description == "" {
		description = cmd.Short
	}
	var page strings.Builder
	for paragraph := range strings.SplitSeq(description, "\n\n") {
		if strings.Contains("\n"+paragraph, "\n  ") { // a table, whose columns must stay
			fmt.Fprintf(&page, "```\n%s\n```\n\n", paragraph)
		} else {
			fmt.Fprintf(&page, "%s\n\n", markdownText.Replace(paragraph))
		}
	}
	for _, section := range flagSections(cmd) {
		fmt.Fprintf(&page, "# %s\n", strings.ToUpper(section.Heading))
		section.flags.VisitAll(func(flag *pflag.Flag) { page.WriteString(flagAsMarkdown(flag)) })
	}
	cmd.Long = page.String()

	for _, sub := range cmd.Commands() {
		moveFlagsIntoDescriptions(sub)
	}
	// Only now, since the verbs below list the flags that they inherit.
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
}

var markdownText = strings.NewReplacer(`\`, `\\`, "*", `\*`, "_", `\_`, "[", `\[`, "<", `\<`, "`", "\\`")

func flagAsMarkdown(flag *pflag.Flag) string {
	if flag.Hidden {
		return ""
	}
	name := "**--" + flag.Name + "**"
	if flag.Shorthand != "" {
		name = "**-" + flag.Shorthand + "**, " + name
	}
	value, usage := pflag.UnquoteUsage(flag)
	if flag.Value.Type() != "bool" {
		name += " *" + markdownText.Replace(value) + "*"
	}
	return fmt.Sprintf("%s\n: %s\n\n", name, markdownText.Replace(usage))
}
