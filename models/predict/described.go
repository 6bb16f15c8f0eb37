package predict

import (
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/lang"
)

// described is the script of a program in the description language.
type described struct {
	code     *lang.Program
	budget   *lang.Budget
	rates    []rates // by statement
	env      lang.Env
	pcs      []int32
	vars     []float64
	requests int32
}

func (d *described) place(_, at int32) lang.Pos { return d.code.Statements[at].At }

func (d *described) varsOf(rank int32) []float64 { return d.vars[int(rank)*d.code.Vars:][:d.code.Vars] }

func (d *described) received(o *op) {
	s := &d.code.Statements[o.at]
	if s.Sender != lang.NoSlot {
		d.varsOf(o.rank)[s.Sender] = float64(o.peer)
	}
	if s.SenderTag != lang.NoSlot {
		d.varsOf(o.rank)[s.SenderTag] = float64(o.tag)
	}
}

func (d *described) next(m *machine, rank int32, a *action) (more bool, err error) {
	env := &d.env
	env.Rank, env.Vars = int(rank), d.varsOf(rank)
	s, err := d.code.Next(env, &d.pcs[rank], d.budget)
	if s == nil {
		return false, err
	}
	*a = action{Op: s.Op, at: d.pcs[rank] - 1, nonblocking: s.Nonblocking, tag: anyTag}
	if s.Amount != nil {
		if a.amount, err = s.Quantity(s.Amount, env); err != nil {
			return false, err
		}
	}
	peer, err := s.PeerRank(env)
	if a.peer = int32(peer); err != nil {
		return false, err
	}
	if s.Tag != nil {
		tag := s.Tag(env)
		if a.tag = int32(tag); tag != math.Trunc(tag) || tag < 0 || tag > math.MaxInt32 {
			return false, s.At.Errorf("on rank %d the tag is %v; it must be a whole number from 0", rank, tag)
		}
	}
	switch s.Op {
	case lang.Compute:
		if s.Flops {
			a.amount = d.rates[a.at].draw(a.amount, m)
		}
		a.amount = nanoseconds(a.amount)
	case lang.Send, lang.Recv:
		if s.Request != lang.NoSlot {
			d.requests = d.requests%math.MaxInt32 + 1
			a.request, env.Vars[s.Request] = d.requests, float64(d.requests)
		}
	case lang.Wait:
		if s.Request != lang.NoSlot {
			a.request = int32(env.Vars[s.Request])
			if a.request <= 0 { // it was never started, and so is no reason to wait
				a.request = -1
			}
		}
	case lang.Put:
		a.count, err = s.Quantity(s.Count, env)
	case lang.Sync:
		a.collective, a.peer = syncIndex, 0
	default:
		a.collective = uint8(slices.Index(joined, s.Name))
	}
	return true, err
}
