// Package synth invents the measurements of a cluster whose true parameters are known.
package synth

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// Options describes a cluster and its measuring. Start from Defaults.
type Options struct {
	Cluster string  `json:"cluster"`
	Night   string  `json:"night,omitempty"`
	Nodes   int     `json:"nodes"`
	Sizes   []int64 `json:"sizes_bytes"`
	Reps    int     `json:"reps"`

	Groups  []int   `json:"groups,omitempty"` // nodes on a switch, switches under the next, and so on
	Step    float64 `json:"step"`             // what each level adds to intercepts, as a share of level 1's; slopes get a quarter of that
	Shuffle bool    `json:"shuffle"`          // nodes take their places at random

	Noise  float64 `json:"noise"`  // relative spread of one sample, log-normal about the true time
	Spikes float64 `json:"spikes"` // share of samples that take 2 to 50 times as long
	Spread float64 `json:"spread"` // relative spread of true times between like pairs

	Nights int     `json:"nights"` // in a row, of which Night is the last
	Drift  float64 `json:"drift"`  // relative spread of the whole cluster between nights; each node has half as much of its own
	Faults []Fault `json:"faults,omitempty"`

	Seed uint64 `json:"seed"`

	// What makes a healthy cluster untidy.
	Switches     []int   `json:"switches,omitempty"`            // the nodes on each switch, in place of Groups
	NodeSpread   float64 `json:"node_spread,omitempty"`         // relative spread of what each node does to all its pairs
	Older        float64 `json:"older,omitempty"`               // share of the nodes whose pairs are 1.5 times as slow
	Collisions   float64 `json:"collisions,omitempty"`          // a night's share of pairs 1.5 to 2.5 times as slow
	BusyRound    bool    `json:"busy_round,omitempty"`          // each night, one round's pairs are twice as slow
	Partners     int     `json:"partners,omitempty"`            // about how many a node meets in a night; 0 is all
	EarlierSizes []int64 `json:"earlier_sizes_bytes,omitempty"` // in place of Sizes, on all nights but the last

	BothWays bool   `json:"both_ways,omitempty"` // each direction of a pair is measured apart
	Labels   string `json:"labels,omitempty"`    // as in table.Key
}

// Defaults returns a small cluster on one switch.
func Defaults() Options {
	sizes, _, _ := units.ParseSizes("0:4MiB")
	return Options{Cluster: "synthetic", Nodes: 8, Sizes: sizes, Reps: 100, Step: 0.4, Noise: 0.03, Spikes: 0.01, Spread: 0.01, Nights: 1, Drift: 0.02}
}

// Segment is a true line: from a size on, time = Intercept + Slope·size.
type Segment struct {
	From      int64   `json:"size_lo_bytes"`
	Intercept float64 `json:"intercept_s"`
	Slope     float64 `json:"slope_s_per_byte"`
}

// Cluster is an invented cluster. As JSON it states its own truth.
type Cluster struct {
	Options Options `json:"options"`
	// Truth is the median time of the nearest pairs: that of a 100 Gbit/s fabric with two protocol switches.
	Truth []Segment `json:"truth"`
	// Places has each host's group at each level below the top.
	Places map[string][]int `json:"places,omitempty"`
	// Older lists the hosts of the older generation.
	Older []string `json:"older,omitempty"`

	hosts   []string
	isOlder []bool // by host
	night   int    // from 1
}

const maxNodes, maxReps = 100_000, 10_000_000

// New invents a cluster.
func New(o Options) (*Cluster, error) {
	switch {
	case o.Nodes < 2 || o.Nodes > maxNodes:
		return nil, fmt.Errorf("--nodes must be from 2 to %d", maxNodes)
	case o.Reps < 1 || o.Reps > maxReps:
		return nil, fmt.Errorf("--reps must be from 1 to %d", maxReps)
	case len(o.Sizes) == 0 || slices.Min(o.Sizes) < 0:
		return nil, errors.New("--sizes must name a size, and none below 0")
	case !(min(o.Noise, o.Spikes, o.Spread) >= 0 && max(o.Noise, o.Spikes, o.Spread) <= 1):
		return nil, errors.New("--noise, --spikes and --spread are fractions from 0 to 1")
	case len(o.Groups) > 8 || slices.ContainsFunc(o.Groups, func(n int) bool { return n < 2 }) || !(o.Step >= 0 && o.Step <= 1000):
		return nil, errors.New("--groups takes up to 8 counts from 2, and --step a fraction from 0 to 1000")
	case o.Nights < 1 || o.Nights > 10_000 || !(o.Drift >= 0 && o.Drift <= 1):
		return nil, errors.New("--nights must be from 1 to 10000, and --drift a fraction from 0 to 1")
	case !table.IsNight(cmp.Or(o.Night, "2000-01-01")):
		return nil, fmt.Errorf("--night %q is not a date; write YYYY-MM-DD", o.Night)
	}
	if err := checkUntidiness(&o); err != nil {
		return nil, err
	}
	c := &Cluster{Options: o, night: o.Nights, Truth: []Segment{{0, 1.2e-6, 4e-10}, {4 << 10, 3.5e-6, 1.6e-10}, {64 << 10, 1.4e-5, 8e-11}}}
	for i := range o.Nodes {
		c.hosts = append(c.hosts, fmt.Sprintf("n%0*d", max(len(strconv.Itoa(o.Nodes)), 3), i+1))
	}
	c.place()
	c.chooseOlder()
	return c, c.checkFaults()
}

