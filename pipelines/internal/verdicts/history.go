package verdicts

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/models/health"
	"github.com/pongfit/pongfit/pipelines/internal/datadir"
	"github.com/pongfit/pongfit/pipelines/internal/derive"
	"github.com/pongfit/pongfit/pipelines/internal/input"
	"github.com/pongfit/pongfit/pipelines/internal/notice"
)

// withHistory adds the history's nights before tonight to those among the inputs.
func withHistory(
	tables *derive.Tables, o Options, tonight *health.Night, earlier []*health.Night,
) ([]*health.Night, error) {
	log := tables.Options().Log
	isEarlier := func(night string) bool {
		isHeld := slices.ContainsFunc(earlier, func(n *health.Night) bool { return n.Name == night })
		return (night < tonight.Name || tonight.Name == "") && !isHeld
	}
	sources, err := o.sources(isEarlier)
	if err != nil {
		return nil, err
	}
	hasOtherClusters := false
	isWanted := func(cluster, night string) bool {
		hasOtherClusters = hasOtherClusters || cluster != tonight.Cluster
		return cluster == tonight.Cluster && isEarlier(night)
	}
	for _, source := range sources {
		nights, err := readSource(source, tables, o, isWanted)
		if err != nil && source == o.History {
			return nil, fmt.Errorf("--history: %w", err)
		}
		if err != nil {
			log.Say(notice.Partial, "an earlier night was left out: %v", err)
		}
		for _, night := range nights {
			night.Shrink()
			earlier = append(earlier, night)
		}
	}
	if len(earlier) == 0 && hasOtherClusters {
		log.Say(notice.Warning, "%s has no earlier night of the cluster %q, only of others",
			cmp.Or(o.History, "the history"), tonight.Cluster)
	}
	slices.SortFunc(earlier, func(a, b *health.Night) int { return cmp.Compare(a.Name, b.Name) })
	return earlier[max(len(earlier)-Window(o.Nights), 0):], nil
}

// sources lists the inputs that hold the earlier nights.
func (o Options) sources(isEarlier func(night string) bool) ([]string, error) {
	if o.History == "" {
		return o.Earlier, nil
	}
	_, err := os.Stat(o.History)
	if err != nil {
		return nil, fmt.Errorf("--history: %w", store.ReadError(o.History, err))
	}
	return datadir.HistoryIn(o.History, isEarlier, Window(o.Nights)), nil
}

// readSource reads the wanted nights of one source, cleaned and selected as tonight is, but for what tonight's own
// inputs hold.
func readSource(
	source string, tonight *derive.Tables, o Options, isWanted func(cluster, night string) bool,
) ([]*health.Night, error) {
	like := tonight.Options()
	log := like.Log.ProgressOnly()
	o.Ingest.Night = ""
	set, err := input.Open([]string{source}, input.Options{Ingest: o.Ingest, Log: log})
	if err != nil {
		return nil, err
	}
	set = set.Holding(store.Samples, store.Summaries).Without(tonight.Inputs())
	if set.Len() == 0 {
		return nil, nil
	}
	past := derive.New(set, derive.Options{
		Selection: derive.Selection{Where: like.Where.Except("night", "run_id")},
		Steps:     like.Steps, Rule: like.Rule, Workers: like.Workers, Log: log,
	})
	defer past.Close()
	clusters, err := gather(past, o, isWanted)
	if errors.Is(err, derive.ErrNoMatch) {
		return nil, nil
	}
	return slices.Concat(clusters...), err
}
