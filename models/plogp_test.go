package models

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/testkit"
	"github.com/pongfit/pongfit/table"
	"github.com/pongfit/pongfit/transform"
)

// plogpSubject summarises what times gives for each metric and size; nil leaves a series out.
func plogpSubject(sizes []int64, times func(metric string, size float64) []float64) (all []table.Summary) {
	for _, metric := range []string{"os", "or", "rtt", "gap"} {
		for _, size := range sizes {
			if t := times(metric, float64(size)); t != nil {
				key := table.Key{Op: table.OpPLogP, Metric: metric, SizeBytes: table.Some(size)}
				all = append(all, transform.Summarise(&table.Series{Key: key, Times: t}, transform.Rule{}))
			}
		}
	}
	slices.SortFunc(all, func(a, b table.Summary) int { return schema.CompareKeys(&a.Key, &b.Key) })
	return all
}

func TestHalfWidthsAreStudents(t *testing.T) {
	for _, c := range []struct {
		times          []float64
		level, t, sdOf float64 // the table's value, and the standard error
	}{
		{[]float64{1, 3}, 0.95, 12.706, 1},
		{[]float64{1, 2, 3, 4, 5}, 0.95, 2.776, 0.707107},
		{[]float64{1, 2, 3, 4, 5, 900}, 0.90, 2.132, 0.707107},
		{[]float64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}, 0.99, 3.250, 0.957427},
	} {
		subject := plogpSubject([]int64{0, 8}, func(string, float64) []float64 { return c.times })
		m := fitPLogP(subject, Options{Confidence: c.level})[0]
		testkit.Near(t, "os_cnfint", m.Value("os_cnfint"), c.t*c.sdOf, 3e-4)
		testkit.Near(t, "or_cnfint", m.Value("or_cnfint"), c.t*c.sdOf, 3e-4)
		testkit.Near(t, "os_min", m.Value("os_min"), 1, 0)
	}
}

func TestPLogPAndLogGPReturnTheTruth(t *testing.T) {
	const latency, eager = 20e-6, 4096
	truth := map[string]func(float64) float64{
		"or":  func(m float64) float64 { return 3e-6 + m*2e-10 },
		"gap": func(m float64) float64 { return 4e-6 + m*1e-9 },
		"rtt": func(m float64) float64 { return 2*latency + 8e-6 + m*1e-9 },
		"os":  func(m float64) float64 { return 1e-6 + m*1e-10 + map[bool]float64{true: 48e-6}[m > eager] },
	}
	sizes := []int64{0, 1, 64, 1024, eager, eager + 1, 16 << 10, 256 << 10, 4 << 20}
	for _, derived := range []bool{false, true} {
		random := rand.New(rand.NewPCG(1, 2))
		fitted, _ := Fit(nil, plogpSubject(sizes, func(metric string, size float64) (times []float64) {
			for i := 0; i < 2000 && (!derived || metric != "gap" || size == 0); i++ {
				times = append(times, truth[metric](size)*(1+0.02*random.NormFloat64())*map[bool]float64{true: 50, false: 1}[i%40 == 0])
			}
			return times
		}), Options{})
		if len(fitted) != 2 {
			t.Fatal(fitted)
		}
		for _, p := range fitted[0].Params {
			if want := truth[map[string]string{"os": "os", "or": "or", "rtt": "rtt", "g": "gap"}[p.Name]]; want != nil {
				testkit.Near(t, p.Name, p.Value, want(float64(p.SizeLo.N)), 0.02)
			}
		}
		c, _ := CurveOf(&fitted[0])
		for _, size := range []int64{0, 500, 100_000, 64 << 20} {
			testkit.Near(t, "L + g", c.Time(size), latency+truth["gap"](float64(size)), 0.005)
		}
		for name, want := range map[string]float64{"L": latency, "o": 2e-6, "g": 4e-6, "G": 1e-9, "O": 1e-10, "S": eager} {
			testkit.Near(t, "LogGP's "+name, fitted[1].Value(name), want, 0.02)
		}
	}
}
