package tuning

import (
	"slices"
	"testing"

	"github.com/pongfit/pongfit/table"
)

func TestTheGainIsOfTheTimesShown(t *testing.T) {
	var rankings Rankings
	for name, trials := range map[string][]float64{Default: {12e-3, 16e-3}, "ring": {8e-3, 8e-3}} {
		for attempt, seconds := range trials {
			key := table.Key{Labels: Label + "=" + name, SizeBytes: table.Some(8), Attempt: table.Some(int64(attempt))}
			rankings.Add(&table.Summary{Key: key, Time: seconds, CILo: seconds, CIHi: seconds})
		}
	}
	want := []string{"8 B", "12 ms", "ring 8 ms", "1.50 times, confirmed (second trial 2.00)", ""}
	if got := rankings.All()[0].Rows()[1]; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
