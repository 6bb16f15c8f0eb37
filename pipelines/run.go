package pipelines

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// Run says what to do with a recipe. The zero Run is tonight's whole work.
type Run struct {
	Night string // YYYY-MM-DD; by default the day on which it starts
	// From and To ask for the stored nights in a range to be processed, and for nothing to be measured. One may be left out.
	From, To string
	Results  string // another folder for the results, in place of the data folder's
	Array    int    // process through a Slurm job array, with so many tasks a night
	DryRun   bool   // tell the plan, and change nothing

	// Task makes this process a part of another's work: one that Array, or a recipe that launches with sbatch, has submitted.
	Task string

	Executable string // pongfit, for the launcher to start; from PATH by default
	Workers    int
	Log        Log
	Plan       func(step string) // is told each step before it is taken
}

// Outcome is how the last night that was processed stands.
type Outcome struct {
	Night    string
	Results  string // its folder
	Findings []table.Finding
}

// running is a recipe being carried out.
type running struct {
	*recipe
	Run
	ctx context.Context
}

// Run carries the recipe out: it measures, imports, and makes whatever results are missing or out of date.
// If ctx ends, it stops as soon as what was measured is safe. It fails with ErrLocked if another process has the data folder.
func (r *Recipe) Run(ctx context.Context, how Run) (Outcome, error) {
	n := &running{r.recipe, how, ctx}
	if err := n.settle(); err != nil {
		return Outcome{}, recipeError{err}
	}
	if n.Task != "" {
		return Outcome{}, n.serve()
	}
	if !n.DryRun {
		locked := n.Data
		if n.isElsewhere() && n.isRange() {
			locked = n.Results // it only reads the data folder, so it need not hold up the night
		}
		if err := store.MakeFolder(locked); err != nil {
			return Outcome{}, err
		}
		lock, err := store.Lock(locked)
		if err != nil {
			return Outcome{}, err
		}
		defer lock.Close()
		store.RemoveLeftovers(locked)
	}
	if !n.isRange() {
		if err := n.measure(); err != nil {
			return Outcome{}, err
		}
		n.importLogs()
	}
	outcome, err := n.processAll(n.nights())
	if ctx.Err() != nil {
		n.Log.say(Partial, "told to stop; the next run goes on from here")
		return Outcome{}, nil
	} else if err != nil || n.isElsewhere() {
		return outcome, err
	}
	return outcome, cmp.Or(n.moveLatest(outcome.Night), n.dropOldSamples())
}

func (n *running) isRange() bool     { return n.From != "" || n.To != "" }
func (n *running) isElsewhere() bool { return n.Results != filepath.Join(n.Data, resultsFolder) }

func (n *running) settle() (err error) {
	for _, night := range []string{n.Night, n.From, n.To} {
		if night != "" && !table.IsNight(night) {
			return fmt.Errorf("%q is not a date; write YYYY-MM-DD", night)
		}
	}
	if n.isRange() && n.Night != "" || n.To != "" && n.From > n.To {
		return errors.New("give either --night, or --from and a later --to")
	}
	n.Night, n.Executable = cmp.Or(n.Night, time.Now().Format(time.DateOnly)), cmp.Or(n.Executable, "pongfit")
	n.Results, err = filepath.Abs(cmp.Or(n.Results, filepath.Join(n.Data, resultsFolder)))
	return err
}

func (n *running) samplesOf(night string) string { return filepath.Join(n.Data, samplesFolder, night) }

// tell announces a step, and reports whether to take it.
func (n *running) tell(format string, args ...any) bool {
	if n.Plan != nil && n.ctx.Err() == nil {
		n.Plan(fmt.Sprintf(format, args...))
	}
	return !n.DryRun && n.ctx.Err() == nil
}

// nights lists those to process: the range, or else tonight after any recent one that was measured and then cut off.
func (n *running) nights() (nights []string) {
	stored := nightsIn(filepath.Join(n.Data, samplesFolder))
	if n.isRange() {
		return slices.DeleteFunc(stored, func(night string) bool { return night < n.From || night > cmp.Or(n.To, "9") })
	}
	stored = slices.DeleteFunc(stored, func(night string) bool { return night >= n.Night })
	for _, night := range stored[max(len(stored)-n.job.window(), 0):] {
		if !exists(filepath.Join(n.Results, night, reportName)) && !exists(filepath.Join(n.Data, resultsFolder, night, reportName)) {
			if runs, _ := n.runsOf(night); len(runs) > 0 {
				nights = append(nights, night)
			}
		}
	}
	return append(nights, n.Night)
}

func (n *running) processAll(nights []string) (outcome Outcome, err error) {
	if len(nights) == 0 {
		return outcome, fmt.Errorf("%s has no night from %s to %s; check the dates",
			filepath.Join(n.Data, samplesFolder), cmp.Or(n.From, "the first"), cmp.Or(n.To, "the last"))
	}
	if n.Array > 0 {
		if err := n.farmOut(nights); err != nil {
			return outcome, err
		}
	}
	for i, night := range nights {
		p, err := n.plan(night)
		if err == nil {
			outcome, err = p.process()
		}
		if err != nil && (i == len(nights)-1 || n.ctx.Err() != nil) {
			return outcome, err
		} else if err != nil {
			n.Log.say(Partial, "%s was not processed: %v", night, err)
		}
	}
	return outcome, nil
}

func (n *running) moveLatest(night string) error {
	link := filepath.Join(n.Data, latestLink)
	if old, _ := os.Readlink(link); filepath.Base(old) >= night && exists(link) || !n.tell("move %s to %s", latestLink, night) {
		return nil
	}
	return store.Link(filepath.Join(resultsFolder, night), link)
}

var globMarks = regexp.MustCompile(`[*?[\\]`)

func (n *running) importLogs() {
	for _, in := range n.Import {
		dir := filepath.Join(n.samplesOf(n.Night), in.Name)
		j := Job{KeepGoing: true, Workers: n.Workers, Log: n.Log}
		for _, pattern := range in.Files {
			if pattern = strings.ReplaceAll(pattern, "{night}", n.Night); !filepath.IsAbs(pattern) {
				pattern = filepath.Join(globMarks.ReplaceAllString(n.dir, `\$0`), pattern)
			}
			found, _ := filepath.Glob(pattern) // a bad pattern matches nothing
			if j.Inputs = append(j.Inputs, found...); found == nil {
				n.Log.say(Partial, "no file matches %s", pattern)
			}
		}
		j.Ingest, _ = in.options() // they have been checked
		j.Ingest.Cluster, j.Ingest.Night = n.Cluster, n.Night
		if m, err := store.ReadManifest(dir); j.Inputs == nil || err == nil && (m.Dropped != nil || j.isImported(m)) {
			continue
		}
		if n.tell("import %s into %s", units.Count(len(j.Inputs), "file"), dir) {
			if err := j.Import(dir); err != nil {
				n.Log.say(Partial, "%s was not imported: %v", in.Name, err)
			}
		}
	}
}

// isImported reports whether a run has all of the job's inputs.
func (j *Job) isImported(m *store.Manifest) bool {
	w, err := (&Job{Inputs: j.Inputs, Ingest: j.Ingest}).open()
	if err != nil {
		return false
	}
	defer w.close()
	w.dropImported(m)
	return len(w.inputs) == 0
}
