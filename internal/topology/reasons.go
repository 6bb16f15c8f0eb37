package topology

import (
	"maps"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/schema"
)

// DescribeByReason names hosts that each have a reason, such as for being absent. Those of one reason go together.
func DescribeByReason(reasons map[string]string) string {
	byReason := map[string][]string{}
	for _, host := range slices.SortedFunc(maps.Keys(reasons), schema.CompareNames) {
		byReason[reasons[host]] = append(byReason[reasons[host]], host)
	}
	var parts []string
	for _, why := range slices.Sorted(maps.Keys(byReason)) {
		parts = append(parts, Compress(byReason[why])+": "+why)
	}
	return strings.Join(parts, "; ")
}
