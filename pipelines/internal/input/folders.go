package input

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/columns"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/pipelines/internal/datadir"
)

// candidate is a file or a run that is yet to be opened.
type candidate struct {
	path       string
	isOptional bool
	folders    columns.Folders // the KEY=VALUE ones that count
}

// expand replaces each folder that is no run by the runs and files below it.
func expand(paths []string, output string) (all []candidate, err error) {
	for _, path := range paths {
		info, err := os.Stat(path)
		if path == stdinPath || err != nil || !info.IsDir() || store.IsRun(path) {
			all = append(all, candidate{path: path})
			continue
		}
		found, err := findBelow(path, output)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

// markers are the files that Spark and Dask leave beside the parts of a table.
var markers = []string{"_SUCCESS", "_metadata", "_common_metadata"}

// findBelow lists the runs and files below a folder in natural order, but for hidden ones and the output. Of a night's
// results it takes the tables, and of a data folder, the results.
func findBelow(folder, output string) (found []candidate, err error) {
	if datadir.IsDataFolder(folder) {
		folder = datadir.Dir(folder).Results()
	}
	err = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(folder, name)
		if err != nil {
			return store.ReadError(path, err)
		}
		isHidden := name != "." && (strings.HasPrefix(entry.Name(), ".") || slices.Contains(markers, entry.Name()))
		isLeftOut := isHidden || output != "" && isAmong(path, []string{output})
		switch {
		case !entry.IsDir():
			if !isLeftOut && mayBeInput(path) {
				found = append(found, candidate{path: path})
			}
			return nil
		case isLeftOut:
			return fs.SkipDir
		case store.IsRun(path):
			found = append(found, candidate{path: path})
			return fs.SkipDir
		}
		tables := datadir.ResultTables(path)
		for _, table := range tables {
			found = append(found, candidate{path: table, isOptional: true})
		}
		if tables != nil {
			return fs.SkipDir
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if found == nil {
		return nil, fmt.Errorf("%s is a folder with no file and no run in it; check the path", folder)
	}
	slices.SortFunc(found, func(a, b candidate) int { return schema.CompareNames(a.path, b.path) })
	return found, nil
}

// mayBeInput reports whether a folder's entry is a regular file, and not the host list of another. A broken link
// counts too, so that opening it reports the fault.
func mayBeInput(path string) bool {
	target, err := os.Stat(path)
	if err != nil {
		return true
	}
	listed, isHostList := strings.CutSuffix(path, hostListSuffix)
	return target.Mode().IsRegular() && (!isHostList || !datadir.Exists(listed))
}

// recipeName is the file that makes a folder a recipe's.
const recipeName = "pongfit.toml"

// recipeFault returns the error for a file that was opened because a recipe or its folder was named, or else nil.
func recipeFault(named []string, file string) error {
	for _, path := range named {
		below, err := filepath.Rel(path, file)
		if err != nil || !filepath.IsLocal(below) || store.IsRun(path) || datadir.IsDataFolder(path) {
			continue
		}
		what, folder := "a recipe's folder", path
		if filepath.Base(path) == recipeName {
			what, folder = "a recipe", filepath.Dir(path)
		}
		if datadir.Exists(filepath.Join(folder, recipeName)) {
			return fmt.Errorf("%s is %s; name the data folder that pongfit run fills, such as %s",
				path, what, filepath.Join(folder, "data"))
		}
	}
	return nil
}
