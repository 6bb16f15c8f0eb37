package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// exclusiveAnnotation is where cobra keeps the groups of MarkFlagsMutuallyExclusive, each as names with spaces between.
const exclusiveAnnotation = "cobra_annotation_mutually_exclusive"

// checkFlags is cobra's check for missing and clashing flags, in plain words.
func checkFlags(cmd *cobra.Command) (err error) {
	f := cmd.Flags()
	f.VisitAll(func(flag *pflag.Flag) {
		if flag.Annotations[cobra.BashCompOneRequiredFlag] != nil && !flag.Changed {
			value, usage := pflag.UnquoteUsage(flag)
			err = fmt.Errorf("%s needs --%s %s; give it the %s", cmd.Name(), flag.Name, value, usage)
		}
		for _, group := range flag.Annotations[exclusiveAnnotation] {
			given := slices.DeleteFunc(strings.Fields(group), func(name string) bool { return !f.Changed(name) })
			if len(given) > 1 {
				err = clash(given[0], given[1])
			}
		}
	})
	if err != nil {
		return err
	}
	return errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
}

func clash(first, second string) error {
	switch {
	case second != "output":
		return fmt.Errorf("--%s and --%s cannot be used together; leave one out", first, second)
	case first == "csv" || first == "json":
		return fmt.Errorf("--%s prints, and -o writes Parquet; leave one out, or write --%[1]s > FILE", first)
	}
	return fmt.Errorf("--%s and -o cannot be used together; leave one out", first)
}

// explainUnknownVerb replaces cobra's error about a word that belongs after a verb, such as a collector's name.
func explainUnknownVerb(root *cobra.Command, err error) error {
	for _, verb := range root.Commands() {
		for _, sub := range verb.Commands() {
			if strings.HasPrefix(err.Error(), fmt.Sprintf("unknown command %q", sub.Name())) {
				return fmt.Errorf("%s is not a verb; write %s", sub.Name(), sub.CommandPath())
			}
		}
	}
	return err
}
