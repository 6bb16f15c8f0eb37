package nightly

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/version"
)

// stampsName is the file in which a night's results say what each was made from.
const stampsName = ".made.json"

// stamp records one stage's work.
type stamp struct {
	From    string            `json:"from"`    // a hash of its inputs' content, its options and the program's version
	Outputs map[string]string `json:"outputs"` // fingerprints; none if there was nothing to make
}

// stamps has a stamp for each stage that has run.
type stamps map[string]stamp

// readStamps returns none for a file that is missing or damaged, so that all is made again.
func readStamps(results string) stamps {
	data, err := store.ReadSmall(filepath.Join(results, stampsName))
	if err != nil {
		return stamps{}
	}
	var s stamps
	if err := json.Unmarshal(data, &s); err != nil || s == nil {
		return stamps{}
	}
	return s
}

func (s stamps) write(results string) error {
	return store.WriteFile(filepath.Join(results, stampsName), func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(s)
	})
}

// hashOf hashes values as they print, so none may hold a pointer.
func hashOf(parts ...any) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendln(nil, version.String(), parts)))[:32]
}

// holds reports whether a stage was last run on the same things, and its outputs are as it left them.
func (s stamps) holds(results, stage, from string) bool {
	old, hasRun := s[stage]
	if !hasRun || old.From != from {
		return false
	}
	for name, fingerprint := range old.Outputs {
		if store.Fingerprint(filepath.Join(results, name)) != fingerprint {
			return false
		}
	}
	return true
}

// record notes a stage's outputs, each a file or a folder of them.
func (s stamps) record(results, stage, from string, outputs []string) {
	made := stamp{From: from, Outputs: map[string]string{}}
	note := func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			made.Outputs[name] = store.Fingerprint(filepath.Join(results, name))
		}
		return nil
	}
	for _, output := range outputs {
		_ = fs.WalkDir(os.DirFS(results), output, note) // note never fails
	}
	s[stage] = made
}
