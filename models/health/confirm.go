package health

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/provenance"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// confirmMark stands in a finding's evidence before the command that would confirm it.
const confirmMark = "; to confirm: "

// confirming is what the confirming commands of one night share.
type confirming struct {
	night    *Night
	subjects map[string][]string // by the stem of a folder's name: the kinds and hosts that have asked for it
}

var notInFolderName = regexp.MustCompile(`[^\w.-]+`)

// folder names a run folder after a finding's first host, and the night's labels. A run is never overwritten, so other
// findings with that host get a number too.
func (c *confirming) folder(kind, hosts string) string {
	first, _, _ := strings.Cut(hosts, ",")
	if first == "" {
		first = kind
	}
	words := append([]string{"confirm", first}, labels.Terms(c.night.Labels)...)
	stem, subject := notInFolderName.ReplaceAllString(strings.Join(words, "-"), "_"), kind+" "+hosts
	if !slices.Contains(c.subjects[stem], subject) {
		c.subjects[stem] = append(c.subjects[stem], subject)
	}
	if at := slices.Index(c.subjects[stem], subject); at > 0 {
		return stem + "-" + strconv.Itoa(at+1)
	}
	return stem
}

// railFlag returns the flag with which the night was confined to one device, if it was.
func (c *confirming) railFlag() string {
	for _, run := range c.night.Runs {
		if device := run.Setup[provenance.RailSetting]; device != "" {
			return " --rail " + text.ShellWord(device)
		}
	}
	return ""
}

// ofUplink returns the shell command that measures the uplinks under load again.
func (c *confirming) ofUplink(f *table.Finding) string {
	name := switchOf(f)
	return fmt.Sprintf("mpirun --map-by ppr:1:node pongfit collect bisection --topology topology.conf%s -o %s && "+
		"pongfit fit %[2]s", c.railFlag(), c.folder("uplink "+name, cmp.Or(f.Hosts, name)))
}

// confirmation says how to measure a cause again.
func (a *attribution) confirmation(c *cause) string {
	r := a.mainView(c)
	size := a.tellingSize(c, r)
	observed, expected := a.readings(c, r, size)
	return strings.TrimPrefix(confirmMark, "; ") + a.command(c, size, observed.pair, expected.pair)
}

// command returns the shell command that measures a cause's pair again, and then perhaps a usual one, and prints their
// times.
func (a *attribution) command(c *cause, size int64, pairs ...int32) string {
	if size == noSize {
		size = 8
	}
	sizes := strings.ReplaceAll(strings.TrimSuffix(units.Size(size), " B"), " ", "")
	launch := func(collector, output string, pairs ...int32) string {
		return fmt.Sprintf("%s pongfit collect %s --sizes %s%s -o %s && ",
			a.launcher(pairs), collector, sizes, a.confirming.railFlag(), output)
	}
	const oneWay = "oneway --calls send" // a ping-pong would show half of a slowdown in one direction
	folder := a.confirming.folder(c.shape.kind(), a.hostsOf(c))
	var launches string
	switch pairs = slices.Compact(pairs); {
	case a.isRate():
		launches = launch(ops.Stream+" --serial", folder, pairs...)
	case !a.isDirected:
		launches = launch(table.OpPingPong+" --serial", folder, pairs...)
	case len(pairs) == 1 || a.isOfRanks:
		launches = launch(oneWay, folder, pairs...)
	default: // among more than two hosts, oneway chooses its own pairs
		launches = launch(oneWay, folder+"/slow", pairs[0]) + launch(oneWay, folder+"/usual", pairs[1])
	}
	return launches + "pongfit clean " + folder
}

// launcher returns the words that start a rank at each end of some pairs.
func (a *attribution) launcher(pairs []int32) string {
	if a.isOfRanks {
		return "mpirun -np " + strconv.Itoa(len(a.hosts))
	}
	var hosts []string
	for _, p := range pairs {
		for _, h := range a.pairs[p] {
			if host := a.hosts[h]; a.isWithinNode(p) || !slices.Contains(hosts, host) {
				hosts = append(hosts, host)
			}
		}
	}
	return "mpirun --host " + text.ShellWord(strings.Join(hosts, ","))
}
