package columns

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/pongfit/pongfit/internal/text"
)

const timeOfDay = `(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?\s*([AaPp][Mm])?` +
	`\s*(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?|[A-Z]{3,4})?`

var (
	clock       = regexp.MustCompile(`^` + timeOfDay + `$`)
	clockInside = regexp.MustCompile(`(?:T|,?\s+)` + timeOfDay + `(?:\s+\d{4})?$`)
	numericDate = regexp.MustCompile(`^(\d{1,4})([-/.]) ?(\d\d?)[-/.] ?(\d{1,4})\.?$`)
	unixTime    = regexp.MustCompile(`^(1\d{9})(?:\d{3}){0,3}(?:\.\d+)?$`)
	weekday     = regexp.MustCompile(`^(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+`)

	namedMonths = []string{
		"2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2-Jan-2006", "2-Jan-06", "2006-Jan-2", "20060102",
	}
)

// date is one way, or two, to read a cell.
type date struct {
	dayFirst, monthFirst time.Time // zero where that order gives no date; equal unless the order matters
	isLocalMidnight      bool      // it is an instant in UTC, and was moved to the day that starts then elsewhere
}

// HoldsDate reports whether a cell is a date in a form that Nights reads.
func HoldsDate(cell string) bool {
	_, ok := parseDate(cell)
	return ok
}

// parseDate reads a date, with or without a time of day. The day is the one written, whatever the zone.
func parseDate(cell string) (date, bool) {
	cell = weekday.ReplaceAllString(strings.Join(strings.Fields(cell), " "), "")
	if m := unixTime.FindStringSubmatch(cell); m != nil {
		seconds, _ := strconv.ParseInt(m[1], 10, 64) // ten digits
		cell = time.Unix(seconds, 0).UTC().Format(time.RFC3339)
	}
	var clockParts []string
	if at := clockInside.FindStringIndex(cell); at != nil {
		clockParts = clockInside.FindStringSubmatch(cell)
		words := strings.Fields(cell[at[0]:])
		cell = cell[:at[0]]
		if last := words[len(words)-1]; len(last) == 4 && isCount(last) { // date(1) puts the year last
			cell += " " + last
		}
	}
	d := parseDay(cell)
	if d.dayFirst.IsZero() && d.monthFirst.IsZero() {
		return d, false
	}
	d.isLocalMidnight = clockParts != nil && isMidnightFurtherEast(clockParts)
	return d, true
}

func parseDay(cell string) date {
	m := numericDate.FindStringSubmatch(cell)
	if m == nil {
		for _, layout := range namedMonths {
			if day, err := time.Parse(layout, strings.ReplaceAll(cell, ",", "")); err == nil && isPlausible(day) {
				return date{dayFirst: day, monthFirst: day}
			}
		}
		return date{}
	}
	first, separator, second, third := m[1], m[2], m[3], m[4]
	if len(first) == 4 {
		day := dayOf(first, second, third)
		return date{dayFirst: day, monthFirst: day}
	}
	if len(third) == 2 {
		third = "20" + third
	}
	d := date{dayFirst: dayOf(third, second, first), monthFirst: dayOf(third, first, second)}
	if separator == "." { // nobody puts the month first with dots
		d.monthFirst = d.dayFirst
	}
	return d
}

// dayOf returns the zero time if there is no such day.
func dayOf(year, month, day string) time.Time {
	t, err := time.Parse("2006-1-2", year+"-"+month+"-"+day)
	if err != nil || !isPlausible(t) {
		return time.Time{}
	}
	return t
}

func isPlausible(day time.Time) bool { return day.Year() >= 1970 && day.Year() < 2200 }

// isMidnightFurtherEast reports whether a time of day, as timeOfDay matches it, is in UTC and is exactly midnight in a
// zone from UTC+1 to UTC+13. Midnight further west falls on the same day in UTC.
func isMidnightFurtherEast(m []string) bool {
	hour, _ := strconv.Atoi(m[1]) // digits
	minute, seconds, halfOfDay, zone := m[2], m[3]+m[4], m[5], m[6]
	inUTC := zone == "Z" || zone == "UTC" || zone == "GMT" || zone != "" && strings.Trim(zone, "+-0:") == ""
	return inUTC && halfOfDay == "" && hour >= 11 && hour <= 23 && strings.Trim(seconds, "0") == "" &&
		(minute == "00" || minute == "30" && hour < 23 || minute == "15" && hour == 18)
}

// Nights returns the night, as YYYY-MM-DD, of each cell of a column of dates. Pass each distinct cell once, in the
// file's order, and no null. Write a timestamp as RFC 3339 in the zone that the file gives it, with Z if the file says
// only that it is an instant, and without a zone if it is a local time.
//
// The cells are read together, since one 13/01/2026 settles what 02/01/2026 means. If none settles it, that is an
// error. The warning, if not "", says what was assumed.
func Nights(cells []string) (nights map[string]string, warning string, err error) {
	dates := make([]date, len(cells))
	var provesDayFirst, provesMonthFirst, doubtful string
	allMidnights := len(cells) > 0
	for i, cell := range cells {
		d, ok := parseDate(cell)
		switch {
		case !ok:
			return nil, "", fmt.Errorf("%q is not a date; write dates as YYYY-MM-DD", text.Excerpt(cell))
		case d.monthFirst.IsZero():
			provesDayFirst = cell
		case d.dayFirst.IsZero():
			provesMonthFirst = cell
		case doubtful == "" && !d.dayFirst.Equal(d.monthFirst):
			doubtful = cell
		}
		dates[i] = d
		allMidnights = allMidnights && d.isLocalMidnight
	}
	if provesDayFirst != "" && provesMonthFirst != "" {
		return nil, "", fmt.Errorf("%q has the day first, and %q the month; write dates as YYYY-MM-DD",
			provesDayFirst, provesMonthFirst)
	}
	if doubtful != "" && provesDayFirst+provesMonthFirst == "" {
		return nil, "", fmt.Errorf("%q could have the day first or the month, and no other date settles it; "+
			"write dates as YYYY-MM-DD", doubtful)
	}
	nights = make(map[string]string, len(cells))
	for i, d := range dates {
		day := d.dayFirst
		if provesMonthFirst != "" {
			day = d.monthFirst
		}
		if allMidnights {
			day = day.AddDate(0, 0, 1)
		}
		nights[cells[i]] = day.Format(time.DateOnly)
	}
	if allMidnights {
		warning = fmt.Sprintf("%q is taken as the local midnight that starts %s; to be sure, write dates as YYYY-MM-DD",
			cells[0], nights[cells[0]])
	}
	return nights, warning, nil
}
