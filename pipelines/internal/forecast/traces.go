package forecast

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/pongfit/pongfit/internal/launch"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/trace"
)

// A trace is a folder with a file for each rank: a journal while the program runs, and afterwards a table.
const journalEnding, tableEnding = ".journal", ".parquet"

var rankFile = regexp.MustCompile(`^rank-(\d{5,8})\.(journal|parquet)$`)

func rankPath(dir string, rank int, ending string) string {
	return filepath.Join(dir, fmt.Sprintf("rank-%05d%s", rank, ending))
}

// filesOf returns each rank's file, or "" for one that has none. A table goes before a journal.
func filesOf(dir string) (files []string) {
	entries, _ := os.ReadDir(dir) // what is no folder is no trace
	for _, entry := range entries {
		if found := rankFile.FindStringSubmatch(entry.Name()); found != nil {
			rank, _ := strconv.Atoi(found[1]) // it is digits
			files = append(files, make([]string, max(rank+1-len(files), 0))...)
			files[rank] = filepath.Join(dir, entry.Name())
		}
	}
	return files
}

// IsTrace reports whether a path is the folder of a trace.
func IsTrace(path string) bool { return filesOf(path) != nil }

// OpenTrace opens a folder for which IsTrace holds.
func OpenTrace(dir string) (*trace.Trace, error) {
	t := &trace.Trace{Name: dir, Files: filesOf(dir)}
	t.Events = func(rank int) iter.Seq2[*trace.Event, error] { return eventsOf(t.Files[rank], rank) }
	// Any rank's first event says how many there are, of which the last ones may have left no file.
	for e, err := range t.Events(len(t.Files) - 1) {
		if err != nil {
			return nil, err
		}
		const mostRanks = 1 << 24
		t.Files = append(t.Files, make([]string, max(min(e.Peer.N, mostRanks)-int64(len(t.Files)), 0))...)
		break
	}
	return t, nil
}

var errEnough = errors.New("the reader has stopped")

func eventsOf(path string, rank int) iter.Seq2[*trace.Event, error] {
	return func(yield func(*trace.Event, error) bool) {
		err := readEvents(path, rank, func(e *trace.Event) error {
			if !yield(e, nil) {
				return errEnough
			}
			return nil
		})
		if err != nil && !errors.Is(err, errEnough) {
			yield(nil, err)
		}
	}
}

func readEvents(path string, rank int, each func(*trace.Event) error) error {
	if filepath.Ext(path) == tableEnding {
		return store.WithFile(path, func(f *store.File) error {
			var e trace.Event
			required := []string{"call", "action", "time_s", "compute_s"}
			return store.ReadRows(f, trace.Columns, required, &e, func(bool) error { return each(&e) })
		})
	}
	journal, err := os.Open(path)
	if err != nil {
		return store.ReadError(path, err)
	}
	defer journal.Close()
	if err := trace.ReadJournal(journal, rank, each); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// Record runs this rank's program under the tracer, and returns the program's exit code.
func Record(dir string, rank int, command []string) (code int, err error) {
	if trace.IsStatic(command[0]) {
		return 0, fmt.Errorf("%s is linked statically, so no tracer can be loaded into it; link it with a shared MPI library",
			command[0])
	}
	dir, err = filepath.Abs(dir)
	if err == nil {
		err = store.MakeFolder(dir)
	}
	if err != nil {
		return 0, err
	}
	for _, ending := range []string{journalEnding, tableEnding} {
		if _, err := os.Stat(rankPath(dir, rank, ending)); !errors.Is(err, fs.ErrNotExist) {
			return 0, fmt.Errorf("%s already holds a trace, which is never overwritten; choose a new folder with -o", dir)
		}
	}
	library, err := trace.Library(dir)
	if err != nil {
		return 0, err
	}
	ending, err := trace.Run(library, dir, command)
	switch {
	case err != nil:
		return ending.Code, err
	case ending.Ranks == nil:
		_ = os.Remove(dir) // if it is empty
		return ending.Code, fmt.Errorf("nothing was traced, since %s never called MPI_Init through a shared library; "+
			"it is no MPI program, ended early, has MPI linked into it, or was started with LD_PRELOAD cleared", command[0])
	case len(ending.Ranks) > 1:
		return ending.Code, fmt.Errorf("%s started MPI %d times, and a trace holds one launch; put mpirun before pongfit, "+
			"as in: mpirun pongfit trace -o TRACE -- PROGRAM", command[0], len(ending.Ranks))
	case ending.Ranks[0] < 0:
		return ending.Code, errors.New("nothing was traced: the program's MPI has neither Open MPI's binary interface nor " +
			"MPICH's")
	}
	return ending.Code, convert(dir, ending.Ranks[0], command)
}

// convert turns a rank's journal into its table, whole or not.
func convert(dir string, rank int, command []string) error {
	host, _ := os.Hostname() // it is only for the record
	origin := store.Origin{Stage: "trace", Options: map[string]string{"host": host, "command": launch.Quote(command...)}}
	journal, last := rankPath(dir, rank, journalEnding), ""
	err := store.WriteRows(rankPath(dir, rank, tableEnding), store.Calls, origin, trace.Columns,
		func(write func(*trace.Event) error) error {
			return readEvents(journal, rank, func(e *trace.Event) error {
				last = e.Action
				return write(e)
			})
		})
	if err != nil {
		return err
	}
	if err := os.Remove(journal); err != nil {
		return err
	}
	if last != trace.End {
		return fmt.Errorf("rank %d's trace is cut off, since it did not come to MPI_Finalize", rank)
	}
	return nil
}
