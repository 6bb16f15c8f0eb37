package predict

import (
	"math"
	"strings"
	"testing"

	"github.com/pongfit/pongfit/table"
)

func labelledKernel(labels string, seconds float64) table.Summary {
	key := table.Key{Op: table.OpKernel, Variant: "work", Labels: labels, Flops: table.Some(1000)}
	return table.Summary{Key: key, Time: seconds}
}

func labelledNetwork(cluster, labels string) table.Model {
	return table.Model{
		Key: table.Key{Cluster: cluster, Op: table.OpPingPong, Labels: labels}, Name: "hockney", Status: table.Fitted,
		Params: []table.Param{{Name: "intercept", Value: 1e-6}, {Name: "slope", Value: 1e-9}},
	}
}

func TestAMachineIsOfOneSetting(t *testing.T) {
	for name, c := range map[string]struct {
		networks []table.Model
		kernel   string
		refusal  string
	}{
		"a kernel without the rail": {networks: []table.Model{labelledNetwork("", "mpi=a,rail=1")}, kernel: "mpi=a"},
		"a log beside a cluster":    {networks: []table.Model{labelledNetwork("", ""), labelledNetwork("ash", "")}},
		"another MPI's kernel":      {[]table.Model{labelledNetwork("", "mpi=a")}, "mpi=b", "kernels with mpi=b"},
		"two clusters": {
			[]table.Model{labelledNetwork("ash", ""), labelledNetwork("elm", "")}, "", "--where cluster=elm",
		},
	} {
		_, err := New(Data{Models: c.networks, Kernels: []table.Summary{labelledKernel(c.kernel, 1)}}, Options{})
		if (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%s: got %v, want %q", name, err, c.refusal)
		}
	}
}

func TestMeasuredRunsAndKernelsFollowTheMachinesLabels(t *testing.T) {
	program, err := Read("p.pf", strings.NewReader("param n = 1\ncompute 1000 flops as work\n"), nil)
	if err != nil {
		t.Fatal(err)
	}
	study := Study{Program: program, Name: "p.pf", Measured: func(each func(*table.Summary) error) error {
		for labels, seconds := range map[string]float64{"mpi=a": 2, "mpi=b": 5} {
			key := table.Key{Op: "p", Metric: table.MetricRankMax, Labels: labels}
			key.NProcs, key.ProblemSize = table.Some(2), table.Some(1)
			_ = each(&table.Summary{Key: key, N: 1, Time: seconds})
		}
		return nil
	}}
	if err := study.Plan(); err != nil {
		t.Fatal(err)
	}
	run := func(labels string) ([]Row, error) {
		data := Data{Models: []table.Model{labelledNetwork("", labels)}}
		data.BorrowKernels(&Data{Kernels: []table.Summary{labelledKernel("mpi=a", 1), labelledKernel("mpi=b", 4)}})
		p, err := New(data, Options{Mode: Mean})
		if err != nil {
			t.Fatal(err)
		}
		return study.Run(p, func(int, int) {})
	}
	rows, err := run("mpi=b,rail=1")
	if err != nil || len(rows) != 1 || rows[0].Measured != 5 || math.Abs(rows[0].Time-4) > 1e-6 {
		t.Errorf("got %+v, %v", rows, err)
	}
	if _, err := run("rail=1"); err == nil || !strings.Contains(err.Error(), "(mpi=a), (mpi=b)") {
		t.Errorf("with nothing to choose by: %v", err)
	}
}
