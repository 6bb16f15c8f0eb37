package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/gofrs/flock"
)

// ErrLocked means that another process is writing a folder.
var ErrLocked = errors.New("another process is writing it; wait for that to end, or choose another folder")

const lockName = ".lock"

// Held is a folder's lock. The kernel gives it back however the process ends.
type Held struct {
	file *flock.Flock
	// Warning is empty unless the file system has no locks, so that nothing keeps another process out.
	Warning string
}

// Close gives the lock back.
func (h *Held) Close() error { return h.file.Close() }

// Lock takes a folder for this process.
func Lock(dir string) (*Held, error) {
	// NFS gives an exclusive lock only on a file that is open for writing.
	file, isHeld, err := tryLock(dir, os.O_RDWR)
	if errors.Is(err, fs.ErrPermission) { // another user's file, which a local file system locks all the same
		file, isHeld, err = tryLock(dir, os.O_RDONLY)
	}
	if err == nil && !isHeld {
		return nil, fmt.Errorf("%s: %w", dir, ErrLocked)
	}
	held := &Held{file: file}
	if err != nil { // some parallel file systems have no locks, and that must not stop a night
		held.Warning = fmt.Sprintf("%s cannot be locked (%v), so nothing stops a second process from writing it; "+
			"start only one, or mount the file system with flock", dir, cause(err))
	}
	return held, nil
}

func tryLock(dir string, access int) (file *flock.Flock, isHeld bool, err error) {
	file = flock.New(filepath.Join(dir, lockName), flock.SetPermissions(0o666), flock.SetFlag(os.O_CREATE|access))
	isHeld, err = file.TryLock()
	return file, isHeld, err
}

// Touch shows that a run's writer is alive.
func Touch(dir string) { _ = os.Chtimes(filepath.Join(dir, lockName), time.Time{}, time.Now()) }

// Touched says when it last did, or is zero. That is by the writer's clock, so only a change in it means anything.
func Touched(dir string) time.Time {
	// Unlike a stat, opening a file makes NFS ask its server.
	f, err := os.Open(filepath.Join(dir, lockName))
	if err != nil {
		return time.Time{}
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

var leftover = regexp.MustCompile(`^\..+\d{9,}$`)

// RemoveLeftovers deletes the unfinished files of a killed process from a folder that this one has locked.
func RemoveLeftovers(dir string) {
	entries, _ := os.ReadDir(dir) // they do no harm where they are
	for _, e := range entries {
		if leftover.MatchString(e.Name()) {
			_ = os.RemoveAll(filepath.Join(dir, e.Name()))
		}
	}
}
