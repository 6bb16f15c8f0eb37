package loaded

import (
	"fmt"
	"math"
	"strconv"

	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// Table is how the models of one name are shown to people.
type Table struct {
	Model    string
	Title    string
	Headings []string
	Row      func(*table.Model) []string
}

// Tables lists them.
var Tables = []Table{
	{
		BisectionModel, "Effective bisection bandwidth",
		[]string{"size", "streams", "effective bisection bandwidth", "95% interval", "from one half to the other"},
		bisectionRow,
	},
	{
		UplinkModel, "Uplinks",
		[]string{"uplink", "size", "streams", "capacity", "95% interval", "their rates alone", "oversubscription"},
		uplinkRow,
	},
	{
		CongestionModel, "Congestion",
		[]string{"timed", "load", "quiet", "loud", "slowdown of the median", "of the 99th percentile"},
		congestionRow,
	},
}

func rateInterval(p table.Param) string {
	if math.IsNaN(p.CILo + p.CIHi) {
		return "-"
	}
	return units.Rate(p.CILo) + " to " + units.Rate(p.CIHi)
}

// factor prints a ratio with its interval.
func factor(p table.Param) string {
	switch {
	case math.IsNaN(p.Value):
		return "-"
	case math.IsNaN(p.CILo + p.CIHi):
		return fmt.Sprintf("%.2f", p.Value)
	}
	return fmt.Sprintf("%.2f (%.2f to %.2f)", p.Value, p.CILo, p.CIHi)
}

func bisectionRow(m *table.Model) []string {
	return []string{
		units.Size(m.SizeBytes.N), strconv.FormatInt(m.Concurrency.N, 10),
		units.Rate(m.Value(Rate)) + " a stream", rateInterval(Param(m, Rate)), units.Rate(m.Value(Bandwidth)),
	}
}

func uplinkRow(m *table.Model) []string {
	capacity := units.Rate(m.Value(Capacity))
	if !isFull(m) {
		capacity += " or more"
	}
	return []string{
		m.Variant, units.Size(m.SizeBytes.N), strconv.FormatInt(m.Concurrency.N, 10),
		capacity, rateInterval(Param(m, Capacity)), units.Rate(m.Value(Demand)), factor(Param(m, Oversubscription)),
	}
}

var timedBy = map[string]string{
	ops.CongestedPingPong: "latency", ops.CongestedStream: "bandwidth", ops.CongestedAllreduce: "allreduce",
}

// Timed says what the victims timed for a model of congestion.
func Timed(m *table.Model) string { return timedBy[m.Op] }

func congestionRow(m *table.Model) []string {
	shown := units.Seconds
	if ops.IsRate(&m.Key) {
		shown = func(seconds float64) string { return units.Rate(float64(m.SizeBytes.N) / seconds) }
	}
	return []string{
		Timed(m) + " at " + units.Size(m.SizeBytes.N), m.Variant, shown(m.Value(QuietTime)), shown(m.Value(LoudTime)),
		factor(Param(m, Slowdown)), factor(Param(m, TailSlowdown)),
	}
}
