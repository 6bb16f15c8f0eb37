package pipelines

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/table"
)

func summariesOf(t *testing.T, pieces []table.Series) (all []string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "s.parquet")
	w, err := store.CreateSamples(path, store.Origin{}, false)
	for i := range pieces {
		err = errors.Join(err, w.Write(&pieces[i], nil))
	}
	job := Job{Inputs: []string{path}}
	err = errors.Join(err, w.Close(), job.EachSummary(func(s *table.Summary) error {
		all = append(all, fmt.Sprint(*s))
		return nil
	}))
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func TestRowOrderDoesNotMatter(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var rows []table.Series
	for i := range 70_000 {
		rows = append(rows, table.Series{
			Key:   table.Key{SrcHost: fmt.Sprint("n", i/7000), DstHost: "m", SizeBytes: table.Some(i / 70 % 100)},
			Times: []float64{random.ExpFloat64()}, Status: []table.Status{table.Status(random.IntN(4))},
			Starts: []int64{1 + random.Int64N(1<<60)},
		})
	}
	want := summariesOf(t, rows)
	if len(want) != 1000 {
		t.Fatalf("%d series", len(want))
	}
	// One stray row at the very end is found only after all the rest has streamed through.
	if !slices.Equal(summariesOf(t, slices.Concat(rows[1:], rows[:1])), want) {
		t.Error("moving the first row to the end changes the summaries")
	}
	random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	if !slices.Equal(summariesOf(t, rows), want) {
		t.Error("shuffling the rows changes the summaries")
	}
}
