package emit

import (
	"cmp"

	"github.com/pongfit/pongfit/models"
)

// maxFactor caps the bandwidth factor of a flat segment, which has no finite one.
const maxFactor = 1e9

// route is the path that SimGrid's factors correct.
type route struct {
	Links                  int
	LinkLatency, Bandwidth float64
}

func (r route) Latency() float64 { return float64(r.Links) * r.LinkLatency }

// routeOf returns the route that the options give. What they leave out comes
// from the curve: the time of an empty message, and the bandwidth of the largest.
func routeOf(c models.Curve, o *Options) route {
	r := route{Links: max(o.Links, 1)}
	r.LinkLatency = cmp.Or(o.LinkLatency, max(c.Time(0), 0)/float64(r.Links), 1e-6)
	r.Bandwidth = 1e12 // for a curve that never rises
	for _, s := range c {
		if s.Slope > 0 {
			r.Bandwidth = 1 / s.Slope
		}
	}
	r.Bandwidth = cmp.Or(o.LinkBandwidth, r.Bandwidth)
	return r
}

// factor scales a route's latency and bandwidth from a size on.
type factor struct {
	From               int64
	Latency, Bandwidth float64
}

// positive returns c with only lines that positive factors can give. An interpolated model has others, which
// fall or are steeper than their size allows; each of those becomes a few steps that meet it in their middles.
func positive(c models.Curve, envelope float64) (out models.Curve) {
	const steps = 8
	for i, s := range c {
		if s.Slope >= 0 && s.Intercept >= envelope*s.Slope*(1-1e-9) {
			out = append(out, s)
			continue
		}
		end := 8 * max(s.From, 1)
		if i+1 < len(c) {
			end = c[i+1].From
		}
		n := min(steps, end-s.From)
		for k := range n {
			from, to := s.From+(end-s.From)*k/n, s.From+(end-s.From)*(k+1)/n-1
			middle := float64(from+to) / 2
			step := models.Segment{From: from, Intercept: s.Intercept + s.Slope*middle}
			if s.Slope > 0 && middle+envelope > 0 {
				step.Slope = step.Intercept / (middle + envelope)
				step.Intercept = step.Slope * envelope
			}
			out = append(out, step)
		}
	}
	return out
}

// factorsOf returns the factors with which a route takes a curve's times, in a
// simulator that adds envelope bytes to each message.
func factorsOf(c models.Curve, r route, envelope float64) []factor {
	c = positive(c, envelope)
	factors := make([]factor, len(c))
	for i, s := range c {
		factors[i] = factor{s.From, max(s.Intercept-envelope*s.Slope, 0) / r.Latency(), min(1/(max(s.Slope, 0)*r.Bandwidth), maxFactor)}
	}
	return factors
}
