package schema

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/pongfit/pongfit/internal/testkit"
	"github.com/pongfit/pongfit/table"
)

func TestMain(m *testing.M) { testkit.Seeded(m) }

func TestEveryKeySurvivesEncoding(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var key, got table.Key
		for _, c := range Key {
			switch v := c.Field(&key).(type) {
			case *string:
				*v = rapid.StringOf(rapid.RuneFrom([]rune("\x00\x01\x02019nµ"))).Draw(t, c.Name)
			case *table.Int:
				if rapid.Bool().Draw(t, "known") {
					*v = table.Some(rapid.Int64().Draw(t, c.Name))
				}
			}
		}
		if DecodeKey(AppendKey(nil, &key), &got); got != key {
			t.Fatalf("%+v came back as %+v", key, got)
		}
	})
}

func TestNamesSortNaturally(t *testing.T) {
	if want := []string{"", "a", "n", "n2", "n2b", "n10", "n011", "na"}; !slices.IsSortedFunc(want, CompareNames) {
		t.Errorf("sorted as %q", slices.SortedFunc(slices.Values(want), CompareNames))
	}
}
