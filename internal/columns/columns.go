// Package columns decides what the columns of other programs' tables mean, in one way for CSV, Parquet and key=value
// folders: which are pongfit's own, which separate series and so become labels, and which night a date stands for.
package columns

import (
	"regexp"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/table"
)

var (
	camelCase = regexp.MustCompile(`([a-z]{2})([A-Z])`)
	word      = regexp.MustCompile(`[\pL\x{FFFD}]+|[0-9]+|/`)
)

// Words returns a heading's words in lower case. A number is a word, and so is "/".
func Words(heading string) []string {
	return word.FindAllString(strings.ToLower(camelCase.ReplaceAllString(heading, "$1 $2")), -1)
}

// otherNames maps what people call the key's columns to their own names.
var otherNames = map[string]string{
	"runid": "run_id", "np": "nprocs", "n_procs": "nprocs", "num_procs": "nprocs", "procs": "nprocs",
	"processes": "nprocs", "ranks": "nprocs", "nranks": "nprocs", "n_ranks": "nprocs", "num_ranks": "nprocs",
}

// KeyColumn returns the column of the key that a heading names, however it is capitalised or spaced: "Run ID" gives
// run_id. It returns "" for any other heading.
func KeyColumn(heading string) string {
	name := strings.Join(Words(heading), "_")
	if own, found := otherNames[name]; found {
		return own
	}
	column, _ := schema.KeyColumn(name)
	return column.Name
}

// LabelPrefix starts the heading of a column that the user wants as a label, whatever it holds.
const LabelPrefix = "label_"

// IsLabel reports whether a heading starts with LabelPrefix.
func IsLabel(heading string) bool { return strings.HasPrefix(heading, LabelPrefix) }

// IsDate reports whether a heading names a column that gives the night, in a table that has no column night.
func IsDate(heading string) bool {
	return slices.Contains([]string{"date", "day", "run_date"}, strings.Join(Words(heading), "_"))
}

// IsNull reports whether a cell is how some program writes that it has no value.
func IsNull(cell string) bool {
	switch cell {
	case "", "-", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", `\N`, "None", "NaN", "nan", "-nan", "NaT",
		"__HIVE_DEFAULT_PARTITION__":
		return true
	}
	return false
}

// CompleteOp gives an op in lower case its name in pongfit, and its usual metric if the table gives none.
func CompleteOp(key *table.Key, hasMetric bool) {
	if slices.Contains([]string{"ping_pong", "latency", "osu_latency"}, key.Op) {
		key.Op = table.OpPingPong
	}
	switch {
	case hasMetric, key.Op == table.OpPingPong && key.Metric == table.MetricHalfRTT:
	case key.Metric == table.MetricGap || ops.Of(key.Op).Rate:
		key.Metric = table.MetricGap
	default:
		key.Metric = table.MetricRankMean
	}
}
