package predict

import (
	"fmt"
	"io"
	"math"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/pongfit/pongfit/internal/lang"
	"github.com/pongfit/pongfit/internal/testkit"
	"github.com/pongfit/pongfit/table"
)

func TestMain(m *testing.M) { testkit.Seeded(m) }

func try(source string, procs int, data Data, o Options) (Result, *Predictor, error) {
	program, err := Read("f", strings.NewReader(source), func(string) (string, io.ReadCloser, error) { return "", nil, io.ErrUnexpectedEOF })
	if err != nil {
		return Result{}, nil, err
	}
	p, err := New(data, o)
	if err != nil {
		return Result{}, nil, err
	}
	r, err := p.Predict(program, Case{Procs: max(program.Procs(), procs), Timeline: true})
	return r, p, err
}

func run(t *testing.T, source string, procs int, data Data, o Options) Result {
	t.Helper()
	r, _, err := try(source, procs, data, o)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// exact is a time that histograms hold without error: the middle of its bin.
func exact(seconds float64) float64 { return table.Bin{Index: table.BinOf(seconds)}.At(0.5) }

func messages(level, ppn, concurrency int, size int64, counts map[float64]int64) Messages {
	h := table.Histogram{Key: table.Key{
		Op: table.OpSend, Metric: table.MetricOneWay, PPN: table.Some(ppn), Concurrency: table.Some(concurrency), SizeBytes: table.Some(size),
	}}
	for seconds, n := range counts {
		h.Add(&table.Histogram{Bins: []table.Bin{{Index: table.BinOf(seconds), N: n}}})
	}
	return Messages{h, level}
}

// steady is a network on which an empty message takes 10 µs and a megabyte 10 ms, or 19 ms beside another on its route.
func steady() Data {
	return Data{Messages: []Messages{
		messages(1, 1, 1, 0, map[float64]int64{10e-6: 1}), messages(1, 1, 1, 1e6, map[float64]int64{10e-3: 1}),
		messages(1, 2, 2, 0, map[float64]int64{10e-6: 1}), messages(1, 2, 2, 1e6, map[float64]int64{19e-3: 1}),
		messages(0, 2, 1, 0, map[float64]int64{1e-6: 1}), messages(0, 2, 1, 1e6, map[float64]int64{1e-4: 1}),
	}}
}

var instant = &LogGP{}

func TestTheSlowestOfExponentialWaits(t *testing.T) {
	testkit.NotShort(t)
	const program = "repeat 400\n compute exponential(1ms)\n barrier\nend"
	for _, procs := range []int{1, 4, 64} {
		harmonic := 0.0
		for k := range procs {
			harmonic += 1 / float64(k+1)
		}
		r := run(t, program, procs, Data{}, Options{LogGP: instant, Trials: 31, Workers: 2})
		testkit.Near(t, "sampled", r.Time, 0.4*harmonic, 0.02)
		testkit.Near(t, "its computing", r.Compute, 0.4, 0.03)
		if testkit.Near(t, "its parts", r.Compute+r.Transfer+r.Wait, r.Time, 1e-12); !(r.P05 < r.Time && r.Time < r.P95) {
			t.Errorf("%v", r)
		}
		testkit.Near(t, "by means", run(t, program, procs, Data{}, Options{LogGP: instant, Mode: Mean}).Time, 0.4, 1e-12)
	}
}

func TestARareTailGrowsWithTheRanks(t *testing.T) {
	testkit.NotShort(t)
	data := Data{Messages: []Messages{messages(1, 1, 1, 8, map[float64]int64{10e-6: 999, 0.2: 1})}}
	const ring = "repeat 100\n isend 8 to (rank+1) % p\n recv from (rank-1) % p\n wait\n barrier\nend"
	data.Messages = append(data.Messages, Messages{Histogram: table.Histogram{Key: table.Key{Op: "barrier", Metric: "span"}, Bins: []table.Bin{{Index: 1, N: 1}}}})
	for _, procs := range []int{2, 64, 512} {
		data.Messages[1].NProcs = table.Some(procs)
		stalls := 100 * (1 - math.Pow(0.999, float64(procs)))
		r := run(t, ring, procs, data, Options{Trials: 41, Workers: 2})
		if math.Abs(r.Time/0.2-stalls) > 0.6+0.06*stalls || r.P95 < 0.19 {
			t.Errorf("%d ranks: %v s, up to %v, for %.1f stalls of 0.2 s", procs, r.Time, r.P95, stalls)
		}
		testkit.Near(t, "by means", run(t, ring, procs, data, Options{Mode: Mean}).Time, 100*(exact(10e-6)*0.999+exact(0.2)*0.001), 1e-4)
		testkit.Near(t, "by minima", run(t, ring, procs, data, Options{Mode: Min}).Time, 100*exact(10e-6), 1e-3)
	}
}

func TestMessagesTakeTheirTimes(t *testing.T) {
	small, alone, shared := exact(10e-6), exact(10e-3), exact(19e-3)
	const toNextNode = "if rank < 2\n compute rank * %s\n send %s to rank + 2\nelse\n recv from rank - 2\nend"
	for name, c := range map[string]struct {
		source     string
		procs, ppn int
		want       float64
	}{
		"between sizes":        {"if rank; recv from 0; else; send 500kB to 1; end", 2, 1, (small + alone) / 2},
		"within a node":        {"if rank; recv from 0; else; send 1MB to 1; end", 2, 2, exact(1e-4)},
		"two on one route":     {fmt.Sprintf(toNextNode, "0", "1MB"), 4, 2, shared},
		"one after the other":  {fmt.Sprintf(toNextNode, "1s", "1MB"), 4, 2, 1 + alone},
		"overlapping by half":  {fmt.Sprintf(toNextNode, "5ms", "1MB"), 4, 2, alone + shared/2},
		"eager goes ahead":     {"if rank; compute 1s; recv from 0; else; send 60kB to 1; compute 1s; end", 2, 1, 1 + small/2},
		"rendezvous waits":     {"if rank; compute 1s; recv from 0; else; send 1MB to 1; compute 1s; end", 2, 1, 2 + alone},
		"isend overlaps":       {"if rank; recv from 0; else; isend 1MB to 1 as r; compute 4ms; wait r; end", 2, 1, alone},
		"a fan shares a link":  {"if rank; recv from 0; else; isend 1MB to 1; isend 1MB to 2; wait; end", 3, 1, 2 * alone},
		"none overtakes":       {"if rank; recv from 0 tag any into s, t; compute t; recv from 0 tag any; else; isend 60kB to 1 tag 1; send 0 to 1 tag 5; end", 2, 1, 1.0006},
		"the first to arrive":  {"if rank; send (2-rank)*60kB to 0; else; recv from any into who; compute who; recv from any; end", 3, 1, 2},
		"puts end at the sync": {"put 1MB to 1 - rank; sync", 2, 1, alone + small},
	} {
		got := run(t, c.source, c.procs, steady(), Options{Mode: Mean, PPN: c.ppn})
		testkit.Near(t, name, got.Time, c.want, map[bool]float64{true: 0.06, false: 0.01}[name == "overlapping by half"])
	}
	if _, p, _ := try("alltoall 2MB", 16, steady(), Options{PPN: 8, Trials: 1}); len(p.Warnings()) < 2 || !strings.Contains(fmt.Sprint(p.Warnings()), "only up to") {
		t.Errorf("beyond sizes and contention: %v", p.Warnings())
	}
}

func TestNearAndFarPairs(t *testing.T) {
	data := Data{Messages: []Messages{messages(1, 1, 1, 0, map[float64]int64{1e-6: 1}), messages(2, 1, 1, 0, map[float64]int64{5e-6: 1})}}
	for i, host := range []string{"a", "b", "c", "d"} {
		data.Topology = append(data.Topology, table.Membership{Host: host, Level: 1, Group: fmt.Sprint(i % 2)})
	}
	for to, want := range map[int]float64{1: 1e-6, 2: 5e-6, 5: 5e-6} {
		source := fmt.Sprintf("if rank == 0; send 0 to %d; else if rank == %[1]d; recv from 0; end", to)
		testkit.Near(t, fmt.Sprint("to rank ", to), run(t, source, 6, data, Options{Mode: Mean}).Time, exact(want), 1e-9)
	}
}

func TestCollectivesEndAndTakeTheirRounds(t *testing.T) {
	network := Options{LogGP: &LogGP{Latency: 1e-6, EagerLimit: 100}}
	rapid.Check(t, func(t *rapid.T) {
		op, procs := rapid.SampledFrom(lang.Collectives).Draw(t, "op"), rapid.IntRange(1, 70).Draw(t, "procs")
		source, rounds := op, math.Ceil(math.Log2(float64(procs)))
		if op != "barrier" {
			source += rapid.SampledFrom([]string{" 1", " 1MB"}).Draw(t, "size")
		}
		if op != "barrier" && !strings.HasPrefix(op, "all") {
			source += fmt.Sprint(" root ", rapid.IntRange(0, procs-1).Draw(t, "root"))
		}
		least, most := math.Floor(math.Log2(float64(procs))), rounds+1
		if op == "alltoall" {
			least, most = float64(procs-1), float64(procs-1)
		}
		r, _, err := try(source, procs, Data{}, network)
		if _, _, other := try(source, procs, steady(), Options{Trials: 1}); err != nil || other != nil || r.Time*1e6 < least-1e-6 || r.Time*1e6 > most+1e-6 {
			t.Fatalf("%s on %d: %v µs, %v, %v", source, procs, r.Time*1e6, err, other)
		}
	})
}

func TestTheSeedAloneDecides(t *testing.T) {
	source, _ := BuiltIn("farm")
	with := func(seed uint64, workers int) Result {
		return run(t, string(source), 9, steady(), Options{Seed: seed, Workers: workers, Trials: 20})
	}
	if one := with(1, 1); !reflect.DeepEqual(one, with(1, 7)) || one.Time == with(2, 1).Time {
		t.Errorf("%v, and on seven workers %v", one.Time, with(1, 7).Time)
	}
}

func TestFaultsAreNamed(t *testing.T) {
	for source, want := range map[string]string{
		"compute 1\nrecv from (rank+1) % p":                     "f:2:1: rank 0 waits in a receive from 1; also there: 1, 2",
		"if rank; barrier; else; send 1MB to 1; end":            "f:1:25: rank 0 waits in a send to 1\nf:1:10: rank 1 waits in barrier",
		"if rank == 2; send 8 to 0 tag 7; end":                  "f:1:15: unmatched send: rank 0 never receives this message from rank 2",
		"irecv from any":                                        "f:1:1: unmatched receive",
		"send 8 to rank + 1":                                    "rank 2 names rank 3",
		"if rank; barrier; else; bcast 8; end":                  "all ranks must make the same collective calls",
		"put 8 to 0":                                            "no sync completes",
		"compute -1":                                            "must be a number from 0",
		"while 1; barrier; end":                                 "more than 10000 events",
		"num_ranks 2\nrank 0 {\na: calc 1\na requires a\n}":     "f:3: rank 0 waits in an op that requires itself",
		"num_ranks 2\nrank 0 {\nsend 8b to 2\n}":                "f:3: a rank below num_ranks should stand here",
		"num_ranks 2\nrank 0 {\na: calc 1\na requires b\n}":     `f:4: rank 0 has no op labelled "b"`,
		"num_ranks 2 /* c\n */ rank 1 { recv 8b from -1 // c\n": "f:2: the file ends where",
		"num_ranks 99999999999":                                 "from 1 to 16777216",
		"0 init\n0 send 1 0 8 0\n0 finalize":                    "f:2: it names rank 1",
		"0 init\n0 compute 5":                                   "rank 0 never reaches finalize",
		"0 init\n0 scan 1 0":                                    `f:2: pongfit cannot replay "scan"`,
	} {
		procs := 3
		if strings.HasPrefix(source, "num") || source[0] == '0' {
			procs = 0
		}
		for _, o := range []Options{{LogGP: &LogGP{EagerLimit: 100}}, {}} {
			o.MaxEvents = 10_000
			if _, _, err := try(source, procs, steady(), o); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%q: %v, want %s", source, err, want)
			}
		}
	}
}

