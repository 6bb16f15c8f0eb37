package options

import (
	"github.com/spf13/pflag"

	"github.com/pongfit/pongfit/internal/flags"
	"github.com/pongfit/pongfit/internal/labels"
)

// Labels defines --label, which a recipe sets with a table: labels = { rail = "1" }.
func Labels(f *pflag.FlagSet, text *string, usage string) {
	add := func(assignment string) (err error) {
		*text, err = labels.Parse(append(labels.Terms(*text), assignment)...)
		return err
	}
	flags.Func(f, flags.TypePairs, "label", usage, add, func() string { return *text })
	flags.SetKeys(f, "label", "labels")
}

// Where defines the choice of rows by their labels and key columns.
func Where(f *pflag.FlagSet, terms *[]string) {
	add := func(term string) error {
		_, err := labels.ParseWhere(term)
		if err != nil {
			return err
		}
		*terms = append(*terms, term)
		return nil
	}
	flags.Func(f, flags.TypePairs, "where",
		"only the rows with this label or key column, as `KEY=VALUE`, such as rail=1; may be repeated", add, nil)
}
