package input

import (
	"path/filepath"
	"slices"

	"github.com/pongfit/pongfit/internal/flags"
	"github.com/pongfit/pongfit/internal/options"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/pipelines/internal/notice"
)

// WarnOfUnusedFlags names the reading flags that apply to none of the inputs. They look as if they chose rows.
func (s Set) WarnOfUnusedFlags(o Options) {
	if slices.ContainsFunc(s.inputs, func(in *Input) bool { return in.Log != nil }) {
		return
	}
	isPlaced := slices.ContainsFunc(s.inputs, func(in *Input) bool { return in.place.cluster+in.place.night != "" })
	set := flags.NewSet()
	options.Import(set, &o.Ingest)
	for _, flag := range flags.Values(set) {
		isOfScope := flag.Name == "night" || flag.Name == "cluster"
		switch {
		case flag.Name == "label" || flag.Name == "label-pattern" || isOfScope && isPlaced:
		case flag.Name != "night" && mayHaveLogs(o.History):
		case isOfScope:
			o.Log.Say(notice.Warning, "--%s was not used, since it only fills in what other programs' files "+
				"leave out; to choose a %[1]s, write --where %[1]s=%s", flag.Name, flag.Value)
		case flag.Name == "hosts":
			o.Log.Say(notice.Warning, "--hosts was not used, since it only names the hosts of other programs' logs; "+
				"to choose pairs, write --where src_host=HOST or --where dst_host=HOST")
		default:
			o.Log.Say(notice.Warning, "--%s was not used, since it is for other programs' logs and no input is one; "+
				"leave it out", flag.Name)
		}
	}
}

// mayHaveLogs reports whether a path, unless it is empty, has files that are neither runs nor tables.
func mayHaveLogs(path string) bool {
	if path == "" {
		return false
	}
	found, _ := expand([]string{path}, "") // a fault is reported when it is read
	return slices.ContainsFunc(found, func(file candidate) bool {
		return !store.IsRun(file.path) && filepath.Ext(file.path) != ".parquet"
	})
}
