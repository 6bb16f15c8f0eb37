// Package version tells which pongfit is running.
package version

import (
	"regexp"
	"runtime/debug"
)

// Release is the version of this source. CHANGELOG.md starts with it.
const Release = "v1.1.0"

// String returns the version of this module in the running program.
func String() string {
	const module = "github.com/pongfit/pongfit"
	if info, isKnown := debug.ReadBuildInfo(); isKnown {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == module {
				return fromModule(m.Version)
			}
		}
	}
	return Release
}

// pseudoVersion matches the end of what Go makes up for a commit without a tag: its time and its hash.
var pseudoVersion = regexp.MustCompile(`\d{14}-([0-9a-f]{7})[0-9a-f]{5}(\+dirty)?$`)

// fromModule returns a tag as it is. Any other build is Release, with its commit where Go has recorded that.
func fromModule(version string) string {
	commit := pseudoVersion.FindStringSubmatch(version)
	switch {
	case version == "" || version == "(devel)":
		return Release
	case commit == nil:
		return version
	case commit[2] != "":
		return Release + "+" + commit[1] + ".dirty"
	}
	return Release + "+" + commit[1]
}
