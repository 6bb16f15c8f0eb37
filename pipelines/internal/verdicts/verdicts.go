// Package verdicts gathers the nights that a verdict rests on, and has them judged.
package verdicts

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/ingest"
	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/models/health"
	"github.com/pongfit/pongfit/pipelines/internal/derive"
	"github.com/pongfit/pongfit/pipelines/internal/notice"
	"github.com/pongfit/pongfit/table"
)

// Options says what a night is judged by.
type Options struct {
	History string         // a folder of earlier nights
	Earlier []string       // in place of History: a table of summaries for each night
	Ingest  ingest.Options // for logs in the history
	Nights  int            // how many earlier nights count; 0 is the default
	Health  health.Options

	// Known, unless it is nil, keeps the verdicts on all of the inputs for later calls with the same inputs and options.
	Known *[]*health.Verdict
}

// Window returns how many earlier nights count, given the number asked for or 0.
func Window(nights int) int { return cmp.Or(nights, 14) }

// Judge judges the last night of each cluster and set of labels among the inputs, by the nights before it there and in
// the history.
func Judge(tables *derive.Tables, o Options) (verdicts []*health.Verdict, err error) {
	if o.Known == nil || !tables.Options().IsAll() {
		return judge(tables, o)
	}
	if *o.Known == nil {
		*o.Known, err = judge(tables, o)
	}
	return *o.Known, err
}

func judge(tables *derive.Tables, o Options) (verdicts []*health.Verdict, err error) {
	inputs, log := tables.Inputs(), tables.Options().Log
	if !inputs.Has(store.Samples, store.Summaries) {
		return nil, fmt.Errorf("%s, and a verdict needs samples or summaries; name the run or file it was made from",
			inputs.Describe())
	}
	warnOfFractions(&o.Health, log)
	settings, err := gather(tables, o, func(string, string) bool { return true })
	if err != nil {
		return nil, err
	}
	if supplied := inputs.Topology(); supplied != nil {
		o.Health.Topology = supplied.Rows("", "", false)
	}
	failures := map[string]error{} // by cluster
	past := history{tables: tables, Options: o}
	for _, nights := range settings {
		tonight := nights[len(nights)-1]
		if err := checkDates(nights); err != nil {
			return nil, fmt.Errorf("%s: %w", inputs.Name(), err)
		}
		earlier, err := past.before(tonight, nights[:len(nights)-1])
		if err != nil {
			return nil, err
		}
		verdict, err := health.Check(tonight, earlier, o.Health)
		if err != nil {
			failures[tonight.Cluster] = fmt.Errorf("%s: %w", inputs.Name(), err)
			continue
		}
		doubtIfRunFoundMore(verdict, inputs)
		verdicts = append(verdicts, verdict)
	}
	for _, cluster := range slices.Sorted(maps.Keys(failures)) {
		// Labels without pairs, such as those of a run of BSP beside two rails, are no gap in a cluster that has some.
		isJudged := slices.ContainsFunc(verdicts, func(v *health.Verdict) bool { return v.Cluster == cluster })
		if verdicts == nil {
			return nil, failures[cluster]
		}
		if !isJudged || !errors.Is(failures[cluster], health.ErrNoPairs) {
			log.Say(notice.Partial, "a cluster was not judged: %v", failures[cluster])
		}
	}
	if o.Health.Strict {
		sayDoubts(verdicts, log)
	}
	return verdicts, nil
}

// sayDoubts makes the work partial if a verdict cannot tell.
func sayDoubts(verdicts []*health.Verdict, log notice.Log) {
	for _, v := range verdicts {
		if v.Answer() == health.CannotTell {
			log.Say(notice.Partial, "cannot tell whether %s is healthy: %s",
				labels.Beside(cmp.Or(v.Cluster, "the network"), v.Labels), strings.Join(v.Doubts, "; "))
		}
	}
}

// warnOfFractions speaks up where a percentage seems to have been given for a fraction.
func warnOfFractions(o *health.Options, log notice.Log) {
	const text = "--%s %g means %.0f%%, so little will be found; for %[2]g%% write %[2]g%% or %[4]g"
	if o.MinSlowdown >= 2 {
		log.Say(notice.Warning, text, "min-slowdown", o.MinSlowdown, 100*o.MinSlowdown, o.MinSlowdown/100)
	}
	if o.MinTail >= 10 {
		log.Say(notice.Warning, text, "min-tail", o.MinTail, 100*o.MinTail, o.MinTail/100)
	}
}

// checkDates refuses several nights of which it is not clear which is the last.
func checkDates(nights []*health.Night) error {
	for _, night := range nights {
		switch {
		case len(nights) == 1 || table.IsNight(night.Name):
		case night.Name == "":
			return fmt.Errorf("some times have no night and others are of %s, so it is not clear which came last; "+
				"give them a night, choose one with --where night=%[1]s, or name the earlier ones with --history",
				nights[len(nights)-1].Name)
		default:
			return fmt.Errorf("the night %q is not a date, so it is not clear which came last; write YYYY-MM-DD", night.Name)
		}
	}
	return nil
}

// Write is Judge, and also writes the findings as a table.
func Write(tables *derive.Tables, o Options, path string) ([]*health.Verdict, error) {
	verdicts, err := Judge(tables, o)
	if err != nil {
		return nil, err
	}
	var findings []table.Finding
	for _, verdict := range verdicts {
		findings = append(findings, verdict.Findings...)
	}
	return verdicts, store.WriteTable(path, store.Findings, tables.Origin(store.Findings), schema.Findings, findings)
}

var judgedColumns = schema.Only(schema.Summaries, health.Columns()...)

// gather returns for each cluster and set of labels the last of its wanted nights, oldest first.
func gather(tables *derive.Tables, o Options, isWanted func(cluster, night string) bool) ([][]*health.Night, error) {
	gatherer := health.Gatherer{Earlier: Window(o.Nights), Wanted: isWanted}
	err := tables.EachSummaryOf(judgedColumns, func(s *table.Summary) error {
		gatherer.Add(s)
		return nil
	})
	return gatherer.Nights(tables.Runs()), err
}