func TestLogGPInEitherUnit(t *testing.T) {
	want := &LogGP{2.5e-6, 1.5e-6, 1e-6, 6e-9, 0, 65535}
	for _, list := range []string{"L=2500,o=1500,g=1000,G=6,O=0,S=65535", "L=2.5e-6,o=1.5e-6,g=1e-6,G=6e-9", "G=6ns/B, L=2.5us, o=1500ns, g=0.001ms"} {
		if got, err := ParseLogGP(list); err != nil || fmt.Sprintf("%.9g", *got) != fmt.Sprintf("%.9g", *want) {
			t.Errorf("%s: %v, %v", list, got, err)
		}
	}
	for _, list := range []string{"L=0.5,o=1,g=1,G=1", "L=1", "L=1,o=1,g=1,G=-1", "x=1"} {
		if _, err := ParseLogGP(list); err == nil {
			t.Errorf("%s was taken", list)
		}
	}
}

func fuzzPrograms(f *testing.F, seed string) {
	f.Add(seed)
	f.Fuzz(func(t *testing.T, source string) {
		program, err := Read("f", strings.NewReader(source), func(string) (string, io.ReadCloser, error) { return "", nil, io.EOF })
		if err != nil || program.Procs() > 100 {
			return
		}
		for _, o := range []Options{{LogGP: &LogGP{1e-6, 1e-6, 0, 1e-9, 0, 64}}, {Trials: 1}} {
			o.MaxEvents = 5000
			if r, _, err := try(source, 3*(1-min(program.Procs(), 1)), steady(), o); err == nil && !(r.Time >= 0) {
				t.Fatal(r)
			}
		}
	})
}

