package table

// Values of Comparison.Verdict.
const (
	Faster = "faster"
	Slower = "slower"
	Same   = "same"   // the interval lies within the least effect that matters
	Unsure = "unsure" // it may be the same, and may not
)

// Comparison is one size of one side, held against the base.
type Comparison struct {
	Key          // what the two sides share of it
	Class string // "node" for pairs within a node, where pairs between nodes were measured too

	Base, Other         string  // the sides' names
	BaseTime, OtherTime float64 // geometric means over launches and pairs
	Ratio               float64 // of times, other over base; half the rate is 2
	CILo, CIHi          float64 // the intervals of a whole table hold together 95% of the time
	Verdict             string

	BaseLaunches, OtherLaunches int64
	LaunchesNeeded              Int // on each side, to settle a row that is unsure
}
