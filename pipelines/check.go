package pipelines

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/models/health"
	"github.com/pongfit/pongfit/table"
)

// Check judges the last night of each cluster among the inputs, by the nights before it there and in the job's History.
// With a path, it also writes the findings there.
func (j *Job) Check(path string) ([]*health.Verdict, error) {
	w, err := j.open()
	if err != nil {
		return nil, err
	}
	defer w.close()
	if err := cmp.Or(w.requireOnly("check", store.Samples, store.Summaries, store.Topology), w.checkOutputs(path, "")); err != nil {
		return nil, err
	}
	verdicts, err := w.verdicts()
	if err != nil || path == "" {
		return verdicts, err
	}
	var findings []table.Finding
	for _, v := range verdicts {
		findings = append(findings, v.Findings...)
	}
	return verdicts, store.WriteTable(path, store.Findings, w.origin(store.Findings), schema.Findings, findings)
}

// EachFinding calls each with the rows of the findings tables among the inputs.
func (j *Job) EachFinding(each func(*table.Finding) error) error {
	w, err := j.open()
	if err != nil {
		return err
	}
	defer w.close()
	err = w.requireOnly("this", store.Findings)
	for i := 0; err == nil && i < len(w.inputs); i++ {
		var row table.Finding
		err = withFile(w.inputs[i].path, func(f *store.File) error {
			return store.ReadRows(f, schema.Findings, []string{"kind"}, &row, func() error { return each(&row) })
		})
	}
	return err
}

func (j *Job) window() int { return cmp.Or(j.Nights, 14) }

func (w *work) verdicts() (all []*health.Verdict, err error) {
	if len(w.holding(store.Samples, store.Summaries)) == 0 {
		return nil, fmt.Errorf("%s holds %s, and a verdict needs samples or summaries; name the run or file it was made from", w.inputs[0].path, w.inputs[0].table)
	}
	clusters, err := w.nights(func(string, string) bool { return true })
	if err != nil {
		return nil, err
	}
	o := w.Health
	if w.supplied != nil {
		o.Topology = w.supplied.Rows("", "", false)
	}
	var failure error
	for _, nights := range clusters {
		tonight, earlier := nights[len(nights)-1], nights[:len(nights)-1]
		if earlier, err = w.withHistory(tonight, earlier); err != nil {
			return nil, err
		}
		v, err := health.Check(tonight, earlier, o)
		if err != nil {
			failure = fmt.Errorf("%s: %w", w.inputs[0].path, err)
			continue
		}
		all = append(all, v)
	}
	if all == nil {
		return nil, failure
	} else if failure != nil {
		w.Log.say(Partial, "a cluster was not judged: %v", failure)
	}
	return all, nil
}

var judged = schema.Only(schema.Summaries, health.Columns()...)

// nights returns for each cluster the last of its wanted nights, oldest first.
func (w *work) nights(wanted func(cluster, night string) bool) ([][]*health.Night, error) {
	gatherer := health.Gatherer{Earlier: w.window(), Wanted: wanted}
	err := w.eachSummaryOf(judged, func(s *table.Summary) error {
		gatherer.Add(s)
		return nil
	})
	return gatherer.Nights(w.runs()), err
}

// withHistory adds the History's nights before tonight to those among the inputs.
func (w *work) withHistory(tonight *health.Night, earlier []*health.Night) ([]*health.Night, error) {
	if _, err := os.Stat(w.History); err != nil && w.History != "" {
		return nil, fmt.Errorf("--history: %w", store.ReadError(w.History, err))
	}
	others := 0
	isEarlier := func(night string) bool {
		return (night < tonight.Name || tonight.Name == "") && !slices.ContainsFunc(earlier, func(n *health.Night) bool { return n.Name == night })
	}
	sources := w.earlier
	if w.History != "" {
		sources = historyIn(w.History, isEarlier, w.window())
	}
	for _, source := range sources {
		past := &Job{Inputs: []string{source}, Ingest: w.Ingest, Rule: w.Rule, Steps: w.Steps, Nights: w.Nights, Workers: w.Workers, Log: Log{Progress: w.Log.Progress}}
		past.Ingest.Night = ""
		clusters, err := past.earlierNights(w, func(cluster, night string) bool {
			if cluster != tonight.Cluster {
				others++
			}
			return cluster == tonight.Cluster && isEarlier(night)
		})
		if err != nil && source == w.History {
			return nil, fmt.Errorf("--history: %w", err)
		} else if err != nil {
			w.Log.say(Partial, "an earlier night was left out: %v", err)
		}
		for _, night := range slices.Concat(clusters...) {
			night.Shrink()
			earlier = append(earlier, night)
		}
	}
	if len(earlier) == 0 && others > 0 {
		w.Log.say(Warning, "%s has no earlier night of the cluster %q, only of others", cmp.Or(w.History, "the history"), tonight.Cluster)
	}
	slices.SortFunc(earlier, func(a, b *health.Night) int { return cmp.Compare(a.Name, b.Name) })
	return earlier[max(len(earlier)-w.window(), 0):], nil
}

// earlierNights reads a source of history, without what the work in hand has among its own inputs.
func (j *Job) earlierNights(own *work, wanted func(cluster, night string) bool) ([][]*health.Night, error) {
	w, err := j.open()
	if err != nil {
		return nil, err
	}
	defer w.close()
	w.inputs = slices.DeleteFunc(w.holding(store.Samples, store.Summaries), func(in *input) bool {
		return slices.ContainsFunc(own.inputs, func(mine *input) bool { return mine.id.SHA256 == in.id.SHA256 && in.id.SHA256 != "" })
	})
	if len(w.inputs) == 0 {
		return nil, nil
	}
	return w.nights(wanted)
}

// historyIn returns the inputs that hold a folder's last earlier nights: one for each, if it keeps them apart by name.
func historyIn(dir string, isEarlier func(night string) bool, most int) (sources []string) {
	byNight, keepsNights := map[string]string{}, false
	for _, folder := range []string{dir, filepath.Join(dir, samplesFolder), filepath.Join(dir, resultsFolder)} {
		keepsNights = keepsNights || folder != dir && exists(folder)
		for _, night := range nightsIn(folder) {
			path := filepath.Join(folder, night)
			if keepsNights = true; exists(tableIn(path, store.Summaries)) {
				byNight[night] = tableIn(path, store.Summaries)
			} else if filepath.Base(folder) != resultsFolder {
				byNight[night] = path
			}
		}
	}
	if entries, err := os.ReadDir(dir); !keepsNights && (err != nil || len(entries) > 0) {
		return []string{dir}
	}
	for _, night := range slices.Sorted(maps.Keys(byNight)) {
		if isEarlier(night) {
			sources = append(sources, byNight[night])
		}
	}
	return sources[max(len(sources)-most, 0):]
}
