package ingest

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// Benchmarks seldom print their hosts, so a table's pair mostly comes from a line of the script that ran it.

// namedPair is a pair that a line names, with the labels that held there.
type namedPair struct{ src, dst, labels string }

// namedPairs follows the lines that name pairs, and which of those get a table.
type namedPairs struct {
	all      []namedPair
	measured []bool      // for each of all
	current  bool        // the last of all holds for the next table
	kinds    []table.Key // of the tables that have taken it
	awaited  bool        // a table has taken it, and has no row yet
	example  table.Key   // of the first table that took any

	overruled string // the first pair that a launch named and --hosts replaced
}

// laterNaming is a line that names the hosts of the tables before it, back to the line from.
type laterNaming struct {
	from, line int
	hosts      []string
}

var (
	// Flux can append a job's specification to its output.
	fluxHosts   = regexp.MustCompile(`"hostlist": ?\[("[^"]*"(?:, ?"[^"]*")?)\]`)
	fluxOneNode = regexp.MustCompile(`"type": ?"node", ?"count": ?1\b`)

	rowStart = regexp.MustCompile(`^\d+[\s,;]+\d+[.,]\d`)
)

// hostsInLine returns the pair that a line names, or nil.
func (r *reader) hostsInLine(line string) []string {
	if r.HostPattern != nil {
		return r.matchHosts(line)
	}
	if r.Hosts == nil && strings.Contains(line, `"hostlist"`) && !fluxOneNode.MatchString(line) {
		if m := fluxHosts.FindStringSubmatch(line); m != nil {
			return pairIn(strings.NewReplacer(`"`, "", " ", "").Replace(m[1]))
		}
	}
	return nil
}

func (o *Options) matchHosts(s string) []string {
	if m := o.HostPattern.FindStringSubmatch(s); m != nil && m[1] != "" && m[2] != "" {
		return m[1:]
	}
	return nil
}

// HostsInName returns the two hosts that HostPattern finds in a file's name or else in its path; or nil.
func (o *Options) HostsInName(path string) []string {
	if o.HostPattern == nil {
		return nil
	}
	if hosts := o.matchHosts(filepath.Base(path)); hosts != nil {
		return hosts
	}
	return o.matchHosts(path)
}

// findLaterNamings looks ahead for whether the file names hosts after their tables. It does if a table comes before
// the first naming, and none after the last. Flux's naming always follows its own table.
func (r *reader) findLaterNamings() error {
	if r.HostPattern == nil && r.Hosts != nil {
		return nil
	}
	var (
		later       []laterNaming
		from        int
		titles      = map[string]bool{} // since the last naming
		sawTable    bool
		endsInTable bool
	)
	for r.Scan() {
		line := r.line()
		f, _ := r.formatAt(line, true)
		if f != nil || !endsInTable && rowStart.MatchString(line) {
			sawTable, endsInTable = true, true
			if f != nil && !f.untitled {
				if titles[line] { // the earlier table of this kind may be of a pair whose naming is lost
					from, titles = r.Line(), map[string]bool{}
				}
				titles[line] = true
			}
			continue
		}
		if r.HostPattern != nil && rowStart.MatchString(line) {
			continue
		}
		hosts := r.hostsInLine(line)
		if hosts == nil {
			continue
		}
		if !sawTable {
			return nil
		}
		later = append(later, laterNaming{from, r.Line(), hosts})
		from, titles, endsInTable = r.Line()+1, map[string]bool{}, false
	}
	if !endsInTable || r.HostPattern == nil {
		r.later = later
	}
	return nil
}

func (r *reader) scanForHosts(line string) {
	if r.later != nil {
		return
	}
	if hosts := r.hostsInLine(line); hosts != nil {
		r.pairs.name(hosts, r.labels)
	}
}

func (p *namedPairs) name(hosts []string, labels string) {
	p.all = append(p.all, namedPair{strings.Clone(hosts[0]), strings.Clone(hosts[1]), labels})
	p.measured = append(p.measured, false)
	p.current, p.awaited, p.kinds = true, false, p.kinds[:0]
}

