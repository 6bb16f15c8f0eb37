// Package derive makes summaries, histograms and models of a set of inputs, on demand.
package derive

import (
	"maps"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/options"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/models"
	"github.com/pongfit/pongfit/pipelines/internal/input"
	"github.com/pongfit/pongfit/pipelines/internal/notice"
	"github.com/pongfit/pongfit/pipelines/internal/series"
	"github.com/pongfit/pongfit/table"
	"github.com/pongfit/pongfit/transform"
)

// Options are those of the stages. Zero values are the defaults.
type Options struct {
	Selection
	Steps   []transform.Step
	Rule    transform.Rule
	Models  []string
	Fit     models.Options
	Workers int
	Log     notice.Log
}

// Tables gives the tables that some inputs hold or lead to. The samples are cleaned and counted at most once, and the
// results wait in scratch space. Close it after use.
type Tables struct {
	inputs  input.Set
	options Options
	samples *series.Reader

	summaries    *store.Sorter[table.Summary]   // nil until they are asked for
	histograms   *store.Sorter[table.Histogram] // likewise
	averaged     notice.Tally                   // the series that have no histogram
	expectsBoth  bool
	expectsMeans bool
}

// New returns the tables of some inputs. It reads nothing yet.
func New(inputs input.Set, o Options) *Tables {
	return &Tables{inputs: inputs, options: o, samples: series.NewReader(inputs, o.Workers, o.Log)}
}

// Close releases the scratch space.
func (t *Tables) Close() {
	t.summaries.Close()
	t.histograms.Close()
}

// Inputs returns the set that the tables are made of.
func (t *Tables) Inputs() input.Set { return t.inputs }

// Options returns the options that they are made with.
func (t *Tables) Options() Options { return t.options }

// ExpectBoth says that both summaries and histograms will be asked for, so that one pass makes them.
func (t *Tables) ExpectBoth() { t.expectsBoth = true }

// ExpectMeans says that series without single times, and so without a histogram, are not worth a notice.
func (t *Tables) ExpectMeans() { t.expectsMeans = true }

// Runs returns what the inputs say of the selected runs behind them.
func (t *Tables) Runs() []table.Run {
	return slices.DeleteFunc(t.inputs.Runs(), func(r table.Run) bool { return !t.options.mayHoldRowsOf(r) })
}

// Origin records the inputs, and the options of the stages that lead from them to a table.
func (t *Tables) Origin(tableName string) store.Origin {
	origin, o := t.inputs.Origin(), &t.options
	if tableName == store.Summaries || tableName == store.Findings {
		origin.Runs = t.Runs()
	}
	if t.inputs.Has(store.Samples) && tableName != store.Histograms {
		maps.Copy(origin.Options, options.CleanFooter(o.Rule, o.Steps))
	}
	if tableName == store.Models {
		maps.Copy(origin.Options, options.FitFooter(o.Models, o.Fit))
	}
	if o.Pair != "" {
		origin.Options[store.OptionPair] = o.Pair
	}
	if len(o.Where) > 0 {
		origin.Options[store.OptionWhere] = strings.Join(o.Where.Terms(), " ")
	}
	return origin
}

// storedAlone returns the input that has all there is of a table, if it can be streamed as it is, or else nil.
func (t *Tables) storedAlone(name string) *input.Input {
	all := t.inputs.Holding(store.Samples, name).All()
	if len(all) == 1 && all[0].Table == name && all[0].IsSorted && t.options.IsAll() && t.options.Steps == nil {
		return all[0]
	}
	return nil
}

// EachPiece calls each with the selected samples that keep accepts, or with all of them if keep is nil.
// A series may come in several pieces.
func (t *Tables) EachPiece(keep func(*table.Key) bool, each func(*table.Series)) error {
	isWanted := func(k *table.Key) bool { return t.options.Where.Match(k) && (keep == nil || keep(k)) }
	return t.samples.Pieces(series.Pass{Keep: isWanted, Stage: "reading"}, func(pieces []table.Series) error {
		for i := range pieces {
			each(&pieces[i])
		}
		return nil
	})
}
