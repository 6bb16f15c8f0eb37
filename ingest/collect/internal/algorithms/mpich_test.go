package algorithms

import (
	"slices"
	"strings"
	"testing"
)

func FuzzNamesIn(f *testing.F) {
	f.Add("Select\nauto - its own\nnb   - not blocking")
	f.Fuzz(func(t *testing.T, description string) {
		for _, name := range namesIn(description) {
			if !strings.Contains(description, name) {
				t.Errorf("%q is not in %q", name, description)
			}
		}
	})
}

func TestNamesKeepTheirPlaces(t *testing.T) {
	for description, want := range map[string][]string{
		"Select\nauto - its own\nk_new   - a new one":                            {"auto", "k_new"},
		"Selectauto - (a file)binomial  - a Treemystery - newpipelined_tree - x": {"auto", "binomial", "", "pipelined_tree"},
		"Selectauto - xscatter_ring_allgather - a Ringring - x":                  {"auto", "scatter_ring_allgather", "ring"},
	} {
		if got := namesIn(description); !slices.Equal(got, want) {
			t.Errorf("%q has %q", description, got)
		}
	}
}
