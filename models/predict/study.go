package predict

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// Study is one program at several process counts and problem sizes.
type Study struct {
	Program *Program
	Name    string // the program's file, or the name of a reference program

	Procs        []int
	ProblemSizes []int64            // values of the parameter n; the program's own by default
	Params       map[string]float64 // other parameters
	Timeline     bool               // keep that of the last case

	// Measured, if set, streams the summaries of runs of the real program, which messages call MeasuredName.
	// Their cases are predicted, as far as Procs and ProblemSizes allow.
	Measured     func(each func(*table.Summary) error) error
	MeasuredName string

	// Traced has real runs of a recorded program, in place of Measured.
	Traced []*Program

	cases []measuredCase
	last  Case
	runs  []table.Summary // of the real program, in the order of their cases
}

// Row is a study's answer for one case. What is unknown is NaN.
type Row struct {
	Result
	Speedup, Efficiency float64 // against the fewest ranks predicted for the same problem
	Measured, RelErr    float64 // RelErr is Time/Measured − 1
}

// ErrNoProcs means that nothing says for how many ranks to predict.
var ErrNoProcs = errors.New("say for which process counts with --procs, or name a measured run with --against")

// measuredCase is a case, and if it was run, its median time in each launch.
type measuredCase struct {
	Case
	launches []float64
}

// Plan works out the cases. It comes before Run, and finds a mistake without the machine's data being read.
func (s *Study) Plan() error {
	s.cases, s.runs = nil, nil
	if s.Measured != nil {
		return s.planMeasured()
	}
	counts, sizes := s.Procs, s.ProblemSizes
	if counts == nil && s.Program.Procs() > 0 {
		counts = []int{s.Program.Procs()}
	}
	if sizes == nil {
		sizes = []int64{0}
	}
	for _, procs := range counts {
		for _, n := range sizes {
			s.cases = append(s.cases, measuredCase{Case: s.newCase(procs, n)})
		}
	}
	if s.cases == nil {
		return ErrNoProcs
	}
	return s.addTraced()
}

func (s *Study) addTraced() error {
	for _, other := range s.Traced {
		i := slices.IndexFunc(s.cases, func(c measuredCase) bool { return c.Procs == other.Procs() })
		if i < 0 || other.recording == nil {
			return fmt.Errorf("a trace of --against has %d ranks, and no such case is predicted; trace the same launch",
				other.Procs())
		}
		s.cases[i].launches = append(s.cases[i].launches, other.recording.Time)
	}
	return nil
}

// warnOfOtherWork says so if a trace that stands for the real time is not of the same work.
func (s *Study) warnOfOtherWork(p *Predictor) {
	bytesOf := func(program *Program) (bytes float64) {
		for _, total := range program.recording.ByCall {
			bytes += float64(total.Bytes)
		}
		return bytes
	}
	for _, other := range s.Traced {
		if s.Program.recording != nil && math.Abs(bytesOf(other)-bytesOf(s.Program)) > 0.05*bytesOf(s.Program) {
			p.warn("%s sent %s and %s sent %s, so they did not do the same work", other.recording.Name,
				units.Bytes(bytesOf(other)), s.Name, units.Bytes(bytesOf(s.Program)))
		}
	}
}

// Sensitivity says how the last case depends on the machine. It comes after Run.
func (s *Study) Sensitivity(p *Predictor) (*Sensitivity, error) {
	return p.sensitivity(s.Program, s.last)
}

func (s *Study) newCase(procs int, n int64) Case {
	c := Case{Procs: procs, Params: map[string]float64{}}
	maps.Copy(c.Params, s.Params)
	if n > 0 {
		c.Params["n"] = float64(n)
	}
	return c
}

