package retest

import (
	"slices"
	"testing"

	"github.com/pongfit/pongfit/table"
)

// attempt returns a pair's ping-pongs at 1, 2, 3... bytes.
func attempt(run, dst string, number int, times ...float64) (all []table.Summary) {
	for i, time := range times {
		key := table.Key{RunID: run, Op: table.OpPingPong, SrcHost: "a", DstHost: dst}
		key.Attempt, key.SizeBytes = table.Some(number), table.Some(i+1)
		all = append(all, table.Summary{Key: key, Time: time})
	}
	return all
}

func TestWhichAttemptCounts(t *testing.T) {
	first := attempt("r", "b", 0, 2, 2, 9)
	for name, c := range map[string]struct {
		next [][]table.Summary
		want []float64
	}{
		"a faster retest":      {[][]table.Summary{attempt("r", "b", 1, 1, 1, 3)}, []float64{1, 1, 3}},
		"a slower retest":      {[][]table.Summary{attempt("r", "b", 1, 1.9, 3, 9)}, []float64{2, 2, 9}},
		"faster at one size":   {[][]table.Summary{attempt("r", "b", 1, 2.1, 2.1, 3)}, []float64{2.1, 2.1, 3}},
		"a retest of one size": {[][]table.Summary{attempt("r", "b", 1, 1)}, []float64{1, 2, 9}},
		"another launch":       {[][]table.Summary{attempt("s", "b", 1, 1)}, []float64{2, 2, 9, 1}},
		"another pair":         {[][]table.Summary{attempt("r", "c", 1, 1)}, []float64{2, 2, 9, 1}},
		"two retests": {
			[][]table.Summary{attempt("r", "b", 1, 1, 1, 3), attempt("r", "b", 2, 1, 1, 4), attempt("r", "c", 0, 7)},
			[]float64{1, 1, 3, 7},
		},
	} {
		subjects := append([][]table.Summary{first}, c.next...)
		var whole, streamed []float64
		for _, s := range slices.Concat(Counted(subjects)...) {
			whole = append(whole, s.Time)
		}
		source := func(each func(*table.Summary) error) error {
			for _, s := range slices.Concat(subjects...) {
				if err := each(&s); err != nil {
					return err
				}
			}
			return nil
		}
		err := Only(source)(func(s *table.Summary) error {
			streamed = append(streamed, s.Time)
			return nil
		})
		if err != nil || !slices.Equal(whole, c.want) || !slices.Equal(streamed, c.want) {
			t.Errorf("%s: Counted gives %v and Only %v (%v), want %v", name, whole, streamed, err, c.want)
		}
	}
}
