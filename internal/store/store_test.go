package store

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/pongfit/pongfit/internal/testkit"
	"github.com/pongfit/pongfit/table"
)

func someSeries(size int64, n int) *table.Series {
	s := &table.Series{Key: table.Key{Op: "send", Metric: "one_way", SrcHost: "a", SizeBytes: table.Some(size)}}
	for i := range n {
		s.Times, s.Status = append(s.Times, float64(i)*1e-9), append(s.Status, table.Status(i%5))
		s.Stats, s.Counts = append(s.Stats, table.Stat(i%4)), append(s.Counts, int64(i%3))
		s.Reps, s.Starts = append(s.Reps, int64(2*i)), append(s.Starts, int64(i%2)*(1<<60+1))
	}
	s.Times[0] = math.NaN()
	return s
}

func writeSamples(t testing.TB, path string, all ...*table.Series) {
	t.Helper()
	w, err := CreateSamples(path, Origin{}, false)
	for _, s := range all {
		err = errors.Join(err, w.Write(s, nil))
	}
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
}

func readSamples(path string) (all []table.Series, err error) {
	f, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	err = f.ReadSamples(true, func(decode Batch, _ int64) error {
		batch, err := decode()
		for _, s := range batch {
			if len(all) == 0 || all[len(all)-1].Key != s.Key {
				all = append(all, table.Series{Key: s.Key})
			}
			all[len(all)-1].Append(&s)
		}
		return err
	})
	return all, err
}

func TestSamplesComeBackWhole(t *testing.T) {
	testkit.NotShort(t)
	path := filepath.Join(t.TempDir(), "s.parquet")
	want := []*table.Series{someSeries(0, 7), someSeries(1, ownRows+9), someSeries(2, 5)}
	want[2].SrcHost, want[2].DstRank = "", table.Some(0)
	writeSamples(t, path, want...)
	got, err := readSamples(path)
	if err != nil || len(got) != len(want) {
		t.Fatal(len(got), err)
	}
	for i := range want {
		if fmt.Sprint(got[i]) != fmt.Sprint(*want[i]) {
			t.Errorf("series %d changed", i)
		}
	}
}

func TestSorterSpillsAndKeepsTiesInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	s := newRecordSorter(1000)
	defer s.Close()
	var want []string
	for i := range 5000 {
		key, value := fmt.Sprintf("%03d", random.IntN(300)), fmt.Sprintf("%05d", i)
		if err := s.Add([]byte(key), []byte(value)); err != nil {
			t.Fatal(err)
		}
		want = append(want, key+value)
	}
	slices.Sort(want)
	for range 2 {
		var got []string
		err := s.Each(func(key, value []byte) error {
			got = append(got, string(key)+string(value))
			return nil
		})
		if err != nil || len(s.ends) < 30 || !slices.Equal(got, want) {
			t.Fatalf("%d records from %d stretches, in order: %v, %v", len(got), len(s.ends), slices.IsSorted(got), err)
		}
	}
}

func TestARunHasOneWriter(t *testing.T) {
	dir := t.TempDir()
	first, err := CreateRun(dir, Manifest{Kind: Imported})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := CreateRun(dir, Manifest{Kind: Imported}); !errors.Is(err, ErrLocked) {
		t.Errorf("a second writer: %v", err)
	}
	first.Close()
	second, err := CreateRun(dir, Manifest{Kind: Imported})
	if err != nil {
		t.Fatalf("after the first has gone: %v", err)
	}
	second.Close()
}

func TestAKilledCollectorKeepsAnUnlistedPart(t *testing.T) {
	dir := t.TempDir()
	run, err := CreateRun(dir, Manifest{Kind: Collected})
	if err != nil {
		t.Fatal(err)
	}
	defer run.Close()
	if err := errors.Join(run.Write(someSeries(8, 10)), run.endPart(), run.Write(someSeries(9, 10))); err != nil {
		t.Fatal(err)
	}
	if m, err := ReadManifest(dir); err != nil || len(m.Parts) != 1 || m.Parts[0].Rows != 10 || m.Status != Running {
		t.Errorf("%+v, %v", m, err)
	}
}

func FuzzParquet(f *testing.F) {
	path := filepath.Join(f.TempDir(), "s.parquet")
	writeSamples(f, path, someSeries(0, 7), someSeries(1, 3))
	// Under another name the checksum is not looked at, and the decoders are reached.
	f.Add([]byte(strings.ReplaceAll(testkit.Read(f, path), createdBy, "another")))
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := os.WriteFile(path, data, 0o644); err != nil {
			t.Fatal(err)
		}
		if _, err := readSamples(path); err != nil && !strings.Contains(err.Error(), path) {
			t.Fatalf("the error does not name the file: %v", err)
		}
	})
}

func FuzzManifest(f *testing.F) {
	f.Add([]byte(`{"format_version":1,"parts":[{"file":"part-00000.parquet"}]}`))
	f.Add([]byte(`{"format_version":1,"parts":[{"file":"../x"}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := parseManifest("run.json", data)
		isOutside := func(p Part) bool { return !filepath.IsLocal(p.File) }
		if err == nil && (m.FormatVersion < 1 || m.FormatVersion > FormatVersion || slices.ContainsFunc(m.Parts, isOutside)) {
			t.Fatalf("accepted %+v", m)
		}
	})
}

func TestRunsSurviveTheirEncoding(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var want runs
		width := rapid.IntRange(1, 31).Draw(t, "width")
		for _, n := range rapid.SliceOfN(rapid.SampledFrom([]int32{1, 1, 1, 2, 7, 8, 9, 300}), 1, 700).Draw(t, "lengths") {
			want.add(rapid.Int32Range(0, 1<<width-1).Draw(t, "value"), n)
		}
		if got, err := decodeHybrid(nil, appendHybrid(nil, want, width), width, want.length()); err != nil || !slices.Equal(got, want) {
			t.Fatal(got, want, err)
		}
	})
}
