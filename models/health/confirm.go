package health

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// confirmMark stands in a finding's evidence before the command that would confirm it.
const confirmMark = "; to confirm: "

// command returns the shell command that measures some pairs again, one at a time, and prints their times.
func (a *attribution) command(size int64, pairs ...int32) string {
	var hosts []string
	for _, p := range pairs {
		for _, h := range a.pairs[p] {
			if host := a.hosts[h]; a.isWithinNode(p) || !slices.Contains(hosts, host) {
				hosts = append(hosts, host)
			}
		}
	}
	launcher := "mpirun --host " + shellWord(strings.Join(hosts, ","))
	if a.isOfRanks {
		launcher = "mpirun -np " + strconv.Itoa(len(a.hosts))
	}
	collector := table.OpPingPong
	if a.isRate() {
		collector = ops.Stream
	} else if a.isDirected { // a ping-pong would show half of a slowdown in one direction
		collector = "oneway"
	}
	if size == noSize {
		size = 8
	}
	sizes := strings.ReplaceAll(strings.TrimSuffix(units.Size(size), " B"), " ", "")
	return fmt.Sprintf("%s pongfit collect %s --serial --sizes %s -o confirm && pongfit clean confirm",
		launcher, collector, sizes)
}

var plainWord = regexp.MustCompile(`^[\w.,:@%+=/-]+$`)

// shellWord quotes a text so that a shell takes it as one word.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// confirmation says how to measure a cause again.
func (a *attribution) confirmation(c *cause) string {
	r := a.mainView(c)
	size := a.tellingSize(c, r)
	observed, expected := a.readings(c, r, size)
	return strings.TrimPrefix(confirmMark, "; ") + a.command(size, observed.pair, expected.pair)
}
