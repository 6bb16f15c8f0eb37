package emit

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/models"
	"github.com/pongfit/pongfit/table"
)

// fit is a pair's model and its time by size.
type fit struct {
	*table.Model
	Curve    models.Curve
	From, To int // nodes of the network
}

// pairFits returns the fitted pairs among all, and the one that the options choose.
func pairFits(all []table.Model, o *Options) (fits []*fit, chosen *fit, err error) {
	var failure error
	for i := range all {
		c, err := models.CurveOf(&all[i])
		switch {
		case all[i].Class != "":
		case err == nil:
			fits = append(fits, &fit{Model: &all[i], Curve: c})
		case all[i].Status != table.Failed:
			return nil, nil, err
		case o.Pair == "" || all[i].IsPair(o.Pair):
			failure = cmp.Or(failure, err)
		}
	}
	candidates := fits
	if o.Pair != "" {
		candidates = slices.DeleteFunc(slices.Clone(fits), func(f *fit) bool { return !f.IsPair(o.Pair) })
	}
	if len(fits) == 0 && failure == nil {
		return nil, nil, errors.New("the input has the models of classes alone; keep those of the pairs too")
	}
	if len(candidates) == 0 {
		var some []table.Key
		for _, m := range all[:min(len(all), 10)] {
			some = append(some, m.Key)
		}
		return nil, nil, cmp.Or(failure, schema.NoSuchPair(o.Pair, some))
	}
	candidates = prefer(mostTelling(candidates, o), func(f *fit) bool { return f.Variant == "" || f.Variant == "send" })
	chosen = typical(latest(mostTypical(candidates, o)))
	if chosen.Warning != "" {
		o.warn("%s: %s", labels.Beside(chosen.Label(), chosen.Labels), chosen.Warning)
	}
	return fits, chosen, nil
}

// mostTelling keeps the fits of what says most about a network: lone messages, if there are any.
func mostTelling(fits []*fit, o *Options) []*fit {
	fits = prefer(fits, func(f *fit) bool { return f.Op == table.OpPingPong })
	fits = prefer(fits, func(f *fit) bool { return o.Op == f.Op })
	fits = prefer(fits, func(f *fit) bool { return models.IsOneWay(f.Model) || f.Metric == table.MetricSpan })
	if slices.ContainsFunc(fits, func(f *fit) bool { return f.Op == ops.Stream }) {
		return prefer(fits, func(f *fit) bool { return f.Op == ops.Stream || !ops.IsRate(&f.Key) })
	}
	return fits
}

// mostTypical keeps the fits of the pair asked for, or else those between named nodes, if there are any.
func mostTypical(fits []*fit, o *Options) []*fit {
	fits = prefer(fits, func(f *fit) bool { return f.SrcHost != "" })
	fits = prefer(fits, func(f *fit) bool { return f.SrcHost != f.DstHost })
	return prefer(fits, func(f *fit) bool { return f.Label() == o.Pair })
}

// prefer returns the fits that are good, or all if none is.
func prefer(fits []*fit, good func(*fit) bool) []*fit {
	if !slices.ContainsFunc(fits, good) {
		return fits
	}
	return slices.DeleteFunc(slices.Clone(fits), func(f *fit) bool { return !good(f) })
}

// latest keeps each pair's last fit in table order: its newest night, run and attempt.
func latest(fits []*fit) []*fit {
	last := map[string]*fit{}
	for _, f := range fits {
		last[f.Label()] = f
	}
	return slices.DeleteFunc(slices.Clone(fits), func(f *fit) bool { return last[f.Label()] != f })
}

// typical returns the fit that lies closest to the median of all.
func typical(fits []*fit) *fit {
	curves := make([]models.Curve, len(fits))
	for i, f := range fits {
		curves[i] = f.Curve
	}
	return fits[models.Typical(curves, fits[0].Model)]
}

// account says how an output was made, and how good the chosen fit is.
func account(src Source, chosen *fit) []string {
	m := chosen.Model
	lines := append(src.Origin(), "Model: "+m.Name, "Pair: "+m.Label())
	lines = append(lines, settingLines(&m.Key)...)
	if m.Variant != "" {
		lines = append(lines, "Variant: "+m.Variant)
	}
	if m.Source == "synth" {
		lines = append(lines, "SYNTHETIC: made from invented samples, not from measurements")
	}
	if m.Night != "" {
		lines = append(lines, "Night: "+m.Night)
	}
	if m.MaxSize.Known {
		lines = append(lines, fmt.Sprintf("Sizes measured: %d to %d bytes; beyond them the model extrapolates", m.MinSize.N, m.MaxSize.N))
	}
	if m.NOutliers.Known {
		lines = append(lines, fmt.Sprintf("Outliers: %d", m.NOutliers.N))
	}
	if !math.IsNaN(m.RelErr) {
		lines = append(lines, "Median error at held-out sizes: "+units.Percent(m.RelErr))
	}
	if m.Warning != "" {
		lines = append(lines, "Warning: "+m.Warning)
	}
	return lines
}

// expression returns a curve as a gnuplot function of x.
func expression(c models.Curve) string {
	var s string
	for i := len(c) - 1; i >= 0; i-- {
		if i > 0 {
			s += fmt.Sprintf("x >= %s ? ", number(float64(c[i].From)))
		}
		if s += number(c[i].Intercept) + " + " + number(c[i].Slope) + "*x"; i > 0 {
			s += " : "
		}
	}
	return s
}
