package boost

import (
	"bytes"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/pongfit/pongfit/internal/plogp"
	"github.com/pongfit/pongfit/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Seeded(m) }

func read(data []byte) ([]*plogp.Model, bool, error) {
	return Read(bytes.NewReader(data), int64(len(data)))
}

func TestArchivesReadBackWholeOrNotAtAll(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seconds := rapid.Float64Range(1e-9, 10)
		vector, binary := rapid.Bool().Draw(t, "vector"), rapid.Bool().Draw(t, "binary")
		models := []*plogp.Model{{}}
		if vector {
			models = append(models, &plogp.Model{}, &plogp.Model{})
		}
		for _, m := range models {
			m.L = seconds.Draw(t, "L")
			for size := range int64(rapid.IntRange(0, 2).Draw(t, "rows")) {
				r := plogp.Row{Size: size << 20, Time: rapid.Int64Range(0, 1<<40).Draw(t, "time")}
				for f := range r.Seconds {
					r.Seconds[f] = seconds.Draw(t, "field")
				}
				m.Rows = append(m.Rows, r)
			}
		}
		var archive bytes.Buffer
		if err := Write(&archive, models, vector, binary); err != nil {
			t.Fatal(err)
		}
		data := bytes.TrimSuffix(archive.Bytes(), map[bool][]byte{false: {'\n'}}[binary])
		if got, isVector, err := read(data); err != nil || isVector != vector || !reflect.DeepEqual(got, models) {
			t.Fatal(got, isVector, err)
		}
		for cut := range data {
			if got, _, err := read(data[:cut]); err == nil && len(got) > 0 {
				t.Fatalf("%q was read", data[:cut])
			}
		}
	})
}

func TestHugeClaimsAreRefused(t *testing.T) {
	for _, rest := range []string{"2000000000 2000000000 1e-06 0 1\n", "2000000000 0 0 0 1 1 1e-06\n"} {
		if _, _, err := read([]byte(textStart + " 18 0 0 " + rest)); err == nil || !strings.Contains(err.Error(), "claims 2000000000") {
			t.Errorf("%s: %v", rest, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, binary := range []bool{false, true} {
		for _, vector := range []bool{false, true} {
			var archive bytes.Buffer
			_ = Write(&archive, []*plogp.Model{{L: 1e-6, Rows: []plogp.Row{{Size: 1}, {Size: 8}}}}, vector, binary)
			f.Add(archive.Bytes())
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		models, _, _ := read(data)
		for _, m := range models {
			if err := m.Check(); err != nil {
				t.Fatal(err)
			}
		}
	})
}
