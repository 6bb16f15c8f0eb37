package table

import "time"

// Summary describes one series before and after its outliers are set aside.
type Summary struct {
	Key
	MeasuredAt time.Time

	N         int64 // valid samples, outliers included
	NInvalid  int64 // samples that are neither valid nor warm-up
	NOutliers int64

	// Of the samples inside the fences.
	Time                          float64 // their median: what fits use
	CILo, CIHi                    float64 // a 95% interval for Time
	KeptMean, KeptMin, KeptStddev float64
	FenceLo, FenceHi              float64

	// Of all valid samples.
	Min, P05, P25, Median, P75, P95, P99, Max float64
	Mean, Stddev                              float64
}

// IsOutlier reports whether a valid time lies outside the fences.
func (s *Summary) IsOutlier(t float64) bool { return t < s.FenceLo || t > s.FenceHi }
