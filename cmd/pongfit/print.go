package main

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/table"
)

// style is how a table is printed: aligned and in human units, unless one of these is set.
type style struct{ csv, json bool }

func addStyleFlags(cmd *cobra.Command) *style {
	s := &style{}
	cmd.Flags().BoolVar(&s.csv, "csv", false, "print CSV, exact and in seconds and bytes")
	cmd.Flags().BoolVar(&s.json, "json", false, "print a JSON array of rows, exact and in seconds and bytes")
	cmd.MarkFlagsMutuallyExclusive("csv", "json")
	if cmd.Flags().Lookup("output") != nil {
		cmd.MarkFlagsMutuallyExclusive("csv", "output")
		cmd.MarkFlagsMutuallyExclusive("json", "output")
	}
	return s
}

func (s *style) exact() bool { return s.csv || s.json }

// printExact prints the rows that produce hands to its argument, as CSV or JSON.
func printExact[T any](out *bufio.Writer, s *style, columns []schema.Column[T], produce func(func(*T) error) error) error {
	columns = withLabelsLast(columns)
	records, cells, rows := csv.NewWriter(out), make([]string, len(columns)), 0
	err := produce(func(row *T) error {
		if rows++; s.json {
			return printObject(out, columns, row, rows == 1)
		}
		if rows == 1 {
			for i, c := range columns {
				cells[i] = c.Name
			}
			_ = records.Write(cells) // the writer's errors stick
		}
		for i, c := range columns {
			cells[i] = csvCell(c.Field(row))
		}
		return records.Write(cells)
	})
	if records.Flush(); s.json && err == nil {
		if rows == 0 {
			fmt.Fprint(out, "[")
		}
		fmt.Fprintln(out, "\n]")
	}
	return err
}

// withLabelsLast moves the labels to the end, since scripts count the columns before them.
func withLabelsLast[T any](columns []schema.Column[T]) []schema.Column[T] {
	i := slices.IndexFunc(columns, func(c schema.Column[T]) bool { return c.Name == "labels" })
	if i < 0 {
		return columns
	}
	return slices.Concat(columns[:i], columns[i+1:], columns[i:i+1])
}

func printObject[T any](out *bufio.Writer, columns []schema.Column[T], row *T, first bool) error {
	opening := ",\n{"
	if first {
		opening = "[\n{"
	}
	for _, c := range columns {
		value, err := json.Marshal(plainValue(c.Field(row)))
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%s%q:%s", opening, c.Name, value)
		opening = ","
	}
	return out.WriteByte('}')
}

// plainValue returns a field's value, or nil if it is unknown.
func plainValue(field any) any {
	switch v := field.(type) {
	case *string:
		if *v != "" {
			return *v
		}
	case *table.Int:
		if v.Known {
			return v.N
		}
	case *int64:
		return *v
	case *float64:
		if !math.IsNaN(*v) && !math.IsInf(*v, 0) {
			return *v
		}
	case *time.Time:
		if !v.IsZero() {
			return v.Format(time.RFC3339Nano)
		}
	}
	return nil
}

func csvCell(field any) string {
	switch v := plainValue(field).(type) {
	case string:
		if strings.ContainsRune("=+-@\t\r", rune(v[0])) {
			return "'" + v // a spreadsheet would run it as a formula
		}
		return v
	case int64:
		return strconv.FormatInt(v, 10)
	case float64:
		return strconv.FormatFloat(v, 'g', -1, 64)
	}
	return ""
}
