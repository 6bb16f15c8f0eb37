package ingest

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/columns"
	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

var (
	rateInTitle = regexp.MustCompile(
		`(?:^|[^\pL])([kKMGT]?i?(?:B|b|[Bb]its?|[Bb]ytes?) ?(?:/|_per_|p)s(?:ec)?)(?:$|[^\pL])`)
	sizeInTitle = regexp.MustCompile(`(?i)(?:^|[^\w.,])(\d+(?:[.,]\d+)*)[ -]?([KMG]i?B|B|bytes?)(?:$|[^\w/])` +
		`|size[^\w\n]{1,3}(\d+(?:[.,]\d+)*) ?([KMG]\b)?`)
)

// matrixTitle is what a matrix's corner cell, and the lines above it, say of its figures.
type matrixTitle struct {
	words              []string
	timeUnit, rateUnit string
	size               string
}

// readMatrixTitle takes the unit and the size each from the first line that has one.
func readMatrixTitle(nearestFirst []string) matrixTitle {
	var t matrixTitle
	for _, line := range nearestFirst {
		if m := sizeInTitle.FindStringSubmatch(line); m != nil && t.size == "" {
			t.size = strings.Join(m[1:], "")
		}
		if t.timeUnit != "" || t.rateUnit != "" {
			continue
		}
		if m := rateInTitle.FindStringSubmatch(line); m != nil {
			t.rateUnit = m[1]
			line = strings.Replace(line, m[1], " ", 1)
		}
		words := columns.Words(line)
		for i, word := range words {
			_, isUnit := units.PerSecond(word)
			isDuration := i > 0 && startsLikeNumber(words[i-1]) // "ran for 10 s"
			isSuffix := word == "s" && !strings.ContainsAny(line, "([_")
			if isUnit && !isDuration && !isSuffix && (i == 0 || words[i-1] != "/") {
				t.timeUnit = word
			}
		}
		t.words = append(t.words, words...)
	}
	return t
}

func (t *matrixTitle) has(words ...string) bool {
	return slices.ContainsFunc(t.words, func(word string) bool { return slices.Contains(words, word) })
}

// isSpread reports whether the figures are something else than typical times or rates.
func (t *matrixTitle) isSpread() bool {
	return t.has("std", "stddev", "stdev", "deviation", "variance", "jitter", "loss", "errors", "hops", "percentile") ||
		t.has("max", "maximum", "worst") && t.rateUnit == ""
}

// matrixMeasure is how a matrix's figures are stored.
type matrixMeasure struct {
	op, metric string
	stat       table.Stat
	size       table.Int
	perSecond  float64 // what a time is divided by; 0 for rates
	rateUnit   float64 // what a rate is multiplied by, to give one direction's bytes a second
	rule       string
}

// measure settles what the figures are, or says what is unclear. A cell's own unit counts as the title's.
func (t *matrixTitle) measure(o *Options) (matrixMeasure, error) {
	m := matrixMeasure{stat: table.Mean, size: o.Size}
	if !o.Size.Known && t.size != "" {
		size, err := units.ParseSize(t.size)
		if isGrouped(strings.TrimRightFunc(t.size, units.IsUnitLetter), ',') {
			size, err = units.ParseSize(strings.ReplaceAll(t.size, ",", ""))
		}
		if err != nil {
			return m, fmt.Errorf("the title's size, %q, is no whole number of bytes; say it with --size", text.Excerpt(t.size))
		}
		m.size = table.Some(size)
	}
	if t.has("median") {
		m.stat = table.Median
	}
	saysRate := t.rateUnit != "" || t.timeUnit == "" && t.has("bandwidth", "bw", "throughput", "rate")
	saysTime := t.timeUnit != "" || t.rateUnit == "" && t.has("latency", "latencies", "lat", "rtt")
	switch {
	case t.rateUnit != "" && t.timeUnit != "":
		return m, fmt.Errorf("the title has both %s and %s; leave the matrix's own unit alone in its corner cell",
			t.timeUnit, t.rateUnit)
	case saysRate && !saysTime && o.TimeUnit != "":
		return m, errors.New("the title speaks of a rate, and --time-unit of a time; leave the flag out")
	case saysTime && !saysRate && o.RateUnit != "":
		return m, errors.New("the title speaks of a time, and --rate-unit of a rate; leave the flag out")
	case t.rateUnit != "" || o.RateUnit != "":
		return m, t.measureRates(&m, o)
	case t.timeUnit != "" || o.TimeUnit != "":
		return m, t.measureTimes(&m, o)
	}
	return m, errors.New("nothing says what unit this matrix is in; " +
		"say it with --time-unit (s, ms, us or ns), or with --rate-unit (such as MB/s or Gb/s) and --size")
}

func (t *matrixTitle) measureTimes(m *matrixMeasure, o *Options) error {
	titled, _ := units.PerSecond(t.timeUnit)
	flagged, _ := units.PerSecond(o.TimeUnit)
	oneWay := t.has("half", "way", "oneway")
	switch {
	case titled != 0 && flagged != 0 && titled != flagged:
		return fmt.Errorf("the title says %s and --time-unit says %s; leave the flag out, or correct the title",
			t.timeUnit, o.TimeUnit)
	case oneWay && o.RoundTrip:
		return errors.New("the title says that the times are one-way, and --round-trip the opposite; leave the flag out")
	}
	m.op, m.metric, m.perSecond = table.OpPingPong, table.MetricHalfRTT, max(titled, flagged)
	m.rule = "one-way times, taken as they are"
	isPing := t.has("ping", "icmp") && !t.has("pong") // ping(8) prints whole round trips
	if o.RoundTrip || !oneWay && (isPing || t.has("rtt", "roundtrip", "trip")) {
		m.perSecond, m.rule = 2*m.perSecond, "whole round trips, halved"
	}
	if t.has("min", "minimum", "best") {
		m.stat = table.Min
	}
	return nil
}

func (t *matrixTitle) measureRates(m *matrixMeasure, o *Options) error {
	unit := t.rateUnit
	if o.RateUnit != "" { // it may settle what the title's MB is
		unit = o.RateUnit
	}
	var known bool
	m.rateUnit, known = units.BytesPerSecond(unit)
	switch {
	case !known:
		return fmt.Errorf("%q could be bits or bytes; say which with --rate-unit, such as MB/s or Mb/s", unit)
	case m.size.N == 0:
		return errors.New("a rate is stored as the time per message, and nothing gives its size; say it with --size")
	}
	m.op, m.metric = ops.Stream, table.MetricGap
	m.rule = "rates in " + unit + " (" + units.Rate(m.rateUnit) + "), stored as the time per message"
	if t.has("bidirectional", "bi", "bibw", "duplex") {
		m.op, m.rateUnit = ops.BidirectionalStream, m.rateUnit/2
		m.rule += " in one of the two directions that they add up"
	}
	return nil
}
