package pingpong

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/pongfit/pongfit/ingest/collect/internal/fakempi"
	"github.com/pongfit/pongfit/ingest/collect/internal/link"
	"github.com/pongfit/pongfit/ingest/collect/internal/sampling"
	"github.com/pongfit/pongfit/ingest/collect/internal/stopping"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

func linkTo(truth func(size int64) float64, noise float64, seed uint64) *link.Link {
	random := rand.New(rand.NewPCG(seed, 1))
	network := &fakempi.Network{OneWay: fakempi.Noisy(truth, noise, random), Eager: 555}
	return &link.Link{World: network, Random: random, Epoch: 1, Deadline: int64(sampling.Forever)}
}

func TestScoutsFindEachSwitchToTheByte(t *testing.T) {
	sizes, _, _ := units.ParseSizes("0:4MiB")
	for seed := range uint64(40) {
		// An eager limit that costs nothing, a rise at an arbitrary size,
		// a drop in the same doubling, and a mere bend further on.
		rise := 17000 + int64(seed)*97
		truth := func(size int64) float64 {
			t := 9e-6 + 3e-10*float64(size) - 1e-10*float64(max(size-300_000, 0))
			if size >= rise {
				t += 14e-6
			}
			if size >= 30001 {
				t -= 6e-6
			}
			return t
		}
		jumps, err := New(linkTo(truth, 0.03, seed), table.OpBisect).Scout(sizes)
		if got := Strongest(jumps); err != nil || !slices.Equal(got, []int64{556, rise, 30001}) {
			t.Errorf("seed %d: switches at %v, want 556, %d and 30001 (%v)", seed, got, rise, err)
		}
	}
}

func TestSlowSizesGetFewRepetitions(t *testing.T) {
	p := New(linkTo(func(size int64) float64 { return 1e-5 + 4e-7*float64(size) }, 0.1, 1), table.OpPingPong)
	rule := stopping.Rule{Precision: 0.01, MaxReps: 1000, Budget: 250 * time.Millisecond}
	finished, err := p.Sweep([]int64{8, 4 << 20}, rule)
	series := p.Series()
	if err != nil || !finished || len(series[0].Times) < 300 || len(series[1].Times) != 1+stopping.LeastVisits {
		t.Fatalf("%d samples of 8 bytes and %d of 4 MiB, %v", len(series[0].Times), len(series[1].Times), err)
	}
	for _, s := range series {
		if s.Status[0] != table.Warmup {
			t.Errorf("the first repetition of %d bytes counts", s.SizeBytes.N)
		}
	}
}
