package provenance

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/pongfit/pongfit/table"
)

func TestFormat1IsReadWhole(t *testing.T) {
	paths, _ := filepath.Glob("../../cmd/pongfit/testdata/format1/data/samples/*/*/run.json")
	collected := 0
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var manifest struct {
			Kind       string
			Provenance json.RawMessage
		}
		if err := json.Unmarshal(data, &manifest); err != nil {
			t.Fatal(err)
		}
		record := Parse(manifest.Provenance)
		if manifest.Kind != "collect" {
			if setup := record.Setup("v1"); setup != nil {
				t.Errorf("%s was not collected, but has the setup %v", path, setup)
			}
			continue
		}
		collected++
		again, _ := json.Marshal(record)
		var got, want any
		_ = json.Unmarshal(again, &got)
		_ = json.Unmarshal(manifest.Provenance, &want)
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n got %v\nwant %v", path, got, want)
		}
	}
	if collected == 0 {
		t.Fatal("found no collected run")
	}
}

func TestSetup(t *testing.T) {
	record := Parse([]byte(`{
		"settings": {"confidence": 0.9},
		"mpi": {"library": "/lib/libmpich.so.12", "version": "MPICH Version:\t4.0.2\nMPICH Release date: 2022, April"},
		"transport_settings": {"UCX_TLS": "tcp"}, "kernel": "6.1", "timer": {"source": "tsc"},
		"placement": [{"host": "b"}, {"host": "a"}, {"host": "b"}]}`))
	want := map[string]string{
		"MPI": "MPICH Version: 4.0.2", "MPI library": "/lib/libmpich.so.12",
		"kernel": "6.1", "clock": "tsc", "pongfit": "v1", "UCX_TLS": "tcp",
	}
	if got := record.Setup("v1"); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if hosts := record.Hosts(); !slices.Equal(hosts, []string{"a", "b"}) || record.Confidence() != 0.9 {
		t.Errorf("hosts %v, confidence %v", hosts, record.Confidence())
	}
}

func TestFromOldMessages(t *testing.T) {
	for reason, want := range map[string]string{
		"": "",
		"the pair a:0,b:1 stalled for 2s, with no sign of life from b:1": Stalled,
		"the time limit of 1s was reached":                               TimeLimit,
		"this launch lacked n3":                                          HostsMissing,
		"it was told to stop":                                            Signal,
		"it was killed":                                                  Killed,
		"writing /data/stalled/time limit: no space left":                Failed,
	} {
		if got, _ := FromOldMessages(reason, nil); got != want {
			t.Errorf("%q: got %q, want %q", reason, got, want)
		}
	}
	_, got := FromOldMessages("", []string{
		"a.txt:3: transport warning from n1, 41 times: UCX WARN: no device",
		"a.txt:9: transport warning: openib failed",
		"a.txt:12: a table is cut short",
	})
	want := []table.TransportWarning{
		{Host: "n1", Count: 41, Text: "UCX WARN: no device"},
		{Count: 1, Text: "openib failed"},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
