package nightly

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/options"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/pipelines/internal/datadir"
	"github.com/pongfit/pongfit/pipelines/internal/derive"
	"github.com/pongfit/pongfit/pipelines/internal/input"
	"github.com/pongfit/pongfit/pipelines/internal/notice"
)

// The names of the stages that make the stored tables.
const (
	cleanName     = "clean"
	histogramName = "histogram"
	fitName       = "fit"
)

// samplePaths lists the runs that have samples.
func (p *plan) samplePaths() (paths []string) {
	for _, run := range p.runs {
		if run.HadSamples() {
			paths = append(paths, run.Path)
		}
	}
	return paths
}

func (p *plan) isDropped() bool {
	return slices.ContainsFunc(p.runs, func(r datadir.Run) bool { return r.Dropped != nil })
}

func (p *plan) histogramsFrom() (parts []any) {
	for _, run := range p.runs {
		if run.HadSamples() {
			parts = append(parts, run.Name(), run.Digest(), input.RunOf(run.Manifest))
		}
	}
	return parts
}

func (p *plan) summariesFrom() []any {
	return append(p.histogramsFrom(), p.recipe.Rule, p.recipe.Steps)
}

// openSamples opens the night's samples, or one share of them. One pass makes summaries and histograms if both is set.
func (p *plan) openSamples(own *share, both bool) (*derive.Tables, error) {
	set, err := p.open("", p.samplePaths()...)
	if err != nil {
		return nil, err
	}
	o := p.options()
	o.Steps = p.recipe.Steps
	if own != nil {
		o.Share = own.holds()
		set = set.WithParts(func(run, file string) bool { return own.Parts[filepath.Join(filepath.Base(run), file)] })
	}
	tables := derive.New(set, o)
	tables.ExpectMeans()
	if both {
		tables.ExpectBoth()
	}
	return tables, nil
}

// cleanedSamples is what the clean and histogram stages share, so that the samples are read once.
type cleanedSamples struct {
	samples *derive.Tables // gives the footers
	rows    *derive.Tables // the same, or else the shards that a job array has made of them
}

func (p *plan) cleanedSamples(both bool) (*cleanedSamples, error) {
	if p.cleaned != nil {
		return p.cleaned, nil
	}
	samples, err := p.openSamples(nil, both)
	if err != nil {
		return nil, err
	}
	rows := samples
	if shards := p.shardFiles(store.Summaries, store.Histograms); shards != nil {
		set, err := p.open("", shards...)
		if err != nil {
			return nil, err
		}
		rows = derive.New(set, p.options())
	}
	p.cleaned = &cleanedSamples{samples, rows}
	return p.cleaned, nil
}

func (p *plan) cleanStage() stage {
	clean := func() error {
		c, err := p.cleanedSamples(!p.loop.isCurrent(p.histogramStage()))
		if err != nil {
			return err
		}
		return c.rows.WriteSummaries(p.table(store.Summaries), c.samples)
	}
	outputs := []string{datadir.TableFile(store.Summaries)}
	return stage{name: cleanName, outputs: outputs, from: p.summariesFrom, make: clean, feedsOthers: true}
}

func (p *plan) histogramStage() stage {
	count := func() error {
		c, err := p.cleanedSamples(false)
		if err != nil {
			return err
		}
		return store.WriteHistograms(p.table(store.Histograms), c.samples.Origin(store.Histograms), c.rows.EachHistogram)
	}
	return stage{
		name: histogramName, outputs: []string{datadir.TableFile(store.Histograms)}, from: p.histogramsFrom, make: count,
		nothingToMake: derive.ErrNoDistribution,
	}
}

// keepingStages stand in for cleaning where the samples are gone: the data folder's tables are used as they are.
func (p *plan) keepingStages() (stages []stage) {
	kept := datadir.Dir(p.recipe.Data).ResultsOf(p.night)
	p.checkKeptRule(datadir.TableIn(kept, store.Summaries))
	for _, name := range []string{store.Summaries, store.Histograms} {
		original := datadir.TableIn(kept, name)
		if kept == p.results || !datadir.Exists(original) {
			continue
		}
		stages = append(stages, stage{
			name:    "copy the " + name,
			outputs: []string{datadir.TableFile(name)},
			from:    func() []any { return []any{store.Fingerprint(original)} },
			make:    func() error { return copyFile(original, p.table(name)) },
		})
	}
	return stages
}

func copyFile(from, to string) error {
	original, err := os.Open(from)
	if err != nil {
		return store.ReadError(from, err)
	}
	defer original.Close()
	return store.WriteFile(to, func(w io.Writer) error {
		_, err := io.Copy(w, original)
		return err
	})
}

// checkKeptRule says so if the summaries of dropped samples are lost, or were cleaned otherwise than the recipe asks.
func (p *plan) checkKeptRule(summaries string) {
	origin, err := store.ReadOrigin(summaries)
	if err != nil {
		p.log.Say(notice.Partial, "%s cannot be cleaned again, since its samples were dropped: %v", p.night, err)
		return
	}
	spell := func(footer map[string]string) string {
		return strings.TrimSpace(footer[options.FooterSteps] + " " + footer[options.FooterRule])
	}
	if spell(origin.Options) != spell(options.CleanFooter(p.recipe.Rule, p.recipe.Steps)) {
		p.log.Say(notice.Partial, "%s cannot be cleaned again, since its samples were dropped; "+
			"its summaries are those of %s", p.night, spell(origin.Options))
	}
}
