package stats

import (
	"math"
	"slices"
)

// MedianInPlace returns the median of values, none of which is NaN, in linear time. It reorders them.
func MedianInPlace(values []float64) float64 {
	n := len(values)
	if n == 0 {
		return math.NaN()
	}
	upper := Select(values, n/2)
	if n%2 == 1 {
		return upper
	}
	lower := values[0]
	for _, v := range values[:n/2] {
		lower = max(lower, v)
	}
	return (lower + upper) / 2
}

// Select returns the value that sorting would put at k, and moves the smaller ones before it.
func Select(values []float64, k int) float64 {
	lo, hi := 0, len(values)-1
	for tries := 0; hi-lo > 16 && tries < 64; tries++ {
		a, b, c := values[lo], values[(lo+hi)/2], values[hi]
		pivot, i, j := max(min(a, b), min(max(a, b), c)), lo, hi
		for i <= j {
			for values[i] < pivot {
				i++
			}
			for values[j] > pivot {
				j--
			}
			if i <= j {
				values[i], values[j], i, j = values[j], values[i], i+1, j-1
			}
		}
		switch {
		case k <= j:
			hi = j
		case k >= i:
			lo = i
		default:
			return values[k]
		}
	}
	slices.Sort(values[lo : hi+1])
	return values[k]
}

// MADToSigma turns the median absolute deviation of normal noise into its standard deviation.
const MADToSigma = 1.4826

// RobustSigmaInPlace returns the standard deviation that normal noise with the same median
// absolute deviation would have, or 0 for no values. It overwrites them.
func RobustSigmaInPlace(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	median := MedianInPlace(values)
	for i, v := range values {
		values[i] = math.Abs(v - median)
	}
	return MADToSigma * MedianInPlace(values)
}
