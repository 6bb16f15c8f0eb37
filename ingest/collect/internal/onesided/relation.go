package onesided

import (
	"github.com/pongfit/pongfit/ingest/collect/internal/verify"
	"github.com/pongfit/pongfit/internal/mpi"
)

// relation is a total exchange in which each of Procs ranks sends, and receives, Puts messages of Words 8-byte words.
type relation struct {
	Procs       int
	Puts, Words int64
}

// blockRelation returns the relation nearest to so many bytes a rank, in one block
// for each other rank, cut into whole chunks.
func blockRelation(procs int, bytes, chunk int64) relation {
	others := int64(procs - 1)
	block := max(bytes/others, 16) // a block of one word is the per-word relation
	if block > chunk {
		return relation{procs, others * ((block + chunk/2) / chunk), chunk / 8}
	}
	return relation{procs, others, block / 8}
}

// transfers returns a rank's puts. As in Bisseling's bspbench, put i goes to the
// (1 + i mod (p−1))-th next rank, and to a place there that no other rank's does.
func (r relation) transfers(rank int) []mpi.Transfer {
	all := make([]mpi.Transfer, r.Puts)
	p, s := int64(r.Procs), int64(rank)
	for i := range r.Puts {
		peer, place := (s+1+i%(p-1))%p, s+p*(i/(p-1))
		all[i] = mpi.Transfer{Peer: peer, Local: i * r.Words, Remote: place * r.Words, Words: r.Words}
	}
	return all
}

// window returns the words that the relation needs.
func (r relation) window() int64 {
	p := int64(r.Procs)
	return p * ((r.Puts + p - 2) / max(p-1, 1)) * r.Words
}

// load writes a superstep's words where they are sent from, and clears where they go.
func (r relation) load(w mpi.Window, rank int, transfers []mpi.Transfer, get bool, step uint64) {
	local, exposed := w.Local()[:r.Puts*r.Words], w.Exposed()[:r.window()]
	if get {
		clear(local)
		for i := range exposed {
			exposed[i] = verify.Word(int64(rank), int64(i), step)
		}
		return
	}
	clear(exposed)
	for _, t := range transfers {
		for i := range t.Words {
			local[t.Local+i] = verify.Word(t.Peer, t.Remote+i, step)
		}
	}
}

// faults counts the words that did not arrive as sent, or arrived beyond the relation's count.
func (r relation) faults(w mpi.Window, rank int, transfers []mpi.Transfer, get bool, step uint64) int64 {
	var right, stray int64
	if get {
		local := w.Local()
		for _, t := range transfers {
			for i := range t.Words {
				if local[t.Local+i] == verify.Word(t.Peer, t.Remote+i, step) {
					right++
				}
			}
		}
	} else {
		for i, word := range w.Exposed()[:r.window()] {
			if word == verify.Word(int64(rank), int64(i), step) {
				right++
			} else if word != 0 {
				stray++
			}
		}
	}
	return max(r.Puts*r.Words-right, right-r.Puts*r.Words, stray)
}
