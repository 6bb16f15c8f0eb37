package pipelines

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/models/predict"
	"github.com/pongfit/pongfit/table"
)

// Question is what Predict is asked.
type Question struct {
	Program string // a file, or the name of a reference program
	predict.Options

	Procs        []int
	ProblemSizes []int64            // values of the parameter n; the program's own by default
	Params       map[string]float64 // other parameters
	// Against names runs of the real program. Their cases are predicted, as far as Procs and ProblemSizes allow.
	Against []string
}

// Prediction is a row of Predict's answer. What is unknown is NaN.
type Prediction struct {
	predict.Result
	Speedup, Efficiency float64 // against the fewest ranks predicted for the same problem
	Measured, RelErr    float64 // RelErr is Time/Measured − 1
}

// measuredCase is a case, and if it was run, its median time in each launch.
type measuredCase struct {
	predict.Case
	launches []float64
}

// Predict predicts a program on the machine that the job's inputs describe.
func (j *Job) Predict(q Question) ([]Prediction, error) {
	program, err := loadProgram(q.Program)
	if err != nil {
		return nil, err
	}
	cases, err := j.cases(&q, program)
	if err != nil {
		return nil, err
	}
	data, err := j.machineData()
	if err != nil {
		return nil, err
	}
	predictor, err := predict.New(data, q.Options)
	if err != nil {
		return nil, err
	}
	var rows []Prediction
	for i, c := range cases {
		j.Log.progress("predicting", int64(i), int64(len(cases)))
		result, err := predictor.Predict(program, c.Case)
		if err != nil {
			return nil, err
		}
		measured := stats.Median(c.launches)
		rows = append(rows, Prediction{Result: result, Measured: measured, RelErr: result.Time/measured - 1})
	}
	for _, warning := range predictor.Warnings() {
		j.Log.say(Warning, "%s", warning)
	}
	addSpeedups(rows, q.ProblemSizes != nil || q.Against != nil)
	return rows, nil
}

func addSpeedups(rows []Prediction, bySize bool) {
	for i := range rows {
		r, base := &rows[i], &rows[i]
		for k := range rows {
			if (!bySize || rows[k].ProblemSize == r.ProblemSize) && rows[k].Procs < base.Procs {
				base = &rows[k]
			}
		}
		r.Speedup = base.Time / r.Time
		if r.Efficiency = r.Speedup * float64(base.Procs) / float64(r.Procs); base.ProblemSize != r.ProblemSize {
			r.Speedup, r.Efficiency = math.NaN(), base.Time/r.Time // the problem grows with the ranks
		}
	}
}

// loadProgram reads a file, or where there is none of that name a reference program.
func loadProgram(name string) (*predict.Program, error) {
	source, isBuiltIn := predict.BuiltIn(name)
	switch info, err := os.Stat(name); {
	case isBuiltIn && (err != nil || info.IsDir()): // a run folder may well be called fft
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("there is no file %s; name a description, or one of the reference programs: %s", name, strings.Join(predict.BuiltIns(), ", "))
	default:
		if source, err = store.ReadSmall(name); err != nil {
			return nil, err
		}
	}
	return predict.Parse(name, source)
}

func (j *Job) machineData() (data predict.Data, err error) {
	w, err := j.open()
	if err != nil {
		return data, err
	}
	defer w.close()
	if len(w.holding(store.Samples, store.Summaries)) > 0 {
		err = w.eachSummary(func(s *table.Summary) error {
			if s.Op == table.OpKernel {
				data.Kernels = append(data.Kernels, *s)
			}
			return nil
		})
	}
	return data, cmp.Or(err, w.allModels(j.Models, func(m *table.Model) error {
		data.Models = append(data.Models, *m)
		return nil
	}))
}

func (j *Job) cases(q *Question, program *predict.Program) ([]measuredCase, error) {
	if q.Against != nil {
		return j.measuredCases(q, program)
	}
	sizes := q.ProblemSizes
	if sizes == nil {
		sizes = []int64{0}
	}
	var cases []measuredCase
	for _, procs := range q.Procs {
		for _, n := range sizes {
			cases = append(cases, measuredCase{Case: q.newCase(procs, n)})
		}
	}
	if cases == nil {
		return nil, errors.New("say for which process counts with --procs, or name a measured run with --against")
	}
	return cases, nil
}

func (q *Question) newCase(procs int, n int64) predict.Case {
	c := predict.Case{Procs: procs, Params: map[string]float64{}}
	if maps.Copy(c.Params, q.Params); n > 0 {
		c.Params["n"] = float64(n)
	}
	return c
}

// measuredCases returns the cases of the runs to predict: those of the program's own name, or of the only program there.
func (j *Job) measuredCases(q *Question, program *predict.Program) ([]measuredCase, error) {
	byOp := map[string][]table.Summary{}
	against := Job{Inputs: q.Against, Rule: j.Rule, Workers: j.Workers, Log: j.Log}
	err := against.EachSummary(func(s *table.Summary) error {
		if s.Metric == table.MetricRankMax && s.Op != table.OpKernel && s.ProblemSize.Known && s.NProcs.Known && s.N > 0 {
			byOp[s.Op] = append(byOp[s.Op], *s)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	op := strings.TrimSuffix(filepath.Base(q.Program), filepath.Ext(q.Program))
	if _, isReference := predict.BuiltIn(op); !isReference && len(byOp) == 1 {
		op = slices.Collect(maps.Keys(byOp))[0]
	}
	slices.SortStableFunc(byOp[op], func(a, b table.Summary) int {
		return cmp.Or(cmp.Compare(a.NProcs.N, b.NProcs.N), cmp.Compare(a.ProblemSize.N, b.ProblemSize.N), cmp.Compare(a.Variant, b.Variant))
	})
	var cases []measuredCase
	var last table.Key
	for _, s := range byOp[op] {
		if q.Procs != nil && !slices.Contains(q.Procs, int(s.NProcs.N)) || q.ProblemSizes != nil && !slices.Contains(q.ProblemSizes, s.ProblemSize.N) {
			continue
		}
		if key := (table.Key{NProcs: s.NProcs, ProblemSize: s.ProblemSize, Variant: s.Variant}); key != last {
			c := q.newCase(int(s.NProcs.N), s.ProblemSize.N)
			c.Variant = s.Variant
			cases, last = append(cases, measuredCase{Case: c}), key
		}
		cases[len(cases)-1].launches = append(cases[len(cases)-1].launches, s.Time)
	}
	switch {
	case cases == nil:
		return nil, fmt.Errorf("%s has no run of %s at the process counts and sizes asked for; measure one with collect", q.Against[0], op)
	case !program.HasParam("n"):
		return nil, fmt.Errorf("%s declares no parameter n, which --against sets to each measured problem size; add: param n = 1", q.Program)
	}
	return cases, nil
}
