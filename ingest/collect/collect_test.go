package collect

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/pongfit/pongfit/internal/mpi"
	"github.com/pongfit/pongfit/internal/testkit"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

func TestMain(m *testing.M) { testkit.Seeded(m) }

func cluster(hosts, ppn int) *layout {
	var places []place
	for rank := range hosts * ppn {
		places = append(places, place{Host: fmt.Sprint("n", rank/ppn+1), CPUs: "0-63"})
	}
	return new(layoutOf(places))
}

func TestTournamentCoversEachPairOnceInTheFewestRounds(t *testing.T) {
	for n := 2; n <= 40; n++ {
		rounds, met := allPairs(cluster(n, 1)), map[pair]bool{}
		for _, round := range rounds {
			busy := map[int]bool{}
			for _, p := range round {
				if busy[p.A] || busy[p.B] || p.A >= p.B || met[p] {
					t.Fatalf("%d nodes: %v clashes in %v", n, p, round)
				}
				busy[p.A], busy[p.B], met[p] = true, true, true
			}
		}
		if len(met) != n*(n-1)/2 || len(rounds) != n-1+n%2 {
			t.Errorf("%d nodes: %d pairs in %d rounds", n, len(met), len(rounds))
		}
	}
}

func TestListedPairsNeverShareANode(t *testing.T) {
	l := cluster(6, 2)
	rapid.Check(t, func(t *rapid.T) {
		var pairs []pair
		for _, n := range rapid.SliceOf(rapid.IntRange(0, 12*11-1)).Draw(t, "pairs") {
			pairs = append(pairs, pair{n / 11, (n/11 + 1 + n%11) % 12})
		}
		rounds := pack(l, pairs)
		for _, round := range rounds {
			busy := map[int]bool{}
			for _, p := range round {
				if busy[p.A/2] || busy[p.B/2] {
					t.Fatalf("%v", round)
				}
				busy[p.A/2], busy[p.B/2] = true, true
			}
		}
		if got := slices.Concat(rounds...); len(got) != len(pairs) {
			t.Fatalf("%d of %d pairs", len(got), len(pairs))
		}
	})
}

func TestOneMachineRunsNoMorePairsThanItHasCoresFor(t *testing.T) {
	l := new(layoutOf(slices.Repeat([]place{{Host: "h", CPUs: "0-2,8-9"}}, 8)))
	rounds, err := schedule(l, &Options{}, nil)
	if err != nil || len(rounds) != 14 || len(rounds[0]) != 2 {
		t.Errorf("8 ranks on 5 cores: %v, %v", rounds, err)
	}
}

func TestTransportSettingsLeaveSecretsOut(t *testing.T) {
	got := transportSettings([]string{"HOME=/h", "UCX_TLS=rc,sm", "OMPI_MCA_btl=self", "OMPI_MCA_orte_hnp_uri=1", "FI_PSM2_UUID=7", "MPICH_JOB_KEY=k"})
	if fmt.Sprint(got) != "map[OMPI_MCA_btl:self UCX_TLS:rc,sm]" {
		t.Error(got)
	}
}

func FuzzParsePairs(f *testing.F) {
	f.Add([]byte("n1,n2\n# note\nn1:0 n1:1\n3;0\n"))
	l := cluster(3, 2)
	f.Fuzz(func(t *testing.T, data []byte) {
		pairs, err := parsePairs(l, "pairs.txt", data)
		if err != nil && !strings.Contains(err.Error(), "pairs.txt") {
			t.Fatalf("the error does not name the file: %v", err)
		}
		for _, p := range pairs {
			if p.A == p.B || min(p.A, p.B) < 0 || max(p.A, p.B) > 5 {
				t.Fatalf("%v", p)
			}
		}
	})
}

// knownNetwork is a peer with known one-way times, noise and spikes, on a clock of its own.
type knownNetwork struct {
	mpi.World
	oneWay func(size int64) float64
	eager  int64
	noise  float64
	random *rand.Rand
	now    int64
}

func (n *knownNetwork) Now() int64             { return n.now }
func (n *knownNetwork) Send(int, []byte) error { return nil }

func (n *knownNetwork) take(seconds float64) int64 {
	seconds *= math.Exp(n.noise * n.random.NormFloat64())
	if n.noise > 0 && n.random.IntN(100) == 0 {
		seconds *= 20
	}
	n.now += int64(math.Round(seconds * 1e9))
	return n.now
}

func (n *knownNetwork) Ping(_ int, size int64, stamps []int64) error {
	stamps[0] = n.now
	for i := range stamps[1:] {
		stamps[i+1] = n.take(2 * n.oneWay(size))
	}
	return nil
}

func (n *knownNetwork) Unmatched(_ int, size int64, _ time.Duration) (time.Duration, error) {
	if size > n.eager {
		return -1, nil
	}
	return time.Microsecond, nil
}

func linkTo(n *knownNetwork, seed uint64) *link {
	n.random = rand.New(rand.NewPCG(seed, 1))
	return &link{world: n, random: n.random, deadline: int64(forever)}
}

func TestScoutsFindEachSwitchToTheByte(t *testing.T) {
	sizes, _, _ := units.ParseSizes("0:4MiB")
	for seed := range uint64(40) {
		// An eager limit that costs nothing, a rise at an arbitrary size, a drop in the same doubling, and a mere bend further on.
		rise := 17000 + int64(seed)*97
		n := &knownNetwork{noise: 0.03, eager: 555, oneWay: func(size int64) float64 {
			t := 9e-6 + 3e-10*float64(size) - 1e-10*float64(max(size-300_000, 0))
			if size >= rise {
				t += 14e-6
			}
			if size >= 30001 {
				t -= 6e-6
			}
			return t
		}}
		out, err := scout(newPinger(linkTo(n, seed), table.OpBisect), sizes)
		if got := strongest(out.Switches); err != nil || !slices.Equal(got, []int64{556, rise, 30001}) {
			t.Errorf("seed %d: switches at %v, want 556, %d and 30001 (%v)", seed, got, rise, err)
		}
	}
}

func TestSlowSizesGetFewRepetitions(t *testing.T) {
	n := &knownNetwork{noise: 0.1, oneWay: func(size int64) float64 { return 1e-5 + 4e-7*float64(size) }}
	o := Options{Sizes: []int64{8, 4 << 20}}
	if err := preparePingPong(&o); err != nil {
		t.Fatal(err)
	}
	out, err := newPinger(linkTo(n, 1), table.OpPingPong).sweep(o.Sizes, &o)
	if err != nil || !out.Finished || len(out.Series[0].Times) < 300 || len(out.Series[1].Times) != 1+leastReps {
		t.Fatalf("%d samples of 8 bytes and %d of 4 MiB, %v", len(out.Series[0].Times), len(out.Series[1].Times), err)
	}
	for _, s := range out.Series {
		if s.Status[0] != table.Warmup {
			t.Errorf("the first repetition of %d bytes counts", s.SizeBytes.N)
		}
	}
}
