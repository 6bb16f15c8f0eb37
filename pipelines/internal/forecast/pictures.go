package forecast

import (
	"path/filepath"

	"github.com/pongfit/pongfit/emit"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/models/predict"
	"github.com/pongfit/pongfit/pipelines/internal/notice"
	"github.com/pongfit/pongfit/pipelines/internal/output"
)

// WritePlot writes a gnuplot script of a program's scaling, unless the path is empty.
func WritePlot(path, program string, rows []predict.Row) error {
	if path == "" {
		return nil
	}
	var results []predict.Result
	var measured []float64
	for _, row := range rows {
		results = append(results, row.Result)
		measured = append(measured, row.Measured)
	}
	return store.WriteFile(path, emit.Scaling(filepath.Base(program), output.Stem(path), results, measured).Write)
}

// WriteWhatIf is WritePlot for how a program depends on its machine.
func WriteWhatIf(path, program string, s *predict.Sensitivity) error {
	if path == "" {
		return nil
	}
	return store.WriteFile(path, emit.WhatIf(filepath.Base(program), output.Stem(path), s).Write)
}

// WriteTimeline writes the last case's median trial in the Chrome trace format, unless the path is empty.
func WriteTimeline(path string, rows []predict.Row, log notice.Log) error {
	if path == "" {
		return nil
	}
	spans := rows[len(rows)-1].Timeline
	if len(spans) == predict.MaxSpans {
		log.Say(notice.Partial, "%s has only the first %d spans; use fewer ranks or iterations", path, len(spans))
	}
	return store.WriteFile(path, emit.Timeline(spans).Write)
}
