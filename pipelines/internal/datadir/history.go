package datadir

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/pongfit/pongfit/internal/store"
)

// HistoryIn returns the inputs that hold the last wanted nights of any folder, oldest first. There is one for each
// night if the folder keeps them apart by name, and otherwise the folder itself is the one input.
func HistoryIn(dir string, isWanted func(night string) bool, most int) (inputs []string) {
	d := Dir(dir)
	byNight := map[string]string{}
	keepsNights := Exists(d.Samples()) || Exists(d.Results())
	// Later folders win, so that summaries are taken before the samples that they were made from.
	for _, folder := range []string{dir, d.Samples(), d.Results()} {
		for _, night := range nightsIn(folder) {
			keepsNights = true
			path := filepath.Join(folder, night)
			if Exists(TableIn(path, store.Summaries)) {
				byNight[night] = TableIn(path, store.Summaries)
			} else if filepath.Base(folder) != resultsFolder {
				byNight[night] = path
			}
		}
	}
	if !keepsNights && !isEmptyFolder(dir) {
		return []string{dir}
	}
	for _, night := range slices.Sorted(maps.Keys(byNight)) {
		if isWanted(night) {
			inputs = append(inputs, byNight[night])
		}
	}
	return inputs[max(len(inputs)-most, 0):]
}

func isEmptyFolder(path string) bool {
	entries, err := os.ReadDir(path)
	return err == nil && len(entries) == 0
}

// SummariesBefore lists the summaries of the nights before one, newest first. It takes each from another folder of
// results if that has it, and otherwise from the data folder's.
func (d Dir) SummariesBefore(night, otherResults string, most int) (paths []string) {
	nights := slices.Concat(nightsIn(d.Results()), nightsIn(otherResults))
	slices.Sort(nights)
	for _, earlier := range slices.Backward(slices.Compact(nights)) {
		if earlier >= night || len(paths) == most {
			continue
		}
		for _, results := range []string{filepath.Join(otherResults, earlier), d.ResultsOf(earlier)} {
			if path := TableIn(results, store.Summaries); Exists(path) {
				paths = append(paths, path)
				break
			}
		}
	}
	return paths
}
