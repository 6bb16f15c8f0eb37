package collect

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"
	"time"

	"github.com/pongfit/pongfit/internal/provenance"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

const (
	longestFFT = 1 << 24 // every rank checks against a serial transform of the whole

	resultError   = 1e-10 // the most that a program's result may lie off the serial one
	programBudget = time.Second / 2
)

func prepareFFT(o *Options) error {
	if o.ProblemSizes == nil {
		o.ProblemSizes, _, _ = units.ParseSizes("4K:1M")
	}
	return prepareWindow(o)
}

// fftTakes reports whether procs ranks can transform n points: a power of two, at most √n.
func fftTakes(procs int, n int64) bool { return procs&(procs-1) == 0 && int64(procs)*int64(procs) <= n }

func runFFT(s *session) error {
	counts, shortest := s.processCounts(1), slices.Min(s.ProblemSizes)
	if i := slices.IndexFunc(counts, func(p int) bool { return !fftTakes(p, shortest) }); i >= 0 && s.rank == 0 {
		var usable []string
		for p := 1; p <= s.size && fftTakes(p, shortest); p *= 2 {
			usable = append(usable, fmt.Sprint(p))
		}
		s.fail(usagef("an FFT of %d points cannot use %d ranks, only a power of two up to the square root; choose from --procs %s",
			shortest, counts[i], strings.Join(usable, ",")))
	}
	start := func() {
		s.begin("process count", len(counts), s.repSettings(map[string]any{
			"procs": counts, "problem_sizes": s.ProblemSizes, "chunk_bytes": s.Chunk, "variant": s.windowVariant(),
		}))
	}
	return inTeams(s, firstRanks(counts), s.joinWindow, func(c *crew[windowRequest]) (bool, error) {
		trials, words := fftTrials(c, true)
		if whole, _ := fftTrials(c, false); !s.KernelsOnly {
			trials = append(trials, whole...)
		}
		return withWindow(c, words, start, trials)
	})
}

// fftTrials returns a trial for each length that the team can take, of the program or of its kernels alone, and the window that they need.
func fftTrials(c *crew[windowRequest], kernel bool) (trials []*trial, words int64) {
	for _, length := range c.ProblemSizes {
		if !fftTakes(c.procs, length) {
			continue
		}
		m := length / int64(c.procs)
		logM, logP := int64(bits.Len64(uint64(m))-1), int64(bits.Len(uint(c.procs))-1)
		whole := table.Key{Op: "fft", Metric: table.MetricRankMax, Variant: c.windowVariant(), ProblemSize: table.Some(length)}
		keys := []table.Key{whole, whole}
		if keys[1].Metric = table.MetricExchange; kernel {
			keys = []table.Key{kernelKey("fft_begin", length, 5*m*logM+6*m), kernelKey("fft_finish", length, 5*m*logP)}
		}
		words = max(words, 2*m)
		trials = append(trials, c.newTrial(func(n int) ([]table.Series, error) {
			answers, err := c.call(windowRequest{FFT: length, Kernel: kernel, Reps: n})
			if err != nil || kernel {
				return []table.Series{slowest(answers, n, 0, 4), slowest(answers, n, 2, 4)}, err
			}
			// The rank that comes to the exchange last waits for no other's computing.
			exchanges := slowest(answers[:1], n, 1, 4)
			for rank, a := range answers {
				for i, t := range exchanges.Times {
					exchanges.Times[i] = min(t, float64(a[4*i+1])/1e9)
				}
				e := math.Float64frombits(uint64(a[4*n]))
				if !(e <= resultError) {
					c.fail(fmt.Errorf("rank %d's part of the FFT of %d points is off by %.1g; this MPI's one-sided operations are faulty, so try the other --window", rank, length, e))
					return nil, nil
				}
				c.noting(func(p *provenance.Record) { p.ResultError = max(p.ResultError, e) })
			}
			return []table.Series{slowest(answers, n, 3, 4), exchanges}, nil
		}, keys...))
	}
	return trials, words
}
