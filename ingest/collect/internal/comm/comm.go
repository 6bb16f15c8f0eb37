// Package comm passes Go values between the ranks of a launch, outside anything that is timed.
package comm

import (
	"bytes"
	"encoding/gob"
	"time"

	"github.com/pongfit/pongfit/ingest/collect/internal/watch"
)

// Comm is one rank's connection to all the others.
type Comm struct {
	*watch.World
	Rank, Size int
	Epoch      int64 // Unix nanoseconds at the zero of World.Now
}

// New returns the connection through a world.
func New(world *watch.World) *Comm {
	info := world.Info()
	return &Comm{World: world, Rank: info.Rank, Size: info.Size, Epoch: time.Now().UnixNano() - world.Now()}
}

// Encode returns a value's bytes, for [Decode] on another rank.
func Encode(v any) ([]byte, error) {
	var b bytes.Buffer
	err := gob.NewEncoder(&b).Encode(v)
	return b.Bytes(), err
}

// Decode undoes [Encode].
func Decode[T any](data []byte) (T, error) {
	var v T
	err := gob.NewDecoder(bytes.NewReader(data)).Decode(&v)
	return v, err
}

// Broadcast returns rank 0's value on every rank. The others sleep until rank 0 has it.
func Broadcast[T any](c *Comm, v T) (T, error) {
	data, err := Encode(v)
	if err != nil {
		return v, err
	}
	if err := c.Meet(); err != nil {
		return v, err
	}
	data, err = c.Share(data)
	if err != nil {
		return v, err
	}
	return Decode[T](data)
}

// Pass returns one rank's value on another. Other ranks than those two do nothing.
func Pass[T any](c *Comm, from, to int, v T) (T, error) {
	switch {
	case from == to:
		return v, nil
	case c.Rank == to:
		data, err := c.Recv(from)
		if err != nil {
			return v, err
		}
		return Decode[T](data)
	case c.Rank == from:
		data, err := Encode(v)
		if err != nil {
			return v, err
		}
		return v, c.Send(to, data)
	}
	return v, nil
}

// Gather returns every rank's value on rank 0, and nil on the others.
func Gather[T any](c *Comm, v T) ([]T, error) {
	if c.Rank != 0 {
		_, err := Pass(c, c.Rank, 0, v)
		return nil, err
	}
	all := make([]T, c.Size)
	for from := range all {
		theirs, err := Pass(c, from, 0, v)
		if err != nil {
			return nil, err
		}
		all[from] = theirs
	}
	return all, nil
}
