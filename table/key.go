// Package table holds the rows that pongfit's stages hand to each other.
//
// Times are seconds and sizes are bytes. An unknown value is stored as null,
// and is here an empty string, the zero [Int], a NaN or the zero time.
package table

import (
	"strconv"
	"strings"
	"time"
)

// Int is an integer that may be unknown, as its zero value is.
type Int struct {
	N     int64
	Known bool
}

// Some returns n as a known Int.
func Some[T ~int | ~int64](n T) Int { return Int{N: int64(n), Known: true} }

// Key says what was measured, and where. Samples with equal keys are one series.
type Key struct {
	Cluster string
	Night   string // YYYY-MM-DD
	RunID   string
	Source  string // native, synth, osu, ...

	Op      string // what ran
	Metric  string // what was timed
	Variant string // send mode, window kind, ...
	// Labels are the user's own dimensions, sorted by name: "mpi=ompi5,rail=1".
	// In a value, commas, "=", "%" and control characters are percent-encoded.
	Labels string

	SrcHost, DstHost string
	SrcRank, DstRank Int

	NProcs      Int
	PPN         Int // ranks per node
	Concurrency Int // transfers planned to run at once
	Attempt     Int // 0, or the number of the retest
	ProblemSize Int
	Flops       Int
	SizeBytes   Int // one message's payload
	Msgs        Int // messages per operation
}

// Values of Key.Op and Key.Metric.
const (
	OpPingPong  = "pingpong" // with MetricHalfRTT, always one pair's one-way time
	OpBisect    = "bisect"   // probes taken while searching for a protocol switch
	OpPLogP     = "plogp"
	OpSuperstep = "superstep" // Msgs puts of SizeBytes from each rank, and a fence
	OpSend      = "send"      // one message, timed on a global clock; the variant is the call
	OpPRTT      = "prtt"      // gaps and overheads from Netgauge's parametrised round trips
	OpKernel    = "kernel"    // computing alone; the variant names it

	KernelVector = "vector" // the variant whose rate is BSP's r

	MetricHalfRTT       = "half_rtt"
	MetricRankMax       = "rank_max"       // the slowest rank's own time
	MetricOneWay        = "one_way"        // from a send's start to its receive's end
	MetricSpan          = "span"           // from the first rank's start to the last one's end
	MetricRankTime      = "rank_time"      // one rank's own time
	MetricRankMean      = "rank_mean"      // the mean of the ranks' own times
	MetricExchange      = "exchange"       // a program's communication, on the rank that came to it last
	MetricOS            = "os"             // a send call
	MetricOR            = "or"             // the receive of a message that has arrived
	MetricRTT           = "rtt"            // a message and an empty reply
	MetricGap           = "gap"            // one message of a flood
	MetricUnmatchedSend = "unmatched_send" // a send whose receive is held back; it times out unless it is eager
)

// IsNight reports whether s is a date as Key.Night holds it.
func IsNight(s string) bool {
	_, err := time.Parse(time.DateOnly, s)
	return err == nil
}

// End is one side of a pair.
type End struct {
	Host string
	Rank Int
}

// String returns host:rank, or as much of it as is known.
func (e End) String() string {
	switch {
	case e.Rank.Known && e.Host == "":
		return strconv.FormatInt(e.Rank.N, 10)
	case e.Rank.Known:
		return e.Host + ":" + strconv.FormatInt(e.Rank.N, 10)
	case e.Host == "":
		return "?"
	}
	return e.Host
}

// Src returns the side that sent first.
func (k *Key) Src() End { return End{k.SrcHost, k.SrcRank} }

// Dst returns the side that received first.
func (k *Key) Dst() End { return End{k.DstHost, k.DstRank} }

// Label names the key's pair for people, as --pair takes it: with ranks only
// where the hosts do not tell the two sides apart. A key without a pair is
// named by its process count or its run.
func (k *Key) Label() string {
	switch {
	case k.SrcHost != k.DstHost && k.SrcHost != "" && k.DstHost != "":
		return k.SrcHost + "," + k.DstHost
	case k.Src() != End{} && k.Dst() == End{}:
		return k.Src().String()
	case k.Src() != End{} || k.Dst() != End{}:
		return k.Src().String() + "," + k.Dst().String()
	case k.NProcs.Known:
		return strconv.FormatInt(k.NProcs.N, 10) + " ranks"
	case k.RunID != "":
		return k.RunID
	}
	return "unknown pair"
}

// IsPair reports whether text names the key's pair: two hosts or host:rank, in
// either order and with a comma between, or the key's Label.
func (k *Key) IsPair(text string) bool {
	for i := range len(text) {
		if a, b := text[:i], text[i+1:]; text[i] == ',' && (k.Src().is(a) && k.Dst().is(b) || k.Src().is(b) && k.Dst().is(a)) {
			return true
		}
	}
	return k.SrcHost == "" && text == k.Label()
}

func (e End) is(name string) bool {
	rank, isHost := strings.CutPrefix(name, e.Host)
	return isHost && name != "" && (rank == "" || e.Rank.Known && name == e.String())
}
