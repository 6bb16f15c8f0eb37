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

// factorsOf returns the factors with which a route takes a curve's times, in a
// simulator that adds envelope bytes to each message.
func factorsOf(c models.Curve, r route, envelope float64) []factor {
	factors := make([]factor, len(c))
	for i, s := range c {
		factors[i] = factor{s.From, max(s.Intercept-envelope*s.Slope, 0) / r.Latency(), min(1/(max(s.Slope, 0)*r.Bandwidth), maxFactor)}
	}
	return factors
}
