package health

import (
	"fmt"
	"math"
	"slices"

	"github.com/pongfit/pongfit/internal/stats"
)

// launchFactor is how many least effects one launch must be slower than another by. Launches of one MPI on one network
// differ by more than the pairs within a launch do.
const launchFactor = 4

// compareLaunches reports a launch that is slower throughout than another of the same night, or returns nil.
func compareLaunches(first, other *attribution) *report {
	pairs := upTo(len(first.pairs), func(p int32) bool {
		return first.row(p).run != other.row(p).run && !first.isBlamed[p] && !other.isBlamed[p] && !first.isWithinNode(p)
	})
	if len(pairs) == 0 || 4*len(pairs) < len(first.pairs) {
		return nil
	}
	band, largest := 0, 0.0
	for b := range first.timeBands() {
		var differences []float64
		for _, p := range pairs {
			differences = appendKnown(differences, other.byBand[b][p]-first.byBand[b][p])
		}
		if difference := stats.MedianInPlace(differences); math.Abs(difference) > 1.1*math.Abs(largest) {
			band, largest = b, difference
		}
	}
	if math.Abs(largest) < launchFactor*first.views[band].least {
		return nil
	}
	slow, quick := other, first
	if largest < 0 {
		slow, quick = first, other
	}
	c := &cause{shape: everyPair, pairs: pairs}
	size := slow.tellingSize(c, slow.views[band])
	pairs = slices.DeleteFunc(slow.byTime(pairs, band, size), func(p int32) bool { return !known(quick.time(p, size)) })
	if len(pairs) == 0 {
		return nil
	}
	p := pairs[len(pairs)/2]
	observed, expected := slow.read(p, band, size), quick.readRow(quick.sweep, quick.rows[p], band, size)
	found := slow.newReport(c, size, observed, expected)
	found.Evidence = fmt.Sprintf("%sthe whole launch is slower than another of this night: %s, against %s in run %s; "+
		"if they are meant to differ, give them labels", slow.describeSource(pairs), observed.words, expected.words,
		quick.sweep.runs[quick.row(p).run])
	found.confirm = slow.command(c, size, p)
	return found
}
