package store

import (
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/table"
)

func versionOf(t *testing.T, path string) (version string) {
	t.Helper()
	f, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	return *f.parquet.MetaData().KeyValueMetadata().FindValue(keyVersion)
}

// amid hands on many items without labels, with one among them that has the labels, in neither the first row group
// nor the last.
func amid[T any](labels string, item func(table.Key) *T) func(func(*T) error) error {
	return func(write func(*T) error) (err error) {
		for i := 0; err == nil && i < 40_000; i++ {
			key := table.Key{SizeBytes: table.Some(i)}
			if i == 20_000 {
				key.Labels = labels
			}
			err = write(item(key))
		}
		return err
	}
}

func TestOnlyATableWithLabelsIsFormat2(t *testing.T) {
	path := filepath.Join(t.TempDir(), "t.parquet")
	for labels, want := range map[string]string{"": "1", "rail=1": "2"} {
		for name, write := range map[string]func() error{
			Samples: func() error { //nolint:unparam // the table's other writers can fail
				labelled := someSeries(8, 3)
				labelled.Labels = labels
				writeSamples(t, path, labelled, someSeries(9, groupRows), someSeries(10, 3))
				return nil
			},
			Summaries: func() error {
				return WriteSummaries(path, Origin{},
					amid(labels, func(k table.Key) *table.Summary { return &table.Summary{Key: k} }))
			},
			Histograms: func() error {
				return WriteHistograms(path, Origin{}, amid(labels, func(k table.Key) *table.Histogram {
					return &table.Histogram{Key: k, Bins: []table.Bin{{N: 1}}}
				}))
			},
			Models: func() error {
				return WriteModels(path, Origin{}, amid(labels, func(k table.Key) *table.Model { return &table.Model{Key: k} }))
			},
			Topology: func() error {
				return WriteTable(path, Topology, Origin{}, schema.Topology, []table.Membership{{Labels: labels}, {}})
			},
			Findings: func() error {
				return WriteTable(path, Findings, Origin{}, schema.Findings, []table.Finding{{Labels: labels}, {}})
			},
			"a footer's runs": func() error {
				origin := Origin{Runs: []table.Run{{Labels: labels}}}
				return WriteTable(path, Summaries, origin, schema.Summaries[:1], []table.Summary{{}})
			},
		} {
			if err := write(); err != nil {
				t.Fatal(name, err)
			}
			if got := versionOf(t, path); got != want {
				t.Errorf("%s with the labels %q: format %s", name, labels, got)
			}
		}
	}
}

func TestARunIsFormat2FromItsFirstLabelOn(t *testing.T) {
	labelled := someSeries(8, 3)
	labelled.Labels = "rail=1"
	addPlain := func(r *Run) error { return r.Write(someSeries(8, 3)) }
	for name, addLabelled := range map[string]func(*Run) error{
		"samples": func(r *Run) error { return r.Write(labelled) },
		"models":  func(r *Run) error { return r.AddModels([]table.Model{{Key: labelled.Key}}) },
		"its own": func(r *Run) error { //nolint:unparam // the table's other steps can fail
			r.Labels = labelled.Labels
			return nil
		},
	} {
		dir := t.TempDir()
		var versions []int
		for _, add := range []func(*Run) error{addPlain, addLabelled, addPlain} {
			run, err := CreateRun(dir, Manifest{Kind: Imported})
			if err != nil {
				t.Fatal(err)
			}
			err = errors.Join(add(run), run.Publish())
			run.Close()
			m, readErr := ReadManifest(dir)
			if err != nil || readErr != nil {
				t.Fatal(err, readErr)
			}
			versions = append(versions, m.FormatVersion)
		}
		if fmt.Sprint(versions) != "[1 2 2]" {
			t.Errorf("labels in %s: formats %v", name, versions)
		}
	}
}
