package emit

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pongfit/pongfit/internal/loaded"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// plotLoaded draws one setting's rates under load, and what congestion costs: a panel for each model that it has.
func plotLoaded(src Source, all []table.Model, o *Options) ([]File, error) {
	all, err := ofOneSetting(all, o)
	if err != nil {
		return nil, err
	}
	lastNight := all[len(all)-1].Night
	all = slices.DeleteFunc(all, func(m table.Model) bool { return m.Night != lastNight })
	f := figure{script: script{
		Account: append(src.Origin(), settingLines(&all[0].Key)...),
		Name:    cmp.Or(o.Name, "pongfit"), Title: titled(&all[0].Key, "under load"),
	}}
	size := func(m *table.Model) string { return units.Size(m.SizeBytes.N) }
	variant := func(m *table.Model) string { return m.Variant }
	factor := func(v float64) string { return fmt.Sprintf("%g×", v) }
	f.Panels = []panel{
		paramPanel(all, loaded.BisectionModel, size, "message size", "effective bisection bandwidth", units.Rate,
			[2]string{loaded.Rate, "rate of one stream"}),
		paramPanel(atLargestSize(all), loaded.UplinkModel, variant, "uplink", "rate of all its streams", units.Rate,
			[2]string{loaded.Capacity, "at once"}, [2]string{loaded.Demand, "each alone, summed"}),
	}
	var loads []string
	for _, m := range all {
		if m.Name != loaded.CongestionModel || slices.Contains(loads, m.Variant) {
			continue
		}
		loads = append(loads, m.Variant)
		own := slices.DeleteFunc(slices.Clone(all), func(other table.Model) bool { return other.Variant != m.Variant })
		f.Panels = append(f.Panels, paramPanel(own, m.Name, loaded.Timed, "under the load "+m.Variant, "slowdown", factor,
			[2]string{loaded.Slowdown, "of the median"}, [2]string{loaded.TailSlowdown, "of the 99th percentile"}))
	}
	return f.files(), nil
}

// atLargestSize keeps the models of uplinks that are of the largest size.
func atLargestSize(all []table.Model) []table.Model {
	var largest int64
	for _, m := range all {
		if m.Name == loaded.UplinkModel {
			largest = max(largest, m.SizeBytes.N)
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(m table.Model) bool { return m.SizeBytes.N != largest })
}

// mostNames is how many names fit side by side under a panel.
const mostNames = 8

// paramPanel draws some parameters, given by name and title, of the models of one name side by side.
func paramPanel(
	all []table.Model, name string, nameOf func(*table.Model) string,
	xLabel, yLabel string, spell func(float64) string, params ...[2]string,
) panel {
	var names []string
	traces := make([]trace, len(params))
	for i := range all {
		m := &all[i]
		if m.Name != name {
			continue
		}
		if !slices.Contains(names, nameOf(m)) {
			names = append(names, nameOf(m))
		}
		for t, param := range params {
			p, x := loaded.Param(m, param[0]), float64(slices.Index(names, nameOf(m)))+float64(t)/10
			traces[t] = trace{param[1], withBars, 1 + t, append(traces[t].Dots, dot{x, p.Value, p.CILo, p.CIHi})}
		}
	}
	x := axis{Lo: -0.5, Hi: float64(len(names)) - 0.4}
	for i := 0; i < len(names); i += 1 + (len(names)-1)/mostNames {
		x.Ticks = append(x.Ticks, tick{float64(i), names[i]})
	}
	p := logPanel(xLabel, x, yLabel, traces, spell)
	p.LogX = false
	return p
}