// Nights returns the cluster as it is on each night. Without a date, the last of several is 2026-01-31.
func (c *Cluster) Nights() []*Cluster {
	if c.Options.Nights == 1 {
		return []*Cluster{c}
	}
	last, _ := time.Parse(time.DateOnly, cmp.Or(c.Options.Night, "2026-01-31")) // New has checked it
	var all []*Cluster
	for night := 1; night <= c.Options.Nights; night++ {
		one := *c
		one.night, one.Options.Night = night, last.AddDate(0, 0, night-c.Options.Nights).Format(time.DateOnly)
		if night < c.Options.Nights && c.Options.EarlierSizes != nil {
			one.Options.Sizes = c.Options.EarlierSizes
		}
		all = append(all, &one)
	}
	return all
}

// drift returns the logarithm of the night's own factor: the cluster's for host -1.
func (c *Cluster) drift(host int) float64 {
	if c.Options.Nights == 1 {
		return 0
	}
	return c.Options.Drift * rand.New(rand.NewPCG(c.Options.Seed^0xd1f7*uint64(c.night), uint64(host))).NormFloat64()
}

func (c *Cluster) place() {
	seats := rand.New(rand.NewPCG(c.Options.Seed, math.MaxUint64)).Perm(len(c.hosts))
	if !c.Options.Shuffle {
		slices.Sort(seats)
	}
	c.Places = map[string][]int{}
	var switchOf []int // by seat
	for number, count := range c.Options.Switches {
		switchOf = append(switchOf, slices.Repeat([]int{number}, count)...)
	}
	for h, seat := range seats {
		if switchOf != nil {
			c.Places[c.hosts[h]] = []int{switchOf[seat]}
		}
		for _, n := range c.Options.Groups {
			seat /= n
			c.Places[c.hosts[h]] = append(c.Places[c.hosts[h]], seat)
		}
	}
}

// levelsApart counts the levels at which two hosts are in different groups.
func (c *Cluster) levelsApart(a, b int) (n int) {
	as, bs := c.Places[c.hosts[a]], c.Places[c.hosts[b]]
	for n < len(as) && as[n] != bs[n] {
		n++
	}
	return n
}

// RunID names the run that Samples gives.
func (c *Cluster) RunID() string { return fmt.Sprintf("synth-%d", c.Options.Seed) }

// Samples hands every pair's ping-pongs to each, which may keep them.
func (c *Cluster) Samples(each func(*table.Series) error) error {
	return c.eachPair(func(a, b int) error { return c.pair(a, b, each) })
}

func (c *Cluster) pair(a, b int, each func(*table.Series) error) error {
	o := &c.Options
	random := rand.New(rand.NewPCG(o.Seed, pairNumber(a, b)))
	own := math.Exp(o.Spread*random.NormFloat64()+c.drift(-1)+(c.drift(a)+c.drift(b))/2) * c.untidiness(a, b)
	far := o.Step * float64(c.levelsApart(a, b))
	if c.night > 1 {
		random = rand.New(rand.NewPCG(random.Uint64(), uint64(c.night)))
	}
	if a > b {
		random = rand.New(rand.NewPCG(random.Uint64(), 0))
	}
	faults := c.faultsOf(a, b)
	if slices.ContainsFunc(faults, func(f Fault) bool { return f.Kind == "missing" }) {
		return nil
	}
	key := table.Key{
		Cluster: o.Cluster, Night: o.Night, RunID: c.RunID(), Source: "synth", Op: table.OpPingPong, Metric: table.MetricHalfRTT,
		SrcHost: c.hosts[a], DstHost: c.hosts[b], SrcRank: table.Some(a), DstRank: table.Some(b),
		NProcs: table.Some(o.Nodes), PPN: table.Some(1), Concurrency: table.Some(o.Nodes / 2), Attempt: table.Some(0), Msgs: table.Some(1),
	}
	key.Labels = o.Labels
	for _, size := range o.Sizes {
		s := table.Series{Key: key, Times: make([]float64, o.Reps)}
		s.SizeBytes = table.Some(size)
		line, harm := lineAt(c.Truth, size), harm(faults, size)
		truth := own * (line.Intercept*(1+far)*harm.latency + line.Slope*(1+far/4)*harm.bandwidth*float64(size))
		for i := range s.Times {
			t := truth * math.Exp(o.Noise*random.NormFloat64())
			if random.Float64() < o.Spikes {
				t *= 2 * math.Pow(25, random.Float64())
			}
			if harm.tail > 1 && random.Float64() < 0.15 {
				t *= harm.tail
			}
			s.Times[i] = math.Ceil(t*2e9-0.5) / 2e9 // half of a round trip read in nanoseconds
		}
		if err := each(&s); err != nil {
			return err
		}
	}
	return nil
}

func lineAt(truth []Segment, size int64) Segment {
	line := truth[0]
	for _, s := range truth {
		if size >= s.From {
			line = s
		}
	}
	return line
}
