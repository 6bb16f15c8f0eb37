package ingest

import (
	"cmp"
	"math"
	"strconv"

	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// Each direction of an iperf3 test becomes one row: the total of all its streams, as received.

// severalStreams is the count where only their sum was kept.
const severalStreams = -1

// iperfTest is what the text and the JSON both say of a test.
type iperfTest struct {
	client, server string
	protocol       string
	streams        int   // in one direction
	blockSize      int64 // 0 if unknown
	paced          bool
	bothWays       bool

	toServer, toClient float64 // in bytes a second; NaN for a direction that was not run
}

func (t *iperfTest) add(r *reader) {
	op, size := ops.Stream, int64(128<<10)
	switch {
	case t.protocol == "udp": // sent at a chosen rate, 1 Mbit/s by default, which says nothing of the link's
		op, size = "udp_stream", 1460
	case t.paced:
		op = "paced_stream"
	}
	if t.bothWays {
		op = "bidirectional_" + op
	}
	if t.blockSize == 0 && r.Size.N == 0 {
		r.rule("iperf3: the text gives no size, so the default block of " + units.Size(size) + " stands for it")
	}
	size = cmp.Or(t.blockSize, r.Size.N, size)
	variant := t.protocol
	if t.streams > 1 {
		variant += " streams=" + strconv.Itoa(t.streams)
	} else if t.streams == severalStreams {
		variant += " streams"
	}

	key := r.keyOf(op, table.MetricGap, variant)
	knowsHosts := t.client != "" && t.server != ""
	if !knowsHosts || r.Hosts != nil || r.HostPattern != nil { // what the user says of the hosts comes first
		key = r.begin(op, table.MetricGap, variant, true)
	}
	hasOwnHosts := key.SrcHost == "" && knowsHosts
	if hasOwnHosts {
		key.RunID, key.SrcHost, key.DstHost = r.runID, t.client, t.server
	}
	back := key
	back.SrcHost, back.DstHost = key.DstHost, key.SrcHost
	if back.SrcHost == "" {
		back.Variant += " reverse"
	}

	r.rule("iperf3: the total rate of a direction's streams, as received, stored as the time per block")
	addDirection := func(key table.Key, rate float64) {
		if math.IsNaN(rate) {
			return
		}
		if hasOwnHosts {
			key.RunID = r.ownRunID(&key)
		}
		r.addRate(&key, size, rate, 0)
	}
	addDirection(key, t.toServer)
	addDirection(back, t.toClient)
}
