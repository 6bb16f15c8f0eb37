// Package ingest reads other programs' measurements, in seconds and bytes.
// What cannot be told from a file is asked for, never guessed.
package ingest

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// Options supplies what a file does not say.
type Options struct {
	Format         string // one of Formats; told by content if empty
	Cluster, Night string

	Hosts       []string       // the two hosts of every table
	HostPattern *regexp.Regexp // two groups, tried on the lines between tables and on the file's name

	Labels       string         // for every row, as table.Key holds them
	LabelPattern *regexp.Regexp // its named groups give labels, from the file's path and the lines before each table
	Size         table.Int      // of a message, for tables that do not give it

	// For plain tables.
	Columns            []string // each column's role: size, time, rate, src, dst, label_NAME, a key column or -
	SizeUnit, TimeUnit string
	RateUnit           string
	RoundTrip          bool   // times are whole round trips
	Decimal            string // the decimal mark: "." or ","
}

// Result says how a file was read.
type Result struct {
	Format   string
	Rows     int64
	Rules    []string // how its numbers were taken
	Warnings []string
	Skipped  []string // the first of what was left out, each with its line
	NSkipped int

	// Missing has a key, without a size, for each pair that the file names and has no table of.
	Missing           []table.Key
	TransportWarnings []table.TransportWarning // each is among the Warnings too, in words
}

// format is a program whose tables announce themselves in a log.
type format struct {
	name string
	// starts reports whether a line, trimmed of spaces and not empty, begins its output.
	starts func(line string) bool
	// read takes over on that line, and goes on until next says that the output has ended.
	read func(r *reader) error
	// scan, if there is one, sees the lines that are in no table.
	scan func(r *reader, line string)
	// bare says that it has no title, so that its first row is what starts it.
	bare bool
	// untitled says that a table's header starts it where the title is missing. Inside its own output, read sees those.
	untitled bool
}

// plainFormat is what a file is taken for when no other format shows in it.
const plainFormat = "plain"

// Formats lists the formats.
func Formats() []string {
	var names []string
	for _, f := range formats() {
		names = append(names, f.name)
	}
	return append(slices.Compact(names), matrixFormat, plainFormat, archiveFormat, tableFormat)
}

// Check reports what is wrong with the options, in the words of their flags.
func (o *Options) Check() error {
	_, knownSize := units.BytesIn(cmp.Or(o.SizeUnit, "B"))
	_, knownTime := units.PerSecond(cmp.Or(o.TimeUnit, "s"))
	_, knownRate := units.BytesPerSecond(cmp.Or(o.RateUnit, "B/s"))
	switch {
	case o.Format != "" && !slices.Contains(Formats(), o.Format):
		return fmt.Errorf("--format: there is no format %q; choose from %s", o.Format, strings.Join(Formats(), ", "))
	case o.Hosts != nil && (len(o.Hosts) != 2 || slices.Contains(o.Hosts, "")):
		return fmt.Errorf("--hosts takes two names, such as n1,n2, not %q", strings.Join(o.Hosts, ","))
	case o.HostPattern != nil && o.HostPattern.NumSubexp() != 2:
		return fmt.Errorf(`--host-pattern has %s and needs one for each host, such as 'nodes (\S+) (\S+)'`,
			units.Count(o.HostPattern.NumSubexp(), "group"))
	case !knownSize:
		return fmt.Errorf("--size-unit: %q is not a unit; choose from B, KiB, MiB, GiB, kB, MB, GB", o.SizeUnit)
	case !knownTime:
		return fmt.Errorf("--time-unit: %q is not a unit; choose from s, ms, us, ns", o.TimeUnit)
	case !knownRate:
		return fmt.Errorf("--rate-unit: %q is not a unit; write one such as MB/s, MiB/s or Gbit/s", o.RateUnit)
	case o.Decimal != "" && o.Decimal != "." && o.Decimal != ",":
		return fmt.Errorf("--decimal takes . or , and not %q", o.Decimal)
	case o.Night != "" && !table.IsNight(o.Night):
		return fmt.Errorf("--night %q is not a date; write YYYY-MM-DD", o.Night)
	case o.Size.N < 0:
		return fmt.Errorf("--size cannot be %d; give a message's bytes", o.Size.N)
	}
	if err := o.checkLabels(); err != nil {
		return err
	}
	_, err := o.namedColumns()
	return err
}

