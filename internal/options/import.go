// Package options defines each option of the stages once. The command line, a recipe's keys and the footers of the
// tables all come from these definitions; package flags says how.
package options

import (
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/pongfit/pongfit/ingest"
	"github.com/pongfit/pongfit/internal/flags"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// Import defines the options that supply what other programs' output does not say.
// Their order is part of an import's identity in run.json, so a new one goes last.
func Import(f *pflag.FlagSet, o *ingest.Options) {
	flags.Text(f, &o.Format, "format",
		"`FORMAT` of other programs' output: "+strings.Join(ingest.Formats(), ", ")+" (default by content)")
	flags.Text(f, &o.Cluster, "cluster", "the cluster's `NAME`, for imported rows")
	flags.Text(f, &o.Night, "night", "the `DATE` of measuring, YYYY-MM-DD, for imported rows")
	flags.Words(f, &o.Hosts, "hosts", "the hosts `A,B` that it was measured between")
	flags.Pattern(f, &o.HostPattern, "host-pattern",
		"a regular expression `RE` whose two groups find the hosts, in the lines between tables or in the file's name")
	flags.Words(f, &o.Columns, "columns",
		"a plain table's `ROLES` in order: size, time, rate, src, dst, night, label_NAME, or - to pass a column over")
	flags.Text(f, &o.SizeUnit, "size-unit", "`UNIT` of its sizes: B, KiB, MiB, ... (default B)")
	flags.Text(f, &o.TimeUnit, "time-unit", "`UNIT` of its times: s, ms, us or ns")
	flags.Text(f, &o.Decimal, "decimal", "its decimal `MARK`, . or , (default by content)")
	flags.Switch(f, &o.RoundTrip, "round-trip", "its times are whole round trips, to be halved")
	Labels(f, &o.Labels, "a label for imported rows, as `KEY=VALUE`, such as rail=1; may be repeated")
	flags.Pattern(f, &o.LabelPattern, "label-pattern",
		"a regular expression `RE` whose named groups find labels, in the file's path or in the lines before each table")
	messageSize(f, &o.Size)
	flags.Text(f, &o.RateUnit, "rate-unit", "`UNIT` of a table's rates: MB/s, MiB/s, Gbit/s, ...")

	// A recipe's imports get the recipe's cluster, and the night that is being run.
	flags.SetKeys(f, "cluster")
	flags.SetKeys(f, "night")
}

func messageSize(f *pflag.FlagSet, size *table.Int) {
	set := func(text string) error {
		n, err := units.ParseSize(text)
		*size = table.Some(n)
		return err
	}
	spell := func() string {
		if !size.Known {
			return ""
		}
		return strconv.FormatInt(size.N, 10)
	}
	flags.Func(f, flags.TypeNumbers, "size", "the message's `SIZE`, for a table that gives none", set, spell)
}

// SpellImport returns the flags that give these options.
func SpellImport(o ingest.Options) string {
	f := flags.NewSet()
	Import(f, &o)
	return flags.CommandLine(f)
}
