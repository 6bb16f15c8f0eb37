package health

import (
	"encoding/csv"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pongfit/pongfit/internal/testkit"
	"github.com/pongfit/pongfit/table"
)

// realCluster is a table of src_host, dst_host, size_bytes and time_s, whose hosts are n01, n02 and so on.
type realCluster struct {
	rows  []table.Summary
	ends  [][2]int
	nodes int
}

func readReal(t *testing.T, path string) *realCluster {
	t.Helper()
	records, err := csv.NewReader(strings.NewReader(testkit.Read(t, path))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	c := &realCluster{}
	for _, record := range records[1:] {
		var numbers [4]float64
		for i := range numbers {
			if numbers[i], err = strconv.ParseFloat(strings.TrimPrefix(record[i], "n"), 64); err != nil {
				t.Fatal(err)
			}
		}
		a, b := int(numbers[0])-1, int(numbers[1])-1
		key := table.Key{Op: table.OpPingPong, SrcHost: name(a), DstHost: name(b), SizeBytes: table.Some(int(numbers[2]))}
		c.rows = append(c.rows, table.Summary{Key: key, N: 1, Time: numbers[3]})
		c.ends, c.nodes = append(c.ends, [2]int{a, b}), max(c.nodes, a+1, b+1)
	}
	return c
}

func (c *realCluster) night(fault slowdown) *Night {
	n := &Night{}
	for i, sum := range c.rows {
		sum.Time *= fault(c.ends[i][0], c.ends[i][1], sum.SizeBytes.N)
		n.Add(&sum)
	}
	return n
}

func realClusters(t *testing.T) map[string]*realCluster {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(testkit.Corpus(t, "pairs"), "*.csv")) // the pattern is sound
	if len(paths) == 0 {
		t.Fatal("the corpus has no tables of pairs")
	}
	all := map[string]*realCluster{}
	for _, path := range paths {
		all[strings.TrimSuffix(filepath.Base(path), ".csv")] = readReal(t, path)
	}
	return all
}

const unevenSet, unknownSet = "azure-aks-128", "google-compute-engine-128"

func TestRealClustersAsTheyAre(t *testing.T) {
	for set, c := range realClusters(t) {
		v := judge(t, []*Night{c.night(slowNodes(1, false))})
		isRight := v.Answer() == Healthy
		switch set {
		case unevenSet:
			isRight = slices.Equal(causes(v), []string{"cluster "}) && strings.Contains(Sentence(&v.Findings[0]), "uneven")
		case unknownSet: // one node is 13% slower at small sizes
			isRight = v.Answer() != Degraded
		}
		if !isRight || v.Drain() != "" {
			t.Errorf("%s: %s: %v %v", set, v.Answer(), v.Findings, v.Doubts)
		}
	}
}

func TestSlowNodesPlantedInRealClusters(t *testing.T) {
	var s score
	for set, c := range realClusters(t) {
		if set == unevenSet {
			continue
		}
		shares := map[string]int{"one node": 1, "a quarter": c.nodes / 4, "three eighths": (3*c.nodes + 4) / 8}
		for share, count := range shares {
			for seed := range 8 + 2**seeds {
				picks := drawn(seed, count).Perm(c.nodes)[:count]
				v := judge(t, []*Night{c.night(slowNodes(2, seed%2 == 1, picks...))})
				isRight := slices.Equal(causes(v), nodes(picks...))
				s.add(fmt.Sprintf("%s twice as slow", share), isRight)
				if !isRight {
					t.Logf("WRONG %s, seed %d: %v, want %v", set, seed, causes(v), nodes(picks...))
				}
				if drained := v.Drain() != ""; isRight && drained != (4*count < c.nodes) {
					t.Errorf("%s, %s: drains %q; %v", set, share, v.Drain(), v.Spared)
				}
			}
		}
	}
	s.check(t, "real")
}
