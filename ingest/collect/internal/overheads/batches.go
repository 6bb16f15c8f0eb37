package overheads

import (
	"math"
	"time"

	"github.com/pongfit/pongfit/ingest/collect/internal/sampling"
	"github.com/pongfit/pongfit/table"
)

const (
	firstFlood, longestFlood = 10, 2560 // messages
	floodTime                = 10 * time.Millisecond
)

// timeSends adds to os and rtt.
func (p *prober) timeSends(r *row, warmups, n int) {
	n += warmups
	stamps := make([]int64, 2*n+1)
	if p.err == nil {
		p.err = p.link.PeerAnswers(r.size, 1, 0, n)
	}
	if p.err == nil {
		p.err = p.link.World.Sends(p.link.Peer, r.size, p.NonBlocking, stamps)
	}
	if p.err != nil {
		return
	}
	sends, trips := make([]float64, n), make([]float64, n)
	r.rtt.Each = sampling.Forever
	for i := range n {
		send, trip := time.Duration(stamps[2*i+1]-stamps[2*i]), time.Duration(stamps[2*i+2]-stamps[2*i])
		sends[i] = (send - p.ClockCost).Seconds()
		trips[i] = (trip - 2*p.ClockCost).Seconds()
		r.rtt.Each = min(r.rtt.Each, max(trip, 1))
		r.rtt.Spent += trip
	}
	r.os.Spent, r.os.Each = r.rtt.Spent, r.rtt.Each
	r.os.Add(sends, warmups, p.link.Epoch+stamps[0])
	r.rtt.Add(trips, warmups, p.link.Epoch+stamps[0])
}

// timeReceives adds to or.
func (p *prober) timeReceives(r *row, warmups, n int) {
	n += warmups
	// A fifth of a round trip in shared memory is less than its jitter.
	pause := r.roundTrip() + max(r.roundTrip()/5, 2*time.Microsecond)
	elapsed, start := make([]int64, n), p.link.World.Now()
	if p.err == nil {
		p.err = p.link.PeerAnswers(0, 1, r.size, n)
	}
	if p.err == nil {
		p.err = p.link.World.Receives(p.link.Peer, r.size, p.NonBlocking, pause, elapsed)
	}
	if p.err != nil {
		return
	}
	times := make([]float64, n)
	for i, nanoseconds := range elapsed {
		times[i] = (time.Duration(nanoseconds) - p.ClockCost).Seconds()
	}
	r.or.Spent += time.Duration(p.link.World.Now() - start)
	r.or.Add(times, warmups, p.link.Epoch+start)
}

// timeFlood sends n messages and awaits one reply. That takes a round trip and n-1 gaps, of which it returns the mean.
func (p *prober) timeFlood(r *row, n, warmups int) (gap float64) {
	start, t := p.link.World.Now(), &r.gap
	if p.err == nil {
		p.err = p.link.PeerAnswers(r.size, n, 0, 1)
	}
	if p.err == nil {
		t.Each, p.err = p.link.World.Flood(p.link.Peer, r.size, p.NonBlocking, n)
	}
	if p.err != nil {
		return math.NaN()
	}
	gap = (t.Each - p.ClockCost - r.roundTrip()).Seconds() / float64(n-1)
	t.Spent += t.Each
	t.Add([]float64{gap}, warmups, p.link.Epoch+start)
	t.Series.Stats = append(t.Series.Stats, table.Mean)
	t.Series.Counts = append(t.Series.Counts, int64(n))
	return gap
}

// saturate finds how long a flood must be: it doubles until the gap holds
// steady and the round trip is a small share, or until the flood takes too long.
func (p *prober) saturate(r *row) {
	emptyTrip := p.rows[0].roundTrip()
	limit := max(floodTime, 5*emptyTrip)
	// On a slow link even the first flood is long. It is not cut to the limit,
	// since an idle link may let the first bytes through free.
	r.flood = min(max(int(10*limit/max(r.roundTrip()-emptyTrip, 1)), 2), firstFlood)
	before := math.Inf(1)
	for r.roundTrip() < limit && r.flood < longestFlood && !p.stopped() {
		gap := p.timeFlood(r, r.flood, 1)
		steady := math.Abs(gap-before) <= 0.01*gap && r.gap.Each > 20*r.roundTrip()
		nextFlood := min(gap, before) * float64(2*r.flood) // the lesser gap, since one flood may have been held up
		if steady || nextFlood > limit.Seconds() {
			return
		}
		before = gap
		r.flood *= 2
	}
}
