// Package verdicts gathers the nights that a verdict rests on, and has them judged.
package verdicts

import (
	"cmp"
	"fmt"

	"github.com/pongfit/pongfit/ingest"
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
}

// Window returns how many earlier nights count, given the number asked for or 0.
func Window(nights int) int { return cmp.Or(nights, 14) }

// Judge judges the last night of each cluster among the inputs, by the nights before it there and in the history.
func Judge(tables *derive.Tables, o Options) (verdicts []*health.Verdict, err error) {
	inputs := tables.Inputs()
	if !inputs.Has(store.Samples, store.Summaries) {
		return nil, fmt.Errorf("%s, and a verdict needs samples or summaries; name the run or file it was made from",
			inputs.Describe())
	}
	clusters, err := gather(tables, o, func(string, string) bool { return true })
	if err != nil {
		return nil, err
	}
	if supplied := inputs.Topology(); supplied != nil {
		o.Health.Topology = supplied.Rows("", "", false)
	}
	var failure error
	for _, nights := range clusters {
		tonight := nights[len(nights)-1]
		earlier, err := withHistory(tables, o, tonight, nights[:len(nights)-1])
		if err != nil {
			return nil, err
		}
		verdict, err := health.Check(tonight, earlier, o.Health)
		if err != nil {
			failure = fmt.Errorf("%s: %w", inputs.Name(), err)
			continue
		}
		verdicts = append(verdicts, verdict)
	}
	if verdicts == nil {
		return nil, failure
	}
	if failure != nil {
		tables.Options().Log.Say(notice.Partial, "a cluster was not judged: %v", failure)
	}
	return verdicts, nil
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

// gather returns for each cluster the last of its wanted nights, oldest first.
func gather(tables *derive.Tables, o Options, isWanted func(cluster, night string) bool) ([][]*health.Night, error) {
	gatherer := health.Gatherer{Earlier: Window(o.Nights), Wanted: isWanted}
	err := tables.EachSummaryOf(judgedColumns, func(s *table.Summary) error {
		gatherer.Add(s)
		return nil
	})
	return gatherer.Nights(tables.Runs()), err
}
