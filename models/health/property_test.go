package health

import (
	"math"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/pongfit/pongfit/table"
)

// anyNights draws nights that make little sense: pairs, sizes, launches and retests at random, and times of any kind.
func anyNights(t *rapid.T) (nights [][]table.Summary, o Options) {
	hosts, seed := rapid.IntRange(1, 12).Draw(t, "hosts"), rapid.Uint64().Draw(t, "seed")
	sizes := rapid.SliceOfNDistinct(rapid.SampledFrom([]int64{-1, 0, 8, 100, 4 << 10, 1 << 20, 1 << 40}), 1, 4, rapid.ID).
		Draw(t, "sizes")
	ops := rapid.SliceOfN(rapid.SampledFrom([]string{table.OpPingPong, "stream", table.OpSend}), 1, 2).Draw(t, "ops")
	density := rapid.Float64Range(0.1, 1).Draw(t, "density")
	scatter := rapid.SampledFrom([]float64{0, 0.02, 1}).Draw(t, "scatter")
	gaps, runs := rapid.SampledFrom([]float64{0, 0.05, 0.6}).Draw(t, "gaps"), rapid.IntRange(1, 3).Draw(t, "runs")
	for night := range rapid.IntRange(1, 4).Draw(t, "nights") {
		random := drawn(seed, night)
		var rows []table.Summary
		slow, factor := random.IntN(2*hosts), 1+3*float64(random.IntN(2))
		for i := range hosts * hosts * runs * len(ops) {
			a, b := i%hosts, i/hosts%hosts
			key := table.Key{Op: ops[i%len(ops)], RunID: name(i / hosts / hosts % runs), SrcHost: name(a), DstHost: name(b)}
			key.SrcRank, key.Attempt = table.Some(random.IntN(2)), table.Some(random.IntN(12)/11)
			level := factor * when(a == slow || b == slow, 3) * when(random.IntN(40) == 0, 5) * when(a/4 != b/4, 1.5)
			for _, size := range sizes[:len(sizes)*min(int(density/random.Float64()), 1)] {
				key.SizeBytes = table.Int{N: max(size, 0), Known: size >= 0}
				time := 1e-6 * level * math.Exp(scatter*random.NormFloat64())
				if random.Float64() < gaps {
					time = []float64{0, -1, math.NaN(), math.Inf(1)}[random.IntN(4)]
				}
				p95 := time * when(a == slow+1, 8)
				rows = append(rows, table.Summary{Key: key, N: int64(seed % 50), Time: time, Median: time, P95: p95})
			}
		}
		nights = append(nights, rows)
	}
	if rapid.Bool().Draw(t, "limits") {
		o.MaxLatency, o.MinBandwidth = 2e-6, 5e11
	}
	if rapid.Bool().Draw(t, "kinds") {
		o.Kinds = map[string][]string{"a": {name(0), name(3)}, "b": {"stranger"}}
	}
	return nights, o
}

func checkRows(nights [][]table.Summary, o Options) (*Verdict, error) {
	var all []*Night
	for i, rows := range nights {
		all = append(all, &Night{Name: nightName(i)})
		for _, row := range rows {
			all[i].Add(&row)
		}
	}
	return Check(all[len(all)-1], all[:len(all)-1], o)
}

func TestAnyInputGetsASoundVerdictAndTheSameTwice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		nights, o := anyNights(t)
		v, err := checkRows(nights, o)
		if err != nil {
			return // it has no pairs
		}
		for _, f := range v.Findings {
			if !(f.Observed >= 0 && f.Expected > 0) || math.IsInf(f.Ratio, 0) || f.Since == "" {
				t.Fatalf("%+v", f)
			}
		}
		if drained, _ := DrainAll([]*Verdict{v}); 4*len(drained) > v.Nodes || (v.Drain() == "") != (len(drained) == 0) {
			t.Fatalf("%s of %d nodes are drained", v.Drain(), v.Nodes)
		}
		if p := v.Picture(); len(p.Pairs) == 0 || len(p.Times) != len(p.Sizes) {
			t.Fatalf("%+v", p)
		}
		again, _ := checkRows(nights, o)
		if !reflect.DeepEqual([]any{v.Findings, v.Doubts, v.Notes}, []any{again.Findings, again.Doubts, again.Notes}) {
			t.Fatalf("%v\nand then\n%v", v, again)
		}
	})
}
