package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pongfit/pongfit/internal/testkit"
)

// The link has a delay, since without one the two calls overlap, which SimGrid cannot express.
func TestSimGridGivesTheMeasuredOverheadsAndPingPong(t *testing.T) {
	testkit.Need(t, testkit.OpenMPI.Launcher(), "smpicc", "vde_switch")
	bed, dir := testkit.NeedTestbed(t, 2), t.TempDir()
	if err := bed.Do("delay", 2, 1); err != nil {
		t.Fatal(err)
	}
	const sizes = "0,8,512,4096,16384,131072"
	for collector, flags := range map[string]string{"pingpong": "", "plogp": "--gaps derived"} {
		command := []string{self(t), "collect", collector, "--sizes", sizes, "--reps", "8", "-o",
			filepath.Join(dir, collector)}
		testkit.Run(t, "", bed.Launch(testkit.OpenMPI, 1, append(command, strings.Fields(flags)...)...)...)
	}
	platform := wantSimulated(t, "", filepath.Join(dir, "pingpong"), filepath.Join(dir, "plogp"), "--model", "piecewise")
	threshold := where(rowsOf(t, "fit", filepath.Join(dir, "plogp"), "--model", "loggp"), "param", "S")[0].Num("value") + 1
	if !strings.Contains(testkit.Read(t, platform, "platform.xml"),
		fmt.Sprintf(`async-small-thresh" value="%.0f"`, threshold)) {
		t.Errorf("the platform lacks the threshold %.0f", threshold)
	}

	program := filepath.Join(dir, "overheads")
	testkit.Run(t, "", "smpicc", "-Wall", "-Wextra", "-Werror", "testdata/overheads.c", "-o", program)
	eager := []float64{0, 8, 512, 4096, 16384}
	command := strings.Fields("smpirun -np 2 -platform platform.xml -hostfile hostfile --cfg=smpi/simulate-computation:no")
	command = append(append(command, program), strings.Fields(strings.Trim(fmt.Sprint(eager), "[]"))...)
	simulated := numbersIn(t, testkit.Run(t, platform, command...).Stdout)
	measured := rowsOf(t, "fit", filepath.Join(dir, "plogp"), "--model", "plogp")
	for i, size := range eager {
		for k, param := range []string{"os", "or"} {
			want := where(where(measured, "param", param), "size_lo_bytes", size)[0].Num("value")
			testkit.Near(t, fmt.Sprint(param, " at ", size), simulated[2*i+k], want, 0.01)
		}
	}
}
