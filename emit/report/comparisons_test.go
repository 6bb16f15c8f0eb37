package report

import (
	"testing"

	"github.com/pongfit/pongfit/table"
)

func TestEachComparedCurveHasItsOwnChart(t *testing.T) {
	two := table.Some(2)
	var rows []table.Comparison
	keys := []table.Key{{}, {Msgs: two}, {PPN: two}, {ProblemSize: two}}
	for _, key := range keys {
		for _, size := range []int64{8, 16} {
			key.Op, key.SizeBytes = "stream", table.Some(size)
			rows = append(rows, table.Comparison{Key: key, Base: "a", Other: "b", Ratio: 1})
		}
	}
	var p Page
	p.AddComparison("night", nil, rows)
	names := map[string]bool{}
	for _, c := range p.comparisons[0].charts {
		names[c.Name] = true
	}
	if len(names) != len(keys) || len(p.comparisons[0].charts) != len(keys) {
		t.Errorf("got the charts %v", names)
	}
}