// measuredCases makes a case of each process count, problem size and variant that was run on the predictor's machine.
func (s *Study) measuredCases(p *Predictor) (cases []measuredCase, err error) {
	settings := labels.Settings{}
	for i := range s.runs {
		settings.Add(&s.runs[i].Key)
	}
	chosen, err := closestTo(p.setting, settings)
	if err != nil {
		return nil, err
	}
	if contradicts(&chosen, &p.setting) {
		p.warn("the program ran with %s, and the machine was measured with %s",
			labels.DescribeSetting(&chosen), labels.DescribeSetting(&p.setting))
	}
	runs := slices.DeleteFunc(slices.Clone(s.runs), func(run table.Summary) bool { return !isOf(&run.Key, &chosen) })
	for i, run := range runs {
		if i == 0 || compareCases(runs[i-1], run) != 0 {
			c := s.newCase(int(run.NProcs.N), run.ProblemSize.N)
			c.Variant, c.PPN = run.Variant, int(run.PPN.N)
			cases = append(cases, measuredCase{Case: c})
		}
		last := &cases[len(cases)-1]
		last.launches = append(last.launches, run.Time)
	}
	return cases, nil
}

func (s *Study) planMeasured() error {
	op, runs, err := s.measuredRuns()
	if err != nil {
		return err
	}
	slices.SortStableFunc(runs, compareCases)
	s.runs = runs
	switch {
	case len(runs) == 0:
		return fmt.Errorf("%s has no run of %s at the process counts and sizes asked for; measure one with collect",
			s.MeasuredName, op)
	case !s.Program.HasParam("n"):
		return fmt.Errorf(
			"%s declares no parameter n, which --against sets to each measured problem size; add: param n = 1", s.Name)
	}
	return nil
}

func compareCases(a, b table.Summary) int {
	return cmp.Or(
		cmp.Compare(a.NProcs.N, b.NProcs.N),
		cmp.Compare(a.ProblemSize.N, b.ProblemSize.N),
		cmp.Compare(a.Variant, b.Variant))
}

// measuredRuns returns the wanted runs of the program of the study's name, or else of the only program there.
func (s *Study) measuredRuns() (op string, runs []table.Summary, err error) {
	byOp := map[string][]table.Summary{}
	err = s.Measured(func(sum *table.Summary) error {
		isProgram := sum.Metric == table.MetricRankMax && !ops.Of(sum.Op).Compute && sum.ProblemSize.Known
		if isProgram && sum.NProcs.Known && sum.N > 0 {
			byOp[sum.Op] = append(byOp[sum.Op], *sum)
		}
		return nil
	})
	op = strings.TrimSuffix(filepath.Base(s.Name), filepath.Ext(s.Name))
	if _, isReference := BuiltIn(op); !isReference && len(byOp) == 1 {
		op = slices.Collect(maps.Keys(byOp))[0]
	}
	unwanted := func(run table.Summary) bool {
		return s.Procs != nil && !slices.Contains(s.Procs, int(run.NProcs.N)) ||
			s.ProblemSizes != nil && !slices.Contains(s.ProblemSizes, run.ProblemSize.N)
	}
	return op, slices.DeleteFunc(byOp[op], unwanted), err
}

// Run predicts the planned cases, and calls progress before each.
func (s *Study) Run(p *Predictor, progress func(done, total int)) (rows []Row, err error) {
	cases := s.cases
	if s.Measured != nil {
		cases, err = s.measuredCases(p)
		if err != nil {
			return nil, err
		}
	}
	s.warnOfOtherWork(p)
	for i, c := range cases {
		progress(i, len(cases))
		s.last = c.Case
		c.Timeline = s.Timeline && i == len(cases)-1
		result, err := p.Predict(s.Program, c.Case)
		if err != nil {
			return nil, err
		}
		measured := stats.Median(c.launches)
		rows = append(rows, Row{Result: result, Measured: measured, RelErr: result.Time/measured - 1})
	}
	addSpeedups(rows, s.ProblemSizes != nil || s.Measured != nil)
	return rows, nil
}

// addSpeedups sets each row against that with the fewest ranks: of all, or with bySize of its problem size.
func addSpeedups(rows []Row, bySize bool) {
	for i := range rows {
		row, base := &rows[i], &rows[i]
		for k := range rows {
			if (!bySize || rows[k].ProblemSize == row.ProblemSize) && rows[k].Procs < base.Procs {
				base = &rows[k]
			}
		}
		if base.ProblemSize != row.ProblemSize { // the problem grows with the ranks
			row.Speedup, row.Efficiency = math.NaN(), base.Time/row.Time
			continue
		}
		row.Speedup = base.Time / row.Time
		row.Efficiency = row.Speedup * float64(base.Procs) / float64(row.Procs)
	}
}
