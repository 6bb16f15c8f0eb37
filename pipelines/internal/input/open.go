package input

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/pongfit/pongfit/ingest"
	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/pipelines/internal/notice"
)

const stdinPath = "-"

// Options says how inputs are opened.
type Options struct {
	Ingest    ingest.Options
	Topology  string // a file with the hierarchy, in place of any that came with the inputs
	KeepGoing bool   // pass over an input that cannot be read
	Output    string // a folder that is no input, though it may lie in one
	History   string // is read later, so no output may replace it
	Pipes     *Pipes // may be nil, if the inputs are opened only once

	Where labels.Where // chooses among the trees of a topology table
	Log   notice.Log

	// IgnoreFolders is for the files of a data folder, whose keys must not depend on where that lies.
	IgnoreFolders bool
}

// Open looks at files, runs, folders of them, or - for standard input. It reads no samples yet.
func Open(paths []string, o Options) (Set, error) {
	found, err := expand(paths, o.Output)
	if err != nil {
		return Set{}, err
	}
	if !o.IgnoreFolders {
		findFolders(found, o.Log)
	}
	o.Pipes = cmp.Or(o.Pipes, &Pipes{})
	opener := opener{Options: o, named: paths, isOneOfMany: len(found) > 1, repeats: newRepeats()}
	inputs, err := opener.openAll(found)
	if err != nil {
		return Set{}, err
	}
	if err := checkParts(inputs); err != nil {
		return Set{}, err
	}
	inputs, err = opener.interpret(inputs)
	if err != nil {
		return Set{}, err
	}
	tree, err := findTopology(o.Topology, o.Where, inputs)
	if err != nil {
		return Set{}, err
	}
	return Set{inputs: inputs, topology: tree, alsoRead: []string{o.Topology, o.History}}, nil
}

type opener struct {
	Options
	named       []string // the paths before folders were expanded
	isOneOfMany bool
	repeats     *repeats
}

func (o opener) openAll(found []candidate) (inputs []*Input, err error) {
	pathOf := map[string]string{} // by identity
	var firstFault error
	for _, file := range found {
		in, err := o.open(file)
		if err != nil && !o.KeepGoing {
			return nil, o.withHint(file.path, err)
		}
		if err != nil {
			if firstFault == nil {
				firstFault = err
			}
			o.Log.Say(notice.Partial, "passed over: %v", err)
			continue
		}
		// Samples read twice would seem surer than they are.
		if other, isTwice := pathOf[in.identity()]; isTwice {
			o.Log.Say(notice.Warning, "%s holds the same data as %s, which is read once", file.path, other)
			continue
		}
		pathOf[in.identity()] = file.path
		if in.Manifest != nil && in.Manifest.Status != store.Complete {
			o.Log.Say(notice.Partial, "%s is %s", file.path, DescribeStatus(in.Manifest))
		}
		in.isOptional = file.isOptional
		inputs = append(inputs, in)
	}
	if inputs == nil && firstFault != nil {
		return nil, fmt.Errorf("no input could be read; the first: %w", firstFault)
	}
	return inputs, nil
}

// withHint adds the way past one bad file among many, or says that a recipe was taken for data.
func (o opener) withHint(path string, err error) error {
	if fault := recipeFault(o.named, path); fault != nil && !o.KeepGoing {
		return fault
	}
	if o.isOneOfMany && !o.KeepGoing {
		return fmt.Errorf("%w\n--keep-going carries on past such a file", err)
	}
	return err
}

func (o opener) open(file candidate) (*Input, error) {
	path := file.path
	in := &Input{Path: path, Table: store.Samples, ID: store.InputID{Name: filepath.Base(path)}}
	if path == stdinPath {
		in.Path, in.ID.Name = "stdin", "stdin"
		return in, o.openPipe(in, path)
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, store.ReadError(path, err)
	}
	in.info = info
	switch {
	case info.IsDir():
		err := openRun(in)
		in.place = o.placeOf(file, true)
		return in, err
	case info.Mode()&os.ModeCharDevice != 0:
		return nil, fmt.Errorf("%s is a device; name a file, or - for standard input", path)
	case !info.Mode().IsRegular():
		return in, o.openPipe(in, path)
	}
	isParquet, err := store.IsParquet(path)
	if err != nil {
		return nil, err
	}
	if isParquet {
		return in, o.openTable(in, file)
	}
	in.place = place{folders: file.folders}
	o.Ingest = optionsIn(file.folders, o.Ingest)
	return in, o.openLog(in, nil)
}

func (o opener) openPipe(in *Input, path string) error {
	spool, err := o.Pipes.spool(path)
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", in.Path, err)
	}
	return o.openLog(in, spool)
}

func (o opener) openTable(in *Input, file candidate) (err error) {
	in.ID.SHA256, _, err = store.Digest(in.Path)
	if err != nil {
		return err
	}
	return store.WithFile(in.Path, func(f *store.File) error {
		in.place = o.placeOf(file, f.Ours)
		in.reading = f.Reading(in.place.folders)
		in.place.folders = in.reading.Folders
		if f.Rows == 0 && f.Table != store.Findings {
			return fmt.Errorf("%s has no rows; check the step that made it", in.Path)
		}
		in.Table, in.Rows, in.Origin, in.IsSorted = f.Table, f.Rows, f.Origin, f.Ours && in.place.isEmpty()
		return nil
	})
}

// checkParts refuses a run's part beside the run itself.
func checkParts(inputs []*Input) error {
	for _, in := range inputs {
		if in.Log != nil || in.Manifest != nil || in.Table != store.Samples {
			continue
		}
		folder, err := os.Stat(filepath.Dir(in.Path))
		if err != nil {
			continue
		}
		isThisFile := func(p store.Part) bool { return p.File == filepath.Base(in.Path) }
		for _, run := range inputs {
			if run.Manifest != nil && os.SameFile(folder, run.info) && slices.ContainsFunc(run.Manifest.Parts, isThisFile) {
				return fmt.Errorf("%s is a part of %s and would count twice; name only one of them", in.Path, run.Path)
			}
		}
	}
	return nil
}
