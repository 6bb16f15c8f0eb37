package onesided

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/pongfit/pongfit/ingest/collect/internal/team"
	"github.com/pongfit/pongfit/ingest/collect/internal/verify"
	"github.com/pongfit/pongfit/internal/provenance"
	"github.com/pongfit/pongfit/table"
)

// LongestFFT is the most points, since every rank checks against a serial transform of the whole.
const LongestFFT = 1 << 24

// FFTTakes reports whether procs ranks can transform n points: a power of two, at most √n.
func FFTTakes(procs int, n int64) bool {
	return bits.OnesCount(uint(procs)) == 1 && int64(procs)*int64(procs) <= n
}

// AddFFTKernels adds the FFT's two local phases alone, at each length that the team can take.
func (p *Plan) AddFFTKernels(lengths []int64) { p.addFFTs(lengths, p.kernelTrial) }

// AddFFTs adds the whole transform, at each length that the team can take.
func (p *Plan) AddFFTs(lengths []int64) { p.addFFTs(lengths, p.fftTrial) }

func (p *Plan) addFFTs(lengths []int64, trial func(length int64) *team.Trial) {
	for _, length := range lengths {
		if FFTTakes(p.crew.Procs(), length) {
			p.trials = append(p.trials, trial(length))
			p.words = max(p.words, 2*length/int64(p.crew.Procs()))
		}
	}
}

func log2(n int64) int64 { return int64(bits.Len64(uint64(n)) - 1) }

func (p *Plan) kernelTrial(length int64) *team.Trial {
	procs := int64(p.crew.Procs())
	points := length / procs // on each rank
	begin := team.KernelKey("fft_begin", length, 5*points*log2(points)+6*points)
	finish := team.KernelKey("fft_finish", length, 5*points*log2(procs))
	return p.crew.NewTrial(func(n int) ([]table.Series, error) {
		answers, err := p.crew.Call(request{FFT: length, Kernel: true, Reps: n})
		return []table.Series{
			team.Slowest(answers, n, beginTime, timesPerFFT),
			team.Slowest(answers, n, finishTime, timesPerFFT),
		}, err
	}, begin, finish)
}

func (p *Plan) fftTrial(length int64) *team.Trial {
	whole := table.Key{
		Op: "fft", Metric: table.MetricRankMax, Variant: p.style.Variant(), ProblemSize: table.Some(length),
	}
	exchange := whole
	exchange.Metric = table.MetricExchange
	ledger := p.crew.Ledger
	return p.crew.NewTrial(func(n int) ([]table.Series, error) {
		answers, err := p.crew.Call(request{FFT: length, Reps: n})
		if err != nil {
			return nil, err
		}
		// The rank that comes to the exchange last waits for no other's computing, so the least time counts.
		exchanges := team.Slowest(answers[:1], n, exchangeTime, timesPerFFT)
		for rank, answer := range answers {
			for i, least := range exchanges.Times {
				exchanges.Times[i] = min(least, float64(answer[timesPerFFT*i+exchangeTime])/1e9)
			}
			off := math.Float64frombits(uint64(answer[timesPerFFT*n]))
			if !verify.IsRounding(off) {
				ledger.Fail(fmt.Errorf("rank %d's part of the FFT of %d points is off by %.1g; %s",
					rank, length, off, faultAdvice))
				return nil, nil
			}
			ledger.UpdateProvenance(func(r *provenance.Record) { r.ResultError = max(r.ResultError, off) })
		}
		return []table.Series{team.Slowest(answers, n, wholeTime, timesPerFFT), exchanges}, nil
	}, whole, exchange)
}
