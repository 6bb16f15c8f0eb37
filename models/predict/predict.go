// Package predict says how long a parallel program will take, from measurements of its machine.
package predict

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/lang"
	"github.com/pongfit/pongfit/table"
)

// The modes.
const (
	BSP = "bsp" // the sum of the supersteps' costs
)

// Modes lists them, the default first.
func Modes() []string { return []string{BSP} }

// MaxProcs is the most ranks that a program may have.
const MaxProcs = 1 << 24

// Data is what is known of a machine. Where it holds several launches of one thing, they are pooled.
type Data struct {
	Models  []table.Model
	Kernels []table.Summary
}

// Options tunes a prediction. Zero values are the defaults.
type Options struct {
	Mode      string
	FlopRate  float64 // flops a second; the measured one by default
	MaxEvents int64   // statements run by all ranks in one trial (200 million)
}

// Case is what to predict.
type Case struct {
	Procs   int
	Params  map[string]float64 // in place of the program's own values; n is the problem size
	Variant string             // of the measurements to prefer
}

// Result is a prediction, in seconds. What a mode does not give is NaN.
type Result struct {
	Procs       int64
	ProblemSize table.Int
	Mode        string

	Time, P05, P95          float64
	Compute, Transfer, Wait float64 // they add up to Time
}

// Predictor predicts programs on one machine.
type Predictor struct {
	o        Options
	bsp      []bspModel
	kernels  map[string][]kernel
	warnings []string
}

// New returns a predictor of the machine that data describes.
func New(data Data, o Options) (*Predictor, error) {
	o.Mode, o.MaxEvents = cmp.Or(o.Mode, Modes()[0]), cmp.Or(o.MaxEvents, 200_000_000)
	if !slices.Contains(Modes(), o.Mode) {
		return nil, fmt.Errorf("there is no mode %q; choose from %s", o.Mode, strings.Join(Modes(), ", "))
	}
	p := &Predictor{o: o, kernels: kernelsOf(data.Kernels)}
	return p, p.readBSP(data.Models)
}

// Warnings says where the predictions so far went beyond what was measured.
func (p *Predictor) Warnings() []string { return p.warnings }

func (p *Predictor) warn(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(p.warnings, text) {
		p.warnings = append(p.warnings, text)
	}
}

// Predict predicts one case.
func (p *Predictor) Predict(program *Program, c Case) (Result, error) {
	r := Result{Procs: int64(c.Procs), Mode: p.o.Mode, P05: math.NaN(), P95: math.NaN()}
	if c.Procs < 1 || c.Procs > MaxProcs {
		return r, fmt.Errorf("a program may have from 1 to %d ranks, not %d", MaxProcs, c.Procs)
	}
	code, err := program.code.With(c.Params)
	if err != nil {
		return r, err
	}
	if n := code.Param("n", c.Procs); n == math.Trunc(n) && math.Abs(n) < 1<<62 {
		r.ProblemSize = table.Some(int64(n))
	}
	return r, p.costBSP(code, c, &r)
}

func (p *Predictor) budget() *lang.Budget {
	return &lang.Budget{Left: p.o.MaxEvents, Limit: p.o.MaxEvents}
}
