package main

import (
	"strconv"

	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

func (a *app) printSummaries(s *style, produce func(func(*table.Summary) error) error) error {
	if s.exact() {
		return printExact(a.stdout, s, schema.Summaries, produce)
	}
	times := &aligned{headings: []string{"size", "n", "outliers", "time", "95% interval", "min", "p95", "max"}}
	rates := &aligned{headings: []string{
		"size", "n", "outliers", rateHeading, "95% interval", "messages", "worst", "best",
	}}
	err := produce(func(s *table.Summary) error {
		size, n, outliers := sizeCell(&s.Key), strconv.FormatInt(s.N, 10), strconv.FormatInt(s.NOutliers, 10)
		if ops.IsRate(&s.Key) {
			rates.add(&s.Key, size, n, outliers, rateCell(s.SizeBytes.N, s.Time), plusMinus(1/s.Time, 1/s.CIHi, 1/s.CILo),
				units.MessageRate(1/s.Time), rateCell(s.SizeBytes.N, s.Max), rateCell(s.SizeBytes.N, s.Min))
			return nil
		}
		times.add(&s.Key, size, n, outliers, units.Seconds(s.Time), plusMinus(s.Time, s.CILo, s.CIHi),
			units.Seconds(s.Min), units.Seconds(s.P95), units.Seconds(s.Max))
		return nil
	})
	if err == nil {
		printAligned(a.stdout, times, rates)
	}
	return err
}

// rateHeading says that several streams at once, or one each way, each have the rate below it.
const rateHeading = "rate a stream"

// rateCell prints the rate of a stream that takes so many seconds a message: in bytes, or for empty ones in messages.
func rateCell(size int64, seconds float64) string {
	if size == 0 {
		return units.MessageRate(1 / seconds)
	}
	return units.Rate(float64(size) / seconds)
}

// plusMinus prints an interval's wider side as a share of its value, or a dash without one.
func plusMinus(value, lo, hi float64) string {
	if share := max(hi-value, value-lo) / value; value > 0 && share >= 0 {
		if share > 1 {
			return "wide"
		}
		return "±" + units.Percent(share)
	}
	return "-"
}
