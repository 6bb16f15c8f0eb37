package pipelines

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/emit"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/models/predict"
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
var ErrNoProcs = predict.ErrNoProcs

// Predict predicts a program on the machine that the job's inputs describe.
func (j *Job) Predict(q Question) ([]Prediction, error) {
	program, err := loadProgram(q.Program)
	if err != nil {
		return nil, err
	}
	study := predict.Study{
		Program: program, Name: q.Program, Procs: q.Procs, ProblemSizes: q.ProblemSizes, Params: q.Params,
		Timeline: q.Timeline != "",
	}
	against := &Job{Inputs: q.Against, Rule: j.Rule, Workers: j.Workers, Log: j.Log}
	if len(q.Against) > 0 {
		study.Measured, study.MeasuredName = against.EachSummary, q.Against[0]
	}
	if err := study.Plan(); err != nil {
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
	q.Model, q.Workers = strings.Join(j.Models, ","), j.workers()
	predictor, err := predict.New(data, q.Options)
	if err != nil {
		return nil, err
	}
	results, err := study.Run(predictor, func(done, total int) { j.Log.progress("predicting", int64(done), int64(total)) })
	if err != nil {
		return nil, err
	}
	for _, warning := range predictor.Warnings() {
		j.Log.say(Warning, "%s", warning)
	}
	var rows []Prediction
	for _, result := range results {
		rows = append(rows, Prediction(result))
	}
	return rows, j.writePictures(&q, rows)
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
	borrowed := data.BorrowKernels(&beside)
	if borrowed {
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
