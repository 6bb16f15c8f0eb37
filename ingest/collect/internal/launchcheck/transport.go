package launchcheck

import (
	"fmt"
	"slices"

	"github.com/pongfit/pongfit/ingest/collect/internal/devices"
	"github.com/pongfit/pongfit/ingest/collect/internal/layout"
	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

const (
	smallMessage = 1 << 10 // bytes
	// likeTCP is the one-way time of a small message, in seconds, above which it has hardly gone by RDMA.
	likeTCP = 6e-6
)

// Transport notices when hosts have RDMA and MPI seems not to use it.
type Transport struct {
	Layout *layout.Layout

	latencies []float64 // of the pairs between such hosts
	device    string    // one of theirs
}

// Add notes a pair's series, whose ping-pongs are in order of size.
func (t *Transport) Add(pair layout.Pair, series []table.Series) {
	device := t.rdmaOf(pair.A)
	if device == "" || t.rdmaOf(pair.B) == "" || t.Layout.IsWithinNode(pair) {
		return
	}
	i := slices.IndexFunc(series, func(s table.Series) bool { return s.Op == table.OpPingPong })
	if i >= 0 && series[i].SizeBytes.N <= smallMessage {
		t.latencies, t.device = append(t.latencies, stats.Median(series[i].Times)), device
	}
}

func (t *Transport) rdmaOf(rank int) string {
	ports := t.Layout.Places[rank].Devices
	if i := slices.IndexFunc(ports, func(d devices.Device) bool { return d.IsRDMA }); i >= 0 {
		return ports[i].Name
	}
	return ""
}

// Warning returns "" unless most of those pairs were as slow as TCP. A few slow ones are for check to find.
func (t *Transport) Warning() string {
	if len(t.latencies) == 0 {
		return ""
	}
	usual := stats.Median(t.latencies)
	if usual <= likeTCP {
		return ""
	}
	return fmt.Sprintf("the hosts have RDMA (%s), but small messages take %s, as over TCP; "+
		"check which transport this MPI chose", t.device, units.Seconds(usual))
}
