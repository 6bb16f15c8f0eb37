// Package predict says how long a parallel program will take, from measurements of its machine.
package predict

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/lang"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/table"
)

// The modes.
const (
	Sample = "sample" // every time is drawn from its distribution
	Mean   = "mean"   // every time is its distribution's mean
	Min    = "min"    // every measured time is the least that was seen
	BSP    = "bsp"    // the sum of the supersteps' costs
)

// Modes lists them, the default first.
func Modes() []string { return []string{Sample, Mean, Min, BSP} }

// Limits.
const (
	maxProcs  = 1 << 24
	maxTrials = 1_000_000
	MaxSpans  = 1_000_000 // in a timeline; later ones are left out
)

// Data is what is known of a machine. Where it holds several launches of one thing, they are
// pooled, except that trials take a kernel's histograms in turn.
// It must be of one cluster and set of labels.
type Data struct {
	Messages    []Messages
	Models      []table.Model
	Kernels     []table.Summary
	Topology    []table.Membership // of one night
	EagerLimits [2]float64         // bytes within and between nodes; 0 if unknown

	collectives []table.Summary
	network     labels.Settings // of all that Gather saw of the network, kept or not
}

// Messages is a histogram, and for pairs the level of their class. It may also be of a collective or a kernel.
type Messages struct {
	table.Histogram
	Level int
}

// Options tunes a prediction. Zero values are the defaults.
type Options struct {
	Mode  string
	Model string // use the data's models of this name, even where there are distributions
	LogGP *LogGP // in place of all that the data says of the network

	Change Change // of the machine

	PPN        int     // ranks a node; the most that were measured by default
	EagerLimit float64 // bytes
	FlopRate   float64 // flops a second

	Trials    int
	Seed      uint64
	Workers   int
	MaxEvents int64 // statements and collectives' rounds, of all ranks in one trial
}

// Case is what to predict.
type Case struct {
	Procs    int
	PPN      int                // where Options.PPN is not set
	Params   map[string]float64 // in place of the program's own values; n is the problem size
	Variant  string             // of the supersteps to prefer
	Timeline bool
}

// Result is a prediction, in seconds. What a mode does not give is NaN.
type Result struct {
	Procs       int64
	ProblemSize table.Int
	Mode        string

	Time, P05, P95          float64 // over the trials: the median, and the 5th and 95th percentile
	Compute, Transfer, Wait float64 // of the average rank in the median trial; they add up to Time
	Trials                  int64
	Timeline                []Span // of the median trial
}

// Span is a stretch of one rank's time, in seconds. Between spans it waits.
type Span struct {
	Rank       int
	Start, End float64
	Name       string
	Line       int // of the program; 0 if none
}

// Predictor predicts programs on one machine.
type Predictor struct {
	o       Options
	setting table.Key
	bsp     []bspModel
	kernels map[string][]kernel

	logGP            *LogGP
	classes          []*class // by level; nil where nothing was measured
	collectives      map[string]*scale[bySize]
	unplaced         []string // collectives of which a table does not name its ranks
	ofMeanRank       []string // those that have only the mean rank's time
	tree             *topology.Tree
	uplinks          uplinks
	ppn              int
	mostRanks        int // that were measured together
	hasDistributions bool

	warnings []string
}

// New returns a predictor of the machine that data describes.
func New(data Data, o Options) (*Predictor, error) {
	if o.Mode = cmp.Or(o.Mode, Sample); !slices.Contains(Modes(), o.Mode) {
		return nil, fmt.Errorf("there is no mode %q; choose from %s", o.Mode, strings.Join(Modes(), ", "))
	}
	if o.Trials < 0 || o.Trials > maxTrials || o.PPN < 0 {
		return nil, fmt.Errorf("there may be up to %d trials, and no count may be negative", maxTrials)
	}
	if o.Mode == BSP && o.Change != (Change{}) {
		return nil, errors.New("--mode bsp adds costs up from a bsp model, so it takes no --scale")
	}
	p := &Predictor{o: o, kernels: kernelsOf(&data), hasDistributions: len(data.Messages) > 0 && o.Model == ""}
	setting, err := data.setting()
	if err != nil {
		return nil, err
	}
	p.setting = setting
	if err := p.readBSP(data.Models); err != nil {
		return nil, err
	}
	if err := p.readNetwork(&data); err != nil {
		return nil, err
	}
	p.logGP = cmp.Or(o.LogGP, p.logGP)
	return p, nil
}

// Warnings says where the predictions so far went beyond what was measured.
func (p *Predictor) Warnings() []string { return p.warnings }

func (p *Predictor) warn(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(p.warnings, text) {
		p.warnings = append(p.warnings, text)
	}
}

// Predict predicts one case.
func (p *Predictor) Predict(program *Program, c Case) (r Result, err error) {
	r = Result{Procs: int64(c.Procs), Mode: p.o.Mode, P05: math.NaN(), P95: math.NaN(), Trials: 1}
	var code *lang.Program
	switch {
	case c.Procs < 1 || c.Procs > maxProcs:
		return r, fmt.Errorf("a program may have from 1 to %d ranks, not %d", maxProcs, c.Procs)
	case program.code != nil:
		if code, err = program.code.With(c.Params); err != nil {
			return r, err
		}
		if n := code.Param("n", c.Procs); n == math.Trunc(n) && math.Abs(n) < 1<<62 {
			r.ProblemSize = table.Some(int64(n))
		}
	case c.Procs != program.Procs():
		return r, fmt.Errorf("the program is recorded for %d ranks, not %d; leave --procs out", program.Procs(), c.Procs)
	case p.o.Mode == BSP || len(c.Params) > 0:
		return r, errors.New("a schedule or a trace has no supersteps and no parameters; leave out --mode bsp, --set and --problem-sizes")
	}
	if program.recording != nil {
		for _, doubt := range program.recording.Doubts(c.Procs) {
			p.warn("%s", doubt)
		}
	}
	if p.o.Mode == BSP {
		err = p.costBSP(code, c, &r)
		return r, err
	}
	e, err := p.prepare(program, code, c)
	if err == nil {
		err = e.simulate(&r, c.Timeline)
	}
	return r, err
}

func (p *Predictor) budget(procs int) *lang.Budget {
	limit := cmp.Or(p.o.MaxEvents, max(50_000_000, 400*int64(procs)))
	return &lang.Budget{Left: limit, Limit: limit}
}
