package tuning

import "testing"

func TestAnAlgorithmOfALaterOpenMPIGoesIntoNoRule(t *testing.T) {
	l := UsualOpenMPI()
	l.Algorithms["allgather"] = append(l.Algorithms["allgather"], Algorithm{Name: "sparbit", Number: 7})
	if later, known := l.Hazard("allgather", "sparbit"), l.Hazard("allgather", "bruck"); later == "" || known != "" {
		t.Errorf("sparbit has the hazard %q, and bruck %q", later, known)
	}
}
