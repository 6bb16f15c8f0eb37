package trace

import (
	"cmp"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"

	"github.com/pongfit/pongfit/internal/text"
)

//go:embed library
var sources embed.FS

// Library returns the tracer's shared library. It is compiled once, into the user's cache, or where that cannot be
// written into the fallback folder. A Go binary cannot itself be preloaded, and go install builds nothing beside it.
func Library(fallback string) (path string, err error) {
	name := "tracer-" + runtime.GOARCH + "-" + sourceHash() + ".so"
	folder, err := os.UserCacheDir()
	if err == nil {
		folder = filepath.Join(folder, "pongfit")
		if path = filepath.Join(folder, name); isThere(path) {
			return path, nil
		}
		err = os.MkdirAll(folder, 0o755)
	}
	if err != nil || unix.Access(folder, unix.W_OK) != nil {
		folder, name = fallback, "."+name
	}
	path = filepath.Join(folder, name)
	lock := flock.New(path + ".lock")
	_ = lock.Lock() // without a lock, several ranks merely do the same work
	defer lock.Close()
	if isThere(path) {
		return path, nil
	}
	return path, compile(path)
}

func isThere(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func sourceHash() string {
	hash := sha256.New()
	names, _ := fs.Glob(sources, "library/*") // the pattern is valid
	for _, name := range names {
		content, _ := sources.ReadFile(name) // it is embedded
		hash.Write(content)
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}

func compile(path string) error {
	scratch, err := os.MkdirTemp(filepath.Dir(path), ".tracer")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if err := os.CopyFS(scratch, sources); err != nil {
		return err
	}
	files, _ := fs.Glob(sources, "library/*.c") // the pattern is valid
	compiler := cmp.Or(os.Getenv("PONGFIT_CC"), "cc")
	flags := strings.Fields("-std=gnu11 -O1 -fPIC -shared -fvisibility=hidden -o tracer.so")
	cmd := exec.Command(compiler, append(append(flags, files...), "-ldl", "-lpthread")...)
	cmd.Dir = scratch
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("the tracer is compiled at its first use, and %s failed here (%w) %s; run pongfit trace --prepare "+
			"once on a host that has a C compiler and shares your home folder, or name one with PONGFIT_CC",
			compiler, err, text.Excerpt(string(output)))
	}
	return os.Rename(filepath.Join(scratch, "tracer.so"), path)
}
