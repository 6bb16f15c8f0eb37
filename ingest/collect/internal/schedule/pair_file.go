package schedule

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pongfit/pongfit/ingest/collect/internal/layout"
	"github.com/pongfit/pongfit/ingest/collect/internal/usage"
	"github.com/pongfit/pongfit/internal/text"
)

// ParsePairs reads a pair a line: two hosts, host:rank or ranks, with a comma
// or spaces between. A pair that is listed again, either way round, is measured once.
func ParsePairs(l *layout.Layout, name string, data []byte) ([]layout.Pair, error) {
	var pairs []layout.Pair
	seen := map[layout.Pair]bool{}
	lines := text.NewScanner(name, bytes.NewReader(data))
	for lines.Scan() {
		line, _, _ := strings.Cut(lines.Text(), "#")
		ends := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(",; \t\"", r) })
		if len(ends) == 0 || slices.Equal(ends, []string{"src_host", "dst_host"}) {
			continue
		}
		if len(ends) != 2 {
			return nil, usage.Errorf("%w", lines.Errorf("a line names one pair, such as n1,n2 or n1:0,n1:1"))
		}
		p, err := pairNamed(l, ends[0], ends[1])
		if err != nil {
			return nil, usage.Errorf("%w", lines.Errorf("%w", err))
		}
		if !seen[p] {
			seen[p], seen[p.Reversed()] = true, true
			pairs = append(pairs, p)
		}
	}
	if lines.Err() == nil && pairs == nil {
		return nil, usage.Errorf("%s names no pair; write one a line, such as n1,n2", name)
	}
	return pairs, lines.Err()
}

func pairNamed(l *layout.Layout, first, second string) (layout.Pair, error) {
	firstRanks, err := ranksNamed(l, first)
	if err != nil {
		return layout.Pair{}, err
	}
	secondRanks, err := ranksNamed(l, second)
	if err != nil {
		return layout.Pair{}, err
	}
	for _, a := range firstRanks {
		for _, b := range secondRanks {
			if a != b {
				return layout.Pair{A: a, B: b}, nil
			}
		}
	}
	err = fmt.Errorf("%s and %s are the same rank; a pair within a node needs two ranks there", first, second)
	return layout.Pair{}, err
}

// ranksNamed returns the ranks that a host, host:rank or rank can mean.
func ranksNamed(l *layout.Layout, name string) ([]int, error) {
	if ranks := l.Ranks[name]; ranks != nil {
		return ranks, nil
	}
	host, number := "", name
	if i := strings.LastIndexByte(name, ':'); i >= 0 {
		host, number = name[:i], name[i+1:]
	}
	rank, err := strconv.Atoi(number)
	switch {
	case err != nil:
		return nil, fmt.Errorf("no rank runs on %q; this launch has %s", name, text.Few(l.Hosts))
	case rank < 0 || rank >= len(l.Places):
		return nil, fmt.Errorf("there is no rank %d; this launch has ranks 0 to %d", rank, len(l.Places)-1)
	case host != "" && l.Host(rank) != host:
		return nil, fmt.Errorf("rank %d runs on %s, not on %q", rank, l.Host(rank), host)
	}
	return []int{rank}, nil
}
