package setup

import (
	"fmt"
	"path/filepath"
	"time"

	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/pipelines/internal/datadir"
	"github.com/pongfit/pongfit/pipelines/internal/input"
)

func (d doctor) checkTopology() {
	if d.recipe.Topology == "" {
		return
	}
	_, err := input.ReadTopology(d.recipe.Topology)
	if err != nil {
		d.diagnose("topology", "correct fit.topology", "%v", err)
		return
	}
	d.pass("topology", "%s", d.recipe.Topology)
}

func (d doctor) checkRoom() {
	const leastBytes = 1e8
	free, err := freeBytes(d.recipe.Data)
	if err != nil {
		d.diagnose("data", "choose another data folder", "%v", err)
		return
	}
	remedy := remedyIf(free <= leastBytes, "free some space, or set keep.samples_days")
	d.diagnose("data", remedy, "%s, with %.1f GB free", d.recipe.Data, free/1e9)
}

// freeBytes returns the room for a folder that may be yet to be made, and fails if it cannot be written.
func freeBytes(folder string) (float64, error) {
	for !datadir.Exists(folder) {
		folder = filepath.Dir(folder)
	}
	if err := store.CheckWritable(filepath.Join(folder, "doctor")); err != nil {
		return 0, err
	}
	return float64(store.FreeSpace(folder)), nil
}

func (d doctor) checkStoredFiles() {
	const (
		mostTold = 10
		restore  = "restore the run from a backup, or move it out of the data folder"
		remake   = "delete it, and make it again with pongfit run --from and --to"
	)
	files, faults := 0, 0
	count := func(fault error, remedy string) {
		files++
		if fault == nil {
			return
		}
		faults++
		if faults <= mostTold {
			d.diagnose("checksums", remedy, "%v", fault)
		}
	}
	data := datadir.Dir(d.recipe.Data)
	nights := data.Nights()
	for _, night := range nights {
		runs, unread := data.Runs(night)
		for _, err := range unread {
			count(err, restore)
		}
		for _, run := range runs {
			for _, part := range run.Parts {
				count(checkPart(run, part), restore)
			}
		}
	}
	for _, path := range data.StoredTables() {
		_, err := store.ReadOrigin(path)
		count(err, remake)
	}
	d.pass("checksums", "%d of %s in %s are sound",
		files-faults, units.Count(files, "stored file"), units.Count(len(nights), "night"))

	today := time.Now().Format(time.DateOnly)
	if nights != nil && nights[len(nights)-1] > today {
		d.diagnose("date", "set this machine's clock, or move that night away; latest never goes back",
			"today is %s, and a stored night is %s", today, nights[len(nights)-1])
	}
}

func checkPart(run datadir.Run, part store.Part) error {
	path := filepath.Join(run.Path, part.File)
	digest, _, err := store.Digest(path)
	if err == nil && digest != part.SHA256 {
		return fmt.Errorf("%s is not what %s says it was", path, store.ManifestName)
	}
	return err
}