// Read reads one file, which messages call name, and hands its samples to each.
// A series may come in several pieces, and each must copy what it keeps.
// Finding no rows is an error.
func Read(name, runID string, file io.ReadSeeker, o Options, each func(*table.Series) error) (Result, error) {
	if err := o.Check(); err != nil {
		return Result{}, err
	}
	r := newReader(name, runID, file, o)
	r.each = each
	err := r.readTables()
	r.reportMissing()
	if err != nil {
		return r.result, err
	}
	err = r.finish()
	return r.result, err
}

// readTables reads the file as a log, and if no format shows in it, as matrices or else as plain tables.
func (r *reader) readTables() error {
	isLog := true
	err := r.pass(func() error {
		isLog = !r.isDelimitedTable()
		return nil
	})
	if err != nil {
		return err
	}
	if isLog || r.HostPattern != nil {
		if err := r.pass(r.findLaterNamings); err != nil {
			return err
		}
	}
	if isLog && len(r.formats) > 0 {
		if err := r.pass(r.readLog); err != nil {
			return err
		}
	}
	if isLog && r.result.Format == "" && r.Columns == nil && cmp.Or(r.Format, matrixFormat) == matrixFormat {
		if err := r.pass(func() error { return readMatrices(r) }); err != nil {
			return err
		}
	}
	if r.result.Format != "" || r.Format != "" && r.Format != plainFormat {
		return nil
	}
	r.result.Format = plainFormat
	return readPlain(r)
}

// pass runs read over the file from its start.
func (r *reader) pass(read func() error) error {
	if _, err := r.file.Seek(0, io.SeekStart); err != nil {
		return fmt.Errorf("cannot read %s: %w", r.name, err)
	}
	r.Scanner = text.NewScanner(r.name, r.file)
	r.surroundings = surroundings{labels: r.fileLabels}
	err := read()
	if r.err != nil {
		return r.err
	}
	if scanErr := r.Err(); scanErr != nil {
		return scanErr
	}
	return err
}

// readLog hands each stretch of a log to the format that it belongs to.
func (r *reader) readLog() error {
	for r.err == nil && r.Scan() {
		line := r.line()
		f, prefix := r.formatAt(line, false)
		if f == nil {
			r.scanNonTableLine(line)
			continue
		}
		if prefix != "" {
			r.prefix = prefix
		}
		if f.name != r.source {
			r.openLaunch()
		}
		r.source = f.name
		r.scanForLabels(line)
		err := f.read(r)
		// A heading in a report may look like a title, and have no table under it.
		if r.result.Format == "" && (err != nil || r.result.Rows > 0 || r.result.NSkipped > 0) {
			r.result.Format = f.name
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) finish() error {
	r.reportCutTables()
	r.reportTransportWarnings()
	switch {
	case r.result.Rows == 0 && r.result.NSkipped > 0:
		return fmt.Errorf("%s; no row of %s could be used", r.result.Skipped[0], r.name)
	case r.result.Rows == 0:
		return fmt.Errorf("%s has no rows in the format %s; check that the benchmark ran, or leave out --format",
			r.name, cmp.Or(r.result.Format, r.Format))
	case r.nameless > 1:
		r.warn("%s: %d tables name no hosts, so each is kept apart under its own run_id; "+
			"name them with --host-pattern, or with --hosts if all are of one pair", r.name, r.nameless)
	}
	if r.plainHeaderLine > 0 && r.result.Format != plainFormat {
		r.warn("%s:%d: this table is passed over, since the file holds a benchmark's own output; "+
			"to read it, put it in a file of its own", r.name, r.plainHeaderLine)
	}
	return nil
}
