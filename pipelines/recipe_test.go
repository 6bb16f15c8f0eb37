package pipelines

import (
	"path/filepath"
	"strings"
	"testing"
)

func FuzzRecipe(f *testing.F) {
	f.Add("[launch]\nhosts = 'n[1-4]'\ntime_limit = '2m'\n[[collect]]\ncollector = 'plogp'\n[[import]]\nfiles = ['x']\n[clean]\nsteps = ['sizes:1:2', 'mad:3']\n[[emit]]\noutput = 'c'\nfile = 'm.c'")
	f.Fuzz(func(t *testing.T, content string) {
		r, err := parseRecipe("r.toml", []byte(content))
		if err != nil && !strings.Contains(err.Error(), "r.toml") || err == nil && !filepath.IsAbs(r.Data) {
			t.Fatal(r, err)
		}
	})
}
