package watch

import (
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pongfit/pongfit/ingest/collect/internal/fakempi"
	"github.com/pongfit/pongfit/ingest/collect/internal/layout"
	"github.com/pongfit/pongfit/internal/provenance"
)

const limit = time.Minute

var threeHosts = layout.New([]layout.Place{{Host: "a"}, {Host: "b"}, {Host: "c"}})

func TestRankZeroGivesUpFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		root, other := NewDog(limit, true), NewDog(limit, false)
		root.SetLayout(threeHosts)
		root.Doing("the pair a,c", 0, 2)
		time.Sleep(limit - time.Second)
		if halt := root.Overdue(); halt != nil {
			t.Fatalf("before the limit: %v", halt)
		}
		time.Sleep(2 * time.Second)
		halt := root.Overdue()
		if halt == nil || halt.Code != provenance.Stalled || !slices.Equal(halt.Hosts, []string{"a", "c"}) {
			t.Fatalf("after the limit: %#v", halt)
		}
		if other.Overdue() != nil {
			t.Error("another rank left rank 0 no time to save the samples")
		}
		time.Sleep(limit)
		if other.Overdue() == nil {
			t.Error("another rank waits for good")
		}
	})
}

// meetAfterLongRound has ranks 0 and 1 wait for rank 2, and returns rank 0's result.
func meetAfterLongRound(t *testing.T, sendsHeartbeats bool) (err error) {
	var worlds []*World
	for rank, world := range fakempi.Launch(3) {
		worlds = append(worlds, NewDog(limit, rank == 0).Over(world))
	}
	worlds[0].Dog.SetLayout(threeHosts)
	worlds[0].Dog.SetRound([]layout.Pair{{A: 1, B: 2}})
	var others sync.WaitGroup
	others.Go(func() { _ = worlds[1].Meet() })
	others.Go(func() {
		for range 50 {
			time.Sleep(limit / 10)
			if sendsHeartbeats {
				_ = worlds[2].Heartbeat()
				if halt := worlds[1].Dog.Overdue(); halt != nil {
					t.Errorf("a waiting rank gave up: %v", halt)
				}
			}
		}
		_ = worlds[2].Meet()
	})
	err = worlds[0].Meet()
	if err != nil { // let the others through the second barrier
		time.Sleep(10 * limit)
		_ = worlds[0].Rest(limit, func() error { return nil })
	}
	others.Wait()
	return err
}

func TestOnlyASilentRankIsNamed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if err := meetAfterLongRound(t, true); err != nil {
			t.Errorf("a long round with heartbeats: %v", err)
		}
		halt, _ := errors.AsType[*Halt](meetAfterLongRound(t, false))
		const want = "the pair b,c stalled for 1m0s, with no sign of life from c:2"
		if halt == nil || halt.Reason != want || !slices.Equal(halt.Hosts, []string{"c"}) {
			t.Errorf("got %#v, want %q", halt, want)
		}
	})
}