// followLaterNamings names each pair whose tables start at or before a line, as if its naming stood before them.
func (r *reader) followLaterNamings(line int) {
	p := &r.pairs
	for len(p.all) < len(r.later) && r.later[len(p.all)].from <= line {
		p.name(r.later[len(p.all)].hosts, r.labels)
	}
	if n := len(p.all); n > 0 && r.later[n-1].line < line {
		p.current = false
	}
}

// addHosts gives the key of a pair's table the hosts that the user's word or the file's gives it, if any.
func (r *reader) addHosts(key *table.Key) {
	if r.later != nil {
		r.followLaterNamings(r.Line())
	}
	p, l := &r.pairs, &r.launch
	// A second table of a kind after one naming may be of another pair, whose line the pattern missed.
	p.current = p.current && takeKind(&p.kinds, key)
	p.awaited = p.current
	var hosts []string
	switch {
	case p.current:
		hosts = []string{p.all[len(p.all)-1].src, p.all[len(p.all)-1].dst}
		if p.example.Op == "" {
			p.example = *key
		}
		if r.later != nil {
			r.rule("each table's hosts are taken from a line after it")
		}
	case r.Hosts != nil:
		hosts = r.Hosts
		r.warnOfOverruledPairs()
	case l.rankHosts[0] != "" && l.rankHosts[1] != "" && takeKind(&l.kinds, key):
		hosts = l.rankHosts[:]
	case p.all == nil && r.HostsInName(r.name) != nil:
		hosts = r.HostsInName(r.name)
	case l.commandHosts != nil && takeKind(&l.kinds, key):
		hosts = l.commandHosts
		r.rule("hosts are taken from the command line before a table")
	default:
		return
	}
	key.SrcHost, key.DstHost = hosts[0], hosts[1]
}

// warnOfOverruledPairs warns where --hosts makes one pair of launches that name different ones.
// It may well give one pair other names than the launches do.
func (r *reader) warnOfOverruledPairs() {
	hosts := r.launch.commandHosts
	if ranks := r.launch.rankHosts; ranks[0] != "" && ranks[1] != "" {
		hosts = ranks[:]
	}
	if hosts == nil {
		return
	}
	p := &r.pairs
	pair := min(hosts[0], hosts[1]) + "," + max(hosts[0], hosts[1])
	p.overruled = cmp.Or(p.overruled, pair)
	if pair != p.overruled {
		r.warnOnce("%s: its launches name different pairs, but --hosts gives all their tables to %s; "+
			"leave out --hosts to keep them apart", r.name, strings.Join(r.Hosts, ","))
	}
}

// markMeasured notes that the current table has a row.
func (r *reader) markMeasured() {
	if p := &r.pairs; p.awaited {
		p.measured[len(p.measured)-1], p.awaited = true, false
	}
}

// reportMissing lists the pairs that the file names and has no table of, in either direction.
func (r *reader) reportMissing() {
	if r.later != nil {
		r.followLaterNamings(r.Line())
	}
	p := &r.pairs
	if hosts := r.HostsInName(r.name); hosts != nil && p.all == nil && r.result.Rows == 0 {
		p.name(hosts, r.fileLabels)
	}
	if p.example.Op == "" {
		if r.result.Rows > 0 { // its tables are not of pairs, or name their own
			return
		}
		p.example = table.Key{Cluster: r.Cluster, Night: r.Night, RunID: r.runID, Source: r.result.Format}
		p.example.Op, p.example.Metric = table.OpPingPong, table.MetricHalfRTT
	}
	unordered := func(n namedPair) namedPair { return namedPair{min(n.src, n.dst), max(n.src, n.dst), n.labels} }
	missing := map[namedPair]bool{}
	for i, n := range p.all {
		if !p.measured[i] && n.src != n.dst {
			missing[unordered(n)] = true
		}
	}
	for i, n := range p.all {
		if p.measured[i] {
			delete(missing, unordered(n))
		}
	}
	var names []string
	for _, n := range p.all {
		if missing[unordered(n)] {
			delete(missing, unordered(n))
			key := p.example
			key.SrcHost, key.DstHost, key.Labels = n.src, n.dst, n.labels
			r.result.Missing = append(r.result.Missing, key)
			names = append(names, n.src+"-"+n.dst)
		}
	}
	if names != nil {
		r.result.Warnings = append(r.result.Warnings,
			r.name+" names "+units.Count(len(names), "pair")+" without a table: "+text.Few(names))
	}
}
