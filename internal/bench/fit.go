package main

import (
	"cmp"
	"math"
	"path/filepath"
	"slices"
	"sort"
	"time"

	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/internal/testkit"
	"github.com/pongfit/pongfit/models"
	"github.com/pongfit/pongfit/pipelines"
	"github.com/pongfit/pongfit/table"
)

// bestPeer is the least median error, in percent, that regression2.py, pycewise, pwlf
// or ruptures reached on each split. They are not run here: the splits are fixed, and so are their errors.
var bestPeer = map[string]float64{"pingpong": 0.85, "graphene": 3.58}

// heldOut fits four fifths of the sizes of other people's measurements, and predicts the rest.
func heldOut(b *bench) {
	corpus, ok := testkit.CorpusFolder()
	if !ok {
		panic(skip("a corpus of other people's measurements (PONGFIT_CORPUS)"))
	}
	for _, name := range []string{"pingpong", "graphene", "taurus"} {
		read := func(part string) (all []table.Summary) {
			job := pipelines.Job{Inputs: []string{filepath.Join(corpus, "fit", name+"."+part+".csv")}}
			check(job.EachSummary(func(s *table.Summary) error {
				all = append(all, *s)
				return nil
			}))
			return all
		}
		train := read("train")
		var m table.Model
		var took []float64
		for range 11 {
			start := time.Now()
			m = must(models.Fit([]string{"piecewise"}, train, models.Options{}))[0]
			took = append(took, time.Since(start).Seconds()*1e3)
		}
		curve := must(models.CurveOf(&m))
		var errs, local []float64
		for _, s := range read("test") {
			errs = append(errs, math.Abs(off(curve.Time(s.SizeBytes.N), s.Time)))
			local = append(local, math.Abs(off(neighboursTime(train, s.SizeBytes.N), s.Time)))
		}
		slices.Sort(errs)
		slices.Sort(local)
		note("%-8s the median of the four nearest sizes is off by %.2f%%, and %.1f%% at the 95th percentile",
			name, stats.Median(local), stats.Quantile(local, 0.95))
		const line = "%-8s %4d sizes: median error %.2f%%, 95th percentile %.1f%%, %d segments, %.0f ms; "
		figures := []any{name, len(train), stats.Median(errs), stats.Quantile(errs, 0.95), len(curve), stats.Median(took)}
		if best, compared := bestPeer[name]; compared {
			b.target(stats.Median(errs) < best && len(curve) <= 16 && stats.Median(took) < 50, line+"target under %.2f%% and 50 ms", append(figures, best)...)
		} else {
			b.target(m.Warning != "", line+"too noisy, so it must warn: %s", append(figures, cmp.Or(m.Warning, "it did not"))...)
		}
	}
}

// neighboursTime is the median time of the two sizes on either side of one. It assumes no shape, so its error shows
// how much the measurements themselves scatter.
func neighboursTime(bySize []table.Summary, size int64) float64 {
	at := sort.Search(len(bySize), func(i int) bool { return bySize[i].SizeBytes.N > size })
	var times []float64
	for _, s := range bySize[max(at-2, 0):min(at+2, len(bySize))] {
		times = append(times, s.Time)
	}
	return stats.Median(times)
}
