// Package stats has the order statistics and intervals that stages share.
// Functions that take sorted values expect them ascending and without NaN.
package stats

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Quantile interpolates linearly between order statistics, as numpy and
// DuckDB's quantile_cont do. It is NaN for no values.
func Quantile(sorted []float64, q float64) float64 {
	if len(sorted) == 0 {
		return math.NaN()
	}
	pos := q * float64(len(sorted)-1)
	i := int(pos)
	if i+1 >= len(sorted) {
		return sorted[len(sorted)-1]
	}
	return sorted[i] + (pos-float64(i))*(sorted[i+1]-sorted[i])
}

// Sorted returns a sorted copy of values.
func Sorted(values []float64) []float64 {
	s := slices.Clone(values)
	slices.Sort(s)
	return s
}

// Median returns the median of values in any order, leaving them as they are.
func Median(values []float64) float64 { return Quantile(Sorted(values), 0.5) }

// MedianInterval returns a distribution-free 95% interval for the median, from
// the order statistics at n/2 ± z·√n/2. With fewer than 8 values both ends are NaN.
func MedianInterval(sorted []float64) (lo, hi float64) {
	n := len(sorted)
	if n < 8 {
		return math.NaN(), math.NaN()
	}
	i := max(int((float64(n)+1-1.959964*math.Sqrt(float64(n)))/2)-1, 0)
	return sorted[i], sorted[n-1-i]
}

// MAD returns the median absolute deviation from median, unscaled. It neither sorts nor allocates.
func MAD(sorted []float64, median float64) float64 {
	n := len(sorted)
	return (reachOf(sorted, median, (n+1)/2) + reachOf(sorted, median, n/2+1)) / 2
}

// reachOf returns how far from the centre the nearest k values reach. They are neighbours in sorted.
func reachOf(sorted []float64, centre float64, k int) float64 {
	first := sort.Search(len(sorted)-k, func(i int) bool { return centre-sorted[i] <= sorted[i+k]-centre })
	return max(centre-sorted[first], sorted[first+k-1]-centre)
}

// MeanStddev returns the mean and the sample standard deviation, which is NaN for fewer than two values.
func MeanStddev(values []float64) (mean, stddev float64) { return stat.MeanStdDev(values, nil) }

// Moments gives what MeanStddev does in one pass, and can take in more values afterwards. A summary needs the moments
// with and without its outliers, and gets both in less than half the time of two calls to gonum.
type Moments struct {
	Centre float64 // a value among the bulk, such as a median, without which the sums would lose precision

	n, sum, squares float64
}

// Add takes in some values.
func (m *Moments) Add(values []float64) {
	centre, sum, squares := m.Centre, m.sum, m.squares
	for _, v := range values {
		d := v - centre
		sum += d
		squares += d * d
	}
	m.n, m.sum, m.squares = m.n+float64(len(values)), sum, squares
}

// MeanStddev describes the values so far.
func (m *Moments) MeanStddev() (mean, stddev float64) {
	shift := m.sum / m.n
	return m.Centre + shift, math.Sqrt(max(m.squares-shift*m.sum, 0) / (m.n - 1))
}

// StudentT returns the two-sided critical value at a confidence level such as
// 0.95. It is NaN without a degree of freedom.
func StudentT(level float64, dof int) float64 {
	switch {
	case dof < 1:
		return math.NaN()
	case level == 0.95 && dof < len(t95):
		return t95[dof]
	}
	return studentT(level, dof)
}

func studentT(level float64, dof int) float64 {
	return distuv.StudentsT{Sigma: 1, Nu: float64(dof)}.Quantile((1 + level) / 2)
}

// t95 spares each of a night's fits the inversion of the distribution.
var t95 = func() (t [128]float64) {
	for dof := 1; dof < len(t); dof++ {
		t[dof] = studentT(0.95, dof)
	}
	return t
}()
