package pipelines

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pongfit/pongfit/internal/store"
)

// stampsName is the file in which a night's results say what each was made from.
const stampsName = ".made.json"

// stamp records one stage's work.
type stamp struct {
	From    string            `json:"from"`    // a hash of its inputs' content, its options and the program's version
	Outputs map[string]string `json:"outputs"` // fingerprints; none if there was nothing to make
}

type stamps map[string]stamp

// readStamps returns none for a file that is missing or damaged, so that all is made again.
func readStamps(dir string) stamps {
	s := stamps{}
	if data, err := store.ReadSmall(filepath.Join(dir, stampsName)); err != nil || json.Unmarshal(data, &s) != nil || s == nil {
		return stamps{}
	}
	return s
}

func (s stamps) write(dir string) error {
	return store.WriteFile(filepath.Join(dir, stampsName), func(w io.Writer) error {
		enc := json.NewEncoder(w)
		enc.SetIndent("", "  ")
		return enc.Encode(s)
	})
}

func hashOf(parts ...any) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendln(nil, Version(), parts)))[:32]
}

// holds reports whether a stage was last done from the same things, and its outputs are as it left them.
func (s stamps) holds(dir, stage, from string) bool {
	old, done := s[stage]
	for name, fingerprint := range old.Outputs {
		done = done && store.Fingerprint(filepath.Join(dir, name)) == fingerprint
	}
	return done && old.From == from
}

// record notes a stage's outputs, each a file or a folder of them.
func (s stamps) record(dir, stage, from string, outputs ...string) {
	made := stamp{From: from, Outputs: map[string]string{}}
	for _, output := range outputs {
		_ = fs.WalkDir(os.DirFS(dir), output, func(name string, d fs.DirEntry, err error) error {
			if err == nil && !d.IsDir() && d.Name()[0] != '.' {
				made.Outputs[name] = store.Fingerprint(filepath.Join(dir, name))
			}
			return nil
		})
	}
	s[stage] = made
}
