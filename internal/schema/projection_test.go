package schema

import (
	"reflect"
	"strings"
	"testing"

	"github.com/pongfit/pongfit/table"
)

// fullKey has a value in every field, also in any that no list of columns knows yet.
func fullKey(t *testing.T) table.Key {
	var key table.Key
	for field, value := range reflect.ValueOf(&key).Elem().Fields() {
		switch target := value.Addr().Interface().(type) {
		case *string:
			*target = field.Name
		case *table.Int:
			*target = table.Some(1 + field.Index[0])
		default:
			t.Fatalf("Key.%s is neither a string nor an Int", field.Name)
		}
	}
	return key
}

// columnsIn names the columns of a projected key that are still filled, and those that are blank.
func columnsIn(key table.Key) (kept, blanked string) {
	for _, column := range Key {
		if reflect.ValueOf(column.Field(&key)).Elem().IsZero() {
			blanked += " " + column.Name
		} else {
			kept += " " + column.Name
		}
	}
	return strings.TrimSpace(kept), strings.TrimSpace(blanked)
}

func TestEveryFieldIsAColumnAndSorts(t *testing.T) {
	full := fullKey(t)
	var copied, decoded table.Key
	for _, column := range Key {
		reflect.ValueOf(column.Field(&copied)).Elem().Set(reflect.ValueOf(column.Field(&full)).Elem())
	}
	if copied != full {
		t.Errorf("Key's columns lack a field: they hold only %+v", copied)
	}
	DecodeKey(AppendKey(nil, &full), &decoded)
	if decoded != full {
		t.Errorf("inOrder lacks a field: it holds only %+v", decoded)
	}
}

func TestWhatEachProjectionKeeps(t *testing.T) {
	full := fullKey(t)
	for projection, want := range map[Projection]string{
		AcrossClusters: "cluster",
		AcrossNights:   "night",
		AcrossRuns:     "run_id",
		AcrossSources:  "source",
		AcrossAttempts: "attempt",
		AcrossLaunches: "run_id source attempt",
		AcrossPairs:    "src_host dst_host src_rank dst_rank",
		AcrossLayouts:  "nprocs ppn",
		AcrossLoads:    "concurrency",
		AcrossOps:      "op variant",
		AcrossMetrics:  "metric",
		AcrossProblems: "problem_size flops",
		AcrossSizes:    "size_bytes",
		AcrossMsgs:     "msgs",
	} {
		if _, blanked := columnsIn(projection.Of(&full)); blanked != want {
			t.Errorf("the projection across %s blanks %s", want, blanked)
		}
	}
	for want, key := range map[string]table.Key{
		"labels":                           (^Projection(0)).Of(&full),
		"cluster labels":                   Setting(&full),
		"cluster night labels":             Scope(&full),
		"cluster op metric variant labels": Kind(&full),
		"cluster night run_id source labels src_host dst_host src_rank dst_rank nprocs ppn attempt": Subject(&full),
	} {
		if kept, _ := columnsIn(key); kept != want {
			t.Errorf("a projection keeps %s, and should keep %s", kept, want)
		}
	}
}

// Streaming code takes a change of scope or subject for its end, so their columns must lead the order.
func TestScopesAndSubjectsLieTogether(t *testing.T) {
	full := fullKey(t)
	for name, key := range map[string]table.Key{"Scope": Scope(&full), "Subject": Subject(&full)} {
		pastIt := false
		visit := func(filled bool) {
			if filled && pastIt {
				t.Errorf("%s keeps a column that inOrder puts after one that it blanks", name)
			}
			pastIt = pastIt || !filled
		}
		inOrder(&key, func(s *string) { visit(*s != "") }, func(n *table.Int) { visit(n.Known) })
	}
}
