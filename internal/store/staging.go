package store

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/pongfit/pongfit/table"
)

// Invitation lets a process on another host find a run that is being written.
type Invitation struct {
	Dir      string
	Manifest string // the fingerprint of run.json, which tells the run from another folder of the same path
}

// Invite returns the invitation to the run, which holds until its next Publish.
func (r *Run) Invite() (Invitation, error) {
	dir, err := filepath.Abs(r.dir)
	return Invitation{dir, Fingerprint(filepath.Join(dir, ManifestName))}, err
}

// Staging writes hidden parts into a run whose lock another process holds. They count only once that has adopted
// them. Until then they are named as unfinished files are, and the run's next writer clears them away.
type Staging struct {
	dir  string
	name string // of the open part
	part *SampleWriter
}

// Accept fails unless this process can write to the run of an invitation.
func Accept(invited Invitation) (*Staging, error) {
	s := &Staging{dir: invited.Dir}
	// Making a file first also has NFS forget what it remembers of the folder.
	if err := CheckWritable(filepath.Join(s.dir, hiddenName())); err != nil {
		return nil, fmt.Errorf("%s cannot be written there", s.dir)
	}
	if Fingerprint(filepath.Join(s.dir, ManifestName)) != invited.Manifest {
		return nil, fmt.Errorf("%s is another folder there", s.dir)
	}
	return s, nil
}

func hiddenName() string { return fmt.Sprintf(".part-%s-%d", rand.Text()[:8], time.Now().UnixNano()) }

// Write adds a series to the open part. After a failure that part is gone.
func (s *Staging) Write(series *table.Series) (err error) {
	if s.part == nil {
		s.name = hiddenName()
		s.part, err = CreateSamples(filepath.Join(s.dir, s.name), Origin{Stage: Collected}, false)
		if err != nil {
			return err
		}
	}
	err = s.part.Write(series, nil)
	if err != nil {
		s.Close()
	}
	return err
}

// EndPart makes the open part safe, and describes it. It returns nil if there was none.
func (s *Staging) EndPart() (*Part, error) {
	if s.part == nil {
		return nil, nil
	}
	defer s.Close()
	if err := s.part.Close(); err != nil {
		return nil, err
	}
	part, err := describePart(s.dir, s.name)
	if err != nil {
		return nil, err
	}
	return &part, nil
}

// Close drops the open part.
func (s *Staging) Close() {
	if s.part != nil {
		s.part.Discard()
		s.part = nil
	}
}

// Adopt gives a hidden part the run's next number. From then on a reader finds it, even if Publish is never reached.
func (r *Run) Adopt(staged Part) error {
	if !leftover.MatchString(staged.File) || filepath.Base(staged.File) != staged.File {
		return errors.New("a writer has named a file that is no hidden part: " + staged.File)
	}
	if err := r.endPart(); err != nil { // the open part has that number
		return err
	}
	name := partName(len(r.Parts))
	if err := os.Rename(filepath.Join(r.dir, staged.File), filepath.Join(r.dir, name)); err != nil {
		return writeError(filepath.Join(r.dir, name), err)
	}
	staged.File = name
	r.Parts = append(r.Parts, staged)
	return nil
}
