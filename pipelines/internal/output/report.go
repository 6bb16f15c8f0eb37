package output

import (
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/pongfit/pongfit/emit/report"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/models/health"
	"github.com/pongfit/pongfit/pipelines/internal/derive"
	"github.com/pongfit/pongfit/pipelines/internal/verdicts"
	"github.com/pongfit/pongfit/table"
)

// Report writes the page of the last night among the tables.
func Report(tables *derive.Tables, judging verdicts.Options, path string) error {
	if err := tables.Inputs().CheckOutputs(path); err != nil {
		return err
	}
	shown := tables.Inputs().LastNights(verdicts.Window(judging.Nights)+1, tables.Options().Where)
	if shown.Len() < tables.Inputs().Len() {
		tables = derive.New(shown, tables.Options())
		defer tables.Close()
	}
	tables.ExpectMeans()
	if !tables.Inputs().Has(store.Histograms) {
		tables.ExpectBoth()
	}
	seen := scopes{}
	page, err := judgedPage(tables, judging, seen)
	if err != nil {
		return err
	}
	var readers errgroup.Group
	readers.Go(func() error { return addHistograms(page, tables) })
	readers.Go(func() error { return addModels(page, tables, seen) })
	if err := readers.Wait(); err != nil {
		return err
	}
	if err := addComparisons(page, tables, seen); err != nil {
		return err
	}
	return store.WriteFile(path, page.Write)
}

func judgedPage(tables *derive.Tables, judging verdicts.Options, seen scopes) (*report.Page, error) {
	all, err := verdicts.Judge(tables, judging)
	page := &report.Page{Origin: OriginLines(tables), Runs: tables.Runs()}
	switch {
	case errors.Is(err, health.ErrNoPairs): // a night may have only BSP's parameters, say
		page.Unjudged = errors.Unwrap(err).Error()
	case err != nil:
		return nil, err
	}
	for _, verdict := range all {
		page.Judge(verdict)
		seen.add(&table.Key{Cluster: verdict.Cluster, Night: verdict.Night, Labels: verdict.Labels})
	}
	return page, nil
}

func addHistograms(page *report.Page, tables *derive.Tables) error {
	if !tables.Inputs().Has(store.Samples, store.Histograms) {
		return nil
	}
	err := tables.EachHistogram(func(h *table.Histogram) error {
		page.AddHistogram(h)
		return nil
	})
	if errors.Is(err, derive.ErrNoDistribution) {
		return nil
	}
	return err
}

func addModels(page *report.Page, tables *derive.Tables, seen scopes) error {
	add := func(m *table.Model) error {
		page.AddModel(m)
		seen.add(&m.Key)
		return nil
	}
	if tables.IsOneModelsTable() { // finding its classes again would take most of the time
		return derive.StreamModels(tables.Inputs().Holding(store.Models).All()[0], add)
	}
	_, err := tables.Models().Each(add)
	return err
}