func FuzzGOAL(f *testing.F) {
	fuzzPrograms(f, "num_ranks 2\nrank 0 {\na: send 99b to 1 tag 1 cpu 1 nic 1\nb: calc 5\nb irequires a\n}\nrank 1 { recv 99b from -1 tag -1 /* c */ }")
}

func FuzzTrace(f *testing.F) {
	fuzzPrograms(f, "0 init\n1 init\n0 isend 1 3 8 0\n1 recv -333 -444 8 0\n0 wait 0 1 3\n0 reduce 1 5 0 0\n1 reduce 1 5 0 0\n"+
		"0 alltoallv 2 1 1 2 1 1 0 0\n1 alltoallv 2 1 1 2 1 1 0 0\n0 finalize\n1 finalize")
}

func FuzzDescription(f *testing.F) {
	fuzzPrograms(f, "irecv from any into a as r\nsend 1MB to (rank+1)%p\nwait r\nput 8 to all times 2\nsync\ngather a root 1\ncompute 5 flops as k")
}

func TestATrialKeepsToOneLaunchOfAKernel(t *testing.T) {
	var data Data
	for _, seconds := range []float64{1e-3, 2e-3, 1e-3} {
		data.Messages = append(data.Messages, Messages{Histogram: table.Histogram{
			Key:  table.Key{Op: table.OpKernel, Metric: table.MetricRankTime, Variant: "work", Flops: table.Some(1000)},
			Bins: []table.Bin{{Index: table.BinOf(seconds), N: 10}},
		}})
	}
	r := run(t, "repeat 100\n compute 1000 flops as work\nend", 1, data, Options{Trials: 30})
	if math.Abs(r.Time/0.1-1) > 0.03 || math.Abs(r.P95/0.2-1) > 0.03 {
		t.Errorf("the median is %g s and the 95th percentile %g s; the launches take 0.1, 0.2 and 0.1", r.Time, r.P95)
	}
}

// A shaper of 1 MB/s lets 4 kB through at once after a rest, so 20 kB alone take 16 ms.
func TestMessagesInARowKeepToAShapedLinksRate(t *testing.T) {
	shaped := Data{Messages: []Messages{
		messages(1, 1, 1, 0, map[float64]int64{10e-6: 1}), messages(1, 1, 1, 10e3, map[float64]int64{6e-3: 1}),
		messages(1, 1, 1, 20e3, map[float64]int64{16e-3: 1}),
	}}
	const exchanges = "repeat 100\n send 20kB to 1 - rank\n recv from 1 - rank\n compute %s\nend"
	for rest, want := range map[string]float64{"0": 2, "2ms": 2, "10ms": 2.6} {
		got := run(t, fmt.Sprintf(exchanges, rest), 2, shaped, Options{Mode: Mean, PPN: 1})
		testkit.Near(t, "with a rest of "+rest, got.Time, want, 0.03)
	}
}
