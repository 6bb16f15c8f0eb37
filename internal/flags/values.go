package flags

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/pongfit/pongfit/internal/units"
)

// unlessZero returns a function that spells a variable, or nothing while it is zero.
func unlessZero[T comparable](variable *T) func() string {
	return func() string {
		var zero T
		if *variable == zero {
			return ""
		}
		return fmt.Sprint(*variable)
	}
}

// Text takes any text. Unlike pflag's StringVar, it leaves the variable as it is until the flag is set.
func Text(f *pflag.FlagSet, text *string, name, usage string) {
	f.StringVar(text, name, *text, usage)
}

// Switch takes no value.
func Switch(f *pflag.FlagSet, on *bool, name, usage string) {
	f.BoolVar(on, name, *on, usage)
}

// Words takes words with commas between.
func Words(f *pflag.FlagSet, words *[]string, name, usage string) {
	f.StringSliceVar(words, name, *words, usage)
}

// Pattern takes a regular expression.
func Pattern(f *pflag.FlagSet, pattern **regexp.Regexp, name, usage string) {
	set := func(text string) (err error) {
		*pattern, err = regexp.Compile(text)
		return err
	}
	Func(f, TypeText, name, usage, set, unlessZero(pattern))
}

// Choice takes one of some words, of which the first is the default.
func Choice(f *pflag.FlagSet, name, usage string, choices []string, choose func(string)) {
	list := strings.Join(choices, ", ")
	set := func(text string) error {
		if !slices.Contains(choices, text) {
			return errors.New("choose from " + list)
		}
		choose(text)
		return nil
	}
	Func(f, TypeText, name, usage+": "+list+" (default "+choices[0]+")", set, nil)
}

// Count takes a whole number from 1.
func Count(f *pflag.FlagSet, n *int, name, usage string) {
	set := func(text string) error {
		count, err := strconv.Atoi(text)
		if err != nil || count < 1 {
			return errors.New("it must be a whole number from 1")
		}
		*n = count
		return nil
	}
	Func(f, TypeCount, name, usage, set, unlessZero(n))
}

// Confidence defines --confidence, which takes a level between 0 and 1.
func Confidence(f *pflag.FlagSet, level *float64, usage string) {
	set := func(text string) error {
		v, err := strconv.ParseFloat(text, 64)
		if err != nil || !(v > 0 && v < 1) {
			return errors.New("it must be between 0 and 1, such as 0.95")
		}
		*level = v
		return nil
	}
	Func(f, TypeQuantity, "confidence", usage, set, unlessZero(level))
}

// Positive takes a number above 0.
func Positive(f *pflag.FlagSet, v *float64, name, usage string) {
	noUnit := func(string) (float64, bool) { return 0, false }
	Scaled(f, v, name, usage, "it must be a number above 0", noUnit)
}

// Seconds takes seconds, or a time with its unit.
func Seconds(f *pflag.FlagSet, v *float64, name, usage string) {
	Scaled(f, v, name, usage, "it must be seconds above 0, or a time such as 24us", func(unit string) (float64, bool) {
		perSecond, known := units.PerSecond(unit)
		return 1 / perSecond, known
	})
}

// Scaled takes a number above 0, bare or with a unit that scaleOf knows.
func Scaled(f *pflag.FlagSet, v *float64, name, usage, complaint string, scaleOf func(unit string) (float64, bool)) {
	set := func(text string) error {
		digits, unit := units.Split(text)
		number, err := strconv.ParseFloat(digits, 64)
		scale, known := scaleOf(unit)
		if known {
			number *= scale
		}
		if err != nil || unit != "" && !known || !(number > 0) || math.IsInf(number, 0) {
			return errors.New(complaint)
		}
		*v = number
		return nil
	}
	Func(f, TypeQuantity, name, usage, set, unlessZero(v))
}

// Duration takes a duration such as 90s or 1h30m, or bare seconds. It returns where it notes that they were bare.
func Duration(f *pflag.FlagSet, d *time.Duration, name, usage string) (isBare *bool) {
	isBare = new(bool)
	set := func(text string) error {
		_, err := strconv.ParseFloat(text, 64)
		*isBare = err == nil
		if *isBare {
			text += "s"
		}
		duration, err := time.ParseDuration(text)
		if err != nil || duration <= 0 {
			return errors.New("it must be a duration above 0, such as 90s or 1h30m")
		}
		*d = duration
		return nil
	}
	Func(f, TypeQuantity, name, usage, set, unlessZero(d))
	return isBare
}

// Sizes defines --sizes, which takes a list of sizes. It returns where it notes whether the list had a range.
func Sizes(f *pflag.FlagSet, sizes *[]int64, usage string) (hasRange *bool) {
	hasRange = new(bool)
	set := func(text string) (err error) {
		*sizes, *hasRange, err = units.ParseSizes(text)
		return err
	}
	usage += ": a `LIST` such as 0,8,1KiB, a range that doubles such as 1:4MiB, or LO:HI:STEP"
	Func(f, TypeNumbers, "sizes", usage, set, spellNumbers(sizes))
	return hasRange
}

// Counts takes a list of counts from 1, written as sizes are.
func Counts[T int | int64](f *pflag.FlagSet, counts *[]T, name, usage string) {
	set := func(text string) error {
		list, _, err := units.ParseSizes(text)
		if err != nil || slices.Min(list) < 1 {
			return errors.New("it must be whole numbers from 1: " +
				"a list such as 2,4,6, a range that doubles such as 2:1024, or LO:HI:STEP")
		}
		*counts = nil
		for _, n := range list {
			*counts = append(*counts, T(n))
		}
		return nil
	}
	Func(f, TypeNumbers, name, usage, set, spellNumbers(counts))
}

func spellNumbers[T int | int64](numbers *[]T) func() string {
	return func() string {
		words := make([]string, len(*numbers))
		for i, n := range *numbers {
			words[i] = strconv.FormatInt(int64(n), 10)
		}
		return strings.Join(words, ",")
	}
}
