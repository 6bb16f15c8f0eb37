package synth

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// Each kind of untidiness draws from a stream of its own, so that adding one changes nothing else.
const (
	partnerStream uint64 = iota + 1
	nodeStream
	olderStream
	collisionStream
	roundStream
	samplingStream
)

// draw returns the random numbers of one thing in one stream: on one night or, for night 0, on all.
func (c *Cluster) draw(stream uint64, night int, thing uint64) *rand.Rand {
	seeds := rand.NewPCG(c.Options.Seed, stream<<32|uint64(night))
	return rand.New(rand.NewPCG(seeds.Uint64(), thing*0x9e3779b97f4a7c15+seeds.Uint64()))
}

// pairNumber is the same in both directions.
func pairNumber(a, b int) uint64 { return uint64(min(a, b))<<32 | uint64(max(a, b)) }

func checkUntidiness(o *Options) error {
	seats := 0
	for _, n := range o.Switches {
		seats += min(n, maxNodes)
	}
	switch {
	case o.Switches != nil && o.Groups != nil:
		return errors.New("give either --groups or --switches")
	case o.Switches != nil && (seats != o.Nodes || slices.Min(o.Switches) < 1):
		return fmt.Errorf("--switches takes counts from 1 that add up to --nodes, which is %d and not %d", o.Nodes, seats)
	case !(min(o.NodeSpread, o.Older, o.Collisions) >= 0 && max(o.NodeSpread, o.Older, o.Collisions) <= 1):
		return errors.New("--node-spread, --older and --collisions are fractions from 0 to 1")
	case o.Partners < 0:
		return errors.New("--partners must be a count")
	case o.EarlierSizes != nil && (len(o.EarlierSizes) == 0 || slices.Min(o.EarlierSizes) < 0):
		return errors.New("--earlier-sizes must name a size, and none below 0")
	}
	return nil
}

// olderFactor is how much slower a pair is that has a node of the older generation.
const olderFactor = 1.5

func (c *Cluster) chooseOlder() {
	c.isOlder = make([]bool, len(c.hosts))
	count := int(math.Round(c.Options.Older * float64(len(c.hosts))))
	for _, h := range c.draw(olderStream, 0, 0).Perm(len(c.hosts))[:count] {
		c.isOlder[h] = true
	}
	for h, host := range c.hosts {
		if c.isOlder[h] {
			c.Older = append(c.Older, host)
		}
	}
}

// untidiness returns the factor by which a healthy pair is slower than the truth on the cluster's night.
func (c *Cluster) untidiness(a, b int) float64 {
	o, factor := &c.Options, 1.0
	if o.NodeSpread > 0 {
		own := c.draw(nodeStream, 0, uint64(a)).NormFloat64() + c.draw(nodeStream, 0, uint64(b)).NormFloat64()
		factor *= math.Exp(o.NodeSpread * own)
	}
	if c.isOlder[a] || c.isOlder[b] {
		factor *= olderFactor
	}
	if o.Collisions > 0 {
		if random := c.draw(collisionStream, c.night, pairNumber(a, b)); random.Float64() < o.Collisions {
			factor *= 1.5 + random.Float64()
		}
	}
	if o.BusyRound && c.roundOf(a, b) == c.draw(roundStream, c.night, 0).IntN(c.rounds()) {
		factor *= 2
	}
	return factor
}

func (c *Cluster) rounds() int { return len(c.hosts) - 1 + len(c.hosts)%2 }

// roundOf returns the round in which two hosts meet, by the circle method that the collectors use.
func (c *Cluster) roundOf(a, b int) int {
	if max(a, b) == c.rounds() { // the seat that stays
		return min(a, b)
	}
	return (a + b) * (c.rounds() + 1) / 2 % c.rounds()
}

// sampledPairs returns the pairs of Partners rounds, which are drawn anew each night, in table order.
func (c *Cluster) sampledPairs() [][2]int {
	var pairs [][2]int
	for round := range c.Options.Partners {
		seats := c.draw(samplingStream, c.night, uint64(round)).Perm(len(c.hosts))
		for i := 0; i+1 < len(seats); i += 2 {
			pairs = append(pairs, [2]int{min(seats[i], seats[i+1]), max(seats[i], seats[i+1])})
			if c.Options.BothWays {
				pairs = append(pairs, [2]int{max(seats[i], seats[i+1]), min(seats[i], seats[i+1])})
			}
		}
	}
	slices.SortFunc(pairs, func(p, q [2]int) int { return slices.Compare(p[:], q[:]) })
	return slices.Compact(pairs)
}

// eachPair calls each with the pairs that are measured on the cluster's night, in table order.
func (c *Cluster) eachPair(each func(a, b int) error) error {
	if k := c.Options.Partners; k > 0 && k < len(c.hosts)-1 {
		for _, pair := range c.sampledPairs() {
			if err := each(pair[0], pair[1]); err != nil {
				return err
			}
		}
		return nil
	}
	for a := range c.hosts {
		for b := range c.hosts {
			if b < a && !c.Options.BothWays || b == a {
				continue
			}
			if err := each(a, b); err != nil {
				return err
			}
		}
	}
	return nil
}
