// Package transform sets a series' outliers aside and summarises it.
package transform

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/pongfit/pongfit/internal/stats"
)

const (
	defaultMAD   = 3.5 // Iglewicz and Hoaglin's limit for modified z-scores
	defaultTukey = 1.5 // the box plot's whiskers
	iqrToSigma   = 1 / 1.349

	// minToJudge is the fewest samples among which one can be called an outlier.
	minToJudge = 4
)

// Rule decides which samples are outliers. The zero Rule is mad:3.5.
type Rule struct {
	name string
	k    float64
}

// ParseRule reads mad:K (K scaled median absolute deviations from the median),
// tukey:K (K interquartile ranges beyond the quartiles) or none. K may be left out.
func ParseRule(s string) (Rule, error) {
	name, number, hasK := strings.Cut(s, ":")
	k, known := map[string]float64{"mad": defaultMAD, "tukey": defaultTukey}[name]
	var err error
	if hasK {
		k, err = strconv.ParseFloat(number, 64)
	}
	switch {
	case s == "none":
		return Rule{name: s}, nil
	case !known || err != nil || !(k > 0) || math.IsInf(k, 0):
		return Rule{}, fmt.Errorf("%q is not an outlier rule; write mad:K or tukey:K with K above 0, or none", s)
	}
	return Rule{name, k}, nil
}

// String returns the rule as ParseRule reads it.
func (r Rule) String() string {
	if r = r.orDefault(); r.name == "none" {
		return r.name
	}
	return r.name + ":" + strconv.FormatFloat(r.k, 'g', -1, 64)
}

func (r Rule) orDefault() Rule {
	if r.name == "" {
		return Rule{"mad", defaultMAD}
	}
	return r
}

// fences returns the range of times that are kept; NaN fences keep all.
func (r Rule) fences(sorted []float64) (lo, hi float64) {
	if r = r.orDefault(); r.name == "none" || len(sorted) < minToJudge {
		return math.NaN(), math.NaN()
	}
	median := stats.Quantile(sorted, 0.5)
	lo, hi = median, median
	var spread, toSigma float64
	if r.name == "mad" {
		spread, toSigma = stats.MADToSigma*stats.MAD(sorted, median), 1
	} else {
		lo, hi = stats.Quantile(sorted, 0.25), stats.Quantile(sorted, 0.75)
		spread, toSigma = hi-lo, iqrToSigma
	}
	// Differences below this come from rounding, not from the clock.
	jitter := min(2e-10, 1e-3*math.Abs(median))
	if spread <= jitter {
		spread = coarseSigma(sorted, median, jitter) / toSigma
	}
	// However small K is, the middle samples stay.
	n := len(sorted)
	return min(lo-r.k*spread, sorted[(n-1)/2]), max(hi+r.k*spread, sorted[n/2])
}

// coarseSigma estimates the spread of a series in which most values are equal,
// as under a coarse timer. It is one tick of that timer, or more if a tenth of
// the samples lie further out. A tick is no longer than the shortest time
// measured, which keeps a lone spike from passing for one.
func coarseSigma(sorted []float64, median, jitter float64) float64 {
	tick, shortest := math.Inf(1), math.Inf(1)
	for _, t := range sorted {
		if d := math.Abs(t - median); d > jitter {
			tick = min(tick, d)
		}
		if t > 0 {
			shortest = min(shortest, t)
		}
	}
	if math.IsInf(tick, 1) {
		return jitter
	}
	const z90 = 1.2816
	body := max(stats.Quantile(sorted, 0.9)-median, median-stats.Quantile(sorted, 0.1)) / z90
	return min(max(tick, body), shortest)
}
