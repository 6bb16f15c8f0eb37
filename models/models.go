// Package models fits models to summaries, and evaluates them.
package models

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/loaded"
	"github.com/pongfit/pongfit/table"
)

// Options tunes a fit. Zero values are the defaults.
type Options struct {
	// MaxError is classic's largest relative error within a segment (0.15), and for
	// the other models the cross-validated error above which a fit is called poor (0.05).
	MaxError float64
	// MinPoints is the fewest sizes in a segment (classic 30, piecewise 2).
	MinPoints int
	// Confidence is the level of PLogP's intervals (0.95).
	Confidence float64
}

// kind is one sort of model.
type kind struct {
	name      string
	byDefault bool // fitted when the user names no model
	// fit returns the models that one subject's summaries give; none if they are of another sort.
	fit func(subject []table.Summary, o Options) []table.Model
	// curve turns a fitted model into time by size. It is nil for a model that is not one of that.
	curve func(m *table.Model) (Curve, error)
}

var kinds = []kind{
	{name: "piecewise", byDefault: true, fit: bySize(fitPiecewise), curve: lineCurve},
	{name: "plogp", byDefault: true, fit: fitPLogP, curve: plogpCurve},
	{name: "loggp", byDefault: true, fit: fitLogGP, curve: logGPCurve},
	{name: "bsp", byDefault: true, fit: fitBSP, curve: bspCurve},
	{name: "hockney", fit: bySize(fitHockney), curve: lineCurve},
	{name: "classic", fit: bySize(fitClassic), curve: lineCurve},
	{name: loaded.BisectionModel, byDefault: true, fit: fitBisection},
	{name: loaded.UplinkModel, byDefault: true, fit: fitUplinks},
	{name: loaded.CongestionModel, byDefault: true, fit: fitCongestion},
}

// Names lists the models, in order of preference.
func Names() []string {
	var names []string
	for _, k := range kinds {
		names = append(names, k.name)
	}
	return names
}

func kindNamed(name string) (kind, error) {
	if i := slices.IndexFunc(kinds, func(k kind) bool { return k.name == name }); i >= 0 {
		return kinds[i], nil
	}
	return kind{}, fmt.Errorf("there is no model %q; choose from %s", name, strings.Join(Names(), ", "))
}

// Fit fits the named models, or without names those that suit the data, to
// the summaries of one pair or one process count in one run, given in table
// order. What cannot be fitted comes back with the status table.Failed.
func Fit(names []string, summaries []table.Summary, o Options) ([]table.Model, error) {
	if len(names) == 0 {
		for _, k := range kinds {
			if k.byDefault {
				names = append(names, k.name)
			}
		}
	}
	var all []table.Model
	for _, name := range names {
		k, err := kindNamed(name)
		if err != nil {
			return nil, err
		}
		for _, m := range k.fit(summaries, o) {
			m.Name = name
			all = append(all, m)
		}
	}
	return all, nil
}

// newModel returns a model of key that has yet to be given its parameters.
func newModel(key table.Key) table.Model {
	return table.Model{Key: key, Status: table.Fitted, RelErr: math.NaN()}
}

// fail marks m as not fitted, for the reason given.
func fail(m *table.Model, format string, args ...any) {
	m.Status, m.Warning, m.Params = table.Failed, fmt.Sprintf(format, args...), nil
}

// warn adds to m's warning.
func warn(m *table.Model, format string, args ...any) {
	if m.Warning != "" {
		m.Warning += "; "
	}
	m.Warning += fmt.Sprintf(format, args...)
}
