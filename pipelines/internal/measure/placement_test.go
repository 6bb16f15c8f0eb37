package measure

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/pipelines/internal/recipe"
)

func TestPlacement(t *testing.T) {
	hosts := func(list string) []string {
		names, err := recipe.HostList(list)
		if err != nil {
			t.Fatal(err)
		}
		return names
	}
	const outside, holding = "it was not in the job's allocation", "the job that started this run was on it"
	for _, c := range []struct{ with, wanted, allocation, drained, want string }{
		{"auto", "", "", "", "here on "},
		{"auto", "n[1-4]", "", "", "here on n[1-4]"},
		{"auto", "", "n[1-2]", "", "in the job on n[1-2]"},
		{"auto", "n[1-4]", "n[1-8]", "", "in the job on n[1-4]"},
		{"auto", "n[1-4].example", "n[1-4]", "", "in the job on n[1-4]"},
		{"auto", "n[1-4]", "n[1-2]", "n4", "in the job on n[1-2] without n4: drained; n3: " + outside},
		{"auto", "n[1-4]", "n1", "", "submit for n[2-4] without n1: " + holding},
		{"auto", "n1", "n1", "", "in the job on n1"},
		{"sbatch", "", "", "", "submit for "},
		{"sbatch", "", "cron1", "", "submit for "},
		{"sbatch", "", "n[1-2]", "", "in the job on n[1-2]"},
		{"sbatch", "n[1-4]", "", "n3", "submit for n[1-2,4] without n3: drained"},
		{"sbatch", "n[1-4]", "cron1", "", "submit for n[1-4]"},
		{"sbatch", "n[1-4]", "n[1-3]", "n4", "in the job on n[1-3] without n4: drained"},
		{"sbatch", "n[1-8]", "n[1-2]", "", "submit for n[3-8] without n[1-2]: " + holding},
		{"sbatch", "n[1-4]", "", "n[2-4]", "too few of the nodes can be measured: n[2-4]: drained"},
		{"mpirun", "n[1-4]", "cron1", "", "here on n[1-4]"},
		{"srun", "n[1-4]", "n1", "", "the recipe is for n[1-4], and this job has n1;"},
	} {
		p, err := place(c.with, hosts(c.wanted), hosts(c.allocation), reasonsFor(hosts(c.drained), nil, "drained"))
		got := "here on "
		if p.IsBatchJob {
			got = "submit for "
		} else if p.isInJob {
			got = "in the job on "
		}
		got += topology.Compress(p.Hosts)
		if len(p.Absent) > 0 {
			got += " without " + topology.DescribeByReason(p.Absent)
		}
		if got != c.want && !strings.HasPrefix(fmt.Sprint(err), c.want) {
			t.Errorf("%+v: %s, %v", c, got, err)
		}
	}
}
