// Package units reads and prints sizes and times as people write them.
package units

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// MaxSize is the largest size accepted: every integer up to it is an exact float64.
const MaxSize = 1 << 53

// maxSizes bounds a list of sizes.
const maxSizes = 100_000

var sizeUnits = map[string]float64{
	"b": 1, "byte": 1, "bytes": 1,
	"k": 1 << 10, "kib": 1 << 10, "kb": 1e3,
	"m": 1 << 20, "mib": 1 << 20, "mb": 1e6,
	"g": 1 << 30, "gib": 1 << 30, "gb": 1e9,
}

// perSecond holds divisors, because dividing by 1e6 rounds once and multiplying by 1e-6 twice.
var perSecond = map[string]float64{
	"s": 1, "sec": 1, "secs": 1, "second": 1, "seconds": 1,
	"ms": 1e3, "msec": 1e3, "msecs": 1e3, "milliseconds": 1e3,
	"us": 1e6, "µs": 1e6, "μs": 1e6, "usec": 1e6, "usecs": 1e6, "µsec": 1e6, "μsec": 1e6, "microseconds": 1e6,
	"\ufffds": 1e6, "\ufffdsec": 1e6, // µ as Windows-1252 writes it, which is not UTF-8
	"ns": 1e9, "nsec": 1e9, "nsecs": 1e9, "nanoseconds": 1e9,
}

// BytesIn returns the bytes in one size unit. K, M and G alone are powers of
// two, as benchmarks use them; kB, MB and GB are powers of ten.
func BytesIn(unit string) (float64, bool) {
	n, ok := sizeUnits[strings.ToLower(unit)]
	return n, ok
}

// PerSecond returns how many of a time unit make a second.
func PerSecond(unit string) (float64, bool) {
	n, ok := perSecond[strings.ToLower(unit)]
	return n, ok
}

// IsUnitLetter reports whether c can be part of a unit's name.
func IsUnitLetter(c rune) bool { return unicode.IsLetter(c) || c == unicode.ReplacementChar }

// Split cuts "4 KiB" into its number and its unit, which may be empty.
func Split(s string) (number, unit string) {
	s = strings.TrimSpace(s)
	number = strings.TrimRightFunc(s, IsUnitLetter)
	if number == "" {
		return s, "" // NaN and Inf are numbers
	}
	return strings.TrimSpace(number), s[len(number):]
}

// ParseFloat reads a number whose decimal mark is a point or, since some programs print by the locale, a comma.
func ParseFloat(s string) (float64, bool) {
	v, err := strconv.ParseFloat(strings.Replace(s, ",", ".", 1), 64)
	return v, err == nil
}

// WholeBytes returns v as a size, if it is one.
func WholeBytes(v float64) (int64, bool) {
	whole := math.Round(v)
	return int64(whole), v >= 0 && v <= MaxSize && math.Abs(v-whole) < 1e-6
}

// ParseSize reads a size such as 8, 1KiB or 1.5M.
func ParseSize(s string) (int64, error) {
	number, unit := Split(s)
	scale, known := BytesIn(unit)
	if unit == "" {
		scale, known = 1, true
	}
	v, err := strconv.ParseFloat(number, 64)
	n, whole := WholeBytes(v * scale)
	if err != nil || !known || !whole {
		return 0, fmt.Errorf("%q is not a size; write whole bytes, such as 8, 1KiB or 4MiB", s)
	}
	return n, nil
}

// ParseSizes reads a comma-separated list of sizes and ranges. LO:HI doubles
// from LO (through 1, if LO is 0) and ends on HI; LO:HI:STEP counts in steps.
// Sizes keep their order and lose their repeats.
func ParseSizes(list string) (sizes []int64, hasRange bool, err error) {
	for item := range strings.SplitSeq(list, ",") {
		var bounds []int64
		for part := range strings.SplitSeq(item, ":") {
			n, err := ParseSize(part)
			if err != nil {
				return nil, false, err
			}
			bounds = append(bounds, n)
		}
		if len(bounds) > 1 {
			hasRange = true
			if len(bounds) > 3 || bounds[0] > bounds[1] || len(bounds) == 3 && bounds[2] == 0 {
				return nil, false, fmt.Errorf("%q is not a range; write LO:HI or LO:HI:STEP, such as 1:4MiB", item)
			}
			for n := bounds[0]; n < bounds[1] && len(sizes) <= maxSizes; {
				sizes = append(sizes, n)
				if len(bounds) == 3 {
					n += bounds[2]
				} else {
					n = max(1, 2*n)
				}
			}
			bounds = bounds[1:]
		}
		if sizes = append(sizes, bounds[0]); len(sizes) > maxSizes {
			return nil, false, fmt.Errorf("more than %d sizes; take larger steps", maxSizes)
		}
	}
	seen := make(map[int64]bool, len(sizes))
	return slices.DeleteFunc(sizes, func(n int64) bool {
		repeat := seen[n]
		seen[n] = true
		return repeat
	}), hasRange, nil
}

// Size prints n exactly, in the largest binary unit that divides it.
func Size(n int64) string {
	unit := 0
	for ; unit < 3 && n != 0 && n%1024 == 0; unit++ {
		n /= 1024
	}
	return strconv.FormatInt(n, 10) + [...]string{" B", " KiB", " MiB", " GiB"}[unit]
}

// SizeRange words where a claim holds: "at 8 B", or "from 8 B to 1 KiB". A lower end below 0 counts as 0.
func SizeRange(lo, hi int64) string {
	if lo == hi {
		return "at " + Size(lo)
	}
	return "from " + Size(max(lo, 0)) + " to " + Size(hi)
}

// Seconds prints t to four digits, or a dash if it is unknown.
func Seconds(t float64) string { return scaled(t, 1e-9, "ns", "µs", "ms", "s") }

// Rate prints bytes per second to four digits, or a dash if it is unknown or unbounded.
func Rate(r float64) string { return scaled(r, 1, "B/s", "kB/s", "MB/s", "GB/s", "TB/s") }

// Percent prints a ratio as a percentage, or a dash if it is unknown.
func Percent(ratio float64) string {
	if math.IsNaN(ratio) {
		return "-"
	}
	return fmt.Sprintf("%.1f%%", 100*ratio)
}

// scaled prints v in the first of names, each 1000 times the one before, that keeps it under 1000.
func scaled(v, first float64, names ...string) string {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return "-"
	}
	v /= first
	for len(names) > 1 && math.Abs(v) >= 999.95 {
		v, names = v/1000, names[1:]
	}
	return strconv.FormatFloat(v, 'g', 4, 64) + " " + names[0]
}

// Count prints "1 pair" or "2 pairs". Nouns that end in "s" are their own plural, or take "es".
func Count[T ~int | ~int64](n T, noun string) string {
	switch {
	case n == 1 || strings.HasSuffix(noun, "series"):
	case strings.HasSuffix(noun, "s") || strings.HasSuffix(noun, "ch"):
		noun += "es"
	default:
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
