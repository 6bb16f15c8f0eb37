package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/testkit"
)

// NFS refuses an exclusive lock on a file that is open only for reading.
func TestTheLockIsTakenOnAFileOpenForWriting(t *testing.T) {
	lock, err := store.Lock(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer lock.Close()
	descriptors, _ := filepath.Glob("/proc/self/fdinfo/*")
	locked := 0
	for _, path := range descriptors {
		info, _ := os.ReadFile(path)
		found := regexp.MustCompile(`(?s)flags:\s+(\d+).*FLOCK +ADVISORY +WRITE`).FindSubmatch(info)
		if found == nil {
			continue
		}
		locked++
		if flags, _ := strconv.ParseInt(string(found[1]), 8, 64); int(flags)&os.O_RDWR == 0 {
			t.Errorf("the lock's file has the flags %s", found[1])
		}
	}
	if locked == 0 {
		t.Error("no file is locked")
	}
}

func TestAFileSystemWithoutLocksIsNamedAndCostsNoNight(t *testing.T) {
	testkit.Need(t, "cc", "make", testkit.OpenMPI.Launcher())
	noFlock := filepath.Join(t.TempDir(), "noflock")
	source := filepath.Join(testkit.Root(), "internal/testkit/testdata/noflock.c")
	testkit.Run(t, "", "cc", "-Wall", "-Wextra", "-Werror", source, "-o", noFlock)
	for _, command := range [][]string{
		{"pongfit", "run"},
		{"make", "COLLECTORS=pingpong", "COLLECT=--sizes 8,1KiB,4KiB --reps 5"},
	} {
		dir := initialised(t, nil)
		r := testkit.Run(t, dir, append([]string{"MAKEFLAGS=", noFlock}, command...)...)
		if !strings.Contains(r.Stderr, "cannot be locked") {
			t.Errorf("%s says: %s", command[0], r.Stderr)
		}
		testkit.Read(t, dir, "data", "latest", "report.html")
	}
}
