package datadir

import (
	"os"
	"path/filepath"

	"github.com/pongfit/pongfit/internal/store"
)

// Run is one of a night's run folders.
type Run struct {
	Path string
	*store.Manifest
}

// Name returns the name of the run's folder.
func (r Run) Name() string { return filepath.Base(r.Path) }

// HadSamples reports whether the run holds samples, or did until retention dropped them.
func (r Run) HadSamples() bool { return len(r.Parts)+len(r.Dropped) > 0 }

// Runs returns a night's runs that hold something, and why any other could not be read.
func (d Dir) Runs(night string) (runs []Run, faults []error) {
	entries, _ := os.ReadDir(d.SamplesOf(night)) // a night that is not there has none
	for _, entry := range entries {
		path := d.RunPath(night, entry.Name())
		if !store.IsRun(path) {
			continue
		}
		manifest, err := store.ReadManifest(path)
		if err != nil {
			faults = append(faults, err)
			continue
		}
		if run := (Run{path, manifest}); run.HadSamples() || run.Models != "" {
			runs = append(runs, run)
		}
	}
	return runs, faults
}

// Refresh makes a night's runs that another host has just written visible here. NFS remembers "no such file" for up to
// a minute, unless the folder around it is opened, which makes the client ask the server whether that has changed.
func (d Dir) Refresh(night string) {
	for _, folder := range []string{string(d), d.Samples()} {
		reopen(folder)
	}
	entries, _ := os.ReadDir(d.SamplesOf(night)) // there may be none yet
	for _, entry := range entries {
		reopen(d.RunPath(night, entry.Name()))
	}
}

func reopen(folder string) {
	file, err := os.Open(folder)
	if err == nil {
		file.Close()
	}
}
