package onesided

import (
	"math"
	"math/bits"
	"math/cmplx"
	"math/rand/v2"
	"unsafe"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/pongfit/pongfit/internal/mpi"
)

// parallelFFT is one rank's part in a radix-2 transform of n points that are dealt out in turn.
// Rank s transforms its m = n/p points, multiplies point j by exp(−2πi·j·s/n) and puts it to
// rank j mod p; each rank then does m/p transforms of length p across what it received.
type parallelFFT struct {
	n, procs, rank int
	transfers      []mpi.Transfer

	input, work []complex128
	roots       []complex128 // for each stage of half-length h, its h roots from index h on
	twiddles    []complex128
	expected    []complex128 // of the serial transform, in the order of work
}

func signal(n int) []complex128 {
	random, x := rand.New(rand.NewPCG(uint64(n), 0)), make([]complex128, n)
	for i := range x {
		x[i] = complex(random.NormFloat64(), random.NormFloat64())
	}
	return x
}

func root(k, n int) complex128 { return cmplx.Rect(1, -2*math.Pi*float64(k)/float64(n)) }

func newParallelFFT(n, procs, rank int, chunk int64) *parallelFFT {
	m, x := n/procs, signal(n)
	f := &parallelFFT{n: n, procs: procs, rank: rank, work: make([]complex128, m), roots: make([]complex128, m)}
	for j := range m {
		f.input, f.twiddles = append(f.input, x[j*procs+rank]), append(f.twiddles, root(j*rank, n))
		if j > 0 {
			half := 1 << (bits.Len(uint(j)) - 1)
			f.roots[j] = root(j-half, 2*half)
		}
	}
	// In the BSP probe's order and chunks, so that its g holds here.
	block := int64(2 * m / procs)
	for at := int64(0); at < block; at += chunk / 8 {
		for d := 1; d < procs; d++ {
			peer := int64((rank + d) % procs)
			f.transfers = append(f.transfers, mpi.Transfer{
				Peer: peer, Local: peer*block + at, Remote: int64(rank)*block + at, Words: min(chunk/8, block-at),
			})
		}
	}
	return f
}

func points(words []uint64) []complex128 {
	return unsafe.Slice((*complex128)(unsafe.Pointer(unsafe.SliceData(words))), len(words)/2)
}

func reversed(i, n int) int { return int(bits.Reverse64(uint64(i)) >> 1 >> (64 - bits.Len(uint(n)))) }

// begin leaves a block for each other rank in the local buffer, and this rank's own in the window.
func (f *parallelFFT) begin(w mpi.Window) {
	m, x := len(f.work), f.work
	for i := range x {
		x[i] = f.input[reversed(i, m)]
	}
	for half := 1; half < m; half *= 2 {
		roots := f.roots[half : 2*half]
		for at := 0; at < m; at += 2 * half {
			lo, hi := x[at:][:len(roots)], x[at+half:][:len(roots)]
			for k, r := range roots {
				t := r * hi[k]
				lo[k], hi[k] = lo[k]+t, lo[k]-t
			}
		}
	}
	block := m / f.procs
	for peer := range f.procs {
		to := points(w.Local())[peer*block:][:block]
		if peer == f.rank {
			to = points(w.Exposed())[peer*block:][:block]
		}
		for i := range to {
			to[i] = x[i*f.procs+peer] * f.twiddles[i*f.procs+peer]
		}
	}
}

// finish leaves point rank + p·i + m·k of the transform at work[k·m/p + i].
func (f *parallelFFT) finish(w mpi.Window) {
	block := len(f.work) / f.procs
	row := func(x []complex128, k int) []complex128 { return x[k*block:][:block] }
	for k := range f.procs {
		copy(row(f.work, k), row(points(w.Exposed()), reversed(k, f.procs)))
	}
	for half := 1; half < f.procs; half *= 2 {
		for k := range f.procs {
			if k&half != 0 {
				continue
			}
			r, lo, hi := f.roots[half+k%half], row(f.work, k), row(f.work, k+half)
			for i := range lo {
				t := r * hi[i]
				lo[i], hi[i] = lo[i]+t, lo[i]-t
			}
		}
	}
}

// relativeError is the largest distance from gonum's serial transform, over the size of a typical point.
func (f *parallelFFT) relativeError() (worst float64) {
	if m := len(f.work); f.expected == nil {
		all := fourier.NewCmplxFFT(f.n).Coefficients(nil, signal(f.n))
		for at := range m {
			f.expected = append(f.expected, all[f.rank+f.procs*(at%(m/f.procs))+m*(at/(m/f.procs))])
		}
	}
	for i, want := range f.expected {
		d := f.work[i] - want
		worst = max(worst, math.Abs(real(d)), math.Abs(imag(d)))
	}
	return worst / math.Sqrt(2*float64(f.n))
}
