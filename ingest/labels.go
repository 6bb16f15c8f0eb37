package ingest

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/pongfit/pongfit/internal/labels"
)

func (o *Options) checkLabels() error {
	if _, err := labels.Normalize(o.Labels); err != nil {
		return fmt.Errorf("--label: %w", err)
	}
	if o.LabelPattern == nil {
		return nil
	}
	names := slices.DeleteFunc(slices.Clone(o.LabelPattern.SubexpNames()), func(name string) bool { return name == "" })
	if len(names) == 0 {
		return errors.New(`--label-pattern needs a named group for each label, such as 'rail(?P<rail>\d+)'`)
	}
	for _, name := range names {
		if err := labels.CheckName(name); err != nil {
			return fmt.Errorf("--label-pattern: %w", err)
		}
	}
	return nil
}

// LabelsInName returns the labels that LabelPattern finds in a file's path or name, as table.Key holds them.
func (o *Options) LabelsInName(path string) string {
	return labels.Merge(o.labelsIn(filepath.Base(path)), o.labelsIn(path))
}

// labelsIn returns what LabelPattern's groups find in s. Where a group matches more than once, the last counts.
func (o *Options) labelsIn(s string) string {
	if o.LabelPattern == nil {
		return ""
	}
	values := map[string]string{}
	for _, match := range o.LabelPattern.FindAllStringSubmatch(s, -1) {
		for i, name := range o.LabelPattern.SubexpNames() {
			if name != "" && match[i] != "" {
				values[name] = match[i]
			}
		}
	}
	return labels.Format(values)
}

// scanForLabels takes labels from a line. Like a heading, each holds until another line gives it a new value.
// A pattern meant for paths may match a line by chance, so what the path says stands.
func (r *reader) scanForLabels(line string) {
	if r.LabelPattern == nil {
		return
	}
	found := r.labelsIn(line)
	if found == "" {
		return
	}
	if name := labels.Conflict(r.pathLabels, found); name != "" {
		r.warnOnce("%s: --label-pattern finds %s=%s in the path and another value in a line; the path counts",
			r.name, name, labels.Get(r.pathLabels, name))
	}
	r.labels = labels.Merge(labels.Merge(r.labels, found), r.pathLabels)
	r.labelsMatched = true
}
