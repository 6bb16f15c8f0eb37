package store

import (
	"math"
	"path/filepath"
	"syscall"
)

// FreeSpace returns the bytes that can still be written at a path, which need not exist yet. It knows of no quota,
// and returns the largest number if it cannot tell.
func FreeSpace(path string) int64 {
	var disk syscall.Statfs_t
	for syscall.Statfs(path, &disk) != nil {
		if path == filepath.Dir(path) {
			return math.MaxInt64
		}
		path = filepath.Dir(path)
	}
	return int64(min(float64(disk.Bavail)*float64(disk.Bsize), 1<<62))
}
