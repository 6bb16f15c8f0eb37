package collect

import (
	"fmt"
	"testing"
	"time"

	"github.com/pongfit/pongfit/ingest/collect/internal/layout"
	"github.com/pongfit/pongfit/ingest/collect/internal/watch"
)

func TestPartnersAutoFillsTheTimeLimit(t *testing.T) {
	for _, c := range []struct {
		nodes        int
		round, limit time.Duration
		partners     int // 0 for all pairs
	}{
		{64, time.Second, 2 * time.Minute, 0},
		{64, time.Second, 26 * time.Second, 20},
		{64, time.Minute, 2 * time.Minute, fewestPartners},
		{4, time.Minute, 2 * time.Minute, 0},
		{1200, time.Second, time.Hour, 0},
		{10_000, time.Second, 26 * time.Second, 20},
	} {
		var places []layout.Place
		for node := range c.nodes {
			places = append(places, layout.Place{Host: fmt.Sprint("n", node)})
		}
		sink := &memorySink{}
		s := &session{
			Options: Options{PartnersToFit: true, TimeLimit: c.limit}, collector: &pingPongCollector,
			layout: layout.New(places), ledger: newLedger(sink, watch.NewDog(time.Minute, true), c.limit),
		}
		s.ledger.open(&s.Options, s.layout, s.ledger.provenance)
		plan := planPairs(s, map[string]any{})
		s.ledger.report.Started = time.Now()
		rounds := append(plan.revise(c.round, plan.rounds[0], plan.rounds[1:]), plan.rounds[0])
		met := map[layout.Pair]bool{}
		for _, round := range rounds {
			for _, pair := range round {
				met[layout.Pair{A: min(pair.A, pair.B), B: max(pair.A, pair.B)}] = true
			}
		}
		partners, _ := s.ledger.provenance.Settings["partners"].(int)
		isAll := len(met) == c.nodes*(c.nodes-1)/2
		if partners != c.partners || isAll != (c.partners == 0) || len(met) != countPairs(rounds) ||
			len(met) != s.ledger.report.Planned || !isAll && len(rounds) > c.partners+2 {
			t.Errorf("%+v: %d partners in %d rounds, with %d pairs of %d planned",
				c, partners, len(rounds), len(met), s.ledger.report.Planned)
		}
	}
}

func TestEstimatesGrowWithTheLaunch(t *testing.T) {
	for _, name := range Names() {
		small, err := Estimate(name, Options{}, 8, 1)
		large, _ := Estimate(name, Options{}, 512, 1)
		if err != nil || small.Fast <= 0 || small.Slow < small.Fast || large.Slow < small.Slow || large.Bytes < small.Bytes {
			t.Errorf("%s: %v on 8 nodes, and %v on 512 (%v)", name, small, large, err)
		}
	}
	// 255 rounds and 32 retests, of 100 round trips of 1 MiB at 12.5 GB/s, and a quarter more.
	got, _ := Estimate("pingpong", Options{Sizes: []int64{1 << 20}, Reps: 100}, 256, 1)
	want := "up to about 6 seconds at 100 Gbit/s or 11 minutes at 1 Gbit/s, and up to 33 MB of disk"
	if got.String() != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
