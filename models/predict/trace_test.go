package predict

import (
	"strings"
	"testing"
)

func TestTracesOfComplexAndFortranTypesAndShortGathers(t *testing.T) {
	logGP := Options{LogGP: &LogGP{1e-6, 1e-6, 0, 1e-9, 0, 64}}
	whole := func(lines string) string { return "0 init\n1 init\n" + lines + "\n0 finalize\n1 finalize" }
	seconds := func(lines string) float64 { return run(t, whole(lines), 0, Data{}, logGP).Time }
	for lines, inBytes := range map[string]string{
		"0 send 1 0 1000 26\n1 recv 0 0 1000 26":          "0 send 1 0 16000 6\n1 recv 0 0 16000 6",
		"0 send 1 0 1000 40\n1 recv 0 0 1000 40":          "0 send 1 0 8000 6\n1 recv 0 0 8000 6",
		"0 gather 1000 1000 0 1 1\n1 gather 1000 0 1 -1":  "0 gather 4000 4000 0 6 6\n1 gather 4000 4000 0 6 6",
		"0 gather 1000 1 1 1\n1 gather 1000 1000 1 1 1":   "0 gather 4000 4000 1 6 6\n1 gather 4000 4000 1 6 6",
		"0 scatter 100 100 0 0 0\n1 scatter 0 100 0 -1 0": "0 scatter 800 800 0 6 6\n1 scatter 800 800 0 6 6",
	} {
		if got, want := seconds(lines), seconds(inBytes); got != want || got <= 0 {
			t.Errorf("%q takes %g s, and %g s in bytes", lines, got, want)
		}
	}
	for lines, want := range map[string]string{
		"0 send 1 0 1 -1":               "f:3: the trace does not say how large a derived datatype",
		"0 alltoallv 2 1 1 2 1 1 -1 -1": "f:3: the trace does not say how large a derived datatype",
		"0 recv 1 0 1 6":                "leave out calls with MPI_PROC_NULL",
		"0 send 1 0 1 60":               "f:3: 60 is none of SimGrid's datatypes",
	} {
		if _, _, err := try(whole(lines), 0, Data{}, logGP); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", lines, err)
		}
	}
}
