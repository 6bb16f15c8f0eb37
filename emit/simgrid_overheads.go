package emit

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/plogp"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/models"
	"github.com/pongfit/pongfit/table"
)

// SimGrid adds the time in a send call and in a receive to that of the transfer. A ping-pong holds all three, so the
// factors are fitted to what is left of it. From the eager limit on, SimGrid charges a blocking call nothing.

// overheads is a pair's one-way time, taken apart.
type overheads struct {
	send, receive, transfer models.Curve
	threshold               int64 // the first size that waits for its receive; 0 if unknown
}

// simGridThreshold is SimGrid's own.
const simGridThreshold = 65536

// mostOverhead is the share of a one-way time that the two calls may take, since a transfer needs some of its own.
const mostOverhead = 0.98

func (s *overheads) at(size int64) float64 {
	if s.send == nil {
		return 0
	}
	return s.send.Time(size) + s.receive.Time(size)
}

// overheadsOf takes the chosen pair's time apart, as far as the other models and the input's probes allow.
func overheadsOf(src Source, chosen *fit, others []table.Model, o *Options) (*overheads, error) {
	split := &overheads{transfer: chosen.Curve}
	if m := besidePair(chosen, others, "loggp"); m != nil {
		for _, p := range m.Params {
			if p.Name == "S" && p.CIHi >= p.Value { // both ends are known
				split.threshold = int64(p.Value) + 1
			}
		}
	}
	probed, err := probedThreshold(src, chosen)
	if probed > 0 {
		split.threshold = probed
	}
	if m := besidePair(chosen, others, plogp.Name); m != nil {
		if calls, err := plogp.FromParams(m.Params); err == nil {
			split.takeOff(calls, o)
		}
	}
	return split, err
}

// besidePair returns a model of the chosen pair, or else the middle one of the pairs that are like it.
func besidePair(chosen *fit, all []table.Model, name string) *table.Model {
	var like []*table.Model
	for i := range all {
		m := &all[i]
		isLike := schema.Scope(&m.Key) == schema.Scope(&chosen.Key) &&
			(m.SrcHost == m.DstHost) == (chosen.SrcHost == chosen.DstHost)
		if m.Name != name || m.Status != table.Fitted || m.Class != "" || !isLike {
			continue
		}
		if m.IsPair(chosen.Label()) {
			return m
		}
		like = append(like, m)
	}
	if like == nil {
		return nil
	}
	slices.SortStableFunc(like, func(a, b *table.Model) int { return cmp.Compare(a.Value("L"), b.Value("L")) })
	return like[len(like)/2]
}

// probedThreshold returns the size at which a send of the pair began to wait, if a ping-pong found that to the byte.
func probedThreshold(src Source, chosen *fit) (threshold int64, err error) {
	isProbe := func(k *table.Key) bool {
		return k.Metric == table.MetricUnmatchedSend && k.Src() == chosen.Src() && k.Dst() == chosen.Dst() &&
			schema.Scope(k) == schema.Scope(&chosen.Key)
	}
	returned := map[int64]bool{}
	err = src.Summaries(isProbe, func(s *table.Summary) {
		returned[s.SizeBytes.N] = s.N > 0
		if s.N == 0 && returned[s.SizeBytes.N-1] {
			threshold = s.SizeBytes.N
		}
	})
	return threshold, err
}

// takeOff splits the transfer's curve. The three parts add up to it at every size, and the calls have their measured
// times at each size where those were measured, unless they overlap in reality.
func (s *overheads) takeOff(calls *plogp.Model, o *Options) {
	whole, end := s.transfer, cmp.Or(s.threshold, simGridThreshold)
	starts := map[int64]bool{0: true, end: true}
	for _, segment := range whole {
		starts[min(segment.From, end)] = true
	}
	for _, row := range calls.Rows {
		if math.IsNaN(row.Seconds[plogp.OS] + row.Seconds[plogp.OR]) {
			return
		}
		starts[min(row.Size, end)] = true
	}
	if end > 2 { // no bound lies between 0 and 1 byte, so one line has to pass through both
		delete(starts, 1)
		starts[2] = true
	}
	worstOverlap := 1.0
	callsAt := func(size int64) (send, receive float64) {
		send, receive = max(calls.At(plogp.OS, size), 0), max(calls.At(plogp.OR, size), 0)
		overlap := max((send+receive)/(mostOverhead*whole.Time(size)), 1)
		worstOverlap = max(worstOverlap, overlap)
		return send / overlap, receive / overlap
	}
	s.transfer = nil
	knots := slices.Sorted(maps.Keys(starts))
	for i, from := range knots[:len(knots)-1] {
		last := knots[i+1] - 1
		send, receive := callsAt(from)
		lastSend, lastReceive := callsAt(last)
		transfer := lineThrough(from, whole.Time(from)-send-receive, last, whole.Time(last)-lastSend-lastReceive)
		// A factor can give only a time that rises, and no faster than the size. The calls take what is left.
		first := whole.Time(from) - send - receive
		transfer.Slope = min(max(transfer.Slope, 0), first/float64(from+envelope))
		transfer.Intercept = first - transfer.Slope*float64(from)
		left := (whole.Time(last) - transfer.Intercept - transfer.Slope*float64(last)) / max(lastSend+lastReceive, 1e-18)
		s.send = append(s.send, lineThrough(from, send, last, lastSend*left))
		s.receive = append(s.receive, lineThrough(from, receive, last, lastReceive*left))
		s.transfer = append(s.transfer, transfer)
	}
	s.send, s.receive = append(s.send, models.Segment{From: end}), append(s.receive, models.Segment{From: end})
	rest := whole.At(end)
	rest.From = end
	s.transfer = append(s.transfer, rest)
	for _, segment := range whole {
		if segment.From > end {
			s.transfer = append(s.transfer, segment)
		}
	}
	if worstOverlap > 1.05 {
		o.warn("the send and receive calls overlap, and SimGrid adds them up; to keep the ping-pong's time, "+
			"they are up to %s shorter than measured", units.Percent(1-1/worstOverlap))
	}
}

func lineThrough(from int64, first float64, to int64, last float64) models.Segment {
	slope := 0.0
	if to > from {
		slope = (last - first) / float64(to-from)
	}
	return models.Segment{From: from, Intercept: first - slope*float64(from), Slope: slope}
}

// overheadTable writes bound:seconds:seconds_per_byte entries. One applies to the sizes above its bound.
func overheadTable(c models.Curve) string {
	var entries []string
	for _, s := range c {
		entries = append(entries, fmt.Sprintf("%d:%s:%s", max(s.From-1, 0), number(s.Intercept), number(s.Slope)))
	}
	return strings.Join(entries, ";")
}

// warnOfQuickerPairs names a pair whose whole time is less than the overheads, which SimGrid charges to all alike.
func warnOfQuickerPairs(n *network, calls *overheads, o *Options) {
	for _, f := range slices.Concat(n.Classes, n.Fits) {
		if f != nil && 1.1*f.Curve.Time(0) < calls.at(0) {
			o.warn("SimGrid charges all pairs the same overheads, %s, so small messages of %s take longer than their %s; "+
				"leave the run of plogp out to avoid that", units.Seconds(calls.at(0)), f.Label(), units.Seconds(f.Curve.Time(0)))
			return
		}
	}
}
