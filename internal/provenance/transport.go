package provenance

import (
	"fmt"

	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/table"
)

// TransportGroup is one complaint of a transport, from however many hosts and files.
type TransportGroup struct {
	Hosts []string
	Count int
	Text  string // as it first came
}

// GroupTransport merges the warnings that differ only in their hosts and their numbers.
func GroupTransport(warnings []table.TransportWarning) []TransportGroup {
	var groups []TransportGroup
	groupOf, hasHost := map[string]int{}, map[[2]string]bool{}
	for _, w := range warnings {
		gist := text.Gist(w.Text)
		if _, found := groupOf[gist]; !found {
			groupOf[gist] = len(groups)
			groups = append(groups, TransportGroup{Text: w.Text})
		}
		g := &groups[groupOf[gist]]
		g.Count += w.Count
		if w.Host != "" && !hasHost[[2]string{gist, w.Host}] {
			hasHost[[2]string{gist, w.Host}] = true
			g.Hosts = append(g.Hosts, w.Host)
		}
	}
	return groups
}

func (g TransportGroup) String() string {
	from := ""
	if g.Hosts != nil {
		from = " from " + text.Few(g.Hosts)
	}
	if g.Count > 1 {
		from += fmt.Sprintf(", %d times", g.Count)
	}
	return "transport warning" + from + ": " + g.Text
}
