package schema

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/table"
)

// ErrNoSuchPair is in every error of NoSuchPair.
var ErrNoSuchPair = errors.New("the input has no pair")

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
	return fmt.Errorf("%w %q; --pair takes one such as %s", ErrNoSuchPair, pair, strings.Join(labels, " or "))
}
