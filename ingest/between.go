package ingest

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/pongfit/pongfit/table"
)

// Lines that are no part of a table can still name hosts, say what the next table is, or warn of the transport.

var (
	// Intel MPI's debug table, and Open MPI's --report-bindings.
	intelRank   = regexp.MustCompile(`MPI startup\(\):\s+([01])\s+\d+\s+(\S+)\s+\S*\d`)
	openMPIRank = regexp.MustCompile(`\[([^\s:\]]+):\d+\] (?:MCW r|R)ank ([01]) (?:bound|is not bound)`)

	transportWarning = regexp.MustCompile(`UCX +(WARN|ERROR)|NCCL WARN|libfabric:.*<(warn|error)>|(?i:warning.*(openfabrics|openib|btl|rdma|infiniband|ofi|psm|ibv_|fall(ing)? ?back|network device))|ibv_\w+ failed|No OpenFabrics`)
	warningHost      = regexp.MustCompile(`\[([A-Za-z][^\s:\]]*):\d+|^([A-Za-z][^\s:]*):\d+:\d+ `)
	warningStart     = regexp.MustCompile(`UCX +(WARN|ERROR)|NCCL WARN|<(warn|error)>|(?i:warning)|ibv_|No OpenFabrics`)
)

// notice is one transport warning, and how often it came.
type notice struct {
	line, count int
	host, text  string
}

func (r *reader) scanNonTableLine(line string) {
	if r.HostPattern != nil {
		if m := r.HostPattern.FindStringSubmatch(line); m != nil && m[1] != "" && m[2] != "" {
			r.hosts, r.taken = m[1:], nil
		}
	}
	for _, f := range r.formats {
		if f.scan != nil {
			f.scan(r, line)
		}
	}
	if strings.Contains(line, "MPI startup") {
		if m := intelRank.FindStringSubmatch(line); m != nil {
			r.sawRank(m[1], m[2])
		}
	} else if strings.Contains(line, "bound") {
		if m := openMPIRank.FindStringSubmatch(line); m != nil {
			r.sawRank(m[2], m[1])
		}
	}
	if mayWarn(line) && transportWarning.MatchString(line) {
		r.noteWarning(line)
	}
}

// mayWarn spares most lines the regular expression.
func mayWarn(line string) bool {
	for _, part := range []string{"ARN", "arn", "UCX", "libfabric:", "ibv_", "OpenFabrics"} {
		if strings.Contains(line, part) {
			return true
		}
	}
	return false
}

func (r *reader) sawRank(rank, host string) {
	if r.ranks[rank[0]-'0'] = host; r.ranks[0] != "" && r.ranks[1] != "" {
		r.namesHosts(r.ranks[0], r.ranks[1])
		r.ranks = [2]string{}
	}
}

// namesHosts takes the file's own word for the pair of the tables that follow, unless the user has said otherwise.
func (r *reader) namesHosts(a, b string) {
	if r.Hosts == nil && (r.HostPattern == nil || r.hosts == nil || r.taken != nil) {
		r.hosts, r.taken = []string{a, b}, nil
	}
}

func (r *reader) noteWarning(line string) {
	n := notice{line: r.Line(), count: 1}
	if m := warningHost.FindStringSubmatch(line); m != nil {
		n.host = m[1] + m[2]
	}
	if at := warningStart.FindStringIndex(line); at != nil {
		line = line[at[0]:]
	}
	runes := []rune(strings.Join(strings.Fields(line), " "))
	n.text = string(runes[:min(len(runes), 160)])
	gist := func(n *notice) string { return n.host + n.text[:min(len(n.text), 50)] }
	for i := range r.notices {
		if gist(&r.notices[i]) == gist(&n) {
			r.notices[i].count++
			return
		}
	}
	if len(r.notices) < maxNamed {
		r.notices = append(r.notices, n)
	}
}

func (r *reader) reportNotices() {
	for _, n := range r.notices {
		warning := table.TransportWarning{Host: n.host, Count: n.count, Text: n.text}
		r.result.TransportWarnings = append(r.result.TransportWarnings, warning)
		from := ""
		if n.host != "" {
			from = " from " + n.host
		}
		if n.count > 1 {
			from += fmt.Sprintf(", %d times", n.count)
		}
		r.result.Warnings = append(r.result.Warnings, fmt.Sprintf("%s:%d: transport warning%s: %s", r.name, n.line, from, n.text))
	}
}
