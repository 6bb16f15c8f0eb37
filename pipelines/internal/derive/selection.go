package derive

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/table"
)

// Selection says which series are wanted. The zero Selection wants all.
type Selection struct {
	Where    labels.Where
	Pair, Op string
	Sizes    []int64
	Share    func(*table.Key) bool // if set, the series of one task among several, in place of the other conditions
}

// ErrNoMatch is in the error about inputs of which no row meets the conditions.
var ErrNoMatch = errors.New("nothing in the input matches --where")

// IsAll reports whether every series is wanted.
func (s Selection) IsAll() bool {
	return len(s.Where) == 0 && s.Pair == "" && s.Op == "" && s.Sizes == nil && s.Share == nil
}

// mayHoldRowsOf reports whether a run may have selected rows. An import's rows can have labels and a night that the run
// as a whole does not, so only a value that contradicts a condition rules it out.
func (s Selection) mayHoldRowsOf(r table.Run) bool {
	key := table.Key{Cluster: r.Cluster, Night: r.Night, RunID: r.ID, Labels: r.Labels}
	for _, condition := range s.Where {
		if value := labels.Value(&key, condition.Name); value != "" && !slices.Contains(condition.Values, value) {
			return false
		}
	}
	return true
}

// filter applies a selection to a stream of keys, and remembers enough of them to explain why none was kept.
type filter struct {
	Selection
	metWhere, metPair, metAll bool
	otherValues               map[string][]string // by the name of a condition
	otherLabels               []string
	otherPairs                []table.Key
}

// mostExamples is how many of the values that there are a message names.
const mostExamples = 8

func (s Selection) newFilter() *filter {
	return &filter{Selection: s, otherValues: map[string][]string{}}
}

// keepFunc returns keep, or nil if all would be kept, so that samples need not pass through one goroutine.
func (f *filter) keepFunc() func(*table.Key) bool {
	if f.IsAll() {
		return nil
	}
	return f.keep
}

func (f *filter) keep(k *table.Key) bool {
	if f.Share != nil {
		return f.Share(k)
	}
	if !f.Where.Match(k) {
		f.noteValues(k)
		return false
	}
	f.metWhere = true
	if f.Pair != "" && !k.IsPair(f.Pair) {
		f.notePair(k)
		return false
	}
	f.metPair = true
	hasOp := f.Op == "" || k.Op == f.Op
	hasSize := f.Sizes == nil || k.SizeBytes.Known && slices.Contains(f.Sizes, k.SizeBytes.N)
	f.metAll = f.metAll || hasOp && hasSize
	return hasOp && hasSize
}

func addExample(examples []string, value string) []string {
	if value == "" || len(examples) == mostExamples || slices.Contains(examples, value) {
		return examples
	}
	return append(examples, value)
}

func (f *filter) noteValues(k *table.Key) {
	if f.metWhere {
		return
	}
	f.otherLabels = addExample(f.otherLabels, k.Labels)
	for _, condition := range f.Where {
		f.otherValues[condition.Name] = addExample(f.otherValues[condition.Name], labels.Value(k, condition.Name))
	}
}

func (f *filter) notePair(k *table.Key) {
	if n := len(f.otherPairs); n < 3 && (n == 0 || f.otherPairs[n-1].Label() != k.Label()) {
		f.otherPairs = append(f.otherPairs, *k)
	}
}

// checkKeptAny fails if keys were selected and none was kept. A shard may well be empty.
func (f *filter) checkKeptAny() error {
	switch {
	case f.IsAll() || f.Share != nil || f.metAll:
		return nil
	case len(f.Where) > 0 && !f.metWhere:
		return fmt.Errorf("%w %s; %s", ErrNoMatch, strings.Join(f.Where.Terms(), " "), f.describeOthers())
	case !f.metPair:
		return schema.NoSuchPair(f.Pair, f.otherPairs)
	}
	return errors.New("the input has no series of that --op and --sizes; show without them lists what it has")
}

// describeOthers says which values the conditions could have had.
func (f *filter) describeOthers() string {
	var parts []string
	for _, condition := range f.Where {
		values := f.otherValues[condition.Name]
		if values == nil {
			has := cmp.Or(strings.Join(f.otherLabels, " and "), "none")
			return fmt.Sprintf("no row has a value for %s (its labels: %s)", condition.Name, has)
		}
		parts = append(parts, condition.Name+"="+strings.Join(values, " or "))
	}
	return "it has rows with " + strings.Join(parts, ", and with ")
}
