package predict

import (
	"errors"
	"fmt"

	"github.com/pongfit/pongfit/internal/lang"
	"github.com/pongfit/pongfit/internal/memory"
)

// The least bytes that a rank takes beside its variables. A simulated one that only computes was measured at 170.
const (
	simulatedRankBytes = 150
	costedRankBytes    = 20
)

// checkMemory refuses ranks that cannot fit in memory even before they have sent anything.
func checkMemory(code *lang.Program, ranks, rankBytes int) error {
	if ranks*code.Vars > 1<<30 {
		return errors.New("the ranks' variables would take more than 8 GiB; " +
			"use fewer ranks, or fewer variables and loops")
	}
	needed, limit := int64(ranks)*int64(rankBytes+8*code.Vars), memory.Limit()
	if needed > limit {
		return fmt.Errorf("%d ranks need at least %.1f GB of memory, and this process may use %.1f GB; "+
			"use fewer ranks, or a machine or job with more memory", ranks, float64(needed)/1e9, float64(limit)/1e9)
	}
	return nil
}
