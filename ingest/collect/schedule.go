package collect

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/topology"
)

// pair is two ranks, of which A leads and holds the clock.
type pair struct{ A, B int }

// tournament returns rounds in which each two of the ranks meet once and none
// plays twice at a time: n-1 rounds for an even n, and n for an odd one.
func tournament(ranks []int) [][]pair {
	n := len(ranks) + len(ranks)%2
	var rounds [][]pair
	for r := range n - 1 {
		var round []pair
		for k := range n / 2 {
			// The circle method: the last seat stays, and the others turn.
			i, j := (r+k)%(n-1), (r-k+n-1)%(n-1)
			if k == 0 {
				j = n - 1
			}
			if j < len(ranks) {
				round = append(round, pair{ranks[min(i, j)], ranks[max(i, j)]})
			}
		}
		if round != nil {
			rounds = append(rounds, round)
		}
	}
	return rounds
}

// allPairs returns the rounds that cover a layout: every two nodes through
// their first ranks, and on each node its first two ranks. On one node, every two ranks.
func allPairs(l *layout) [][]pair {
	if len(l.hosts) == 1 {
		return tournament(l.ranks[l.hosts[0]])
	}
	var firsts []int
	for _, host := range l.hosts {
		firsts = append(firsts, l.ranks[host][0])
	}
	if within := withinNodes(l); within != nil {
		return append([][]pair{within}, tournament(firsts)...)
	}
	return tournament(firsts)
}

func withinNodes(l *layout) []pair {
	var within []pair
	for _, host := range l.hosts {
		if ranks := l.ranks[host]; len(ranks) > 1 {
			within = append(within, pair{ranks[0], ranks[1]})
		}
	}
	return within
}

// pack puts each pair in the first round in which both its nodes are free; on one node, both its ranks.
func pack(l *layout, pairs []pair) [][]pair {
	type slot struct{ round, seat int }
	seat := func(rank int) int {
		if len(l.hosts) == 1 {
			return rank
		}
		return l.ranks[l.places[rank].Host][0]
	}
	taken := map[slot]bool{}
	var rounds [][]pair
	for _, p := range pairs {
		a, b, r := seat(p.A), seat(p.B), 0
		for taken[slot{r, a}] || taken[slot{r, b}] {
			r++
		}
		if taken[slot{r, a}], taken[slot{r, b}] = true, true; r == len(rounds) {
			rounds = append(rounds, nil)
		}
		rounds[r] = append(rounds[r], p)
	}
	return rounds
}

// narrow splits rounds so that none has more than width pairs.
func narrow(rounds [][]pair, width int) [][]pair {
	var split [][]pair
	for _, round := range rounds {
		split = slices.AppendSeq(split, slices.Chunk(round, width))
	}
	return split
}

// schedule returns the rounds that the options ask for.
func schedule(l *layout, o *Options, tree *topology.Tree) (rounds [][]pair, err error) {
	switch {
	case o.Pairs.Read != nil:
		data, err := o.Pairs.Read()
		if err != nil {
			return nil, err
		}
		pairs, err := parsePairs(l, o.Pairs.Name, data)
		if err != nil {
			return nil, err
		}
		rounds = pack(l, pairs)
	case tree != nil && !o.AllPairs && len(l.hosts) > 1:
		rounds = pack(l, somePairs(l, tree, cmp.Or(o.PairsPerClass, 8), o.Seed))
	default:
		rounds = allPairs(l)
	}
	switch {
	case o.Serial:
		return narrow(rounds, 1), nil
	case len(l.hosts) == 1:
		// Ranks that wait for a core would measure the scheduler.
		return narrow(rounds, max(l.cores(l.ranks[l.hosts[0]])/2, 1)), nil
	}
	return rounds, nil
}

// parsePairs reads a pair a line: two hosts, host:rank or ranks, with a comma
// or spaces between. A pair that is listed again, either way round, is measured once.
func parsePairs(l *layout, name string, data []byte) ([]pair, error) {
	var pairs []pair
	seen := map[pair]bool{}
	lines := text.NewScanner(name, strings.NewReader(string(data)))
	for lines.Scan() {
		line, _, _ := strings.Cut(lines.Text(), "#")
		ends := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(",; \t\"", r) })
		if len(ends) == 0 || slices.Equal(ends, []string{"src_host", "dst_host"}) {
			continue
		}
		if len(ends) != 2 {
			return nil, usageError{lines.Errorf("a line names one pair, such as n1,n2 or n1:0,n1:1")}
		}
		p, err := l.pairNamed(ends[0], ends[1])
		if err != nil {
			return nil, usageError{lines.Errorf("%w", err)}
		}
		if !seen[p] {
			seen[p], seen[pair{p.B, p.A}] = true, true
			pairs = append(pairs, p)
		}
	}
	if lines.Err() == nil && pairs == nil {
		return nil, usagef("%s names no pair; write one a line, such as n1,n2", name)
	}
	return pairs, lines.Err()
}

func (l *layout) pairNamed(first, second string) (pair, error) {
	as, err := l.ranksNamed(first)
	if err != nil {
		return pair{}, err
	}
	bs, err := l.ranksNamed(second)
	if err != nil {
		return pair{}, err
	}
	for _, a := range as {
		for _, b := range bs {
			if a != b {
				return pair{a, b}, nil
			}
		}
	}
	return pair{}, fmt.Errorf("%s and %s are the same rank; a pair within a node needs two ranks there", first, second)
}

// ranksNamed returns the ranks that a host, host:rank or rank can mean.
func (l *layout) ranksNamed(name string) ([]int, error) {
	if ranks := l.ranks[name]; ranks != nil {
		return ranks, nil
	}
	host, number := "", name
	if i := strings.LastIndexByte(name, ':'); i >= 0 {
		host, number = name[:i], name[i+1:]
	}
	rank, err := strconv.Atoi(number)
	switch {
	case err != nil:
		return nil, fmt.Errorf("no rank runs on %q; this launch has %s", name, text.Few(l.hosts))
	case rank < 0 || rank >= len(l.places):
		return nil, fmt.Errorf("there is no rank %d; this launch has ranks 0 to %d", rank, len(l.places)-1)
	case host != "" && l.places[rank].Host != host:
		return nil, fmt.Errorf("rank %d runs on %s, not on %q", rank, l.places[rank].Host, host)
	}
	return []int{rank}, nil
}
