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

func TestACoderAgreesWithThePlainEncodingWhicheverColumnChanges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var key table.Key
		var encoder, decoder KeyCoder
		for range 30 {
			column := Key[rapid.IntRange(0, len(Key)-1).Draw(t, "column")]
			switch v := column.Field(&key).(type) {
			case *string:
				*v = rapid.StringOf(rapid.RuneFrom([]rune("\x0019n"))).Draw(t, column.Name)
			case *table.Int:
				*v = table.Some(rapid.Int64().Draw(t, column.Name))
			}
			for _, size := range []table.Int{table.Some(1 << 20), {}, table.Some(0), key.SizeBytes} {
				key.SizeBytes = size
				encoded := encoder.Encode(&key)
				if !slices.Equal(encoded, AppendKey(nil, &key)) || *decoder.Decode(encoded) != key {
					t.Fatalf("%+v", key)
				}
			}
		}
	})
}
