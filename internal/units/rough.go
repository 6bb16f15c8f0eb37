package units

import (
	"math"
	"strconv"
	"time"
)

// Span returns so many seconds as a duration, of at most two centuries.
func Span(seconds float64) time.Duration {
	const most = 200 * 365 * 24 * 60 * 60
	return time.Duration(min(seconds, most) * float64(time.Second))
}

// Roughly prints a forecast of a time, such as "40 seconds" or "3 hours".
func Roughly(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < 100*time.Second:
		return Count(int(max(math.Round(d.Seconds()), 1)), "second")
	case d < 100*time.Minute:
		return Count(int(math.Round(d.Minutes())), "minute")
	case d < 3*day:
		return Count(int(math.Round(d.Hours())), "hour")
	}
	return Count(int((d+day/2)/day), "day")
}

// Bytes prints an amount to four digits.
func Bytes(bytes float64) string { return scaled(bytes, 1, "B", "kB", "MB", "GB", "TB") }

// Disk prints a forecast of bytes to two digits, such as "1.2 GB".
func Disk(bytes float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(max(bytes, 1000), 'g', 2, 64), 64) // it has just been printed
	return scaled(rounded, 1e3, "kB", "MB", "GB", "TB", "PB")
}
