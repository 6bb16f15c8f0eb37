package input

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/ingest"
	"github.com/pongfit/pongfit/internal/columns"
	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/pipelines/internal/notice"
	"github.com/pongfit/pongfit/table"
)

// place is what an input's KEY=VALUE folders, and the flags, add to its keys. The zero value adds nothing.
type place struct {
	folders                columns.Folders
	cluster, night, labels string // from flags, for the keys that have none
}

// findFolders gives each candidate its KEY=VALUE folders.
//
// A folder that only some inputs lie in tells them apart, so it always counts. One that all share may be no more than
// where the user works, such as /scratch/job=17/logs. It counts only as part of another program's partitioned table.
func findFolders(found []candidate, log notice.Log) {
	all := make([]columns.Folders, len(found))
	inputsIn := map[[2]string]int{}
	for i, file := range found {
		dir := filepath.Dir(file.path)
		if store.IsRun(file.path) {
			dir = file.path
		}
		all[i] = columns.FoldersOf(dir)
		for j, f := range all[i] {
			if !slices.ContainsFunc(all[i][:j], func(g columns.Folder) bool { return g.Name == f.Name && g.Value == f.Value }) {
				inputsIn[[2]string{f.Name, f.Value}]++
			}
		}
	}
	for i := range found {
		for _, f := range all[i] {
			f.IsShared = inputsIn[[2]string{f.Name, f.Value}] == len(found)
			if f.IsDirect || !f.IsShared {
				found[i].folders = append(found[i].folders, f)
			}
		}
		all[i] = found[i].folders
	}
	if warning := columns.SettleNights(all); warning != "" {
		log.Warn(warning)
	}
}

// placeOf returns the place of a run or a table. What pongfit wrote knows its own cluster and night.
func (o opener) placeOf(file candidate, isOurs bool) place {
	p := place{folders: file.folders, labels: labels.Merge(o.Ingest.Labels, o.Ingest.LabelsInName(file.path))}
	if isOurs {
		p.folders = slices.DeleteFunc(slices.Clone(p.folders), func(f columns.Folder) bool { return f.IsShared })
	} else {
		p.cluster, p.night = o.Ingest.Cluster, o.Ingest.Night
	}
	return p
}

func (p *place) isEmpty() bool { return len(p.folders) == 0 && p.cluster+p.night+p.labels == "" }

// String is the same for two places that add the same.
func (p *place) String() string {
	var key table.Key
	p.apply(&key)
	return fmt.Sprint(key)
}

func (p *place) apply(key *table.Key) {
	p.folders.Apply(key)
	key.Cluster, key.Night = cmp.Or(key.Cluster, p.cluster), cmp.Or(key.Night, p.night)
	key.Labels = labels.Merge(p.labels, key.Labels)
}

// applier returns apply for one goroutine. It is quick where keys repeat but for their size.
func (p *place) applier() func(*table.Key) {
	if _, hasSize := p.folders.Has("size_bytes"); hasSize {
		return p.apply
	}
	var before, after table.Key
	p.apply(&after)
	return func(key *table.Key) {
		size := key.SizeBytes
		key.SizeBytes = table.Int{}
		if *key != before {
			before, after = *key, *key
			p.apply(&after)
		}
		*key = after
		key.SizeBytes = size
	}
}

// applyToScope is apply for what has only some columns of the key.
func (p *place) applyToScope(cluster, night, labels *string) {
	key := table.Key{Cluster: *cluster, Night: *night, Labels: *labels}
	p.apply(&key)
	*cluster, *night, *labels = key.Cluster, key.Night, key.Labels
}

// placed returns a function that hands each a copy of its row, with the key completed.
func placed[T any](p *place, keyOf func(*T) *table.Key, each func(*T) error) func(*T) error {
	if p.isEmpty() {
		return each
	}
	apply := p.applier()
	var copied T
	return func(row *T) error {
		copied = *row
		apply(keyOf(&copied))
		return each(&copied)
	}
}

// placedBatch completes the keys of a batch, once it is decoded.
func (p *place) placedBatch(decode store.Batch) store.Batch {
	if p.isEmpty() {
		return decode
	}
	return func() ([]table.Series, error) {
		series, err := decode()
		apply := p.applier()
		for i := range series {
			apply(&series[i].Key)
		}
		return series, err
	}
}

// optionsIn returns the options with which a log in some folders is read, as if flags had said what they say.
func optionsIn(folders columns.Folders, o ingest.Options) ingest.Options {
	p := place{folders: folders, cluster: o.Cluster, night: o.Night, labels: o.Labels}
	var key table.Key
	p.apply(&key)
	o.Cluster, o.Night, o.Labels = key.Cluster, key.Night, key.Labels
	if o.Hosts == nil && o.HostPattern == nil && key.SrcHost != "" && key.DstHost != "" {
		o.Hosts = []string{key.SrcHost, key.DstHost}
	}
	return o
}

// placedRows returns a function that completes the keys of a log's rows, and hands them to each. A folder replaces what
// the reader made up: the run's id, and for a plain table its source, and that it holds ping-pongs.
func placedRows(folders columns.Folders, each func(*table.Series) error) func(*table.Series) error {
	if len(folders) == 0 {
		return each
	}
	runID, _ := folders.Has("run_id")
	source, _ := folders.Has("source")
	op, _ := folders.Has("op")
	metric, _ := folders.Has("metric")
	isOp := func(f columns.Folder) bool { return f.Name == "op" }
	applyAll := (&place{folders: folders}).applier()
	applyButOp := (&place{folders: slices.DeleteFunc(slices.Clone(folders), isOp)}).applier()
	var copied table.Series
	return func(s *table.Series) error {
		copied = *s
		key := &copied.Key
		key.RunID = cmp.Or(runID, key.RunID)
		if key.Source != plainSource {
			applyAll(key)
			return each(&copied)
		}
		key.Source, key.Metric = cmp.Or(source, key.Source), cmp.Or(metric, key.Metric)
		if op != "" {
			key.Op = strings.ToLower(op)
			columns.CompleteOp(key, metric != "")
		}
		applyButOp(key)
		return each(&copied)
	}
}

const plainSource = "plain"

// interpret settles how other programs' tables are read, and says so. It returns the inputs without those in a folder
// for rows that have no night, if other folders have one.
func (o opener) interpret(inputs []*Input) ([]*Input, error) {
	var readings []*store.Reading
	hasNights := false
	for _, in := range inputs {
		night, _ := in.place.folders.Has("night")
		hasNights = hasNights || night != ""
	}
	var kept []*Input
	for _, in := range inputs {
		if night, has := in.place.folders.Has("night"); has && night == "" && hasNights && o.Ingest.Night == "" {
			o.Log.Say(notice.Partial, "%s is skipped, since its folder has no night, though others have one; "+
				"fill it in, or give it with --night", in.Path)
			continue
		}
		kept = append(kept, in)
		if in.reading != nil {
			readings = append(readings, in.reading)
		}
	}
	notes, err := store.Interpret(readings, o.Ingest.Night != "")
	if err != nil {
		return nil, err
	}
	for _, rule := range notes.Rules {
		o.Log.Say(notice.Info, "%s", rule)
	}
	for _, warning := range notes.Warnings {
		o.Log.Warn(warning)
	}
	for _, skipped := range notes.Skipped {
		o.Log.Say(notice.Partial, "%s", skipped)
	}
	return kept, nil
}
