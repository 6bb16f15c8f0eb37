package main

import (
	"fmt"
	"strings"

	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/pipelines"
	"github.com/pongfit/pongfit/table"
)

// showFindings prints the stored findings, under a heading for each cluster, night and set of labels.
func (a *app) showFindings(job *pipelines.Job) error {
	var last *table.Key
	err := job.EachFinding(func(f *table.Finding) error {
		scope := table.Key{Cluster: f.Cluster, Night: f.Night, Labels: f.Labels}
		if last == nil || *last != scope {
			if last != nil {
				fmt.Fprintln(a.stdout)
			}
			heading := "Findings"
			if name := strings.TrimSpace(labels.DescribeSetting(&scope) + " " + f.Night); name != "" {
				heading += " of " + name
			}
			fmt.Fprintln(a.stdout, text.Printable(heading)+":")
			last = &scope
		}
		tellFinding(a.stdout, f)
		return nil
	})
	if err == nil && last == nil {
		fmt.Fprintln(a.stdout, "No findings.")
	}
	return err
}
