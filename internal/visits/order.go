package visits

import (
	"cmp"
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/table"
)

// inOrder returns a series' valid times in the order they were taken, and the
// place among them at which each visit starts. The result may be s.Times itself.
//
// A visit starts at a row with a start time. Where every row has one, as on a
// global clock, it starts after warm-up; if that shows too few, each row is one.
func inOrder(s *table.Series, valid int) (times []float64, starts []int) {
	stamped := 0
	for _, start := range s.Starts {
		if start != 0 {
			stamped++
		}
	}
	allStamped := stamped == len(s.Times)
	order := s.Reps
	if allStamped {
		order = s.Starts
	}
	rows := sortedRows(order)
	if stamped == 0 && rows == nil && valid == len(s.Times) {
		return s.Times, nil
	}

	times = make([]float64, 0, valid)
	opens := stamped > 0
	for i := range s.Times {
		if rows != nil {
			i = rows[i]
		}
		if allStamped {
			opens = opens || s.StatusAt(i) == table.Warmup
		} else {
			opens = opens || s.StartAt(i) != 0
		}
		if !s.Valid(i) {
			continue
		}
		if opens {
			starts, opens = append(starts, len(times)), false
		}
		times = append(times, s.Times[i])
	}
	if allStamped && len(starts) < Least {
		starts = starts[:0]
		for i := range times {
			starts = append(starts, i)
		}
	}
	return times, starts
}

// sortedRows returns the rows in ascending order of a column, or nil if they are in it.
func sortedRows(column []int64) []int {
	if slices.IsSorted(column) {
		return nil
	}
	rows := make([]int, len(column))
	for i := range rows {
		rows[i] = i
	}
	slices.SortStableFunc(rows, func(i, j int) int { return cmp.Compare(column[i], column[j]) })
	return rows
}

// isDependent reports whether times that follow each other are more alike than
// chance makes them in a million series, as neighbours or in stretches of eight.
// The bar is that high so that the order of independent samples changes nothing.
// Times that were sorted have lost their order, and show no dependence.
func isDependent(times, sorted []float64) bool {
	const stretch, bar = 8, 4.75 // the bar is in standard deviations
	median, floor, ceiling := stats.Quantile(sorted, 0.5), stats.Quantile(sorted, 0.1), stats.Quantile(sorted, 0.9)
	var sum, squares, products, between, previous float64
	for first := 0; first < len(times); first += stretch {
		part := times[first:min(first+stretch, len(times))]
		var partSum float64
		for _, t := range part {
			d := min(max(t, floor), ceiling) - median
			partSum += d
			squares += d * d
			products += d * previous
			previous = d
		}
		sum += partSum
		between += partSum * partSum / float64(len(part))
	}
	n := float64(len(times))
	offset := sum * sum / n
	total := squares - offset
	if !(total > 0) {
		return false
	}
	neighbours := (products - offset) / total * math.Sqrt(n)

	// The ratio of the variances between and within stretches, as Paulson's normal deviate.
	parts := math.Ceil(n / stretch)
	a, b := 2/(9*(parts-1)), 2/(9*(n-parts))
	var stretches float64
	if ratio := (between - offset) / max(squares-between, 1e-9*total) * a / b; ratio > 1 {
		root := math.Cbrt(ratio)
		stretches = ((1-b)*root - (1 - a)) / math.Sqrt(a+b*root*root)
	}
	return (neighbours > bar || stretches > bar) && !isMonotonic(times)
}

func isMonotonic(times []float64) bool {
	return slices.IsSorted(times) || slices.IsSortedFunc(times, func(a, b float64) int { return cmp.Compare(b, a) })
}
