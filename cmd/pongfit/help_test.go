package main

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pongfit/pongfit/internal/testkit"
)

// wantInOrder fails unless text has these parts, one after the other.
func wantInOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		_, rest, found = strings.Cut(rest, part)
		if !found {
			t.Fatalf("%q is missing, or out of the order %q, in\n%s", part, parts, text)
		}
	}
}

func TestHelpShowsAVerbsOwnFlagsFirst(t *testing.T) {
	const shared = "\nFlags for reading and cleaning the input:\n"
	for verb, own := range map[string]string{"fit": "--model ", "check": "--history ", "emit c": "--sampler "} {
		help := pongfit(t, append(strings.Fields(verb), "--help")...).Stdout
		wantInOrder(t, help, "\nFlags:\n", own, shared, "--format ", "--rule ", "\nFlags of every verb:\n", "--jobs ")
	}
	wantInOrder(t, pongfit(t, "import", "--help").Stdout, "\nFlags:\n", "--format ", "\nFlags of every verb:\n")
}

func TestManualPagesShowAVerbsOwnFlagsFirst(t *testing.T) {
	dir := t.TempDir()
	pongfit(t, "manual", dir)
	page := testkit.Read(t, dir, "pongfit-fit.1")
	wantInOrder(t, page, ".SH FLAGS\n", `\fB--model\fP \fIMODELS\fP`, ".SH FLAGS FOR READING AND CLEANING THE INPUT\n",
		`\fB--format\fP`, ".SH FLAGS OF EVERY VERB\n", `\fB--jobs\fP`, ".SH EXAMPLE\n")
	if strings.Contains(page, ".SH OPTIONS") {
		t.Errorf("flags are listed twice:\n%s", page)
	}
}

func TestHelpListsEveryVerbAndFlag(t *testing.T) {
	var visit func(cmd *cobra.Command)
	visit = func(cmd *cobra.Command) {
		help := pongfit(t, append(strings.Fields(cmd.CommandPath())[1:], "--help")...).Stdout
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if listed := strings.Contains(help, " --"+flag.Name+" "); !listed && !flag.Hidden {
				t.Errorf("%s --help leaves out --%s", cmd.CommandPath(), flag.Name)
			}
		})
		for _, sub := range cmd.Commands() {
			if !sub.Hidden && !strings.Contains(help, "\n  "+sub.Name()+" ") {
				t.Errorf("%s --help leaves out %s", cmd.CommandPath(), sub.Name())
			}
			visit(sub)
		}
	}
	visit((&app{console: &console{}}).root())
}
