package pipelines

import (
	"errors"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/models/predict"
	"github.com/pongfit/pongfit/pipelines/internal/forecast"
	"github.com/pongfit/pongfit/pipelines/internal/input"
	"github.com/pongfit/pongfit/pipelines/internal/notice"
	"github.com/pongfit/pongfit/pipelines/internal/parallel"
)

// Question is what Predict is asked.
type Question struct {
	Program string // a file, or the name of a reference program
	predict.Options

	Procs        []int
	ProblemSizes []int64            // values of the parameter n; the program's own by default
	Params       map[string]float64 // other parameters
	// Against names runs or traces of the real program. Their cases are predicted, as far as Procs and ProblemSizes allow.
	Against []string

	// WhatIf, if set, is told how the last case depends on the latency, the bandwidth and the processors.
	WhatIf func(*predict.Sensitivity)

	Plot     string // a file for a gnuplot script of the scaling, or of WhatIf's answer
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
	log := j.Log.internal()
	study, err := j.planStudy(&q)
	if err != nil {
		return nil, err
	}
	read := slices.Concat(j.Inputs, q.Against, []string{q.Program, j.Topology})
	if err := input.CheckOutputs(read, q.Plot, q.Timeline); err != nil {
		return nil, err
	}
	data, err := j.machine(&q)
	if err != nil {
		return nil, err
	}
	q.Model, q.Workers = strings.Join(j.Models, ","), parallel.Workers(j.Workers)
	predictor, err := predict.New(data, q.Options)
	if err != nil {
		return nil, err
	}
	results, err := study.Run(predictor, func(done, total int) { log.Progress("predicting", int64(done), int64(total)) })
	if err != nil {
		return nil, err
	}
	for _, warning := range predictor.Warnings() {
		log.Warn(warning)
	}
	var rows []Prediction
	for _, result := range results {
		rows = append(rows, Prediction(result))
	}
	if q.WhatIf != nil {
		err = answerWhatIf(&q, study, predictor)
	} else {
		err = forecast.WritePlot(q.Plot, q.Program, results)
	}
	if err != nil {
		return rows, err
	}
	return rows, forecast.WriteTimeline(q.Timeline, results, log)
}

func answerWhatIf(q *Question, study *predict.Study, predictor *predict.Predictor) error {
	sensitivity, err := study.Sensitivity(predictor)
	if err != nil {
		return err
	}
	q.WhatIf(sensitivity)
	return forecast.WriteWhatIf(q.Plot, q.Program, sensitivity)
}

// against returns a job on the runs of the real program.
func (j *Job) against(q *Question) *Job {
	return &Job{Inputs: q.Against, Rule: j.Rule, Workers: j.Workers, Log: j.Log}
}

func (j *Job) planStudy(q *Question) (*predict.Study, error) {
	program, err := forecast.ReadProgram(q.Program)
	if err != nil {
		return nil, err
	}
	study := &predict.Study{
		Program: program, Name: q.Program, Procs: q.Procs, ProblemSizes: q.ProblemSizes, Params: q.Params,
		Timeline: q.Timeline != "",
	}
	for _, path := range q.Against {
		if !forecast.IsTrace(path) {
			continue
		}
		traced, err := forecast.ReadProgram(path)
		if err != nil {
			return nil, err
		}
		study.Traced = append(study.Traced, traced)
	}
	if study.Traced != nil && len(study.Traced) < len(q.Against) {
		return nil, errors.New("--against takes either traces or runs of a collector, not both")
	}
	if len(q.Against) > 0 && study.Traced == nil {
		study.Measured, study.MeasuredName = j.against(q).EachSummary, q.Against[0]
	}
	return study, study.Plan()
}

// machine gathers what the inputs say of the machine, with any kernels that only the real program's launches timed.
func (j *Job) machine(q *Question) (predict.Data, error) {
	isSampled := q.Mode != predict.BSP
	data, err := j.gather(forecast.Wanted{Network: q.LogGP == nil, Distributions: isSampled})
	if err != nil || q.Against == nil || !isSampled || forecast.IsTrace(q.Against[0]) {
		return data, err
	}
	beside, err := j.against(q).quiet().gather(forecast.Wanted{Distributions: true})
	if err != nil {
		return data, err
	}
	hasBorrowed := data.BorrowKernels(&beside)
	if hasBorrowed {
		j.Log.internal().Say(notice.Info, "--from has no kernel of this program, "+
			"so those that were timed alone in the launches of --against are used")
	}
	return data, nil
}

func (j *Job) gather(wanted forecast.Wanted) (predict.Data, error) {
	if len(j.Inputs) == 0 {
		return predict.Data{}, nil
	}
	tables, err := j.open(needs{})
	if err != nil {
		return predict.Data{}, err
	}
	defer tables.Close()
	return forecast.Gather(tables, wanted)
}
