package launchcheck

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pongfit/pongfit/ingest/collect/internal/devices"
	"github.com/pongfit/pongfit/ingest/collect/internal/layout"
	"github.com/pongfit/pongfit/internal/mpi"
	"github.com/pongfit/pongfit/table"
)

// launch returns a layout with a rank for each word, on the host that it names.
func launch(hosts string) *layout.Layout {
	var places []layout.Place
	for host := range strings.FieldsSeq(hosts) {
		places = append(places, layout.Place{Host: host, Machine: host})
	}
	return layout.New(places)
}

func TestOneNameForTwoMachinesIsRefused(t *testing.T) {
	l := launch("a b b")
	if err := Names(l); err != nil {
		t.Error(err)
	}
	l.Places[2].Machine = "another"
	if err := Names(l); err == nil || !strings.Contains(err.Error(), "ranks 1 and 2") {
		t.Errorf("got %v", err)
	}
}

func TestExpectedHostsAndRanks(t *testing.T) {
	for _, c := range []struct {
		launched, expected string
		ppn                int
		says               string
	}{
		{"a a b", "", 0, "<nil>"},
		{"a.site.org b", "b.ib A A", 1, "<nil>"},
		{"a b", "a-ib b-ib", 1, "<nil>"},
		{"a b c", "localhost b 10.0.0.3", 1, "<nil>"},
		{"a a", "a b", 1, "lacks b"},
		{"a c", "a b", 1, "lacks b"},
		{"a a", "10.0.0.1 10.0.0.2", 0, "has 1 host (a), and should have 2"},
		{"a b c", "a b", 0, "has 3 hosts"},
		{"a a b", "a b", 2, "has 1 rank on b, and should have 2"},
	} {
		err := Expected(launch(c.launched), strings.Fields(c.expected), c.ppn)
		if !strings.Contains(fmt.Sprint(err), c.says) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestAnotherLibraryIsNeverSilent(t *testing.T) {
	l, same := launch("a b c"), mpi.Info{Version: "5.0"}
	if warnings := Libraries(l, []mpi.Info{same, same, same}); warnings != nil {
		t.Error(warnings)
	}
	warnings := Libraries(l, []mpi.Info{same, same, {Version: "4.1", Bypassed: "/opt/mpi/bin/orted"}})
	if len(warnings) != 2 || !strings.HasPrefix(warnings[0], "/opt/mpi/bin/orted") ||
		!strings.Contains(warnings[1], "on c ") {
		t.Error(warnings)
	}
}

func TestTimesLikeTCPsOnRDMAGetAWarning(t *testing.T) {
	warns := func(hasRDMA bool, size int64, latencies ...float64) bool {
		transport := Transport{Layout: launch("a b")}
		for rank := range 2 {
			transport.Layout.Places[rank].Devices = []devices.Device{{Name: "eth0"}, {Name: "mlx5_0:1", IsRDMA: hasRDMA}}
		}
		for _, latency := range latencies {
			key := table.Key{Op: table.OpPingPong, SizeBytes: table.Some(size)}
			transport.Add(layout.Pair{A: 0, B: 1}, []table.Series{{Key: key, Times: []float64{latency}}})
		}
		return strings.Contains(transport.Warning(), "mlx5_0:1")
	}
	if !warns(true, 8, 12e-6, 15e-6, 14e-6) {
		t.Error("no warning at 14 µs")
	}
	if warns(true, 8, 1e-6, 2e-6, 90e-6) || warns(false, 8, 15e-6) || warns(true, 1<<20, 90e-6) {
		t.Error("a warning for one slow pair, without RDMA, or for large messages")
	}
}
