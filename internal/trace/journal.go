package trace

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/pongfit/pongfit/table"
)

const recordSize = 64

// ReadJournal calls each with the events of a rank's journal, as far as whole records go.
func ReadJournal(journal io.Reader, rank int, each func(*Event) error) error {
	in, names := bufio.NewReader(journal), map[uint16]string{}
	var record [recordSize]byte
	var e Event
	for row := 1; ; row++ {
		_, err := io.ReadFull(in, record[:])
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil
		}
		if err != nil {
			return err
		}
		action, call := int(binary.LittleEndian.Uint16(record[:])), binary.LittleEndian.Uint16(record[2:])
		if action < len(actions) && actions[action] == naming {
			name, _, _ := bytes.Cut(record[16:], []byte{0})
			names[call] = string(name)
			continue
		}
		if action >= len(actions) || names[call] == "" {
			return fmt.Errorf("record %d is damaged", row)
		}
		e = decode(&record, actions[action])
		e.Rank, e.Call = int64(rank), names[call]
		if err := each(&e); err != nil {
			return err
		}
	}
}

// decode reads struct record of tracer.h.
func decode(record *[recordSize]byte, action string) Event {
	small := func(at int) int64 { return int64(int32(binary.LittleEndian.Uint32(record[at:]))) }
	large := func(at int) int64 { return int64(binary.LittleEndian.Uint64(record[at:])) }
	from := func(value, least int64) table.Int {
		if value < least {
			return table.Int{}
		}
		return table.Some(value)
	}
	e := Event{
		Action: action, Calls: large(32),
		Start: float64(large(40)) / 1e9, Time: float64(large(48)) / 1e9, Compute: float64(max(large(56), 0)) / 1e9,
	}
	switch {
	case action == Wait:
		e.Request = table.Some(small(12))
	case action == Begin:
		e.Peer, e.Tag = table.Some(small(4)), table.Some(small(8))
	case action == Member:
		e.Comm, e.Peer = table.Some(large(16)), table.Some(small(4))
	case IsSend(action), action == Recv, action == PartRecv, action == Parts, slices.Contains(Collectives, action):
		e.Comm, e.Bytes = table.Some(large(16)), table.Some(large(24))
		e.Peer, e.Tag, e.Request = from(small(4), 0), from(small(8), 0), from(small(12), 1)
	}
	return e
}
