package pipelines

import (
	"errors"

	"github.com/pongfit/pongfit/internal/hierarchy"
	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/loaded"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/models"
	"github.com/pongfit/pongfit/pipelines/internal/notice"
	"github.com/pongfit/pongfit/table"
)

// Eval calls each with every pair's time at each size, or with classes set every class's, and warns of sizes
// beyond those measured. If the job names a pair that was not measured, its class answers for it.
func (j *Job) Eval(sizes []int64, classes bool, each func(m *table.Model, size int64, seconds float64) error) error {
	e := evaluation{sizes: sizes, each: each}
	log := j.Log.internal()
	var noCurve error
	hasCurve := false
	err := j.EachModel(classes, func(m *table.Model) error {
		if m.Status == table.Failed || m.Class != "" && !classes {
			return nil
		}
		if loaded.IsModel(m) {
			_, noCurve = models.CurveOf(m)
			return nil
		}
		hasCurve = true
		return e.evaluate(m)
	})
	if err == nil && !hasCurve {
		err = noCurve
	}
	var standIns []table.Model
	if errors.Is(err, schema.ErrNoSuchPair) {
		standIns = j.standIns()
	}
	if err != nil && standIns == nil {
		return err
	}
	if standIns != nil {
		log.Say(notice.Warning, "%s was not measured; these are the times of its class, %s", j.Pair, standIns[0].Class)
	}
	for i := range standIns {
		if err := e.evaluate(&standIns[i]); err != nil {
			return err
		}
	}
	if m := e.extrapolated; m != nil {
		log.Say(notice.Warning, "times beyond the sizes measured (%s to %s for %s) are extrapolated",
			units.Size(m.MinSize.N), units.Size(m.MaxSize.N), labels.Beside(m.Label(), m.Labels))
	}
	return nil
}

type evaluation struct {
	sizes        []int64
	each         func(m *table.Model, size int64, seconds float64) error
	extrapolated *table.Model // the first that was asked about a size outside those measured
}

func (e *evaluation) evaluate(m *table.Model) error {
	curve, err := models.CurveOf(m)
	if err != nil {
		return err
	}
	for _, size := range e.sizes {
		if e.extrapolated == nil && m.MaxSize.Known && (size < m.MinSize.N || size > m.MaxSize.N) {
			e.extrapolated = m
		}
		if err := e.each(m, size, curve.Time(size)); err != nil {
			return err
		}
	}
	return nil
}

// standIns returns the models of the class of the job's pair, or nil if no hierarchy has a place for it.
func (j *Job) standIns() []table.Model {
	allPairs := j.quiet()
	allPairs.Pair = ""
	tables, err := allPairs.open(needs{})
	if err != nil {
		return nil
	}
	defer tables.Close()
	hierarchies, err := tables.Models().Each(func(*table.Model) error { return nil })
	if err != nil {
		return nil
	}
	return hierarchy.StandIns(hierarchies, j.Pair, j.Models)
}
