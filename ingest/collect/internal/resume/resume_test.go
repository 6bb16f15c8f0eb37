package resume

import (
	"errors"
	"fmt"
	"testing"

	"github.com/pongfit/pongfit/ingest/collect/internal/layout"
	"github.com/pongfit/pongfit/ingest/collect/internal/usage"
	"github.com/pongfit/pongfit/internal/provenance"
	"github.com/pongfit/pongfit/table"
)

func hosts(names ...string) *layout.Layout {
	var places []layout.Place
	for _, name := range names {
		places = append(places, layout.Place{Host: name})
	}
	return layout.New(places)
}

func TestPairsAreKnownByHostWhenRanksShift(t *testing.T) {
	before := hosts("a", "b", "c", "d")
	e := Earlier{Last: *provenance.Parse([]byte(`{"placement": [{"host": "a"}, {"host": "b"}]}`))}
	add := func(op string, a, b int, sizes ...int64) {
		for _, size := range sizes {
			key := before.WithPair(table.Key{Op: op, SizeBytes: table.Some(size)}, layout.Pair{A: a, B: b})
			e.Add(&key)
		}
	}
	add(table.OpPingPong, 3, 2, 8, 64)
	add(table.OpPingPong, 1, 2, 8)
	add(table.OpBisect, 1, 3, 8, 64)

	now := hosts("b", "c", "d")
	rounds := [][]layout.Pair{{{A: 0, B: 1}}, {{A: 1, B: 2}}, {{A: 0, B: 2}}}
	remaining, done := e.Remaining(rounds, now, []int64{8, 64}, false)
	if fmt.Sprint(remaining) != "[[{0 1}] [{0 2}]]" || done != 1 {
		t.Errorf("only c,d has every size, but %d are done and %v remain", done, remaining)
	}
	if missing := e.MissingHosts(now); fmt.Sprint(missing) != "[a]" {
		t.Errorf("missing: %v", missing)
	}
}

func TestSettingsMustAgree(t *testing.T) {
	e := Earlier{Last: *provenance.Parse([]byte(`{"settings": {"sizes_bytes": [8, 64], "seed": 1}}`))}
	if err := e.CheckSettings(map[string]any{"sizes_bytes": []int64{8, 64}, "seed": 2}); err != nil {
		t.Error(err)
	}
	if err := e.CheckSettings(map[string]any{"sizes_bytes": []int64{8}}); !errors.Is(err, usage.Err) {
		t.Errorf("with other sizes: %v", err)
	}
}
