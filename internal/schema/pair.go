package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/table"
)

// NoSuchPair explains that none of the keys is the pair asked for, and names some that are there.
func NoSuchPair(pair string, keys []table.Key) error {
	var labels []string
	for _, k := range keys {
		if label := k.Label(); !slices.Contains(labels, label) {
			if labels = append(labels, label); len(labels) == 3 {
				break
			}
		}
	}
	return fmt.Errorf("the input has no pair %q; --pair takes one such as %s", pair, strings.Join(labels, " or "))
}
