// Package memory says how much memory this process may use, so that work which cannot fit is refused before it starts.
package memory

import (
	"math"
	"syscall"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// Limit returns the least of the machine's memory, the limit of the control group (as in a Slurm job or a container),
// and the limits that ulimit sets, in bytes. Any that cannot be read counts as none.
func Limit() int64 {
	least := uint64(math.MaxInt64)
	for _, read := range []memlimit.Provider{memlimit.FromSystem, memlimit.FromCgroup} {
		if limit, err := read(); err == nil && limit > 0 {
			least = min(least, limit)
		}
	}
	for _, resource := range []int{syscall.RLIMIT_AS, syscall.RLIMIT_DATA} {
		var limit syscall.Rlimit
		if syscall.Getrlimit(resource, &limit) == nil {
			least = min(least, limit.Cur)
		}
	}
	return int64(least)
}
