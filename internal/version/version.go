// Package version tells which pongfit is running.
package version

import "runtime/debug"

// String returns the version of this module in the running program.
func String() string {
	const module = "github.com/pongfit/pongfit"
	info, isKnown := debug.ReadBuildInfo()
	if !isKnown {
		return "devel"
	}
	for _, m := range append(info.Deps, &info.Main) {
		if m.Path == module && m.Version != "" && m.Version != "(devel)" {
			return m.Version
		}
	}
	return "devel"
}
