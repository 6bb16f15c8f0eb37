package ingest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/provenance"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/table"
)

var (
	transportComplaint = regexp.MustCompile(`UCX +(WARN|ERROR)|NCCL WARN|libfabric:.*<(warn|error)>|` +
		`(?i:warning.*(openfabrics|openib|btl|rdma|infiniband|\bofi\b|psm|ibv_|fall(ing)? ?back|network device))|` +
		`ibv_\w+ failed|No OpenFabrics`)
	complaintHost  = regexp.MustCompile(`\[([A-Za-z][^\s:\]]*):\d+|^([A-Za-z][^\s:]*):\d+:\d+ `)
	complaintStart = regexp.MustCompile(`UCX +(WARN|ERROR)|NCCL WARN|<(warn|error)>|(?i:warning)|ibv_|No OpenFabrics`)
)

// transportWarning is one complaint, from however many hosts.
type transportWarning struct {
	gist   string
	line   int // where it first came
	byHost []table.TransportWarning
}

func (r *reader) scanForTransportWarning(line string) {
	const longestText, maxHosts = 160, 10_000
	if !containsAnyOf(line, "ARN", "arn", "UCX", "libfabric:", "ibv_", "OpenFabrics") ||
		!transportComplaint.MatchString(line) {
		return
	}
	seen := table.TransportWarning{Count: 1}
	if m := complaintHost.FindStringSubmatch(line); m != nil {
		seen.Host = m[1] + m[2]
	}
	if at := complaintStart.FindStringIndex(line); at != nil {
		line = line[at[0]:]
	}
	runes := []rune(strings.Join(strings.Fields(line), " "))
	seen.Text = string(runes[:min(len(runes), longestText)])

	gist := text.Gist(seen.Text)
	at := slices.IndexFunc(r.transport, func(w transportWarning) bool { return w.gist == gist })
	if at < 0 {
		if len(r.transport) < maxNamed {
			r.transport = append(r.transport, transportWarning{gist, r.Line(), []table.TransportWarning{seen}})
		}
		return
	}
	w := &r.transport[at]
	if i := slices.IndexFunc(w.byHost, func(h table.TransportWarning) bool { return h.Host == seen.Host }); i >= 0 {
		w.byHost[i].Count++
	} else if len(w.byHost) < maxHosts {
		w.byHost = append(w.byHost, seen)
	}
}

func (r *reader) reportTransportWarnings() {
	for _, w := range r.transport {
		r.result.TransportWarnings = append(r.result.TransportWarnings, w.byHost...)
		warning := fmt.Sprintf("%s:%d: %s", r.name, w.line, provenance.GroupTransport(w.byHost)[0])
		r.result.Warnings = append(r.result.Warnings, warning)
	}
}
