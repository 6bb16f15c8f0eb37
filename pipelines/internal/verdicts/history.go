package verdicts

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/models/health"
	"github.com/pongfit/pongfit/pipelines/internal/datadir"
	"github.com/pongfit/pongfit/pipelines/internal/derive"
	"github.com/pongfit/pongfit/pipelines/internal/input"
	"github.com/pongfit/pongfit/pipelines/internal/notice"
)

// history reads the earlier nights that are not among the inputs: once for all of a night's sets of labels.
type history struct {
	Options
	tables *derive.Tables

	cluster, night string // that the nights were read for
	isRead         bool
	nights         []*health.Night

	hasOtherClusters bool
}

// before returns the nights that tonight is compared with, oldest first: those among the inputs, and the history's.
func (h *history) before(tonight *health.Night, held []*health.Night) ([]*health.Night, error) {
	if !h.isRead || h.cluster != tonight.Cluster || h.night != tonight.Name {
		h.cluster, h.night, h.isRead, h.nights = tonight.Cluster, tonight.Name, true, nil
		if err := h.read(); err != nil {
			return nil, err
		}
	}
	earlier := slices.Clone(held)
	for _, night := range h.nights {
		isHeld := slices.ContainsFunc(held, func(n *health.Night) bool { return n.Name == night.Name })
		if night.Labels == tonight.Labels && !isHeld {
			earlier = append(earlier, night)
		}
	}
	if len(earlier) == 0 && len(h.nights) > 0 && tonight.Labels != h.nights[0].Labels {
		h.tables.Options().Log.Say(notice.Info, "%s has no earlier night with the labels %q, only with others",
			cmp.Or(h.History, "the history"), tonight.Labels)
	}
	if len(earlier) == 0 && len(h.nights) == 0 && h.History != "" && !h.hasOtherClusters {
		h.tables.Options().Log.Say(notice.Warning, "--history %s has no night before %s, so none was compared with; "+
			"name a folder of earlier runs or summaries", h.History, cmp.Or(tonight.Name, "this one"))
	}
	slices.SortFunc(earlier, func(a, b *health.Night) int { return cmp.Compare(a.Name, b.Name) })
	return earlier[max(len(earlier)-Window(h.Nights), 0):], nil
}

func (h *history) read() error {
	log := h.tables.Options().Log
	isEarlier := func(night string) bool { return night < h.night || h.night == "" }
	sources, err := h.sources(isEarlier)
	if err != nil {
		return err
	}
	var hasOtherClusters atomic.Bool
	isWanted := func(cluster, night string) bool {
		if cluster != h.cluster {
			hasOtherClusters.Store(true)
		}
		return cluster == h.cluster && isEarlier(night)
	}
	nights, failures := make([][]*health.Night, len(sources)), make([]error, len(sources))
	var readers errgroup.Group
	readers.SetLimit(min(cmp.Or(h.tables.Options().Workers, runtime.GOMAXPROCS(0)), mostReaders))
	for i, source := range sources {
		readers.Go(func() error {
			nights[i], failures[i] = readSource(source, h.tables, h.Options, isWanted)
			for _, night := range nights[i] {
				night.Shrink()
			}
			return nil
		})
	}
	_ = readers.Wait() // they leave their errors in failures, so that those come in the order of the nights
	for i, err := range failures {
		if err != nil && sources[i] == h.History {
			return fmt.Errorf("--history: %w", err)
		}
		if err != nil {
			log.Say(notice.Partial, "an earlier night was left out: %v", err)
		}
	}
	h.nights = slices.Concat(nights...)
	h.hasOtherClusters = hasOtherClusters.Load()
	isAskedFor := h.History != "" || h.Earlier != nil
	if len(h.nights) == 0 && h.hasOtherClusters && isAskedFor {
		log.Say(notice.Warning, "%s has no earlier night of the cluster %q, only of others",
			cmp.Or(h.History, "the history"), h.cluster)
	}
	return nil
}

// mostReaders bounds how many earlier nights are read at once, and with that the memory.
const mostReaders = 2

// sources lists the inputs that hold the earlier nights: by default, those beside a night's results.
func (h *history) sources(isEarlier func(night string) bool) ([]string, error) {
	if h.History == "" {
		sources := slices.Clone(h.Earlier)
		for _, dir := range h.tables.Inputs().DataFolders() {
			sources = append(sources, dir.SummariesBefore(h.night, dir.Results(), Window(h.Nights))...)
		}
		return sources, nil
	}
	_, err := os.Stat(h.History)
	if err != nil {
		return nil, fmt.Errorf("--history: %w", store.ReadError(h.History, err))
	}
	return datadir.HistoryIn(h.History, isEarlier, Window(h.Nights)), nil
}

// readSource reads the wanted nights of one source, cleaned and selected as tonight is, but for what tonight's own
// inputs hold.
func readSource(
	source string, tonight *derive.Tables, o Options, isWanted func(cluster, night string) bool,
) ([]*health.Night, error) {
	like := tonight.Options()
	log := notice.Log{} // several are read at once, and their warnings were given on their own nights
	o.Ingest.Night = ""
	set, err := input.Open([]string{source}, input.Options{Ingest: o.Ingest, Log: log})
	if err != nil {
		return nil, err
	}
	set = set.Holding(store.Samples, store.Summaries)
	if len(like.Where.Only("night")) == 0 { // otherwise the inputs' other nights were not gathered
		set = set.Without(tonight.Inputs())
	}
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
