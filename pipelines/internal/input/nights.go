package input

import (
	"slices"

	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/table"
)

// LastNights leaves out the inputs that are known to lie before the last so many nights of their cluster and labels.
// Where rows are chosen by night or by run, any night may be the last, so all stay.
func (s Set) LastNights(count int, where labels.Where) Set {
	if len(where.Only("night", "run_id")) > 0 {
		return s
	}
	settingOf := func(r *table.Run) [2]string { return [2]string{r.Cluster, r.Labels} }
	nights := map[[2]string][]string{}
	for _, r := range s.Runs() {
		if own := nights[settingOf(&r)]; r.Night != "" && !slices.Contains(own, r.Night) {
			nights[settingOf(&r)] = append(own, r.Night)
		}
	}
	for _, own := range nights {
		slices.Sort(own)
	}
	return s.Filter(func(in *Input) bool {
		runs := Set{inputs: []*Input{in}}.Runs()
		return runs == nil || slices.ContainsFunc(runs, func(r table.Run) bool {
			own := nights[settingOf(&r)]
			return r.Night == "" || r.Night >= own[max(len(own)-count, 0)]
		})
	})
}
