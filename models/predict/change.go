package predict

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/pongfit/pongfit/internal/units"
)

// Change is a machine that differs from the measured one. Zero values change nothing.
type Change struct {
	Latency      float64 // times the time of an empty message
	Bandwidth    float64 // times the rate at which the rest of a message goes
	Processors   float64 // times the speed of computing
	AddedLatency float64 // seconds
}

func (c Change) processors() float64 { return cmp.Or(c.Processors, 1) }

// isOfNetwork reports whether messages take another time.
func (c Change) isOfNetwork() bool {
	return c.Latency != 0 || c.Bandwidth != 0 || c.AddedLatency != 0
}

// apply returns a message's nanoseconds, given those of an empty one and how often the latency is paid.
func (c Change) apply(whole, empty, trips float64) float64 {
	latency := min(empty*trips, whole)
	return latency*cmp.Or(c.Latency, 1) + (whole-latency)/cmp.Or(c.Bandwidth, 1) + 1e9*c.AddedLatency*trips
}

// ofLogGP returns the changed parameters. The latency is L alone.
func (c Change) ofLogGP(p LogGP) *LogGP {
	p.Latency = p.Latency*cmp.Or(c.Latency, 1) + c.AddedLatency
	p.GapPerByte /= cmp.Or(c.Bandwidth, 1)
	return &p
}

// ParseChange reads a list such as latency=0.5,bandwidth=2,processors=1.5,added-latency=3us.
func ParseChange(list string) (c Change, err error) {
	factors := map[string]*float64{"latency": &c.Latency, "bandwidth": &c.Bandwidth, "processors": &c.Processors}
	for item := range strings.SplitSeq(list, ",") {
		name, value, _ := strings.Cut(strings.TrimSpace(item), "=")
		number, unit := units.Split(value)
		v, err := strconv.ParseFloat(number, 64)
		perSecond, isTime := units.PerSecond(unit)
		const mostFactor = 1e6
		switch isValid := err == nil && v >= 1/mostFactor && v <= mostFactor; {
		case name == "added-latency" && isValid && isTime:
			c.AddedLatency = v / perSecond
		case factors[name] != nil && isValid && unit == "":
			*factors[name] = v
		default:
			return c, fmt.Errorf("%q is none of latency=FACTOR, bandwidth=FACTOR, processors=FACTOR and added-latency=TIME",
				item)
		}
	}
	return c, nil
}

// Sensitivity is how a program's time depends on its machine. All its times are those of the mode mean.
type Sensitivity struct {
	Time float64
	// Speedups are how many times as good one thing is made: the latency is divided by it, and the others multiplied.
	Speedups                       []float64
	Latency, Bandwidth, Processors []float64 // the time at each
	// Tolerance is the most seconds that can be added to the latency while the time grows by at most 1%.
	// It is infinite if a second changes nothing.
	Tolerance float64
}

// sensitivity predicts a case on machines that are better and worse in one thing each.
func (p *Predictor) sensitivity(program *Program, c Case) (*Sensitivity, error) {
	if p.o.Mode == BSP || p.o.Change != (Change{}) {
		return nil, errors.New("--what-if starts from the machine as it was measured; leave out --mode bsp and --scale")
	}
	saved := p.o
	defer func() { p.o = saved }()
	var failure error
	timeWith := func(change Change) float64 {
		change.Latency = cmp.Or(change.Latency, 1) // so that all cases do their collectives alike
		p.o.Mode, p.o.Change = Mean, change
		r, err := p.Predict(program, c)
		if failure == nil {
			failure = err
		}
		return r.Time
	}
	s := &Sensitivity{Time: timeWith(Change{}), Speedups: []float64{0.25, 0.5, 1, 2, 4}}
	for _, factor := range s.Speedups {
		times := [3]float64{s.Time, s.Time, s.Time}
		if factor != 1 && failure == nil {
			times[0], times[1] = timeWith(Change{Latency: 1 / factor}), timeWith(Change{Bandwidth: factor})
			times[2] = timeWith(Change{Processors: factor})
		}
		s.Latency, s.Bandwidth = append(s.Latency, times[0]), append(s.Bandwidth, times[1])
		s.Processors = append(s.Processors, times[2])
	}
	if failure == nil {
		s.Tolerance = tolerance(func(added float64) bool { return timeWith(Change{AddedLatency: added}) <= 1.01*s.Time })
	}
	return s, failure
}

// tolerance finds, to 1%, the most added latency that is borne. The time never falls as the latency grows.
func tolerance(isBorne func(added float64) bool) float64 {
	borne, tooMuch := 1e-12, 1.0
	if isBorne(tooMuch) {
		return math.Inf(1)
	}
	for tooMuch > 1.01*borne {
		if middle := math.Sqrt(borne * tooMuch); isBorne(middle) {
			borne = middle
		} else {
			tooMuch = middle
		}
	}
	return borne
}

// String gives the answer in two sentences.
func (s *Sensitivity) String() string {
	const twice = 3 // its place among the speedups
	saving := func(times []float64) string { return units.Percent(max(1-times[twice]/s.Time, 0)) }
	answer := fmt.Sprintf("Half the latency would save %s of the time, twice the bandwidth %s, "+
		"and processors twice as fast %s.",
		saving(s.Latency), saving(s.Bandwidth), saving(s.Processors))
	if math.IsInf(s.Tolerance, 1) {
		return answer + "\nThe latency does not matter to it."
	}
	return answer + fmt.Sprintf("\nIt tolerates %s more latency before it takes 1%% longer.", units.Seconds(s.Tolerance))
}
