package predict

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pongfit/pongfit/internal/lang"
	"github.com/pongfit/pongfit/internal/text"
)

// trace is one of SimGrid's time-independent traces, in which an action's place is its line.
type trace struct {
	ranks []tracedRank
	total int
}

type tracedRank struct {
	file     string
	actions  []action
	requests map[[3]int32][]int32 // under way, by source, destination and tag
	ended    bool
}

// replay is a trace's script.
type replay struct {
	*trace
	rates rates
	pcs   []int
}

func (r *replay) received(*op) {}

func (r *replay) place(rank, at int32) lang.Pos { return posOf(r.ranks[rank].file, int(at)) }

func (r *replay) next(m *machine, rank int32, a *action) (bool, error) {
	actions := r.ranks[rank].actions
	if r.pcs[rank] == len(actions) {
		return false, nil
	}
	if *a, r.pcs[rank] = actions[r.pcs[rank]], r.pcs[rank]+1; a.flops {
		a.amount = 1e9 * r.rates.draw(a.amount, m)
	}
	return true, nil
}

// readTraceIndex reads the files that an index lists.
func readTraceIndex(lines *text.Scanner, open Opener) (*trace, error) {
	t := &trace{}
	for lines.Scan() {
		listed := strings.TrimSpace(lines.Text())
		if listed == "" {
			continue
		}
		name, file, err := open(listed)
		if err != nil {
			return nil, lines.Errorf("%w", err)
		}
		err = t.read(name, text.NewScanner(name, file))
		if _ = file.Close(); err != nil { // it was only read
			return nil, err
		}
	}
	return t, lines.Err()
}

// Opener opens a file that a trace's index lists, and returns its name for messages.
type Opener func(listed string) (name string, file io.ReadCloser, err error)

func (t *trace) read(name string, lines *text.Scanner) error {
	for lines.Scan() {
		words := strings.Fields(lines.Text())
		if len(words) == 0 || words[0][0] == '#' {
			continue
		}
		rank, err := strconv.Atoi(words[0])
		if err != nil || len(words) < 2 || rank < 0 || rank >= 1<<20 {
			return lines.Errorf("a line of a trace is a rank below %d and an action, such as: 0 compute 1e6", 1<<20)
		}
		for rank >= len(t.ranks) {
			t.ranks = append(t.ranks, tracedRank{})
		}
		r := &t.ranks[rank]
		if r.ended {
			return lines.Errorf("rank %d goes on after its finalize; list each file once", rank)
		}
		before := len(r.actions)
		if r.file = name; r.requests == nil {
			r.requests = map[[3]int32][]int32{}
		}
		if err := r.add(int32(rank), int32(lines.Line()), words[1], words[2:]); err != nil {
			return lines.Errorf("%w", err)
		}
		if t.total += len(r.actions) - before; t.total > maxOps {
			return lines.Errorf("a trace may have up to %d actions; describe the program with loops", maxOps)
		}
	}
	return lines.Err()
}

// check finds what only the whole trace shows.
func (t *trace) check(name string) error {
	for rank, r := range t.ranks {
		if !r.ended {
			return fmt.Errorf("%s: rank %d never reaches finalize; its file is missing or cut short", name, rank)
		}
		for _, a := range r.actions {
			if int(max(a.peer, a.from)) >= len(t.ranks) {
				return posOf(r.file, int(a.at)).Errorf("it names rank %d, and the trace has ranks 0 to %d; list every rank's file", max(a.peer, a.from), len(t.ranks)-1)
			}
		}
	}
	if t.ranks == nil {
		return fmt.Errorf("%s has no actions; check the trace", name)
	}
	return nil
}

// traceForms gives each action's arguments: a count, its type, flops, a peer, an exchange's source, a tag, or one to pass over.
var traceForms = map[string]string{
	"init": "", "finalize": "", "barrier": "", "compute": "f", "sleep": "f", "wait": "spg", "waitall": "_",
	"send": "pgct", "isend": "pgct", "recv": "pgct", "irecv": "pgct", "sendRecv": "cp_st_",
	"bcast": "cpt", "reduce": "cfpt", "allreduce": "cft", "alltoall": "c_t_", "allgather": "c_t_", "gather": "c_pt_", "scatter": "_cp_t",
}

