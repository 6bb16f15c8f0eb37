package slurm

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

const listing = `sinfo: warning: something about the configuration
CLUSTER: north
n[01-02]|idle|none
n03|allocated+|none
n04|idle~|none
n05|mixed@|none
n[06,08]|drained|bad cable | ticket 7
n07|down*|Not responding
n09|idle*|none
n10|allocated$|none
n11|draining|kill task failed
`

func TestOnlyNodesThatWaitingCannotBringAreUnusable(t *testing.T) {
	nodes, err := parseNodes(listing)
	got := nodes.Unusable(strings.Fields("n01 n02.example n03 n04 n05 n06 n07 n09 n10 n11 n99"))
	want := map[string]string{
		"n06": "Slurm lists it as drained (bad cable | ticket 7)",
		"n07": "Slurm lists it as down (Not responding)",
		"n09": "Slurm lists it as not responding",
		"n10": "Slurm lists it as maint",
		"n11": "Slurm lists it as draining (kill task failed)",
		"n99": "Slurm has no node of that name",
	}
	if err != nil || !maps.Equal(got, want) {
		t.Error(got, err)
	}
}

func TestWithoutAListingEveryNodeIsTried(t *testing.T) {
	nodes, err := parseNodes("\n") // as where the site keeps its nodes private
	if err == nil || len(nodes.Unusable([]string{"n1"})) > 0 {
		t.Error(nodes, err)
	}
}

func TestAnEnclosingJobDoesNotShapeANewOne(t *testing.T) {
	for _, name := range []string{"SLURM_JOB_NODELIST", "SLURM_NTASKS", "SLURMD_NODENAME", "SLURM_CONF", "SBATCH_QOS"} {
		t.Setenv(name, "1")
	}
	got := slices.Sorted(slices.Values(jobVariables()))
	if !slices.Equal(got, []string{"SLURMD_NODENAME", "SLURM_JOB_NODELIST", "SLURM_NTASKS"}) {
		t.Error(got)
	}
}

func FuzzNodes(f *testing.F) {
	f.Add(listing)
	f.Fuzz(func(t *testing.T, listing string) {
		nodes, err := parseNodes(listing)
		if (err == nil) != (len(nodes) > 0) {
			t.Fatal(nodes, err)
		}
	})
}
