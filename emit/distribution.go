package emit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// distributions is one operation's histograms by level and size, each summed over pairs and nights.
// A level is the transfers at once or, for a collective, the ranks.
type distributions struct {
	key       table.Key // of the first histogram
	what      string
	byRanks   bool
	levels    []int64
	bySize    map[int64][]*table.Histogram // by level; each by size
	synthetic bool
}

func (d *distributions) levelName(level int64) string {
	if d.byRanks {
		return units.Count(level, "rank")
	}
	return units.Count(level, "transfer") + " at once"
}

// kindOf is what histograms must share to be summed. Of several, the least is the most telling.
func kindOf(k *table.Key) string {
	rank := func(name string, order ...string) string {
		return fmt.Sprint((slices.Index(order, name)+10)%10, name, "\x00")
	}
	within := k.SrcHost != "" && k.SrcHost == k.DstHost
	return rank(k.Op, table.OpSend, table.OpPingPong, "allreduce") + rank(k.Metric, table.MetricOneWay, table.MetricHalfRTT, table.MetricSpan) +
		rank(k.Variant, "", "send") + fmt.Sprint(within)
}

// cell is the histograms of one kind that are summed.
type cell struct{ level, size, ppn int64 }

// summed is the most telling kind of one setting's histograms so far.
type summed struct {
	kind  string
	first table.Key
	sums  map[cell]*table.Histogram
}

func (s *summed) add(h *table.Histogram) {
	kind := kindOf(&h.Key)
	if s.sums == nil || kind < s.kind {
		*s = summed{kind, h.Key, map[cell]*table.Histogram{}}
	}
	if kind != s.kind {
		return
	}
	c := cell{cmp.Or(h.Concurrency.N, h.NProcs.N, 1), h.SizeBytes.N * max(h.Msgs.N, 1), h.PPN.N}
	if ops.IsRate(&h.Key) { // its time is that of one message
		c.size = h.SizeBytes.N
	}
	if s.sums[c] == nil {
		s.sums[c] = &table.Histogram{}
		s.sums[c].SizeBytes = table.Some(c.size)
	}
	s.sums[c].Add(h)
}

// distributionsOf returns the distributions of each setting's most telling operation, by variant. The variants of a
// send on the global clock are ways to load the network, of which only the most telling is kept.
func distributionsOf(src Source, o *Options) (all []*distributions, err error) {
	type group struct {
		setting table.Key
		variant string
	}
	groups, opNames := map[group]*summed{}, map[string]bool{}
	err = src.Histograms(func(h *table.Histogram) {
		opNames[h.Op] = true
		isAskedFor := (o.Op == "" || h.Op == o.Op) && (o.Pair == "" || isDirection(&h.Key, o.Pair))
		if !isAskedFor || ops.Of(h.Op).Probe || h.ProblemSize.Known {
			return
		}
		g := group{schema.Setting(&h.Key), h.Variant}
		if ops.Of(h.Op).GlobalClock {
			g.variant = ""
		}
		if groups[g] == nil {
			groups[g] = &summed{}
		}
		groups[g].add(h)
	})
	if err != nil {
		return nil, err
	}
	if len(groups) == 0 {
		return nil, fmt.Errorf("the input has no distribution of that operation and pair; its operations are %s",
			text.Few(slices.Sorted(maps.Keys(opNames))))
	}
	order := func(a, b group) int {
		if a.setting != b.setting {
			return schema.CompareKeys(&a.setting, &b.setting)
		}
		return strings.Compare(groups[a].kind, groups[b].kind)
	}
	best := map[table.Key]*table.Key{} // by setting
	for _, g := range slices.SortedFunc(maps.Keys(groups), order) {
		own := &groups[g].first
		best[g.setting] = cmp.Or(best[g.setting], own)
		if own.Op == best[g.setting].Op && own.Metric == best[g.setting].Metric {
			all = append(all, groups[g].distributions(o))
		}
	}
	return all, nil
}

func (s *summed) distributions(o *Options) *distributions {
	first, sums := s.first, s.sums
	d := &distributions{
		key:     first,
		what:    strings.TrimSpace(first.Op + " " + first.Metric + " " + strings.TrimPrefix(first.Variant, first.Op)),
		bySize:  map[int64][]*table.Histogram{},
		byRanks: !first.Concurrency.Known && first.NProcs.Known, synthetic: first.Source == "synth",
	}
	if o.Pair != "" {
		d.what += ", " + o.Pair
	} else if first.SrcHost != "" && first.SrcHost == first.DstHost {
		d.what += ", within a node"
	}
	// Where one level was measured in several ways, the one with most ranks a node, and so most contention, stands for it.
	for _, c := range slices.SortedFunc(maps.Keys(sums), func(a, b cell) int {
		return cmp.Or(cmp.Compare(a.level, b.level), cmp.Compare(a.size, b.size), cmp.Compare(b.ppn, a.ppn))
	}) {
		if own := d.bySize[c.level]; own == nil || own[len(own)-1].SizeBytes.N < c.size {
			d.bySize[c.level] = append(own, sums[c])
		}
	}
	d.levels = slices.Sorted(maps.Keys(d.bySize))
	return d
}

// isDirection is IsPair, but for what is directed only in the order given.
func isDirection(k *table.Key, pair string) bool {
	startsThere := strings.HasPrefix(pair, k.Src().String()+",") || strings.HasPrefix(pair, k.SrcHost+",")
	return k.IsPair(pair) && (startsThere || !ops.Of(k.Op).Directed)
}

// wanted returns a level's histograms of the sizes asked for.
func (d *distributions) wanted(level int64, o *Options) []*table.Histogram {
	return slices.DeleteFunc(slices.Clone(d.bySize[level]), func(h *table.Histogram) bool {
		return o.Sizes != nil && !slices.Contains(o.Sizes, h.SizeBytes.N)
	})
}

// timeOf labels the axis of times.
func (d *distributions) timeOf(what string) string {
	if ops.IsRate(&d.key) {
		return "time per message of one stream, for " + what
	}
	return "time, for " + what
}

func (d *distributions) account(src Source) []string {
	lines := append(src.Origin(), "Distribution: "+d.what)
	lines = append(lines, settingLines(&d.key)...)
	if d.synthetic {
		lines = append(lines, "SYNTHETIC: made from invented samples, not from measurements")
	}
	return lines
}
