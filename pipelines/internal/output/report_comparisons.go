package output

import (
	"maps"
	"slices"

	"github.com/pongfit/pongfit/emit/report"
	"github.com/pongfit/pongfit/internal/compare"
	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/retest"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/tuning"
	"github.com/pongfit/pongfit/pipelines/internal/derive"
	"github.com/pongfit/pongfit/table"
)

// scopes has the nights of each cluster and set of labels, ascending.
type scopes map[table.Key][]string

func (s scopes) add(k *table.Key) {
	setting := schema.Setting(k)
	if at, isKnown := slices.BinarySearch(s[setting], k.Night); !isKnown {
		s[setting] = slices.Insert(s[setting], at, k.Night)
	}
}

// isAmongLast reports whether a row is of one of the last so many nights of its setting.
func (s scopes) isAmongLast(count int, k *table.Key) bool {
	nights := s[schema.Setting(k)]
	return nights == nil || slices.Contains(nights[max(len(nights)-count, 0):], k.Night)
}

// studies returns one of nights if some setting has several, and one of each label in which two settings alone differ.
func (s scopes) studies() (studies []*compare.Study) {
	by := map[string]bool{}
	others := map[[3]string]bool{} // a label's name, and the cluster and the other labels beside it
	for setting, nights := range s {
		if labels.Get(setting.Labels, tuning.Label) != "" {
			continue
		}
		if len(nights) > 1 {
			by["night"] = true
		}
		for name := range labels.Map(setting.Labels) {
			rest := [3]string{name, setting.Cluster, labels.Without(setting.Labels, name)}
			if others[rest] {
				by[name] = true
			}
			others[rest] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(by)) {
		studies = append(studies, &compare.Study{By: name})
	}
	return studies
}

// addComparisons adds the ranking of algorithms, the last night against the one before, and labels against each other.
func addComparisons(page *report.Page, tables *derive.Tables, seen scopes) error {
	studies := seen.studies()
	hasAlgorithms := slices.ContainsFunc(tables.Runs(), func(r table.Run) bool { return r.Algorithms != nil })
	for setting := range seen {
		hasAlgorithms = hasAlgorithms || labels.Get(setting.Labels, tuning.Label) != ""
	}
	if studies == nil && !hasAlgorithms || !tables.Inputs().Has(store.Samples, store.Summaries) {
		return nil
	}
	var rankings tuning.Rankings
	unranked := func(each func(*table.Summary) error) error {
		return tables.EachSummary(func(s *table.Summary) error {
			if !seen.isAmongLast(2, &s.Key) || seen.isAmongLast(1, &s.Key) && rankings.Add(s) ||
				labels.Get(s.Labels, tuning.Label) != "" {
				return nil
			}
			return each(s)
		})
	}
	err := retest.Only(unranked)(func(s *table.Summary) error {
		for _, study := range studies {
			if study.By == "night" || seen.isAmongLast(1, &s.Key) {
				study.Add("", s)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, r := range rankings.All() {
		page.AddRanking(r.Title(), r.Rows())
	}
	for _, study := range studies {
		study.AddInput("", tables.Runs())
		result, err := study.Compare(compare.Options{})
		if err != nil { // the sides have nothing in common, which leaves the rest of the page as good
			result = &compare.Result{Sentences: []string{"No comparison: " + err.Error() + "."}}
		}
		page.AddComparison(study.By, result.Sentences, result.Rows)
	}
	return nil
}
