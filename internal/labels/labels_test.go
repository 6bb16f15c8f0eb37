package labels

import (
	"maps"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/pongfit/pongfit/internal/testkit"
	"github.com/pongfit/pongfit/table"
)

func TestMain(m *testing.M) { testkit.Seeded(m) }

func TestParse(t *testing.T) {
	got, err := Parse("rail=1", " mpi = Open MPI 5", "env=TLS=rc,sm", "load=50%", "rail=1")
	if want := "env=TLS%3Drc%2Csm,load=50%25,mpi=Open MPI 5,rail=1"; got != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	for given, want := range map[string]string{
		"rail": "KEY=VALUE", "=1": "KEY=VALUE", "rail=": "no value", "a,b=1": "cannot name",
		"night=1": "column of the key", "Op=x": "column of the key", "a=1 a=2": "both",
	} {
		if _, err := Parse(strings.Fields(given)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", given, err, want)
		}
	}
}

func TestEveryValueSurvives(t *testing.T) {
	value := rapid.StringOf(rapid.RuneFrom([]rune("a2C ,=%+\\\"\n\x00µ\u0085"))).Filter(func(s string) bool {
		return s != "" && s == strings.TrimSpace(s)
	})
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.MapOf(rapid.StringMatching(`[ab][a._-]?`), value).Draw(t, "labels")
		text := Format(values)
		if !maps.Equal(Map(text), values) {
			t.Fatalf("%q came back as %q", values, Map(text))
		}
		for name, want := range values {
			rest := Without(text, name)
			if Get(text, name) != want || Get(rest, name) != "" || !Contains(text, rest) || Contains(rest, text) {
				t.Fatalf("%q without %s is %q", text, name, rest)
			}
			if merged := Merge(rest, Format(map[string]string{name: want})); merged != text {
				t.Fatalf("%q was put together as %q", text, merged)
			}
		}
	})
}

func TestOtherProgramsLabels(t *testing.T) {
	if got, err := Normalize("rail=1, load=50%,none=,"); got != "load=50%25,rail=1" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if got := Name("MPI library (v)") + " " + Name("Op"); got != "MPI_library_v label_Op" {
		t.Errorf("got the names %s", got)
	}
	if got := Conflict("a=1,b=2,c=3", "a=1,c=4"); got != "c" {
		t.Errorf("got the conflict %q", got)
	}
}

func TestWhere(t *testing.T) {
	key := table.Key{Op: "send", Night: "2026-03-01", Labels: "mpi=a%2Cb,rail=1", SizeBytes: table.Some(1024)}
	for terms, want := range map[string]bool{
		"": true, "rail=1": true, "rail=2": false, "rail=2 rail=1": true, "rail=1 op=put": false, "mpi=a,b": true,
		"rail=": false, "tls=": true, "size_bytes=1KiB": true, "nprocs=0": false, "night=2026-03-01": true,
		"labels=rail=1,mpi=a%2Cb": true, "labels=rail=1": false, "labels=": false,
	} {
		where, err := ParseWhere(strings.Fields(terms)...)
		if err != nil || where.Match(&key) != want {
			t.Errorf("%s: want %v; error %v", terms, want, err)
		}
	}
	for _, term := range []string{"rail", "night=03/01/2026", "nprocs=many", "size_bytes=big", "Op=send", "a b=1"} {
		if _, err := ParseWhere(term); err == nil {
			t.Errorf("%s was accepted", term)
		}
	}
}

func FuzzNormalize(f *testing.F) {
	f.Add("rail=1, mpi=a%2Cb,load=50%")
	f.Fuzz(func(t *testing.T, foreign string) {
		text, err := Normalize(foreign)
		if err != nil {
			return
		}
		if again, err := Normalize(text); again != text || err != nil {
			t.Errorf("%q became %q and then %q, %v", foreign, text, again, err)
		}
	})
}

func TestAChoiceNamesOnlyWhatDiffers(t *testing.T) {
	settings := Settings{}
	for _, text := range []string{"mpi=it's 5,rail=1,site=a", "rail=1,site=a", "rail=2,site=a", "rail=2,site=a"} {
		settings.Add(&table.Key{Cluster: "c", RunID: text, Labels: text})
	}
	want := `differ in mpi and rail, and a plot is made of one kind; choose with ` +
		`--where 'mpi=it'\''s 5' --where rail=1, or --where mpi= --where rail=1, or --where mpi= --where rail=2`
	if _, err := settings.Only("a plot"); err == nil || !strings.HasSuffix(err.Error(), want) {
		t.Errorf("got %v", err)
	}
}
