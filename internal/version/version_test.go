package version

import (
	"regexp"
	"testing"

	"github.com/pongfit/pongfit/internal/testkit"
)

func TestEveryKindOfBuildHasAVersion(t *testing.T) {
	for module, want := range map[string]string{
		"(devel)":                            Release,
		"v1.4.2":                             "v1.4.2",
		"v1.4.2+dirty":                       "v1.4.2+dirty",
		"v0.0.0-20260131120000-0123456789ab": Release + "+0123456",
		"v1.0.1-0.20260131120000-0123456789ab+dirty": Release + "+0123456.dirty",
	} {
		if got := fromModule(module); got != want {
			t.Errorf("%s gives %s, want %s", module, got, want)
		}
	}
}

func TestTheChangelogStartsWithTheRelease(t *testing.T) {
	first := regexp.MustCompile(`(?m)^## .*`).FindString(testkit.Read(t, testkit.Root(), "CHANGELOG.md"))
	if first != "## "+Release {
		t.Errorf("it starts with %q, and the release is %s", first, Release)
	}
}
