package store

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/table"
)

func regroup(t rapid.TB, pieces []table.Series) (batches [][]table.Series, spilled int64) {
	r := NewRegrouper()
	defer r.Close()
	for i := range pieces {
		if err := r.Add(&pieces[i]); err != nil {
			t.Fatal(err)
		}
	}
	err := r.Each(func(decode Batch) error {
		batch, err := decode()
		batches = append(batches, batch)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return batches, r.buckets.spilled
}

// spelt lists a series' key and samples, whichever of its columns are left to their defaults.
func spelt(s *table.Series) string {
	text := fmt.Sprint(s.Key)
	for i, t := range s.Times {
		text += fmt.Sprintln(t, s.StatusAt(i), s.StatAt(i), s.RepAt(i), s.CountAt(i), s.StartAt(i))
	}
	return text
}

// joined is what regrouping must give, in table order.
func joined(pieces []table.Series) (all []table.Series) {
	places := map[table.Key]int{}
	for i := range pieces {
		place, isKnown := places[pieces[i].Key]
		if !isKnown {
			place = len(all)
			places[pieces[i].Key], all = place, append(all, table.Series{Key: pieces[i].Key})
		}
		all[place].Append(&pieces[i])
	}
	slices.SortFunc(all, func(a, b table.Series) int { return schema.CompareKeys(&a.Key, &b.Key) })
	return all
}

func haveSameSamples(a, b table.Series) bool { return spelt(&a) == spelt(&b) }

func TestRegroupingKeepsEveryColumnOfTheKeyApart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		piece := rapid.Custom(func(t *rapid.T) table.Series {
			s := *someSeries(8, rapid.IntRange(1, 4).Draw(t, "samples"))
			if rapid.Bool().Draw(t, "has only times") {
				s = table.Series{Key: s.Key, Times: s.Times}
			}
			switch field := rapid.SampledFrom(schema.Key).Draw(t, "column").Field(&s.Key).(type) {
			case *string:
				*field = rapid.SampledFrom([]string{"", "a", "b"}).Draw(t, "text")
			case *table.Int:
				*field = rapid.SampledFrom([]table.Int{{}, table.Some(0), table.Some(1<<63 - 1)}).Draw(t, "number")
			}
			return s
		})
		pieces := rapid.SliceOfN(piece, 1, 60).Draw(t, "pieces")
		batches, _ := regroup(t, pieces)
		if want := joined(pieces); len(batches) != 1 || !slices.EqualFunc(batches[0], want, haveSameSamples) {
			t.Fatalf("got %v, want %v", batches, want)
		}
	})
}

func TestRegroupingThroughScratchSpaceKeepsTheOrderOfSamples(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var pieces []table.Series
	for i := range 3000 {
		piece := table.Series{Key: table.Key{SizeBytes: table.Some(random.IntN(20))}}
		samples := 1 + random.IntN(200)
		if i%100 == 0 {
			samples = bucketMemory / 4 // more than a bucket holds
		}
		for range samples {
			piece.Times = append(piece.Times, random.Float64())
		}
		pieces = append(pieces, piece)
	}
	batches, spilled := regroup(t, pieces)
	got := slices.Concat(batches...)
	schema.SortByKey(got, func(s *table.Series) *table.Key { return &s.Key })
	isSame := func(a, b table.Series) bool { return a.Key == b.Key && slices.Equal(a.Times, b.Times) }
	if spilled == 0 || len(batches) < 2 || !slices.EqualFunc(got, joined(pieces), isSame) {
		t.Errorf("%d series in %d batches, %d bytes spilled", len(got), len(batches), spilled)
	}
}