func (r *tracedRank) add(rank, line int32, verb string, words []string) error {
	values := make([]float64, len(words))
	for i, word := range words {
		var err error
		if values[i], err = strconv.ParseFloat(word, 64); err != nil || !(math.Abs(values[i]) < 1<<62) {
			return fmt.Errorf("%q is not a number", text.Excerpt(word))
		}
	}
	if verb == "alltoallv" {
		return r.addVector(rank, line, values)
	}
	form, known := traceForms[verb]
	if !known {
		return fmt.Errorf("pongfit cannot replay %q; it knows point-to-point calls, waits, and the collectives without a v but for alltoallv", text.Excerpt(verb))
	}
	if verb == "gather" && len(values) == len(form)-1 {
		form = "cpt_" // SimGrid leaves out a receive count of 0, which any rank but the root may give
	}
	if len(values) != len(form) && verb != "init" {
		return fmt.Errorf("%s takes %d numbers, not %d; record the trace with SimGrid 3.20 or later", verb, len(form), len(values))
	}
	a, flops, err := parseAction(verb, form, values)
	if a.at = line; err != nil {
		return err
	}
	switch verb {
	case "init", "finalize":
		r.ended = verb == "finalize"
		return nil
	case "compute", "sleep":
		if a.amount, a.flops = flops, verb == "compute"; !a.flops {
			a.amount *= 1e9
		}
		flops = 0
	case "wait":
		key := [3]int32{a.from, a.peer, a.tag}
		if len(r.requests[key]) == 0 {
			return fmt.Errorf("no isend or irecv from %d to %d with tag %d is under way", a.from, a.peer, a.tag)
		}
		a.Op, a.request, r.requests[key] = lang.Wait, r.requests[key][0], r.requests[key][1:]
	case "waitall":
		a.Op = lang.Wait
		clear(r.requests)
	case "send", "isend", "recv", "irecv", "sendRecv":
		key := [3]int32{rank, a.peer, a.tag}
		if a.Op, a.exchange = lang.Send, verb == "sendRecv"; strings.HasSuffix(verb, "recv") {
			a.Op, key = lang.Recv, [3]int32{a.peer, rank, a.tag}
		}
		if a.nonblocking = verb[0] == 'i'; a.nonblocking {
			a.request = int32(len(r.actions) + 1)
			r.requests[key] = append(r.requests[key], a.request)
		}
	default:
		a.Op, a.collective = lang.Collective, uint8(slices.Index(joined, verb))
	}
	if r.actions = append(r.actions, a); flops > 0 {
		r.actions = append(r.actions, action{amount: flops, flops: true, at: line})
	}
	return nil
}

func parseAction(verb, form string, values []float64) (a action, flops float64, err error) {
	receives := verb == "wait" || strings.HasSuffix(verb, "recv")
	for i, role := range form {
		v := values[i]
		switch {
		case v == -333 && (receives && role == 'p' || role == 's') || v == -444 && receives && role == 'g':
			v = anyRank // and anyTag
		case role == 't' || role == '_' && v == derivedType:
		case v < 0 || role != 'f' && v != math.Trunc(v) || strings.ContainsRune("psg", role) && v > math.MaxInt32:
			return a, 0, fmt.Errorf("%v cannot be argument %d of %s", v, i+1, verb)
		}
		switch role {
		case 'c':
			a.amount = v
		case 't':
			size, err := sizeOfType(v)
			if err != nil {
				return a, 0, err
			}
			a.amount *= size
		case 'f':
			flops = v
		case 'p':
			a.peer = int32(v)
		case 's':
			a.from = int32(v)
		case 'g':
			a.tag = int32(v)
		}
	}
	return a, flops, nil
}

// addVector turns an alltoallv into an exchange with each other rank in turn.
func (r *tracedRank) addVector(rank, line int32, values []float64) error {
	p := int32(len(values)-4) / 2
	if len(values)%2 != 0 || p <= rank || slices.Min(values[:2*p+2]) < 0 {
		return fmt.Errorf("alltoallv takes a total and a count for each rank, twice, and two types")
	}
	size, err := sizeOfType(values[2*p+2])
	if err != nil {
		return err
	}
	for k := int32(1); k < p; k++ {
		to := (rank + k) % p
		r.actions = append(r.actions, action{
			Op: lang.Send, exchange: true, amount: values[1+to] * size,
			peer: to, from: (rank - k + p) % p, tag: collectiveTag, at: line,
		})
	}
	return nil
}
