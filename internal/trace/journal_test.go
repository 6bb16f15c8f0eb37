package trace

import (
	"bytes"
	"iter"
	"testing"
)

func FuzzReadJournal(f *testing.F) {
	record := func(action byte, rest string) []byte {
		return append(append([]byte{action, 0, 1, 0, 1, 0, 0, 0}, make([]byte, 8)...),
			(rest + string(make([]byte, 48)))[:48]...)
	}
	f.Add(bytes.Join([][]byte{record(1, "Init"), record(2, ""), record(3, "")}, nil))
	f.Fuzz(func(t *testing.T, journal []byte) {
		events := func(int) iter.Seq2[*Event, error] {
			return func(yield func(*Event, error) bool) {
				var all []Event
				err := ReadJournal(bytes.NewReader(journal), 0, func(e *Event) error {
					all = append(all, *e)
					return nil
				})
				for i := range all {
					if !yield(&all[i], nil) {
						return
					}
				}
				if err != nil {
					yield(nil, err)
				}
			}
		}
		s, err := (&Trace{Files: []string{"f"}, Events: events}).Survey()
		if err == nil && !(s.Compute >= 0) {
			t.Errorf("it computes for %g s", s.Compute)
		}
	})
}
