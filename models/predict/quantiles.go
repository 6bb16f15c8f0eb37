package predict

import (
	"slices"

	"github.com/pongfit/pongfit/models"
	"github.com/pongfit/pongfit/table"
)

// In place of a quantile from 0 to 1, these ask for a fixed figure.
const (
	theMean   = -1
	theMin    = -2
	theMedian = -3
)

// quantiles is a distribution, in nanoseconds.
type quantiles struct {
	bins  []table.Bin
	upto  []float64 // the share of the samples up to each bin's end
	fixed [3]float64
}

func quantilesOf(h *table.Histogram) *quantiles {
	q, n, below := &quantiles{bins: h.Bins}, float64(h.N()), 0.0
	for _, b := range h.Bins {
		below += float64(b.N)
		q.upto = append(q.upto, below/n)
	}
	q.fixed = [3]float64{1e9 * h.Mean(), 1e9 * h.Bins[0].At(0.5), q.at(0.5)}
	return q
}

func (q *quantiles) at(u float64) float64 {
	if u < 0 {
		return q.fixed[int(-u)-1]
	}
	if q.bins == nil { // only its typical time is known
		return q.at(theMedian)
	}
	i, _ := slices.BinarySearch(q.upto[:len(q.upto)-1], u)
	before := 0.0
	if i > 0 {
		before = q.upto[i-1]
	}
	return 1e9 * q.bins[i].At((u-before)/(q.upto[i]-before))
}

// scale is values at rising keys.
type scale[T any] struct {
	keys   []float64
	values []T
}

// entry returns the value at a key, which it adds if there is none.
func (s *scale[T]) entry(key float64) *T {
	i, found := slices.BinarySearch(s.keys, key)
	if !found {
		s.keys, s.values = slices.Insert(s.keys, i, key), slices.Insert(s.values, i, *new(T))
	}
	return &s.values[i]
}

func (s *scale[T]) last() float64 { return s.keys[len(s.keys)-1] }

// at interpolates what f gives for the values on either side of x. Beyond the ends, the nearest stands.
func (s *scale[T]) at(x float64, f func(*T) float64) float64 {
	i := 0
	for i < len(s.keys)-1 && s.keys[i+1] <= x {
		i++
	}
	v := f(&s.values[i])
	if i+1 < len(s.keys) && x > s.keys[i] {
		v += (f(&s.values[i+1]) - v) * (x - s.keys[i]) / (s.keys[i+1] - s.keys[i])
	}
	return v
}

// bySize is distributions by size, or else a fitted model, which has the same time at every quantile.
type bySize struct {
	scale[*quantiles]
	curve   models.Curve
	maxSize float64 // of the model
}

func (b *bySize) isEmpty() bool { return b.keys == nil && b.curve == nil }

func (b *bySize) largest() float64 {
	if b.curve != nil {
		return b.maxSize
	}
	return b.last()
}

// time interpolates a quantile between sizes, and beyond the largest lets it grow in proportion.
func (b *bySize) time(size, u float64) float64 {
	if b.curve != nil {
		return max(1e9*b.curve.Time(int64(size)), 0)
	}
	t := b.at(size, func(q **quantiles) float64 { return (*q).at(u) })
	if last := b.last(); size > last && last > 0 {
		t *= size / last
	}
	return t
}
