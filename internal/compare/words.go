package compare

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/units"
)

func hostList(hosts []string) string {
	return text.List(slices.SortedFunc(slices.Values(hosts), schema.CompareNames))
}

func sizeName(size int64) string {
	if size == noSize {
		return "times without a size"
	}
	return units.Size(size)
}

// sizeRange returns the words that follow a claim about some sizes, with a space before them.
func sizeRange(lo, hi int64) string {
	if hi == noSize {
		return ""
	}
	return " " + units.SizeRange(lo, hi)
}

// percent prints a fraction in whole percent, or to two digits if it is small.
func percent(fraction float64) string {
	if fraction >= 0.0995 {
		return fmt.Sprintf("%.0f%%", 100*fraction)
	}
	return strconv.FormatFloat(math.Round(1000*fraction)/10, 'f', -1, 64) + "%"
}

// amount words the size of changes in log time of one sign, the smaller first: "28%", "12% to 80%" or, from a
// factor of two on, "1.5 to 3.1 times".
func amount(least, most float64) (words string, isFactor bool) {
	isFactor = math.Abs(most) >= math.Ln2
	spell := func(change float64) string {
		if isFactor {
			return strconv.FormatFloat(math.Exp(math.Abs(change)), 'f', 1, 64)
		}
		return percent(math.Abs(math.Expm1(change)))
	}
	words = spell(most)
	if spell(least) != words {
		words = spell(least) + " to " + words
	}
	return words, isFactor
}

// isBy words a change that is established: "is 28% slower".
func isBy(least, most float64) string {
	switch words, isFactor := amount(least, most); {
	case isFactor && most > 0:
		return "is slower by a factor of " + words
	case isFactor:
		return "is faster by a factor of " + words
	case most > 0:
		return "is " + words + " slower"
	default:
		return "is " + words + " faster"
	}
}

// took words a change that was merely seen: "28% longer".
func took(least, most float64) string {
	switch words, isFactor := amount(least, most); {
	case words == "0%":
		return "as long"
	case isFactor && most > 0:
		return words + " times as long"
	case isFactor:
		return "less time by a factor of " + words
	case most > 0:
		return words + " longer"
	default:
		return words + " less time"
	}
}

// titled puts a match's title, if it needs one, before some words about it.
func (m *match) titled(words string) string {
	if m.title == "" {
		return words
	}
	return m.title + ": " + words
}
