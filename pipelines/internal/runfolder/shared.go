package runfolder

import (
	"encoding/json"
	"time"

	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/table"
)

// These methods of the sink let several ranks write one run. Store in ingest/collect/internal/rounds describes them.

func (s *sink) Invitation() ([]byte, error) {
	invited, err := s.run.Invite()
	if err != nil {
		return nil, err
	}
	return json.Marshal(invited)
}

func (s *sink) Join(invitation []byte) error {
	var invited store.Invitation
	err := json.Unmarshal(invitation, &invited)
	if err == nil {
		s.staging, err = store.Accept(invited)
	}
	return err
}

func (s *sink) Stage(series *table.Series) error { return s.staging.Write(series) }

func (s *sink) EndPart() (receipt []byte, err error) {
	part, err := s.staging.EndPart()
	if part == nil {
		return nil, err
	}
	return json.Marshal(part)
}

func (s *sink) Adopt(receipt []byte) error {
	var part store.Part
	if err := json.Unmarshal(receipt, &part); err != nil {
		return err
	}
	s.published = time.Time{}
	return s.run.Adopt(part)
}
