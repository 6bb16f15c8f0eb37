// Package store reads and writes pongfit's files: Parquet tables, run folders
// and scratch space. It alone imports the Parquet libraries.
//
// Every file is written beside its target, synced and renamed, so a failure
// leaves the old file.
package store

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
)

// pending is a file that takes its name only once it is whole.
type pending struct {
	*bufio.Writer
	file         *renameio.PendingFile
	path, target string // as the user gave it; with links followed
}

func create(path string) (*pending, error) {
	target := path
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		target = resolved
	}
	if info, err := os.Stat(target); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("cannot write %s: it is a folder or a device; name a file", path)
	}
	file, err := renameio.NewPendingFile(target, renameio.WithTempDir(filepath.Dir(target)),
		renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return nil, writeError(path, err)
	}
	return &pending{bufio.NewWriterSize(file, 1<<16), file, path, target}, nil
}

func (p *pending) commit() error {
	if err := p.Flush(); err != nil {
		return writeError(p.path, err)
	}
	if err := p.file.CloseAtomicallyReplace(); err != nil {
		return writeError(p.path, err)
	}
	// Some file systems cannot sync a folder; the file itself is safe already.
	if dir, err := os.Open(filepath.Dir(p.target)); err == nil {
		_ = dir.Sync()
		_ = dir.Close()
	}
	return nil
}

// discard removes the unfinished file. After commit it does nothing.
func (p *pending) discard() { _ = p.file.Cleanup() }

// WriteFile replaces path with what write produces, or leaves it as it was.
func WriteFile(path string, write func(io.Writer) error) error {
	p, err := create(path)
	if err != nil {
		return err
	}
	defer p.discard()
	if err := write(p); err != nil {
		if flushErr := p.Flush(); flushErr != nil {
			return writeError(path, flushErr)
		}
		return err
	}
	return p.commit()
}

// CheckWritable reports whether WriteFile could create path, so that long work can fail before it starts.
func CheckWritable(path string) error {
	p, err := create(path)
	if err == nil {
		p.discard()
	}
	return err
}

// MakeFolder creates a folder and its parents.
func MakeFolder(path string) error {
	if err := os.MkdirAll(path, 0o777); err != nil {
		return writeError(path, err)
	}
	return nil
}

func writeError(path string, err error) error {
	advice := "choose another path"
	switch {
	case errors.Is(err, fs.ErrNotExist):
		advice = "create its folder, or choose another path"
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		advice = "free some space, or choose another path"
	}
	return fmt.Errorf("cannot write %s: %w; %s", path, cause(err), advice)
}

// cause drops the name of the call and of the temporary file from err.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// Link makes or moves a symbolic link in one step.
func Link(target, path string) error {
	if err := renameio.Symlink(target, path); err != nil {
		return writeError(path, err)
	}
	return nil
}
