// Package options defines each option of the stages once. The command line, a recipe's keys and the footers of the
// tables all come from these definitions; package flags says how.
package options

import (
	"strings"

	"github.com/spf13/pflag"

	"github.com/pongfit/pongfit/ingest"
	"github.com/pongfit/pongfit/internal/flags"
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
		"a regular expression `RE` whose two groups find the hosts, in the lines before each table or in the file's name")
	flags.Words(f, &o.Columns, "columns",
		"a plain table's `ROLES` in order: size, time, src, dst, or - to pass a column over")
	flags.Text(f, &o.SizeUnit, "size-unit", "`UNIT` of its sizes: B, KiB, MiB, ... (default B)")
	flags.Text(f, &o.TimeUnit, "time-unit", "`UNIT` of its times: s, ms, us or ns")
	flags.Text(f, &o.Decimal, "decimal", "its decimal `MARK`, . or , (default by content)")
	flags.Switch(f, &o.RoundTrip, "round-trip", "its times are whole round trips, to be halved")

	// A recipe's imports get the recipe's cluster, and the night that is being run.
	flags.SetKeys(f, "cluster")
	flags.SetKeys(f, "night")
}

// SpellImport returns the flags that give these options.
func SpellImport(o ingest.Options) string {
	f := flags.NewSet()
	Import(f, &o)
	return flags.CommandLine(f)
}
