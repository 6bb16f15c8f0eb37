package pipelines

import (
	"cmp"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/pongfit/pongfit/emit/report"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/models/health"
	"github.com/pongfit/pongfit/table"
)

// Report writes the page of the last night among the inputs. Models and histograms that are not among them are made from the rest.
func (j *Job) Report(path string) error {
	w, err := j.open()
	if err != nil {
		return err
	}
	defer w.close()
	if err := w.checkOutput(path); err != nil {
		return err
	}
	w.bothAtOnce, w.allowMeans = len(w.holding(store.Histograms)) == 0, true
	page, err := w.page()
	if err != nil {
		return err
	}
	return store.WriteFile(path, page.Write)
}

func (w *work) page() (*report.Page, error) {
	verdicts, err := w.verdicts()
	page := &report.Page{Origin: source{w}.Origin(), Runs: w.runs()}
	switch {
	case errors.Is(err, health.ErrNoPairs): // a night may have only BSP's parameters, say
		page.Unjudged = errors.Unwrap(err).Error()
	case err != nil:
		return nil, err
	case len(verdicts) > 1:
		return nil, fmt.Errorf("the inputs hold the clusters %q and %q, and a report is of one; name its runs alone", verdicts[0].Cluster, verdicts[1].Cluster)
	default:
		page.Judge(verdicts[0])
	}
	var histograms errgroup.Group
	if len(w.holding(store.Samples, store.Histograms)) > 0 {
		own := *w // its own inputs are read beside the models
		histograms.Go(func() error {
			err := own.eachHistogram(func(h *table.Histogram) error {
				page.AddHistogram(h)
				return nil
			})
			if own.histograms != nil && own.histograms != w.histograms {
				own.histograms.Close()
			}
			if errors.Is(err, errNoDistribution) {
				return nil
			}
			return err
		})
	}
	if stored := w.holding(store.Models); len(stored) == 1 && stored[0].sorted && w.Models == nil {
		var all []table.Model
		all, err = w.modelsIn(stored[0])
		for i := range all {
			page.AddModel(&all[i])
		}
	} else {
		err = w.allModels(w.Models, func(m *table.Model) error {
			page.AddModel(m)
			return nil
		})
	}
	return page, cmp.Or(histograms.Wait(), err)
}
