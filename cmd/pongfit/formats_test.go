package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOtherProgramsPairsNameTheSlowNode(t *testing.T) {
	for file, flags := range map[string][]string{
		"mpigraph-matrix.txt":   nil,
		"host-host-latency.txt": {"--columns", "src,dst,time", "--time-unit", "us"},
	} {
		args := append([]string{"check", filepath.Join("..", "..", "ingest", "testdata", file)}, flags...)
		if out := pongfitExit(t, []int{exitDegraded}, args...).Stdout; !strings.Contains(out, "To drain: ash04\n") {
			t.Errorf("%s:\n%s", file, out)
		}
	}
}

// writeMatrix writes the rates between eight hosts, n0 to n7, at 16 KiB.
func writeMatrix(t *testing.T, cell func(src, dst int) string) string {
	t.Helper()
	content := "MB/s at 16 KiB,n0,n1,n2,n3,n4,n5,n6,n7\n"
	for src := range 8 {
		content += fmt.Sprint("n", src)
		for dst := range 8 {
			content += "," + cell(src, dst)
		}
		content += "\n"
	}
	path := filepath.Join(t.TempDir(), "matrix.csv")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAMatrixShowsANodeThatFailsInOneDirectionOrAltogether(t *testing.T) {
	for name, c := range map[string]struct {
		isFaulty func(src, dst int) bool
		cell     string
	}{
		"sends slowly":    {func(src, _ int) bool { return src == 5 }, "3000"},
		"receives slowly": {func(_, dst int) bool { return dst == 5 }, "3000"},
		"is dead":         {func(src, dst int) bool { return src == 5 || dst == 5 }, ""},
	} {
		path := writeMatrix(t, func(src, dst int) string {
			if c.isFaulty(src, dst) {
				return c.cell
			}
			return fmt.Sprint(10000 + 10*((3*src+5*dst)%7))
		})
		rows := pongfitExit(t, []int{exitDegraded}, "check", path, "--csv").Stdout
		if lines := strings.Split(strings.TrimSpace(rows), "\n"); len(lines) != 2 || !strings.Contains(lines[1], ",n5,") {
			t.Errorf("n5 %s:\n%s", name, rows)
		}
	}
}

func TestEachKindOfTopologyExplainsTheSlowerPairs(t *testing.T) {
	folder := filepath.Join("testdata", "topologies")
	pairs := filepath.Join(folder, "pairs.csv")
	for _, file := range []string{"slurm-topology.yaml", "ibnetdiscover.txt"} {
		out := pongfit(t, "check", pairs, "--topology", filepath.Join(folder, file)).Stdout
		if !strings.Contains(out, "Nothing is slow or missing in 28 pairs of 8 nodes") {
			t.Errorf("%s:\n%s", file, out)
		}
	}
	other := filepath.Join(folder, "topology-names-no-host.conf")
	said := pongfitExit(t, []int{exitFailed}, "check", pairs, "--topology", other).Stderr
	if !strings.Contains(said, "names none of") || !strings.Contains(said, "ash") {
		t.Error(said)
	}
}
