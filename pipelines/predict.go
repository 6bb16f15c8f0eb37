package pipelines

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/emit"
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

	Plot     string // a file for a gnuplot script of the scaling
	Timeline string // a file for the last case's median trial, in the Chrome trace format
}

// Prediction is a row of Predict's answer. What is unknown is NaN.
type Prediction struct {
	predict.Result
	Speedup, Efficiency float64 // against the fewest ranks predicted for the same problem
	Measured, RelErr    float64 // RelErr is Time/Measured − 1
}

// ErrNoProcs means that nothing says for how many ranks to predict.
var ErrNoProcs = errors.New("say for which process counts with --procs, or name a measured run with --against")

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
	guard := &work{Job: j}
	for _, path := range slices.Concat(j.Inputs, q.Against, []string{q.Program}) {
		if info, err := os.Stat(path); err == nil {
			guard.inputs = append(guard.inputs, &input{info: info})
		}
	}
	if err := guard.checkOutputs(q.Plot, q.Timeline); err != nil {
		return nil, err
	}
	data, err := j.machineData(q.Mode != predict.BSP, q.LogGP != nil)
	if err == nil && q.Against != nil && q.Mode != predict.BSP {
		err = j.borrowKernels(&data, q.Against)
	}
	if err != nil {
		return nil, err
	}
	q.Model, q.Workers, cases[len(cases)-1].Timeline = strings.Join(j.Models, ","), j.workers(), q.Timeline != ""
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
	return rows, j.writePictures(&q, rows)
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
		return predict.Read(name, bytes.NewReader(source), nil)
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("there is no file %s; name a description, or one of the reference programs: %s", name, strings.Join(predict.BuiltIns(), ", "))
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, store.ReadError(name, err)
	}
	defer file.Close()
	return predict.Read(name, file, func(listed string) (string, io.ReadCloser, error) {
		// SimGrid lists its files as seen from where it ran, and they may have been moved since.
		dir, base := filepath.Dir(name), filepath.Base(listed)
		for _, path := range []string{filepath.Join(dir, listed), listed, filepath.Join(dir, filepath.Base(filepath.Dir(listed)), base), filepath.Join(dir, base)} {
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				f, err := os.Open(path)
				return path, f, err
			}
		}
		return "", nil, fmt.Errorf("this reads as the index of a SimGrid trace, and there is no file %s; put the ranks' files beside it", listed)
	})
}

// borrowKernels gives data the kernels that it lacks and that were timed beside the program, in loops of their own.
func (j *Job) borrowKernels(data *predict.Data, against []string) error {
	beside, err := (&Job{Inputs: against, Rule: j.Rule, Workers: j.Workers}).machineData(true, true)
	has := map[string]bool{}
	for _, s := range data.Kernels {
		has[s.Variant] = true
	}
	for _, h := range data.Messages {
		has[h.Variant] = has[h.Variant] || h.Op == table.OpKernel
	}
	kernels := slices.DeleteFunc(beside.Kernels, func(s table.Summary) bool { return has[s.Variant] })
	data.Kernels = append(data.Kernels, kernels...)
	data.Messages = append(data.Messages, slices.DeleteFunc(beside.Messages, func(h predict.Messages) bool { return has[h.Variant] })...)
	if len(kernels) > 0 {
		j.Log.say(Info, "--from has no kernel of this program, so those that were timed alone in the launches of --against are used")
	}
	return err
}

func (j *Job) writePictures(q *Question, rows []Prediction) error {
	var results []predict.Result
	var measured []float64
	for _, r := range rows {
		results, measured = append(results, r.Result), append(measured, r.Measured)
	}
	if q.Plot != "" {
		picture := strings.TrimSuffix(filepath.Base(q.Plot), filepath.Ext(q.Plot))
		if err := store.WriteFile(q.Plot, emit.Scaling(filepath.Base(q.Program), picture, results, measured).Write); err != nil {
			return err
		}
	}
	if q.Timeline == "" {
		return nil
	}
	spans := results[len(results)-1].Timeline
	if len(spans) == predict.MaxSpans {
		j.Log.say(Partial, "%s has only the first %d spans; use fewer ranks or iterations", q.Timeline, len(spans))
	}
	return store.WriteFile(q.Timeline, emit.Timeline(spans).Write)
}

func (j *Job) cases(q *Question, program *predict.Program) ([]measuredCase, error) {
	if q.Against != nil {
		return j.measuredCases(q, program)
	}
	sizes := q.ProblemSizes
	if sizes == nil {
		sizes = []int64{0}
	}
	if q.Procs == nil && program.Procs() > 0 {
		q.Procs = []int{program.Procs()}
	}
	var cases []measuredCase
	for _, procs := range q.Procs {
		for _, n := range sizes {
			cases = append(cases, measuredCase{Case: q.newCase(procs, n)})
		}
	}
	if cases == nil {
		return nil, ErrNoProcs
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
			c.Variant, c.PPN = s.Variant, int(s.PPN.N)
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
