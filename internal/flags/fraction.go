package flags

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// ParseFraction reads a fraction from 0, written as 0.1 or as 10%.
func ParseFraction(text string) (float64, error) {
	digits, isPercent := strings.CutSuffix(text, "%")
	number, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	if err != nil || !(number >= 0) || math.IsInf(number, 0) {
		return 0, errors.New("write a fraction such as 0.1, or 10%")
	}
	if isPercent {
		return number / 100, nil
	}
	return number, nil
}
