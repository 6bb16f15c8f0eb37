package forecast

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/models/predict"
)

// ReadProgram reads a file, or where there is none of that name, a reference program.
func ReadProgram(name string) (*predict.Program, error) {
	if IsTrace(name) {
		t, err := OpenTrace(name)
		if err != nil {
			return nil, err
		}
		return predict.Recorded(t)
	}
	source, isBuiltIn := predict.BuiltIn(name)
	info, err := os.Stat(name)
	if isBuiltIn && (err != nil || info.IsDir()) { // a run folder may well be called fft
		return predict.Read(name, bytes.NewReader(source), nil)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no file %s; name a description, or one of the reference programs: %s",
			name, strings.Join(predict.BuiltIns(), ", "))
	}
	if err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s is a folder without a trace; make one with: mpirun pongfit trace -o TRACE -- PROGRAM",
			name)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, store.ReadError(name, err)
	}
	defer file.Close()
	if isExecutable(file) {
		return nil, fmt.Errorf("%s is an executable; trace a run of it, and predict the trace: "+
			"mpirun pongfit trace -o TRACE -- %s", name, text.ShellWord(name))
	}
	return predict.Read(name, file, func(listed string) (string, io.ReadCloser, error) {
		return openListed(filepath.Dir(name), listed)
	})
}

// isExecutable reports whether a file starts as a compiled program does. It leaves a pipe unread.
func isExecutable(file io.ReaderAt) bool {
	start := make([]byte, len(elf.ELFMAG))
	_, err := file.ReadAt(start, 0)
	return err == nil && string(start) == elf.ELFMAG
}

// openListed opens a rank's file of a SimGrid trace whose index lies in dir. SimGrid lists its files as seen from where
// it ran, and they may have been moved since.
func openListed(dir, listed string) (string, io.ReadCloser, error) {
	base, parent := filepath.Base(listed), filepath.Base(filepath.Dir(listed))
	places := []string{filepath.Join(dir, listed), listed, filepath.Join(dir, parent, base), filepath.Join(dir, base)}
	for _, path := range places {
		info, err := os.Stat(path)
		if err == nil && info.Mode().IsRegular() {
			file, err := os.Open(path)
			return path, file, err
		}
	}
	return "", nil, fmt.Errorf("this reads as the index of a SimGrid trace, and there is no file %s; "+
		"put the ranks' files beside it", listed)
}
