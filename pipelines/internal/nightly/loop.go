package nightly

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/pipelines/internal/notice"
)

// announcer tells each step before it is taken, and holds all steps back in a dry run or once ctx has ended.
type announcer struct {
	ctx      context.Context
	isDryRun bool
	tell     func(step string) // may be nil
}

// announce tells a step, and reports whether to take it.
func (a announcer) announce(format string, args ...any) bool {
	if a.ctx.Err() != nil {
		return false
	}
	if a.tell != nil {
		a.tell(fmt.Sprintf(format, args...))
	}
	return !a.isDryRun
}

// stage makes some of a night's results. It knows nothing of stamps or dry runs.
type stage struct {
	name    string
	outputs []string // files or folders, among the night's results
	// from returns all that the outputs depend on. It is called when the stages before have run.
	from func() []any
	make func() error

	needs         string // a file among the results without which the stage is left out; may be empty
	nothingToMake error  // the error that only means that the night has no data of this kind
	feedsOthers   bool   // later stages read its outputs
	isOptional    bool   // its failure makes the night partial, and does not cost the other stages
}

// loop runs a night's stages that are out of date.
type loop struct {
	night, results string
	steps          announcer
	log            notice.Log
	stamps         stamps
	// In a dry run: something that the remaining stages read would have changed by now.
	wouldBeOutdated bool
}

func newLoop(night, results string, steps announcer, log notice.Log) *loop {
	return &loop{night: night, results: results, steps: steps, log: log, stamps: readStamps(results)}
}

func (l *loop) run(stages []stage) error {
	for _, s := range stages {
		err := l.runStage(s)
		switch {
		case l.steps.ctx.Err() != nil:
			return l.steps.ctx.Err()
		case err != nil && s.isOptional:
			l.log.Say(notice.Partial, "%s: %s failed: %v", l.night, s.name, err)
		case err != nil:
			return err
		}
	}
	return nil
}

// isCurrent reports whether a stage was last run on the same things, and its outputs are as it left them.
func (l *loop) isCurrent(s stage) bool {
	return !l.wouldBeOutdated && l.stamps.holds(l.results, s.name, hashOf(s.from()...))
}

// foundNothingToMake reports whether a stage has run, and left no output.
func (l *loop) foundNothingToMake(name string) bool {
	stamp, hasRun := l.stamps[name]
	return hasRun && len(stamp.Outputs) == 0
}

func (l *loop) runStage(s stage) error {
	_, err := os.Stat(filepath.Join(l.results, s.needs))
	lacksInput := s.needs != "" && err != nil && !l.steps.isDryRun
	if lacksInput || l.isCurrent(s) {
		return nil
	}
	if !l.steps.announce("%s: %s", l.night, s.name) {
		l.wouldBeOutdated = l.wouldBeOutdated || s.feedsOthers
		return nil
	}
	from := hashOf(s.from()...)
	if err := store.MakeFolder(l.results); err != nil {
		return err
	}
	store.RemoveLeftovers(l.results)
	store.RemoveLeftovers(filepath.Join(l.results, s.outputs[0]))
	err = s.make()
	if err != nil && !errors.Is(err, s.nothingToMake) {
		return err
	}
	if err != nil {
		l.log.Say(notice.Info, "%v", err)
		for _, output := range s.outputs {
			_ = os.Remove(filepath.Join(l.results, output)) // an older one, which mostly was never there
		}
	}
	l.stamps.record(l.results, s.name, from, s.outputs)
	return l.stamps.write(l.results)
}
